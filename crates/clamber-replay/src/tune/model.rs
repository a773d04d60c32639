//! Predicts the times of untried variants from the tried ones, with a Gaussian process.
//!
//! Its covariance is a product over the features, in which each may or may not matter. So it learns
//! the effect of one macro from all trials, and how two act together from those that share both.
//!
//! The Cholesky factor grows by a row with each trial. A trial is entered when it is chosen, which
//! lowers the uncertainty around it, so that those being built at one time differ from each other.

/// How much of the covariance one feature can take away.
const WEIGHT: f32 = 0.35;

/// The distance over which it takes most of that.
const LENGTH: f32 = 2.0;

/// The variance that no feature explains.
const NOISE: f32 = 0.02;

/// How many standard deviations of doubt count as much as one of predicted speed.
const OPTIMISM: f32 = 1.0;

fn covariance(one: &[f32], other: &[f32]) -> f32 {
    let factor = |(a, b): (&f32, &f32)| 1.0 - WEIGHT * (1.0 - (-((a - b) / LENGTH).powi(2)).exp());
    one.iter()
        .zip(other)
        .filter(|(a, b)| a != b)
        .map(factor)
        .product()
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

/// A variant, with its covariances with the trials, solved against the factor.
struct Entry {
    id: usize,
    features: Vec<f32>,
    solved: Vec<f32>,
    variance: f32,
}

impl Entry {
    fn learn_of(&mut self, trial: &Entry) {
        let unexplained =
            covariance(&self.features, &trial.features) - dot(&self.solved, &trial.solved);
        let solved = unexplained / (trial.variance + NOISE).sqrt();
        self.solved.push(solved);
        self.variance = (self.variance - solved * solved).max(0.0);
    }
}

#[derive(Default)]
pub struct Model {
    untried: Vec<Entry>,
    /// In the order in which they were chosen, with each one's seconds once they are known.
    trials: Vec<(Entry, Option<f64>)>,
}

impl Model {
    /// Adds a variant that may be chosen.
    pub fn add(&mut self, id: usize, features: Vec<f32>) {
        let mut entry = Entry {
            id,
            features,
            solved: Vec::new(),
            variance: 1.0,
        };
        self.trials
            .iter()
            .for_each(|(trial, _)| entry.learn_of(trial));
        self.untried.push(entry);
    }

    /// The index of a variant among the untried ones.
    pub fn position(&self, id: usize) -> Option<usize> {
        self.untried.iter().position(|it| it.id == id)
    }

    /// Chooses the untried variant at an index, and returns its id.
    pub fn take(&mut self, index: usize) -> usize {
        let trial = self.untried.swap_remove(index);
        self.untried.iter_mut().for_each(|it| it.learn_of(&trial));
        self.trials.push((trial, None));
        self.trials[self.trials.len() - 1].0.id
    }

    /// Notes the time of a chosen variant, which is infinite if it was rejected.
    pub fn observe(&mut self, id: usize, seconds: f64) {
        if let Some(trial) = self.trials.iter_mut().rfind(|it| it.0.id == id) {
            trial.1 = Some(seconds);
        }
    }

    /// Each trial's score, solved against the factor. One that is still being built is taken to
    /// come out as predicted.
    ///
    /// The score is the speed in standard deviations from the mean. In speeds the slow variants
    /// and the rejected ones are all alike, so the model spends nothing on telling them apart.
    fn residuals(&self) -> Vec<f32> {
        let speeds = Vec::from_iter(
            self.trials
                .iter()
                .filter_map(|it| it.1)
                .map(|it| 1.0 / it.max(1e-9)),
        );
        let mean = speeds.iter().sum::<f64>() / speeds.len().max(1) as f64;
        let spread = (speeds.iter().map(|it| (it - mean).powi(2)).sum::<f64>()
            / speeds.len().max(1) as f64)
            .sqrt();
        let mut residuals = Vec::new();
        for (trial, seconds) in &self.trials {
            let score = seconds
                .filter(|_| spread > 0.0)
                .map(|it| ((1.0 / it.max(1e-9) - mean) / spread) as f32);
            let surprise = score.map_or(0.0, |it| it - dot(&trial.solved, &residuals));
            residuals.push(surprise / (trial.variance + NOISE).sqrt());
        }
        residuals
    }

    /// The index of the untried variant that could well be the fastest. Before any time is known,
    /// that is the one least like those that have been chosen.
    pub fn most_promising(&self) -> Option<usize> {
        let residuals = self.residuals();
        let promise = |it: &Entry| dot(&it.solved, &residuals) + OPTIMISM * it.variance.sqrt();
        let all = self.untried.iter().map(promise).enumerate();
        all.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }
}
