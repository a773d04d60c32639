//! Running generations until a limit is reached, with progress and checkpoints on the way.

use std::time::{Duration, Instant};

use clamber::evolve::{Formula, Loss, Part, Progress, Search};
use clamber_formats::Dataset;
use indicatif::ProgressBar;

use super::files::Files;
use super::fit::Fit;
use super::limits::{Limits, Stop};
use super::report::{predictions, show_r2};
use crate::failure::{Failure, Result};
use crate::interrupt::Interrupt;
use crate::terminal;

const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(30);
const BETWEEN_UPDATES: Duration = Duration::from_millis(100);

/// The significant digits of a constant in the progress line.
const SHORT_DIGITS: usize = 4;

/// What it takes to polish and score the front and to exit: in any case, and for each row.
const ENDING: (Duration, Duration) = (Duration::from_millis(60), Duration::from_micros(2));

pub struct Watch<'a> {
    pub limits: &'a Limits,
    pub dataset: &'a Dataset,
    /// When the command began.
    pub started: Instant,
    pub interrupt: Interrupt,
    pub spinner: ProgressBar,
}

impl Watch<'_> {
    /// Returns why the search ended, and what went wrong after there was something to show for it.
    pub fn run(&self, search: &mut Search, files: &Files) -> Result<(Stop, Vec<Failure>)> {
        let loss = search.settings().get_loss();
        let names = Vec::from_iter(self.dataset.inputs.iter().map(|it| it.name.clone()));
        let (began, at_first) = (Instant::now(), search.progress());
        let (mut shown, mut saved) = (began, began);
        let mut known_r2 = None;
        let mut pace = None;
        let stop = loop {
            let progress = search.progress();
            let r2 = || match loss {
                Loss::Squared => Some(1.0 - progress.relative_loss),
                _ => self.training_r2(&progress.formula, search.parts(), &mut known_r2),
            };
            if let Some(stop) = self.limits.reached(&progress, r2) {
                break stop;
            }
            if let Some(pace) = pace {
                if self.interrupt.is_asked() {
                    break Stop::Interrupted;
                } else if self.is_time_up(pace) {
                    break Stop::Time;
                }
                if !self.spinner.is_hidden() && shown.elapsed() >= BETWEEN_UPDATES {
                    let trees = (progress.trees - at_first.trees) as f64;
                    self.show(
                        &progress,
                        trees / began.elapsed().as_secs_f64(),
                        loss,
                        &names,
                    );
                    shown = Instant::now();
                }
            }
            if saved.elapsed() >= BETWEEN_CHECKPOINTS {
                if let Err(Failure::Input(cause) | Failure::System(cause)) = files.save(search) {
                    let note = format!("{cause}; the search goes on");
                    self.spinner.suspend(|| terminal::note(note));
                }
                saved = Instant::now();
            }

            let before = Instant::now();
            match search.step() {
                Ok(()) => pace = Some(before.elapsed()),
                Err(error) if progress.generations == 0 => return Err(error.into()),
                // The latest checkpoint stays, since it is of a whole generation.
                Err(error) => return Ok((Stop::Failed, vec![error.into()])),
            }
        };
        self.spinner.set_message("polishing the formulas");
        Ok((stop, Vec::from_iter(files.save(search).err())))
    }

    /// Whether one more generation, if it takes as long as the last, would end too late.
    fn is_time_up(&self, pace: Duration) -> bool {
        let rows = self.dataset.target.values.len() as f64;
        let ending = ENDING.0 + ENDING.1.mul_f64(rows);
        (self.limits.time())
            .is_some_and(|time| self.started.elapsed() + pace + ending.min(time / 4) >= time)
    }

    /// `known` spares a pass over the table while the formula stays the same.
    fn training_r2(
        &self,
        formula: &Formula,
        parts: &[Part],
        known: &mut Option<(Formula, Option<f64>)>,
    ) -> Option<f64> {
        known.take_if(|(scored, _)| scored != formula);
        let score = || {
            let mut fit = Fit::default();
            for (row, predicted) in predictions(formula, self.dataset).into_iter().enumerate() {
                if parts[row] == Part::Train {
                    let actual = self.dataset.target.values[row];
                    fit.add(actual, predicted, self.dataset.weight(row));
                }
            }
            (formula.clone(), fit.r2())
        };
        known.get_or_insert_with(score).1
    }

    fn show(&self, progress: &Progress, trees_per_second: f64, loss: Loss, names: &[String]) {
        let limit = self
            .limits
            .time()
            .map(|it| format!("/{}", it.as_secs_f64()));
        let score = match loss {
            Loss::Squared => format!("R² {}", show_r2(Some(1.0 - progress.relative_loss))),
            _ => format!("loss {:.3e}", progress.loss),
        };
        let status = format!(
            "{}{} s, generation {}, {} trees/s, {score}",
            self.started.elapsed().as_secs(),
            limit.unwrap_or_default(),
            progress.generations,
            indicatif::HumanCount(trees_per_second as u64),
        );
        let formula = progress.formula.display(names, SHORT_DIGITS);
        terminal::update(&self.spinner, status, formula);
    }
}
