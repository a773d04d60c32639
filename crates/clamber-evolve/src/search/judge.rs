//! Which new trees are good enough to join their islands.

use clamber_algorithms::Engine;
use rayon::prelude::*;

use super::front::Member;
use super::island::Brood;
use super::problem::Problem;
use crate::error::Result;
use crate::interpreter::{Batch, Fitness, Fitter, Programs, Scorer};
use crate::sample::Sample;

/// A loss that comes with a newly found line is a difference of sums, and is rough below this.
const ROUGH: f32 = 1e-4;

/// A tree is first fitted, or else scored. If that falls short of its loss on all the training
/// rows, and the tree is promising, it is scored again.
pub(super) enum Judge {
    Fit(Fitter, Option<Scorer>),
    Score(Scorer),
}

impl Judge {
    pub fn new(engine: &Engine, sample: &Sample, problem: &Problem) -> Result<Self> {
        let scorer = || Scorer::new(engine, sample, problem.settings.loss);
        if !problem.settings.fits_constants {
            return scorer().map(Self::Score);
        }
        let fitter = Fitter::new(engine, sample, problem.settings.loss)?;
        let scorer = (!fitter.is_final).then(scorer).transpose()?;
        Ok(Self::Fit(fitter, scorer))
    }

    pub fn programs(&self) -> Programs {
        match self {
            Self::Fit(fitter, _) => fitter.programs(),
            Self::Score(scorer) => scorer.programs(),
        }
    }

    /// Sets the device to work.
    pub fn start(&self, broods: &[Brood]) -> Result<Batch> {
        let parts = Vec::from_iter(broods.iter().map(|brood| &brood.programs));
        match self {
            Self::Fit(fitter, _) => {
                let bars = broods.iter().flat_map(|brood| &brood.bars);
                fitter.start(&parts, &Vec::from_iter(bars.copied()))
            }
            Self::Score(scorer) => scorer.start(&parts, None),
        }
    }

    /// Waits for the device.
    pub fn collect(&self, batch: &Batch, broods: &mut [Brood]) -> Result<Vec<Fitness>> {
        if matches!(self, Self::Fit(..)) {
            batch.read_code(broods.iter_mut().map(|brood| &mut brood.programs))?;
        }
        batch.fitness()
    }

    /// The successes of each brood.
    pub fn select(
        &self,
        broods: Vec<Brood>,
        fitness: &[Fitness],
        problem: &Problem,
    ) -> Result<Vec<Vec<Member>>> {
        let least_bar = if matches!(self, Self::Fit(..)) {
            0.0
        } else {
            ROUGH / 10.0
        };
        let mut rest = fitness;
        let broods = Vec::from_iter(broods.into_iter().map(|brood| {
            let (own, later) = rest.split_at(brood.bars.len());
            rest = later;
            (brood, own)
        }));
        let mut successes: Vec<_> = (broods.into_par_iter())
            .map(|(mut brood, fitness)| brood.successes(fitness, least_bar, problem))
            .collect();
        let members = successes.iter_mut().flatten();
        match self {
            Self::Fit(_, None) => {}
            Self::Fit(_, Some(scorer)) => rescore(scorer, members.collect())?,
            Self::Score(scorer) => rescore(
                scorer,
                members
                    .filter(|member| member.fitness.loss < ROUGH)
                    .collect(),
            )?,
        }
        Ok(successes)
    }
}

fn rescore(scorer: &Scorer, members: Vec<&mut Member>) -> Result<()> {
    if members.is_empty() {
        return Ok(());
    }
    let mut programs = scorer.programs();
    members
        .iter()
        .for_each(|member| programs.push(&member.tree.nodes));
    let lines = Vec::from_iter(members.iter().map(|member| member.fitness));
    let fitness = scorer.start(&[&programs], Some(&lines))?.fitness()?;
    for (member, fitness) in members.into_iter().zip(fitness) {
        member.fitness = fitness;
    }
    Ok(())
}
