//! Which accesses are made while a lock is held, be it the headers' or one written by hand.

use std::collections::{BTreeMap, HashMap};

use typed_index_collections::TiSlice;

use super::trace::Trace;
use super::{Access, Atomic, Calls, Idioms, Region};
use crate::Space;
use crate::ids::{AccessId, RegionId};

/// `idioms` must have their guards already.
pub(super) fn note(
    calls: &Calls,
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
    idioms: &mut TiSlice<AccessId, Idioms>,
) {
    let mut last_writes = HashMap::new();
    for access in trace.accesses.iter().filter(|it| it.mode.writes()) {
        last_writes.extend(access.regions.iter().map(|&region| (region, access.fact)));
    }
    // Each lock that is held, and whether `CLAMBER_CRITICAL` took it.
    let mut held = BTreeMap::new();
    for (idiom, access) in idioms.iter_mut().zip(&trace.accesses) {
        for &region in access.regions.iter().filter(|_| access.mode.writes()) {
            if acquires(trace, access) && last_writes[&region] > access.fact {
                held.insert(region, calls.instances[access.instance].entry.is_some());
            } else {
                held.remove(&region);
            }
        }
        let is_cached = access.space(regions) == Space::Global
            && access.mode.reads()
            && !(access.is_volatile || access.mode.is_atomic());
        for (&lock, &is_section) in held.iter().filter(|it| idiom.guards.contains(it.0)) {
            idiom.locks.insert(lock);
            idiom.may_be_stale |= is_section && is_cached;
        }
    }
}

/// Whether it swaps in something other than 0, in a loop.
fn acquires(trace: &Trace, access: &Access) -> bool {
    let stored = access.swapped_in();
    matches!(access.atomic, Some(Atomic::Swap | Atomic::CompareSwap))
        && stored.is_none_or(|it| it.constant() != Some(0))
        && trace
            .loops
            .iter()
            .any(|it| it.time_range.contains(&access.fact))
}
