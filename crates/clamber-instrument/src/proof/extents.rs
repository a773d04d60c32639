//! The first and the last byte that a launch reads and writes in each buffer.
//!
//! A run gives bounds on them. A command race is an error only if its bytes surely overlap, so the
//! bounds replace the device's measurement only where some work-item is seen to reach each. To see
//! that, the skeleton is run again as the one work-item that seems likeliest to.

use std::collections::BTreeMap;

use super::Problem;
use super::affine::{Affine, Interval};
use super::run::{self, GlobalUse, Ids, Run, Strategy, Unrolling};
use crate::Space;
use crate::ids::RegionId;

/// How many work-items are tried in all, and how many accesses for each bound.
const MAX_WITNESSES: usize = 12;
const MAX_CANDIDATES: usize = 3;

const MAX_WITNESS_STEPS: u64 = 100_000;

/// By region, and by whether they are of writes.
type Hulls = BTreeMap<(RegionId, bool), Interval>;

fn widen<'a>(hulls: &mut Hulls, uses: impl Iterator<Item = &'a GlobalUse>) {
    for used in uses {
        let hull = hulls.entry((used.region, used.writes));
        hull.and_modify(|it| *it = it.hull(used.reach()))
            .or_insert(used.reach());
    }
}

/// Gives each buffer its extents, or withdraws the claim that they are known.
pub(super) fn find(problem: &Problem, run: &mut Run, budget: &mut u64) {
    let may_stop = problem.skeleton.has_foreign_code || !run.proof.loops_end;
    for (region, proved) in problem.regions.iter().zip(&mut run.proof.regions) {
        proved.has_extents &= proved.is_in_bounds && proved.is_aligned && !may_stop;
        proved.has_extents &= region.space == Space::Global && region.argument.is_some();
    }
    let (mut bounds, mut reached, mut tried) = (Hulls::new(), Hulls::new(), Vec::new());
    let uses = run.global_uses.iter();
    widen(&mut bounds, uses.clone());
    widen(&mut reached, uses.clone().filter(|it| it.is_attained));
    for (key @ (region, writes), hull) in bounds {
        for sign in [-1, 1] {
            let end = |it: Interval| it.times(sign).high;
            let is_at_end =
                |it: &&GlobalUse| (it.region, it.writes) == key && end(it.reach()) == end(hull);
            let mut candidates = uses.clone().filter(is_at_end).take(MAX_CANDIDATES);
            let is_reached = |all: &Hulls| all.get(&key).is_some_and(|&it| end(it) == end(hull));
            while run.proof.regions[region].has_extents && !is_reached(&reached) {
                let Some(used) = candidates.next().filter(|_| tried.len() < MAX_WITNESSES) else {
                    run.proof.regions[region].has_extents = false;
                    break;
                };
                let Some(ids) = extreme(run, used, sign).filter(|it| !tried.contains(it)) else {
                    continue;
                };
                tried.push(ids);
                for unrolling in [Unrolling::AsNeeded, Unrolling::Always] {
                    if !is_reached(&reached) {
                        witness(problem, ids, unrolling, budget, &mut reached);
                    }
                }
            }
        }
        let proved = &mut run.proof.regions[region];
        if proved.has_extents {
            proved.extents[usize::from(writes)] = hull.low as u64..hull.high as u64 + 1;
        }
    }
}

/// Adds what one work-item surely reaches.
fn witness(
    problem: &Problem,
    ids: Ids,
    unrolling: Unrolling,
    budget: &mut u64,
    reached: &mut Hulls,
) {
    let strategy = Strategy {
        ids,
        unrolling,
        is_global_only: true,
    };
    let mut share = (*budget).min(MAX_WITNESS_STEPS);
    *budget -= share;
    if let Ok(run) = run::run(problem, strategy, &mut share) {
        widen(reached, run.global_uses.iter().filter(|it| it.is_attained));
    }
    *budget += share;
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
