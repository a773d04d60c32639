//! The first and the last byte that a launch reads and writes in each buffer.
//!
//! A run gives bounds on them. A command race is an error only if its bytes surely overlap, so the
//! bounds replace the device's measurement only where some work-item is seen to reach each. To see
//! that, the skeleton is run again as the one work-item that seems likeliest to. If a bound is not
//! reached, the ids are halved again and again, until no part can exceed what has been reached.

use typed_index_collections::TiSlice;

use super::affine::{Affine, Interval};
use super::run::{self, GlobalUse, Hulls, Ids, Run, Strategy, Unrolling};
use super::{Problem, Proved};
use crate::Space;
use crate::ids::RegionId;

/// The most that the search may take, and how many times the steps of the first run.
const MAX_STEPS: u64 = 400_000;
const MAX_RUNS: u64 = 200;

fn widen(hulls: &mut Hulls, more: impl Iterator<Item = ((RegionId, bool), Interval)>) {
    for (key, bytes) in more {
        let hull = hulls.entry(key).or_insert(bytes);
        *hull = hull.hull(bytes);
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    proved: &'a mut TiSlice<RegionId, Proved>,
    /// What work-items have been seen to use.
    reached: Hulls,
    budget: u64,
}

/// Gives each buffer its extents, or withdraws the claim that they are known.
pub(super) fn find(problem: &Problem, run: &mut Run, budget: &mut u64) {
    let may_stop = problem.skeleton.has_foreign_code;
    let mut proved = std::mem::take(&mut run.proof.regions);
    for (region, proved) in problem.regions.iter().zip(&mut proved) {
        proved.has_extents &= proved.is_in_bounds && proved.is_aligned && !may_stop;
        proved.has_extents &= region.space == Space::Global && region.argument.is_some();
    }
    let share = (*budget).min(MAX_STEPS).min(MAX_RUNS * run.symbols.steps());
    let mut search = Search {
        problem,
        proved: &mut proved,
        reached: Hulls::new(),
        budget: share,
    };
    let bounds = search.note(run);
    for (&key, &hull) in &bounds {
        for sign in [-1, 1] {
            let end = |it: Interval| it.times(sign).high;
            let mut uses = run
                .global_uses
                .iter()
                .filter(|it| it.is_measured && (it.region, it.writes) == key);
            if search.proved[key.0].has_extents
                && search.reached.get(&key).map(|&it| end(it)) != Some(end(hull))
                && let Some(used) = uses.find(|it| end(it.reach()) == end(hull))
                && let Some(ids) = extreme(run, used, sign)
            {
                search.run(ids, Unrolling::AsNeeded);
            }
        }
    }
    if search.bisect(problem.all_ids(), &bounds).is_none() {
        search.withdraw(&bounds);
    }
    *budget -= share - search.budget;
    for ((region, writes), hull) in search.reached {
        proved[region].extents[usize::from(writes)] = hull.low as u64..hull.high as u64 + 1;
    }
    run.proof.regions = proved;
}

impl Search<'_> {
    /// Takes in what a run has surely reached, and gives what it may have.
    fn note(&mut self, run: &Run) -> Hulls {
        let mut bounds = Hulls::new();
        let uses = (run.global_uses.iter())
            .filter(|it| it.is_measured && self.proved[it.region].has_extents);
        let reach = |it: &GlobalUse| ((it.region, it.writes), it.reach());
        let on_all_paths = run.reached.iter().map(|it| (*it.0, *it.1));
        let on_all_paths = on_all_paths.filter(|it| self.proved[it.0.0].has_extents);
        let attained = uses.clone().filter(|it| it.is_attained).map(reach);
        widen(&mut self.reached, attained.chain(on_all_paths));
        widen(&mut bounds, uses.map(reach));
        bounds
    }

    fn run(&mut self, ids: Ids, unrolling: Unrolling) -> Option<Hulls> {
        let strategy = Strategy {
            ids,
            unrolling,
            is_global_only: true,
        };
        let run = run::run(self.problem, strategy, &mut self.budget).ok()?;
        // An access whose place this run has lost is not among its uses.
        let mut pairs = self.proved.iter().zip(&run.proof.regions);
        pairs
            .all(|it| it.0.has_extents <= it.1.has_extents)
            .then_some(())?;
        Some(self.note(&run))
    }

    /// The regions whose bounds go beyond what has been reached.
    fn unsettled(&self, bounds: &Hulls) -> Vec<RegionId> {
        let is_reached = |key, &hull| self.reached.get(key).is_some_and(|it| it.contains(hull));
        let regions = bounds
            .iter()
            .filter(|it| !is_reached(it.0, it.1))
            .map(|it| it.0.0);
        regions.filter(|&it| self.proved[it].has_extents).collect()
    }

    fn withdraw(&mut self, bounds: &Hulls) {
        for region in self.unsettled(bounds) {
            self.proved[region].has_extents = false;
        }
    }

    /// Settles each region that some ids may use within `bounds`. `None` if that takes too long.
    fn bisect(&mut self, ids: Ids, bounds: &Hulls) -> Option<()> {
        let widest = (0..ids.len()).max_by_key(|&it| ids[it].high - ids[it].low)?;
        let Interval { low, high } = ids[widest];
        if low == high && !self.unsettled(bounds).is_empty() {
            let bounds = self.run(ids, Unrolling::Always)?;
            self.withdraw(&bounds);
            return Some(());
        }
        let middle = (low + high) / 2;
        for half in [Interval::new(middle + 1, high), Interval::new(low, middle)] {
            if !self.unsettled(bounds).is_empty() {
                let mut part = ids;
                part[widest] = half;
                let bounds = self.run(part, Unrolling::AsNeeded)?;
                self.bisect(part, &bounds)?;
            }
        }
        Some(())
    }
}

/// Guesses a work-item that makes an access at its highest address, or with a `sign` of -1 at its
/// lowest.
fn extreme(run: &Run, used: &GlobalUse, sign: i128) -> Option<Ids> {
    let (symbols, mut path) = (&run.symbols, (*used.path).clone());
    let form = used.offset.times(sign);
    path.assume(symbols, form.clone().shifted(-used.bounds.times(sign).high))?;
    let mut terms = form.terms;
    terms.sort_by_key(|it| -it.1.abs());
    terms.extend(
        run.ids
            .iter()
            .flat_map(Affine::symbols)
            .map(|it| (it, sign)),
    );
    for (symbol, factor) in terms {
        let directed = Affine::from(symbol).times(factor.signum());
        let most = path.bounds(symbols, &directed).high;
        path.assume(symbols, directed.clone().shifted(-most))?;
        path.assume(symbols, directed.times(-1).shifted(most))?;
    }
    Some(run.ids.each_ref().map(|it| path.rough_bounds(symbols, it)))
}
