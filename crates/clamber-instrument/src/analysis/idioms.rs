//! The established ways in which OpenCL 1.2 programs share data without a barrier.
//!
//! Both a lock with fences and the "last work-group finishes" pattern are a release and an acquire.
//! One side of the apparent race is followed by a fence and an atomic. The other is reached only
//! after an atomic has been read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::trace::Trace;
use super::{Access, Atomic, Fence, LoopKind, NodeInstance, Region, Wait};
use crate::Space;
use crate::ids::{AccessId, FactId, RegionId};
use crate::model::Mode;
use crate::model::{FenceFlag, Storage};

/// The part that one access plays in them. A signal is a region that has atomic or volatile accesses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Idioms {
    /// The signals that are written after it and a fence: those that publish it to its own
    /// work-group, and those that publish it to the others.
    pub releases_to_group: BTreeSet<RegionId>,
    pub releases_to_others: BTreeSet<RegionId>,
    /// The signals that are tested before it is reached.
    pub guards: BTreeSet<RegionId>,
    /// It is guarded, and it resets the lock or the counter.
    pub is_reset: bool,
    /// It is a speculative read, whose value an atomic then confirms.
    pub is_speculative: bool,
    /// It reads to decide whether an atomic is worth trying, or is a volatile read.
    pub is_pretest: bool,
    /// It stores an integer constant other than 0 in one fixed place, as in `*found = 1`.
    pub sets_flag: bool,
    /// It reads one fixed place, in a region that has such a store.
    pub polls_flag: bool,
    /// It is part of `if (x < *best) { *best = x; *where = i; }`.
    pub is_argmin: bool,
    /// The signals that are taken as locks before it, and released after it.
    pub locks: BTreeSet<RegionId>,
    /// It reads global memory in `CLAMBER_CRITICAL`, and is neither volatile nor atomic.
    pub may_be_stale: bool,
}

impl Idioms {
    /// Merges in what is known of another instance of the same access.
    pub fn include(&mut self, other: &Self) {
        self.releases_to_group.extend(&other.releases_to_group);
        self.releases_to_others.extend(&other.releases_to_others);
        self.guards.extend(&other.guards);
        self.is_reset |= other.is_reset;
        self.is_speculative |= other.is_speculative;
        self.is_pretest |= other.is_pretest;
        self.sets_flag |= other.sets_flag;
        self.polls_flag |= other.polls_flag;
        self.is_argmin |= other.is_argmin;
        self.locks.extend(&other.locks);
        self.may_be_stale |= other.may_be_stale;
    }

    pub fn is_guarded(&self) -> bool {
        !self.guards.is_empty()
    }
}

pub(super) fn recognise(
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
    loop_kinds: &HashMap<NodeInstance, LoopKind>,
) -> TiVec<AccessId, Idioms> {
    let Trace {
        graph, accesses, ..
    } = trace;
    let mut idioms = ti_vec![Idioms::default(); accesses.len()];
    let signals = |it: &&Access| it.is_shared(regions) && (it.mode.is_atomic() || it.is_volatile);
    let signals: Vec<_> = accesses.iter().filter(signals).collect();
    if signals.is_empty() {
        return idioms;
    }
    let signalled: BTreeSet<_> = signals.iter().flat_map(|it| &it.regions).collect();
    for &region in signalled {
        let on_it = signals.iter().filter(|it| it.regions.contains(&region));
        let reached = graph.reached_from(on_it.map(|it| it.fact).collect(), &[]);
        for (idiom, access) in idioms.iter_mut().zip(accesses) {
            idiom
                .guards
                .extend(reached[access.control].then_some(region));
        }
    }
    for traced in &trace.loops {
        if let LoopKind::SpinWait { wait, polls } = &loop_kinds[&(traced.instance, traced.node.id)]
        {
            let held = held_after(accesses, traced.time_range.end, polls);
            for (idiom, access) in idioms.iter_mut().zip(accesses) {
                let polled = polls.iter().flat_map(|&poll| &accesses[poll].regions);
                idiom
                    .guards
                    .extend(polled.filter(|_| held.contains(&access.fact)));
            }
            for &poll in polls {
                idioms[poll].is_speculative = accesses[poll].is_volatile || *wait == Wait::Lock;
            }
        }
    }
    // The regions that have had an atomic so far.
    let mut counters = BTreeSet::<RegionId>::new();
    for (idiom, access) in idioms.iter_mut().zip(accesses) {
        let is_counter = access.regions.iter().any(|it| counters.contains(it));
        idiom.is_reset = idiom.is_guarded() && access.mode == Mode::Write && is_counter;
        idiom.is_pretest = access.is_volatile && access.mode == Mode::Read;
        if access.mode.is_atomic() && access.is_shared(regions) {
            counters.extend(&access.regions);
        }
    }
    note_releases(regions, trace, &mut idioms);

    let mut by_regions = BTreeMap::<_, Vec<&Access>>::new();
    for atomic in signals.iter().filter(|it| it.mode.is_atomic()) {
        by_regions.entry(&atomic.regions).or_default().push(atomic);
    }
    for atomics in by_regions.values() {
        let is_plain_read = |it: &Access| it.mode == Mode::Read && it.may_alias(atomics[0]);
        let reads = |ends: Vec<FactId>, with_control| {
            let slice = graph
                .slice(&ends, &graph.always(), with_control)
                .into_iter();
            slice
                .filter_map(|it| graph.facts[it].access)
                .filter(|&it| is_plain_read(&accesses[it]))
        };
        let expected = atomics.iter().flat_map(|it| &it.expected).copied();
        reads(expected.collect(), false).for_each(|read| idioms[read].is_speculative = true);
        // `if (x > *best) atomic_xchg(best, x)` can lose an update, so that read is not a harmless
        // pretest.
        let is_flag = |it: &Access| it.swapped_in().is_none_or(|it| it.constant().is_some());
        let tried = (atomics.iter()).filter(|it| it.atomic != Some(Atomic::Swap) || is_flag(it));
        let controls = tried.map(|it| it.control).collect();
        reads(controls, true).for_each(|read| idioms[read].is_pretest = true);
    }
    idioms
}

/// The facts that a wait protects, from its end at `start` to the lock's release, or else to the end.
fn held_after(
    accesses: &TiSlice<AccessId, Access>,
    start: FactId,
    polls: &[AccessId],
) -> RangeInclusive<FactId> {
    let polls = || polls.iter().map(|&poll| &accesses[poll]);
    let releases = |it: &&Access| {
        it.fact >= start
            && it.mode.writes()
            && (it.mode.is_atomic() || it.mode == Mode::Write)
            && polls().any(|poll| poll.may_alias(it) && poll.granule == it.granule)
    };
    let is_lock = polls().any(|poll| poll.mode.writes());
    let mut later = accesses.iter().filter(releases).filter(|_| is_lock);
    let release = later.clone().find(|it| it.mode.is_atomic());
    start
        ..=release
            .or_else(|| later.next_back())
            .map_or(FactId::END, |it| it.fact)
}

fn note_releases(
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
    idioms: &mut TiSlice<AccessId, Idioms>,
) {
    let mut last_writes = BTreeMap::new();
    for (idiom, access) in idioms.iter().zip(&trace.accesses) {
        let is_signal = access.mode.is_atomic() || access.is_volatile || idiom.is_reset;
        if is_signal && access.mode.writes() && access.is_shared(regions) {
            last_writes.extend(access.regions.iter().map(|&region| (region, access.fact)));
        }
    }
    for (idiom, access) in idioms.iter_mut().zip(&trace.accesses) {
        let is_pixel = (access.regions.iter()).any(|&it| regions[it].storage == Storage::Image);
        let flag = match access.space(regions) {
            Space::Local => FenceFlag::Local,
            _ => FenceFlag::Global,
        };
        let later = trace.fences[trace.fences.partition_point(|it| it.time < access.fact)..].iter();
        let mut fences =
            later.filter(|it| it.may_have(flag) || (is_pixel && it.may_have(FenceFlag::Image)));
        let signals_after = |fence: Option<&Fence>| {
            let time = fence.map_or(FactId::END, |fence| fence.time);
            last_writes
                .iter()
                .filter(move |it| *it.1 > time)
                .map(|it| *it.0)
        };
        // Barriers are left out: accesses of one group with a barrier between them are never reported.
        idiom.releases_to_group = signals_after(fences.clone().find(|it| !it.is_barrier)).collect();
        let is_global = |&signal: &RegionId| regions[signal].space == Space::Global;
        idiom.releases_to_others = signals_after(fences.next()).filter(is_global).collect();
    }
}
