//! Evaluates offspring on the device, and selects those that join their islands.

use clamber_algorithms::Engine;
use rayon::prelude::*;

use super::front::Member;
use super::island::Island;
use super::problem::Problem;
use crate::error::Result;
use crate::interpreter::{Batch, Fitter, Programs, Scorer};
use crate::sample::Sample;

/// A loss that is computed in the same pass as its linear scaling is a difference of sums, and is
/// inexact below this.
const ROUGH: f32 = 1e-5;

/// A tree is first fitted, or else scored. If that does not give its exact loss on all the training
/// rows, and the tree is promising, it is scored again.
pub(super) enum Evaluation {
    Fit(Box<Fitter>, Option<Scorer>),
    Score(Scorer),
}

impl Evaluation {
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

    /// Enqueues the evaluation of the islands' offspring.
    pub fn start(&mut self, islands: &[Island]) -> Result<Batch> {
        let parts = Vec::from_iter(islands.iter().map(|island| &island.offspring.programs));
        match self {
            Self::Fit(fitter, _) => fitter.start(&parts),
            Self::Score(scorer) => scorer.start(&parts, None),
        }
    }

    /// Waits for the device, and gives each island its results.
    pub fn collect(&mut self, batch: &Batch, islands: &mut [Island]) -> Result<()> {
        if let Self::Fit(fitter, _) = self {
            let parts = islands
                .iter_mut()
                .map(|island| &mut island.offspring.programs);
            fitter.read_constants(batch, parts)?;
        }
        let mut fitness = batch.fitness()?.into_iter();
        for island in islands {
            island.offspring.fitness.clear();
            island
                .offspring
                .fitness
                .extend(fitness.by_ref().take(island.share));
        }
        Ok(())
    }

    /// Admits the best of each island's offspring.
    pub fn select(&mut self, islands: &mut [Island], problem: &Problem) -> Result<()> {
        let (scorer, least_threshold, doubt) = match self {
            Self::Fit(_, None) => (None, 0.0, 0.0),
            Self::Fit(_, Some(scorer)) => (Some(scorer), 0.0, f32::INFINITY),
            Self::Score(scorer) => (Some(scorer), ROUGH, 10.0 * ROUGH),
        };
        let is_doubtful = |member: &Member| member.fitness.loss < doubt;
        let mut waiting: Vec<_> = (islands.par_iter_mut())
            .filter_map(|island| {
                island.find_candidates(least_threshold, problem);
                if island.offspring.candidates.iter().any(is_doubtful) {
                    return Some(island);
                }
                island.admit(problem);
                None
            })
            .collect();
        if let Some(scorer) = scorer.filter(|_| !waiting.is_empty()) {
            let members = waiting
                .iter_mut()
                .flat_map(|island| &mut island.offspring.candidates);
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
