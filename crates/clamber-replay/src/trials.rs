//! A runner's part in tuning: it verifies and times variants of one launch.

use clamber_capture::Contents;

use crate::fault::{Fault, Result};
use crate::session::{Ready, Session};
use crate::tasks::{Baseline, Sizes, Trial, Variant};
use crate::verdict::Criteria;

/// How often the original is run to see whether it differs from itself.
const STEADINESS_RUNS: usize = 3;

/// A variant is timed at most so often, or for so many seconds, until it is among the finalists.
const TRIAL_RUNS: usize = 7;
const TRIAL_SECONDS: f64 = 0.02;

/// One that takes this multiple of the best time is not timed so well.
const HOPELESS: f64 = 1.25;

pub struct Trials {
    session: Session,
    criteria: Criteria,
    input: Contents,
    /// The original's output on this device.
    reference: Contents,
    output: Contents,
    /// Which memories the original changes.
    is_changed: Vec<bool>,
    /// Whether the device's memory may differ from the input anywhere.
    is_spoiled: bool,
}

impl Trials {
    pub fn prepare(
        mut session: Session,
        mut input: Contents,
        criteria: Criteria,
    ) -> Result<(Self, Baseline)> {
        let capture = session.capture.clone();
        let launch = &capture.launch;
        let mut ready = session.ready(session.program(None, "")?, &Sizes::default())?;
        let mut reference = session.run(&mut ready, &input)?.1;
        let difference = (capture.after(&input)?)
            .and_then(|saved| differs(&criteria, &session, [&saved, &reference]));
        // An output may hold the right answer already, from an earlier launch. A variant that left
        // some of it unwritten would then pass, so it is filled with what is wrong in every bit.
        for (index, _) in launch
            .memory
            .iter()
            .enumerate()
            .filter(|it| it.1.is_only_written)
        {
            input[index] = reference[index].iter().map(|it| !it).collect();
        }
        if launch.memory.iter().any(|it| it.is_only_written) {
            reference = session.run(&mut ready, &input)?.1;
        }
        let mut trials = Self {
            is_changed: input
                .iter()
                .zip(&reference)
                .map(|(before, after)| before != after)
                .collect(),
            output: reference.clone(),
            is_spoiled: false,
            session,
            criteria,
            input,
            reference,
        };
        let mut seconds = Vec::new();
        for _ in 0..STEADINESS_RUNS {
            seconds.push(trials.verify(&mut ready)?.map_err(|difference| {
                Fault::Input(format!(
                    "the kernel differs from itself between runs, so a wrong variant could not be told \
                     from a right one: {difference}. Look for a race with `clamber check`, or allow \
                     it with `--ignore` or `--rtol`"
                ))
            })?);
        }
        Ok((
            trials,
            Baseline {
                shape: ready.shape,
                seconds,
                difference,
            },
        ))
    }

    fn ready(&self, variant: &Variant) -> Result<Ready> {
        let loaded = variant
            .binary
            .as_ref()
            .and_then(|it| self.session.device.load(it).ok());
        let program = loaded.map_or_else(|| self.session.program(None, &variant.options), Ok)?;
        self.session.ready(program, &variant.sizes)
    }

    /// One run from the input.
    fn run(&mut self, ready: &mut Ready) -> Result<f64> {
        let memories = &mut self.session.memories;
        if std::mem::take(&mut self.is_spoiled) {
            memories.upload(&self.input)?;
        }
        for (index, input) in self
            .input
            .iter()
            .enumerate()
            .filter(|it| self.is_changed[it.0])
        {
            memories.restore(index, input)?;
        }
        self.session.launch(ready)
    }

    /// The time of one run, or how its output differs.
    fn verify(&mut self, ready: &mut Ready) -> Result<std::result::Result<f64, String>> {
        let seconds = self.run(ready)?;
        self.session.memories.download(&mut self.output)?;
        let difference = differs(
            &self.criteria,
            &self.session,
            [&self.reference, &self.output],
        );
        // A variant may also change what is ignored, or what the original leaves as it was.
        for (index, is_changed) in self.is_changed.iter_mut().enumerate() {
            *is_changed =
                *is_changed || (difference.is_none() && self.output[index] != self.input[index]);
        }
        self.is_spoiled = difference.is_some();
        Ok(difference.map_or(Ok(seconds), Err))
    }

    /// Verifies a variant, and times it the better if it comes near `best` seconds.
    pub fn attempt(&mut self, variant: &Variant, best: f64) -> Result<Trial> {
        let mut ready = self.ready(variant)?;
        let mut seconds = self.verify(&mut ready)?.map(|it| vec![it]);
        if let Ok(times) = &mut seconds {
            let is_known = |times: &[f64]| {
                let (least, spent) = (
                    times.iter().copied().fold(f64::MAX, f64::min),
                    times.iter().sum::<f64>(),
                );
                match times.len() {
                    // A first run may have had to load its code.
                    1 => least > 2.0 * best + TRIAL_SECONDS,
                    runs => {
                        least > HOPELESS * best
                            || runs > TRIAL_RUNS
                            || (runs > 2 && spent > TRIAL_SECONDS)
                    }
                }
            };
            while !is_known(times) {
                times.push(self.run(&mut ready)?);
            }
            times.drain(..usize::from(times.len() > 1));
        }
        Ok(Trial {
            shape: ready.shape,
            seconds,
        })
    }

    pub fn time(&mut self, variant: &Variant, runs: usize) -> Result<Vec<f64>> {
        let mut ready = self.ready(variant)?;
        (0..runs).map(|_| self.run(&mut ready)).collect()
    }
}

/// How one output differs from another, beyond the tolerance and the order of atomic operations.
fn differs(criteria: &Criteria, session: &Session, outputs: [&Contents; 2]) -> Option<String> {
    let launch = &session.capture.launch;
    criteria
        .comparisons(launch, outputs)
        .find_map(|(_, comparison)| {
            let difference = comparison.difference().filter(|it| it.count > 0)?;
            (!launch.uses_atomics || !comparison.is_reordering()).then(|| difference.to_string())
        })
}
