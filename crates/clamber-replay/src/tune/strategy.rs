//! Decides which variant to try next, and when to stop.

use std::collections::HashSet;

use super::model::Model;
use super::space::{Candidate, Point, Space};
use crate::Sizes;
use crate::fault::{Fault, Result};

/// A space with at most so many points is gone through, to find those that meet the requirements.
/// From a larger one so many are drawn.
const MAX_POINTS: usize = 1_000_000;

/// The model starts with at most so many variants, and gains the neighbours of each new best.
const MAX_MODELLED: usize = 4096;

/// The search ends after some trials without a gain: as many as came before the last gain, and at
/// least twice the square root of the number of variants, within these bounds.
const PATIENCE: (usize, usize) = (64, 400);

/// The model's cost grows with the square of this.
const MAX_TRIALS: usize = 2000;

/// A new best is a gain if it takes at most this share of the time of the last gain.
const GAIN: f64 = 0.99;

pub struct Strategy<'a> {
    space: &'a Space<'a>,
    /// By id.
    pub candidates: Vec<Candidate>,
    known: HashSet<(Point, Sizes)>,
    /// `None` if all are tried, in order.
    model: Option<Model>,
    /// How many variants there are, if they could be counted.
    pub total: Option<usize>,
    proposed: usize,
    pub observed: usize,
    /// The time of the last gain, and how many trials there had been by then.
    gain: (f64, usize),
    random: fastrand::Rng,
}

/// The point with a number, of which the last coordinate is the lowest digit.
fn point_at(mut number: usize, lengths: &[usize]) -> Point {
    let mut point = vec![0; lengths.len()];
    for (coordinate, length) in point.iter_mut().zip(lengths).rev() {
        (number, *coordinate) = (number / length, number % length);
    }
    point
}

impl<'a> Strategy<'a> {
    pub fn new(space: &'a Space<'a>, is_exhaustive: bool, seed: u64) -> Result<Self> {
        let mut strategy = Self {
            space,
            candidates: Vec::new(),
            known: HashSet::new(),
            model: (!is_exhaustive).then(Model::default),
            total: None,
            proposed: 0,
            observed: 0,
            gain: (f64::INFINITY, 0),
            random: fastrand::Rng::with_seed(seed),
        };
        let lengths = space.lengths();
        let points = lengths
            .iter()
            .try_fold(1_usize, |all, &it| all.checked_mul(it));
        if let Some(points) = points.filter(|&it| it <= MAX_POINTS) {
            let all = (0..points).filter_map(|it| space.candidate(&point_at(it, &lengths)));
            let mut seen = HashSet::new();
            let mut all = Vec::from_iter(
                all.filter(|it| seen.insert(it.identity()))
                    .map(|it| it.point),
            );
            strategy.total = Some(all.len());
            if !is_exhaustive {
                strategy.random.shuffle(&mut all);
                all.truncate(MAX_MODELLED);
            }
            all.iter().for_each(|point| strategy.add(point));
        } else if is_exhaustive {
            return Err(Fault::Input(format!(
                "there are more than {MAX_POINTS} variants, so they cannot all be tried"
            )));
        } else {
            for _ in 0..MAX_POINTS {
                if strategy.candidates.len() < MAX_MODELLED {
                    let point =
                        Vec::from_iter(lengths.iter().map(|&it| strategy.random.usize(..it)));
                    strategy.add(&point);
                }
            }
        }
        match strategy.candidates.is_empty() {
            true => Err(Fault::Input(
                "no variant is left. Each breaks a requirement, divides by zero in an expression, or has a \
                 local size that does not divide the global size or fit the device".into(),
            )),
            false => Ok(strategy),
        }
    }

    fn add(&mut self, point: &[usize]) {
        if let Some(candidate) = self
            .space
            .candidate(point)
            .filter(|it| self.known.insert(it.identity()))
        {
            let (id, features) = (self.candidates.len(), candidate.features.clone());
            self.model
                .iter_mut()
                .for_each(|it| it.add(id, features.clone()));
            self.candidates.push(candidate);
        }
    }

    /// Whether more trials are unlikely to find anything.
    pub fn has_converged(&self) -> bool {
        let patience = (2 * self.total.unwrap_or(MAX_POINTS).isqrt()).clamp(PATIENCE.0, PATIENCE.1);
        let is_stale =
            self.observed >= self.gain.1 + self.gain.1.max(patience) && self.gain.0.is_finite();
        self.model.is_some() && (is_stale || self.proposed >= MAX_TRIALS)
    }

    /// Chooses the variant that passes a test, if there is one, and returns its id.
    pub fn take(&mut self, test: impl Fn(&Candidate) -> bool) -> Option<usize> {
        let model = self.model.as_mut()?;
        let index = model.position(self.candidates.iter().position(test)?)?;
        self.proposed += 1;
        Some(model.take(index))
    }

    /// The id of the next variant to try, if any is left.
    pub fn propose(&mut self) -> Option<usize> {
        let id = match &mut self.model {
            None => Some(self.proposed).filter(|&it| it < self.candidates.len())?,
            Some(model) => model.take(model.most_promising()?),
        };
        self.proposed += 1;
        Some(id)
    }

    /// Notes a variant's time, which is infinite if it was rejected.
    pub fn observe(&mut self, id: usize, seconds: f64) {
        self.observed += 1;
        self.model.iter_mut().for_each(|it| it.observe(id, seconds));
        if seconds < GAIN * self.gain.0 {
            self.gain = (seconds, self.observed);
            let best = self.candidates[id].point.clone();
            for (axis, length) in self.space.lengths().into_iter().enumerate() {
                for value in 0..length {
                    let mut neighbour = best.clone();
                    neighbour[axis] = value;
                    self.add(&neighbour);
                }
            }
        }
    }
}
