//! Which new trees are good enough to join their islands.

use clamber_algorithms::Engine;
use rayon::prelude::*;

use super::front::Member;
use super::island::Island;
use super::problem::Problem;
use crate::error::Result;
use crate::interpreter::{Batch, Fitter, Programs, Scorer};
use crate::sample::Sample;

/// A loss that comes with a newly found line is a difference of sums, and is rough below this.
const ROUGH: f32 = 1e-5;

/// A tree is first fitted, or else scored. If that falls short of its loss on all the training
/// rows, and the tree is promising, it is scored again.
pub(super) enum Judge {
    Fit(Box<Fitter>, Option<Scorer>),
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
        Ok(Self::Fit(fitter.into(), scorer))
    }

    pub fn programs(&self) -> Programs {
        match self {
            Self::Fit(fitter, _) => fitter.programs(),
            Self::Score(scorer) => scorer.programs(),
        }
    }

    /// Sets the device to work on the islands' broods.
    pub fn start(&mut self, islands: &[Island]) -> Result<Batch> {
        let parts = Vec::from_iter(islands.iter().map(|island| &island.brood.programs));
        match self {
            Self::Fit(fitter, _) => fitter.start(&parts),
            Self::Score(scorer) => scorer.start(&parts, None),
        }
    }

    /// Waits for the device, and gives each brood its results.
    pub fn collect(&mut self, batch: &Batch, islands: &mut [Island]) -> Result<()> {
        if let Self::Fit(fitter, _) = self {
            let parts = islands.iter_mut().map(|island| &mut island.brood.programs);
            fitter.read_constants(batch, parts)?;
        }
        let mut fitness = batch.fitness()?.into_iter();
        for island in islands {
            island.brood.fitness.clear();
            island
                .brood
                .fitness
                .extend(fitness.by_ref().take(island.share));
        }
        Ok(())
    }

    /// Lets each island take in the best of its brood.
    pub fn select(&mut self, islands: &mut [Island], problem: &Problem) -> Result<()> {
        let (scorer, least_bar, doubt) = match self {
            Self::Fit(_, None) => (None, 0.0, 0.0),
            Self::Fit(_, Some(scorer)) => (Some(scorer), 0.0, f32::INFINITY),
            Self::Score(scorer) => (Some(scorer), ROUGH, 10.0 * ROUGH),
        };
        let is_doubtful = |member: &Member| member.fitness.loss < doubt;
        let mut waiting: Vec<_> = (islands.par_iter_mut())
            .filter_map(|island| {
                island.sift(least_bar, problem);
                if island.brood.successes.iter().any(is_doubtful) {
                    return Some(island);
                }
                island.admit(problem);
                None
            })
            .collect();
        if let Some(scorer) = scorer.filter(|_| !waiting.is_empty()) {
            let members = waiting
                .iter_mut()
                .flat_map(|island| &mut island.brood.successes);
            rescore(
                scorer,
                members.filter(|member| is_doubtful(member)).collect(),
            )?;
            waiting
                .into_par_iter()
                .for_each(|island| island.admit(problem));
        }
        Ok(())
    }
}

fn rescore(scorer: &mut Scorer, members: Vec<&mut Member>) -> Result<()> {
    let mut programs = scorer.programs();
    for member in &members {
        programs.push(&member.tree.nodes);
    }
    let lines = Vec::from_iter(members.iter().map(|member| member.fitness));
    let fitness = scorer.start(&[&programs], Some(&lines))?.fitness()?;
    for (member, fitness) in members.into_iter().zip(fitness) {
        member.fitness = fitness;
    }
    Ok(())
}
