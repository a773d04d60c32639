//! Proves on the host that some of a launch's checks cannot fail.
//!
//! | Step | Module |
//! |---|---|
//! | Once for each kernel, cut it down to a skeleton | `lower`, `skeleton` |
//! | Run that with the launch's sizes and scalars, for bounds and for local and private memory | `run` |
//! | Compare the accesses to each allocation | `races` |
//! | Where ranges do not settle bounds or a race, solve all constraints together | `scenario`, `system` |
//! | Find the bytes that each buffer has used | `extents` |
//! | Remember proofs, and bound their time and the variants that they need | `prover` |
//!
//! A proof starts by claiming everything, and each step withdraws what it cannot show.

mod affine;
mod extents;
mod lower;
mod path;
mod prover;
mod races;
mod run;
mod scenario;
mod skeleton;
mod symbols;
mod system;

use std::collections::BTreeSet;
use std::ops::Range;

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use crate::ids::RegionId;
use crate::model::Region;
use crate::{Launch, Space};
use affine::Interval;
pub(crate) use lower::lower;
pub(crate) use prover::Prover;
use run::{Failure, Ids, Strategy, Unrolling};
pub(crate) use skeleton::Skeleton;

/// What is proved of the accesses to one buffer or variable in one launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proved {
    /// None leaves it, and no subscript exceeds its length.
    pub is_in_bounds: bool,
    /// Each has the alignment that its type needs.
    pub is_aligned: bool,
    /// None races with another to the same allocation, under any of its names.
    pub is_race_free: bool,
    /// Nothing is read from local or private memory before it is set.
    pub is_initialized: bool,
    /// The first and the last byte that are read, and that are written, are known.
    pub has_extents: bool,
    pub(crate) extents: [Range<u64>; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proof {
    pub regions: TiVec<RegionId, Proved>,
    /// Whether no loop needs its watchdog.
    pub loops_end: bool,
    /// Whether anything else may be wrong, such as a barrier or the read of a scalar.
    pub needs_device: bool,
}

/// A kernel and a launch of it.
#[derive(Clone, Copy)]
struct Problem<'a> {
    skeleton: &'a Skeleton,
    regions: &'a TiSlice<RegionId, Region>,
    launch: &'a Launch,
    /// The size of the groups, if ids are taken as a group's id and a local id.
    group: Option<[u64; 3]>,
    address_bits: u32,
    /// Whether the user has limited the time of loops.
    has_timeout: bool,
}

impl Proved {
    fn claims(&self) -> [bool; 5] {
        [
            self.is_in_bounds,
            self.is_aligned,
            self.is_race_free,
            self.is_initialized,
            self.has_extents,
        ]
    }

    /// Withdraws each claim that the other lacks.
    fn meet(&mut self, other: &Self) {
        self.is_in_bounds &= other.is_in_bounds;
        self.is_aligned &= other.is_aligned;
        self.is_race_free &= other.is_race_free;
        self.is_initialized &= other.is_initialized;
        self.has_extents &= other.has_extents;
    }
}

impl Proof {
    pub fn nothing(regions: usize) -> Self {
        Self {
            regions: ti_vec![Proved::default(); regions],
            loops_end: false,
            needs_device: true,
        }
    }

    /// Claims all that a run could prove.
    fn assumed(problem: &Problem) -> Self {
        let claim = |region: &Region| Proved {
            is_in_bounds: true,
            is_aligned: true,
            is_race_free: true,
            is_initialized: !region.takes_unset_fields,
            has_extents: true,
            extents: [0..0, 0..0],
        };
        let mut regions = TiVec::from_iter(problem.regions.iter().map(claim));
        let opaque = problem
            .regions
            .iter_enumerated()
            .filter(|it| it.1.is_opaque);
        for id in opaque
            .map(|it| it.0)
            .chain(problem.skeleton.hidden.iter().copied())
        {
            regions[id] = Proved::default();
        }
        Self {
            regions,
            loops_end: true,
            needs_device: problem.skeleton.needs_device,
        }
    }

    fn meet(&mut self, other: &Self) {
        let regions = self.regions.iter_mut().zip(&other.regions);
        regions.for_each(|(own, theirs)| own.meet(theirs));
        self.loops_end &= other.loops_end;
        self.needs_device |= other.needs_device;
    }

    /// Whether it claims all that another does.
    fn implies(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| it.regions.iter().flat_map(Proved::claims));
        let mut pairs = own.zip(theirs);
        self.loops_end >= other.loops_end && pairs.all(|(own, theirs)| own >= theirs)
    }

    /// Adds what a further run has proved of local and private memory.
    fn add(&mut self, problem: &Problem, other: Self) {
        let regions = self
            .regions
            .iter_mut()
            .zip(other.regions)
            .zip(problem.regions);
        for ((own, theirs), _) in regions.filter(|it| is_on_chip(it.1)) {
            own.is_in_bounds |= theirs.is_in_bounds;
            own.is_aligned |= theirs.is_aligned;
            own.is_race_free |= theirs.is_race_free;
            own.is_initialized |= theirs.is_initialized;
        }
        self.loops_end |= other.loops_end;
        self.needs_device &= other.needs_device;
    }

    /// Whether there is nothing more to prove of local and private memory.
    fn is_complete_on_chip(&self, problem: &Problem) -> bool {
        let regions = self.regions.iter_enumerated().zip(problem.regions);
        let mut regions = regions.filter(|it| is_on_chip(it.1));
        regions.all(|((id, proved), _)| {
            problem.skeleton.hidden.contains(&id)
                || (proved.is_in_bounds && proved.is_race_free && proved.is_initialized)
        })
    }

    /// The device may count an access for any region that it could reach, so those share their
    /// fate. So do the names of one allocation, as to races.
    fn spread_doubts(&mut self, problem: &Problem) {
        let roots = problem
            .regions
            .iter()
            .map(|it| Some(problem.launch.buffer(it)?.root));
        let mut before = TiVec::new();
        while before != self.regions {
            before = self.regions.clone();
            let racy = roots.clone().zip(&before).filter(|it| !it.1.is_race_free);
            let racy = BTreeSet::from_iter(racy.filter_map(|it| it.0));
            for (root, proved) in roots.clone().zip(&mut self.regions) {
                proved.is_race_free &= root.is_none_or(|it| !racy.contains(&it));
            }
            for rivals in &problem.skeleton.rivals {
                let mut common = self.regions[rivals[0]].clone();
                rivals.iter().for_each(|&it| common.meet(&self.regions[it]));
                rivals.iter().for_each(|&it| self.regions[it].meet(&common));
            }
        }
    }
}

fn is_on_chip(region: &Region) -> bool {
    matches!(region.space, Space::Local | Space::Private)
}

impl Problem<'_> {
    fn has_local_memory(&self) -> bool {
        self.regions.iter().any(|it| it.space == Space::Local)
    }

    fn all_ids(&self) -> Ids {
        let sides = self.group.unwrap_or([1; 3]);
        std::array::from_fn(|index| {
            let count = match index.checked_sub(3) {
                Some(dimension) => sides[dimension],
                None => self.launch.global[index] / sides[index],
            };
            Interval::new(0, i128::from(count) - 1)
        })
    }

    /// The groups, cut into those at each edge and corner and those inside. At an edge a guard on
    /// the global id depends only on the lane, and inside it often holds for all.
    fn zones(&self) -> Vec<Ids> {
        (0..3).fold(vec![self.all_ids()], |zones, dimension| {
            let last = zones[0][dimension].high;
            let parts = [(0, 0), (1, last - 1), (last.max(1), last)];
            let parts = parts.map(|(low, high)| Interval::new(low, high));
            let cut = |zone: Ids| {
                (parts.into_iter().filter(|it| !it.is_empty())).map(move |part| {
                    std::array::from_fn(|index| {
                        if index == dimension {
                            part
                        } else {
                            zone[index]
                        }
                    })
                })
            };
            zones.into_iter().flat_map(cut).collect()
        })
    }

    /// What holds in all of some zones, or `None` as soon as that adds nothing to what is `known`.
    fn prove_in(
        &self,
        zones: &[Ids],
        unrolling: Unrolling,
        known: &Proof,
        budget: &mut u64,
    ) -> Option<Proof> {
        let mut proof = Proof::assumed(self);
        for &ids in zones {
            let strategy = Strategy {
                ids,
                unrolling,
                is_global_only: false,
            };
            proof.meet(&run::run(self, strategy, budget).ok()?.proof);
            let mut both = known.clone();
            both.add(self, proof.clone());
            (both != *known).then_some(())?;
        }
        Some(proof)
    }

    /// Takes the steps that it uses from `budget`.
    fn prove(&self, budget: &mut u64) -> Option<Proof> {
        let mut strategy = Strategy {
            ids: self.all_ids(),
            unrolling: Unrolling::AsNeeded,
            is_global_only: false,
        };
        // Part is held back, for a single pass in case the first attempt takes too long.
        let reserve = *budget / 4;
        *budget -= reserve;
        let mut first = run::run(self, strategy, budget);
        *budget += reserve;
        if first.as_ref().is_err_and(|&it| it == Failure::TooLong) {
            strategy.unrolling = Unrolling::Never;
            first = run::run(self, strategy, budget);
        }
        let mut run = first.ok()?;
        races::find(self, &mut run, budget);

        let proof = &mut run.proof;
        let zones = match run.depends_on_group && self.group.is_some() {
            true => self.zones(),
            false => vec![strategy.ids],
        };
        let attempts = [
            (Unrolling::AsNeeded, zones.len() > 1),
            (Unrolling::Always, run.has_summaries),
        ];
        for (unrolling, _) in attempts.into_iter().filter(|it| it.1) {
            if !proof.is_complete_on_chip(self)
                && let Some(more) = self.prove_in(&zones, unrolling, proof, budget)
            {
                proof.add(self, more);
            }
        }
        extents::find(self, &mut run, budget);
        run.proof.spread_doubts(self);
        Some(run.proof)
    }
}
