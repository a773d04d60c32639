//! The established ways in which OpenCL 1.2 programs share data without a barrier.
//!
//! In a fenced lock and in fence-then-ticket alike, one side of a seeming race is followed by a
//! fence and an atomic, and the other is reached only after an atomic has been looked at.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::trace::Trace;
use super::{Access, Atomic, Course, Fence, Region, Spot, Wait};
use crate::Space;
use crate::ids::{AccessId, FactId, RegionId};
use crate::model::Mode;

/// The part that one access plays in them. A signal is a region that has atomic or volatile accesses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Idioms {
    /// The signals that are written after it and a fence: those that can tell its own group of it,
    /// and those that can tell other groups.
    pub tells_group: BTreeSet<RegionId>,
    pub tells_others: BTreeSet<RegionId>,
    /// The signals that are tested before it is reached.
    pub guards: BTreeSet<RegionId>,
    /// It is guarded, and it resets the lock or the counter.
    pub is_reset: bool,
    /// It only reads a guess, which an atomic then confirms.
    pub is_guess: bool,
    /// It reads to decide whether an atomic is worth trying, or is a volatile read.
    pub is_peek: bool,
    /// It stores an integer constant other than 0 in one fixed place, as in `*found = 1`.
    pub is_raise: bool,
    /// It reads one fixed place, in a region that has such a store.
    pub is_poll: bool,
    /// It is part of `if (x < *best) { *best = x; *where = i; }`.
    pub is_argmin: bool,
    /// The signals that are taken as locks before it, and released after it.
    pub locks: BTreeSet<RegionId>,
    /// It reads global memory in `CLAMBER_CRITICAL`, and is neither volatile nor atomic.
    pub may_be_stale: bool,
}

impl Idioms {
    /// Gives an access the benefit of another instance of it.
    pub fn include(&mut self, other: &Self) {
        self.tells_group.extend(&other.tells_group);
        self.tells_others.extend(&other.tells_others);
        self.guards.extend(&other.guards);
        self.is_reset |= other.is_reset;
        self.is_guess |= other.is_guess;
        self.is_peek |= other.is_peek;
        self.is_raise |= other.is_raise;
        self.is_poll |= other.is_poll;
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
    courses: &HashMap<Spot, Course>,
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
    for looping in &trace.loops {
        if let Course::Waiting { wait, polls } = &courses[&(looping.instance, looping.node.id)] {
            let held = held_after(accesses, looping.period.end, polls);
            for (idiom, access) in idioms.iter_mut().zip(accesses) {
                let polled = polls.iter().flat_map(|&poll| &accesses[poll].regions);
                idiom
                    .guards
                    .extend(polled.filter(|_| held.contains(&access.fact)));
            }
            for &poll in polls {
                idioms[poll].is_guess = accesses[poll].is_volatile || *wait == Wait::Lock;
            }
        }
    }
    for (idiom, access) in idioms.iter_mut().zip(accesses) {
        let is_counter =
            |it: &&Access| it.fact < access.fact && it.mode.is_atomic() && it.meets(access);
        idiom.is_reset =
            idiom.is_guarded() && access.mode == Mode::Write && signals.iter().any(is_counter);
        idiom.is_peek = access.is_volatile && access.mode == Mode::Read;
    }
    note_releases(regions, trace, &mut idioms);

    for atomic in signals.iter().filter(|it| it.mode.is_atomic()) {
        let is_plain_read = |it: &Access| it.mode == Mode::Read && it.meets(atomic);
        if !accesses.iter().any(is_plain_read) {
            continue;
        }
        let reads = |ends: &[FactId], with_control| {
            let slice = graph.slice(ends, &graph.always(), with_control).into_iter();
            slice
                .filter_map(|it| graph.facts[it].access)
                .filter(|&it| is_plain_read(&accesses[it]))
        };
        reads(&atomic.expected, false).for_each(|read| idioms[read].is_guess = true);
        // `if (x > *best) atomic_xchg(best, x)` can lose the best, so that read is no mere peek.
        let is_flag = atomic.swapped_in().is_none_or(|it| it.constant().is_some());
        if atomic.atomic != Some(Atomic::Swap) || is_flag {
            reads(&[atomic.control], true).for_each(|read| idioms[read].is_peek = true);
        }
    }
    idioms
}

/// The times at which a wait that ended at `start` still holds: until a lock's release, else for ever.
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
            && polls().any(|poll| poll.meets(it) && poll.granule == it.granule)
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
        let is_local = access.space(regions) == Space::Local;
        let later = trace.fences.iter().filter(|it| it.time > access.fact);
        let mut fences = later.filter(|it| {
            if is_local {
                it.covers_local
            } else {
                it.covers_global
            }
        });
        let signals_after = |fence: Option<&Fence>| {
            let time = fence.map_or(FactId::END, |fence| fence.time);
            last_writes
                .iter()
                .filter(move |it| *it.1 > time)
                .map(|it| *it.0)
        };
        // Two accesses that a barrier of their own group parted would not have seemed to race.
        idiom.tells_group = signals_after(fences.clone().find(|it| !it.is_barrier)).collect();
        let is_global = |&signal: &RegionId| regions[signal].space == Space::Global;
        idiom.tells_others = signals_after(fences.next()).filter(is_global).collect();
    }
}
