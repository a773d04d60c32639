//! The choices that shape an evolution.

use crate::error::{Result, within};

const MAX_POPULATION: usize = 1_000_000;
const MAX_TOURNAMENT: usize = 1000;
/// An immigrant takes the place of an island's worst, which must not be its best.
const SMALLEST_ISLAND: usize = 2;
const USUAL_ISLAND: usize = 64;

/// The choices that shape an [`Evolution`](crate::Evolution). They are checked when it is made.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EvolutionSettings {
    pub(super) seed: u64,
    population: usize,
    islands: Option<usize>,
    pub(super) migration_interval: u64,
    pub(super) tournament: usize,
    pub(super) elites: usize,
    pub(super) crossover_share: f64,
    pub(super) max_size: usize,
}

impl Default for EvolutionSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            population: 256,
            islands: None,
            migration_interval: 5,
            tournament: 4,
            elites: 1,
            crossover_share: 0.5,
            max_size: 100,
        }
    }
}

impl EvolutionSettings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what every random choice follows from. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets how many individuals each generation has, from 2 to a million. The default is 256.
    pub fn population(mut self, individuals: usize) -> Self {
        self.population = individuals;
        self
    }

    /// Sets how many islands share the population, each with at least two individuals. Parents
    /// come from their child's island. The default is one for each 64 individuals.
    pub fn islands(mut self, count: usize) -> Self {
        self.islands = Some(count);
        self
    }

    /// Sets after how many generations a copy of each island's best replaces the worst of the next
    /// island, in a ring. The default is 5. With 0, the islands stay apart.
    pub fn migration_interval(mut self, generations: u64) -> Self {
        self.migration_interval = generations;
        self
    }

    /// Sets how many individuals are drawn for the best of them to be a parent, from 1 to 1,000.
    /// The default is 4.
    pub fn tournament(mut self, individuals: usize) -> Self {
        self.tournament = individuals;
        self
    }

    /// Sets how many of each island's best pass unchanged to the next generation. They must leave
    /// room for a child. The default is 1.
    pub fn elites(mut self, individuals: usize) -> Self {
        self.elites = individuals;
        self
    }

    /// Sets the share of the children that come from crossover. The others come from mutation. The
    /// default is 0.5.
    pub fn crossover_share(mut self, share: f64) -> Self {
        self.crossover_share = share;
        self
    }

    /// Sets the largest [size](crate::Genome::size) of an individual. The default is 100.
    pub fn max_size(mut self, size: usize) -> Self {
        self.max_size = size;
        self
    }

    fn island_count(&self) -> usize {
        (self.islands).unwrap_or((self.population / USUAL_ISLAND).max(1))
    }

    pub(super) fn island_sizes(&self) -> impl Iterator<Item = usize> + use<> {
        let (population, count) = (self.population, self.island_count());
        (0..count).map(move |island| (population + island) / count)
    }

    pub(super) fn check(&self) -> Result<()> {
        let (population, islands) = (self.population, self.island_count());
        within(
            "the population",
            population,
            SMALLEST_ISLAND..=MAX_POPULATION,
        )?;
        within(
            "the number of islands",
            islands,
            1..=population / SMALLEST_ISLAND,
        )?;
        within(
            "the number of elites",
            self.elites,
            0..=population / islands - 1,
        )?;
        within(
            "the size of a tournament",
            self.tournament,
            1..=MAX_TOURNAMENT,
        )?;
        within("the share of crossover", self.crossover_share, 0.0..=1.0)
    }
}
