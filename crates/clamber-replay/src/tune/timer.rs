//! Runs variants in a runner, and replaces that whenever a variant has harmed it.

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::Runner;
use crate::fault::{Fault, Result};
use crate::tasks::{Baseline, Task, Trial, Variant};

/// A run that takes this multiple of the original's time, and [`LEAST_LIMIT`] more, has hung.
const SLOWEST: f64 = 20.0;
const LEAST_LIMIT: Duration = Duration::from_secs(2);

pub struct Timer {
    runner: Runner,
    /// The [`Task::Prepare`] with which each process begins.
    preparation: Task,
    is_cpu: bool,
    run_limit: Duration,
}

impl Timer {
    /// Runs the original, which has no limit on its time.
    pub fn start(mut runner: Runner, preparation: Task, is_cpu: bool) -> Result<(Self, Baseline)> {
        let baseline: Baseline = runner.ask(&preparation)?;
        let longest = baseline.seconds.iter().copied().fold(0.0, f64::max);
        let run_limit = LEAST_LIMIT + Duration::from_secs_f64(SLOWEST * longest);
        runner.limits.running = run_limit;
        Ok((
            Self {
                runner,
                preparation,
                is_cpu,
                run_limit,
            },
            baseline,
        ))
    }

    /// The outer error ends the tuning, and the inner one rejects a variant.
    fn ask<T: DeserializeOwned>(&mut self, task: &Task) -> Result<Result<T>> {
        let is_fresh = !self.runner.is_running();
        if is_fresh {
            self.runner.limits.running = Duration::MAX;
            self.runner.ask::<Baseline>(&self.preparation)?;
            self.runner.limits.running = self.run_limit;
        }
        match self.runner.ask(task) {
            Err(Fault::Cancelled) => Err(Fault::Cancelled),
            // On a CPU, an earlier variant may have written over the runner's own memory.
            Err(Fault::Crashed(_)) if self.is_cpu && !is_fresh => self.ask(task),
            outcome => Ok(outcome),
        }
    }

    pub fn attempt(&mut self, variant: Variant, best: f64) -> Result<Result<Trial>> {
        let trial: Result<Trial> = self.ask(&Task::Try(variant, best))?;
        if self.is_cpu && trial.as_ref().is_ok_and(|it| it.seconds.is_err()) {
            self.runner.stop();
        }
        Ok(trial)
    }

    pub fn time(&mut self, variant: Variant, runs: usize) -> Result<Result<Vec<f64>>> {
        self.ask(&Task::Time(variant, runs))
    }
}
