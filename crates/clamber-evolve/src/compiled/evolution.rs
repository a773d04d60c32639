//! A genetic algorithm for any kind of individual, over any evaluator.

use std::cmp::Ordering;
use std::fmt;

use super::{EvolutionSettings, Random, infinite_if_nan};
use crate::Evaluator;
use crate::error::{EvolveError, Result};

/// How often a first individual is drawn before the size limit is declared out of reach.
const INITIAL_TRIES: usize = 1000;
/// How often a child is bred before its parent stands in for it.
const CHILD_TRIES: usize = 8;

/// How individuals of one kind are made and varied.
///
/// The implementing type holds whatever they have in common, such as the operations to choose
/// from. For a seed to fix the result, every choice must come from `random`.
pub trait Genome {
    /// What is evolved.
    type Individual: Clone;

    /// Makes a member of the first generation.
    fn random(&self, random: &mut Random) -> Self::Individual;

    /// Makes a child from parts of two parents.
    fn crossover(
        &self,
        first: &Self::Individual,
        second: &Self::Individual,
        random: &mut Random,
    ) -> Self::Individual;

    /// Changes a copy of a parent a little.
    fn mutate(&self, individual: &mut Self::Individual, random: &mut Random);

    /// Measures an individual, in any unit. Of two with equal losses, the smaller is the better.
    fn size(&self, individual: &Self::Individual) -> usize;
}

/// Breeds a [`Genome`]'s individuals towards a lower loss, one generation at a time.
///
/// The same settings give the same generations, as long as the evaluator gives the same losses.
pub struct Evolution<G: Genome, E> {
    genome: G,
    evaluator: E,
    settings: EvolutionSettings,
    random: Random,
    /// Each is sorted, best first. There are none before the first step.
    islands: Vec<Vec<Member<G::Individual>>>,
    generation: u64,
}

#[derive(Clone)]
struct Member<I> {
    individual: I,
    loss: f64,
    size: usize,
}

impl<I> Member<I> {
    fn rank(&self, other: &Self) -> Ordering {
        // No loss is NaN, and `total_cmp` would tell the two zeros apart.
        let by_loss = self.loss.partial_cmp(&other.loss);
        (by_loss.unwrap_or(Ordering::Equal)).then(self.size.cmp(&other.size))
    }
}

impl<G: Genome, E: Evaluator<G::Individual>> Evolution<G, E> {
    /// Checks the settings. Nothing is bred or scored yet.
    pub fn new(genome: G, evaluator: E, settings: EvolutionSettings) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            genome,
            evaluator,
            random: Random::new(settings.seed),
            settings,
            islands: Vec::new(),
            generation: 0,
        })
    }

    /// Breeds a generation, or at first draws a random one, and scores it in one call to the
    /// evaluator. Elites are scored again, so a lucky draw of a noisy loss does not last.
    ///
    /// After an error nothing has changed, and the step can be tried again.
    pub fn step(&mut self) -> Result<()> {
        let mut random = self.random.clone();
        let population = match self.generation {
            0 => self.initial_population(&mut random)?,
            _ => self.children(&mut random),
        };
        let losses = self.evaluator.evaluate(&population)?;
        if losses.len() != population.len() {
            return Err(EvolveError::Data(format!(
                "the evaluator gave {} losses for {} individuals",
                losses.len(),
                population.len()
            )));
        }
        let mut members = (population.into_iter().zip(losses)).map(|(individual, loss)| Member {
            size: self.genome.size(&individual),
            loss: infinite_if_nan(loss),
            individual,
        });
        let island = |size| Vec::from_iter(members.by_ref().take(size));
        self.islands = self.settings.island_sizes().map(island).collect();
        for island in &mut self.islands {
            island.sort_by(Member::rank);
        }
        self.random = random;
        self.generation += 1;
        if (self.generation).is_multiple_of(self.settings.migration_interval) {
            self.migrate();
        }
        Ok(())
    }

    /// The latest generation's best individual, with its loss. `None` before the first step, and
    /// while every loss is infinity, as when nothing builds.
    pub fn best(&self) -> Option<(&G::Individual, f64)> {
        let leaders = self.islands.iter().map(|island| &island[0]);
        let best = leaders.min_by(|one, other| one.rank(other))?;
        (best.loss < f64::INFINITY).then_some((&best.individual, best.loss))
    }

    /// How many steps have succeeded.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The evaluator, for what it has to tell, such as [build logs](crate::Compiled::build_logs).
    pub fn evaluator(&self) -> &E {
        &self.evaluator
    }

    fn first_to_fit(
        &self,
        tries: usize,
        mut make: impl FnMut() -> G::Individual,
    ) -> Option<G::Individual> {
        let mut made = (0..tries).map(|_| make());
        made.find(|individual| self.genome.size(individual) <= self.settings.max_size)
    }

    fn initial_population(&self, random: &mut Random) -> Result<Vec<G::Individual>> {
        let founder = |_| self.first_to_fit(INITIAL_TRIES, || self.genome.random(random));
        let count: usize = self.settings.island_sizes().sum();
        let initial_population: Option<_> = (0..count).map(founder).collect();
        initial_population.ok_or_else(|| {
            EvolveError::Setting(format!(
                "the largest size is {}, but {INITIAL_TRIES} random individuals in a row were larger",
                self.settings.max_size
            ))
        })
    }

    fn children(&self, random: &mut Random) -> Vec<G::Individual> {
        let mut population = Vec::new();
        for island in &self.islands {
            let (elites, others) = island.split_at(self.settings.elites);
            population.extend(elites.iter().map(|elite| elite.individual.clone()));
            population.extend(others.iter().map(|_| self.child(island, random)));
        }
        population
    }

    fn child(&self, island: &[Member<G::Individual>], random: &mut Random) -> G::Individual {
        let select = |random: &mut Random| {
            let entrants = (0..self.settings.tournament).map(|_| random.below(island.len()));
            &island[entrants.min().unwrap_or(0)].individual
        };
        let parent = select(random);
        let child = self.first_to_fit(CHILD_TRIES, || {
            if random.fraction() < self.settings.crossover_share {
                return self.genome.crossover(parent, select(random), random);
            }
            let mut child = parent.clone();
            self.genome.mutate(&mut child, random);
            child
        });
        child.unwrap_or_else(|| parent.clone())
    }

    fn migrate(&mut self) {
        if self.islands.len() == 1 {
            return;
        }
        let mut migrants = Vec::from_iter(self.islands.iter().map(|island| island[0].clone()));
        migrants.rotate_right(1);
        for (island, migrant) in self.islands.iter_mut().zip(migrants) {
            island.pop();
            let place = island.partition_point(|member| member.rank(&migrant).is_le());
            island.insert(place, migrant);
        }
    }
}

impl<G: Genome, E> fmt::Debug for Evolution<G, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Evolution"))
            .field("settings", &self.settings)
            .field("generation", &self.generation)
            .finish_non_exhaustive()
    }
}
