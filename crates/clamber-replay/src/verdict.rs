//! Tells a real difference between two ways of running a launch from a launch that differs from
//! itself.

use std::time::{Duration, Instant};

use clamber_capture::{Comparison, Contents, Criteria, Difference, Launch};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use crate::fault::Result;

/// Where results differ, each side is run again at least so often, and at most.
const RERUNS: (usize, usize) = (3, 12);

/// It is run more than the least only for so long.
const RERUN_TIME: Duration = Duration::from_millis(500);

/// What a difference in one memory amounts to, from the least to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Nature {
    /// All of it is within the tolerance.
    Tolerated,
    /// The same numbers are in another order, and atomic operations choose it.
    Reordered,
    /// Runs that are alike differ as much.
    Varies,
    /// Each side has its own result.
    Mismatch,
}

/// How two results differ.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// One for each memory that is not equal.
    pub differences: Vec<(Nature, Difference)>,
    /// How often each side was run again.
    pub reruns: usize,
    /// Whether any of those runs differed from another of its side.
    pub has_varied: bool,
}

impl Verdict {
    /// The worst of its differences, if it has any.
    pub fn nature(&self) -> Option<Nature> {
        self.differences.iter().map(|it| it.0).max()
    }
}

/// How one memory has differed between runs that are alike.
struct Variation {
    /// The offsets of the numbers that have.
    unstable: FixedBitSet,
    /// Whether any run had other numbers, and not only another order.
    changes_values: bool,
}

/// Runs a launch again, and gives its output.
pub(crate) type Rerun<'a> = &'a mut dyn FnMut() -> Result<Contents>;

/// Judges `found` against `expected`. `reruns` give further results like each, where that can be.
/// If the two came about in the same way, only the launch itself can make them differ.
pub(crate) fn judge(
    launch: &Launch,
    input: &Contents,
    criteria: &Criteria,
    results: [&Contents; 2],
    mut reruns: [Option<Rerun>; 2],
    is_same_way: bool,
) -> Result<Verdict> {
    let differing = Vec::from_iter(criteria.compared(launch).filter_map(|index| {
        let comparison = Comparison::new(launch, input, criteria, index, results);
        Some((index, comparison.difference()?, comparison))
    }));
    let mut natures =
        Vec::from_iter(differing.iter().map(
            |(_, difference, comparison)| match difference.count {
                0 => Some(Nature::Tolerated),
                _ => comparison.is_chosen_order().then_some(Nature::Reordered),
            },
        ));
    let (start, mut rounds) = (Instant::now(), 0);
    let open = Vec::from_iter((0..differing.len()).filter(|&it| natures[it].is_none()));
    let mut variations = Vec::from_iter(open.iter().map(|&it| Variation {
        unstable: FixedBitSet::with_capacity(launch.memory[differing[it].0].bytes),
        changes_values: false,
    }));
    while !open.is_empty()
        && (rounds < RERUNS.0 || (rounds < RERUNS.1 && start.elapsed() < RERUN_TIME))
    {
        for (first, rerun) in results.iter().zip(&mut reruns) {
            let Some(again) = rerun.as_mut().map(|it| it()).transpose()? else {
                continue;
            };
            for (&at, variation) in open.iter().zip(&mut variations) {
                let index = differing[at].0;
                let comparison = Comparison::new(launch, input, criteria, index, [first, &again]);
                comparison.each_differing(|offset| variation.unstable.insert(offset));
                variation.changes_values = variation.changes_values || !comparison.is_reordering();
            }
        }
        rounds += 1;
    }
    for (&at, variation) in open.iter().zip(&variations) {
        let (comparison, unstable) = (&differing[at].2, variation.unstable.count_ones(..));
        let mut steady = 0;
        comparison.each_differing(|offset| steady += usize::from(!variation.unstable[offset]));
        let is_real = match (unstable, variation.changes_values) {
            (0, _) => true,
            _ if is_same_way => false,
            // Each side always has the same numbers. They may not be the other's.
            (_, false) => !comparison.is_reordering(),
            // Where atomics decide which values are kept, any run may be far from the others.
            (_, true) => !launch.uses_atomics && steady > unstable,
        };
        natures[at] = Some(if is_real {
            Nature::Mismatch
        } else {
            Nature::Varies
        });
    }
    let differences = natures
        .into_iter()
        .flatten()
        .zip(differing.into_iter().map(|it| it.1));
    Ok(Verdict {
        differences: differences.collect(),
        reruns: rounds,
        has_varied: variations.iter().any(|it| !it.unstable.is_clear()),
    })
}
