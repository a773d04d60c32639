//! When a search ends.

use std::num::NonZeroUsize;
use std::time::Duration;

use clamber::evolve::Progress;
use serde::Serialize;

use crate::values;

const DEFAULT_TIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(next_help_heading = "Stopping, at the first limit that is reached")]
pub struct Limits {
    /// Wall time for the whole command [default: 30, if there is no other limit]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    time: Option<Duration>,

    /// Generations in all; without --time, every run then gives the same result
    #[arg(long, value_name = "N", value_parser = values::count)]
    generations: Option<NonZeroUsize>,

    /// A mean loss on the training rows that is low enough
    #[arg(long, value_name = "E", value_parser = loss)]
    until_loss: Option<f64>,

    /// An R² on the training rows that is high enough
    #[arg(long, value_name = "R", value_parser = r2)]
    until_r2: Option<f64>,

    /// Go on even when a formula fits to within rounding
    #[arg(long)]
    keep_going: bool,
}

fn loss(text: &str) -> Result<f64, &'static str> {
    let loss = text.parse().ok().filter(|it| (0.0..f64::MAX).contains(it));
    loss.ok_or("expected a finite number, at least 0")
}

fn r2(text: &str) -> Result<f64, &'static str> {
    let r2 = text.parse().ok().filter(|it| (0.0..=1.0).contains(it));
    r2.ok_or("expected a number from 0 to 1, such as 0.999")
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    Time,
    Generations,
    Loss,
    R2,
    Solved,
    Interrupted,
    Failed,
}

impl Stop {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Time => "time was up",
            Self::Generations => "reached --generations",
            Self::Loss => "reached --until-loss",
            Self::R2 => "reached --until-r2",
            Self::Solved => "found a fit to within rounding",
            Self::Interrupted => "interrupted",
            Self::Failed => "the device failed",
        }
    }
}

impl Limits {
    pub fn time(&self) -> Option<Duration> {
        let has_other =
            self.generations.is_some() || self.until_loss.is_some() || self.until_r2.is_some();
        self.time.or((!has_other).then_some(DEFAULT_TIME))
    }

    /// The limit that a search has reached, the clock aside. `r2` is called only if it is needed.
    pub fn reached(&self, progress: &Progress, r2: impl FnOnce() -> Option<f64>) -> Option<Stop> {
        if progress.generations == 0 {
            None
        } else if self.until_loss.is_some_and(|most| progress.loss <= most) {
            Some(Stop::Loss)
        } else if self.until_r2.is_some_and(|least| r2() >= Some(least)) {
            Some(Stop::R2)
        } else if progress.is_solved && !self.keep_going {
            Some(Stop::Solved)
        } else {
            let count = self.generations?.get() as u64;
            (progress.generations >= count).then_some(Stop::Generations)
        }
    }
}
