//! A runner's part in tuning: it verifies and times variants of one launch.

use std::rc::Rc;

use clamber_capture::{Comparison, Contents, Criteria, Launch};
use clamber_driver::Program;

use crate::fault::{Fault, Result};
use crate::mirror::{Comparer, Copies};
use crate::session::{Ready, Session};
use crate::tasks::{Baseline, Sizes, Trial, Variant};

/// How often the original is run to see whether it differs from itself.
const STEADINESS_RUNS: usize = 3;

/// A variant is timed at most so often, or for so many seconds, until it is among the finalists.
const TRIAL_RUNS: usize = 7;
const TRIAL_SECONDS: f64 = 0.02;

/// One that takes this multiple of the best time is not timed so well.
const HOPELESS: f64 = 1.25;

pub struct Trials {
    /// With the copies of the input that the original changes, and of all of its output.
    mirror: Option<(Comparer, Copies, Copies)>,
    session: Session,
    criteria: Criteria,
    input: Contents,
    /// The original's output on this device.
    reference: Contents,
    /// Where a variant's is read to.
    output: Contents,
    /// Which memories any variant that was not rejected has changed.
    is_changed: Vec<bool>,
    /// Whether the device's memory may differ from the input anywhere.
    is_spoiled: bool,
}

impl Trials {
    /// Runs the original `program` from the captured input.
    pub fn prepare(
        session: Session,
        program: Rc<Program>,
        comparer: Option<Comparer>,
        (mut input, saved): (Contents, Option<Contents>),
        criteria: Criteria,
    ) -> Result<(Self, Baseline)> {
        let capture = session.capture.clone();
        let (launch, memories) = (&capture.launch, &session.memories);
        let mut ready = session.ready(program, &Sizes::default())?;
        let mut reference = session.run(&mut ready, &input)?.1;
        let is_counted = |_| true;
        let difference = (saved.as_ref())
            .and_then(|it| differs(launch, &input, &criteria, [it, &reference], is_counted));
        // An output may hold the right answer already, from an earlier launch. A variant that left
        // some of it unwritten would then pass, so it is filled with what is wrong in every bit.
        for (index, _) in launch
            .memory
            .iter()
            .enumerate()
            .filter(|it| it.1.is_only_written)
        {
            (input[index].iter_mut().zip(&reference[index]))
                .for_each(|(byte, right)| *byte = !right);
        }
        let is_changed = Vec::from_iter(
            input
                .iter()
                .zip(&reference)
                .map(|(before, after)| before != after),
        );
        let changed = || (0..input.len()).filter(|&it| is_changed[it]);
        changed().try_for_each(|index| memories.write(index, &input[index]))?;
        let inputs = comparer.map(|it| {
            (
                it,
                Copies::take(&session.device, memories, |index| is_changed[index]),
            )
        });
        session.launch(&mut ready)?;
        for index in changed().filter(|&it| launch.memory[it].is_only_written) {
            memories.read(index, &mut reference[index])?;
        }
        let mut trials = Self {
            mirror: inputs.map(|(comparer, inputs)| {
                (
                    comparer,
                    inputs,
                    Copies::take(&session.device, memories, is_counted),
                )
            }),
            output: saved.unwrap_or_else(|| reference.clone()),
            is_spoiled: false,
            is_changed,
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
        let Session {
            device, capture, ..
        } = &self.session;
        let loaded = variant.binary.as_ref().and_then(|it| device.load(it).ok());
        let program = loaded.map_or_else(|| device.program(capture, None, &variant.options), Ok)?;
        self.session.ready(program, &variant.sizes)
    }

    /// One run from the input.
    fn run(&mut self, ready: &mut Ready) -> Result<f64> {
        let Session {
            device, memories, ..
        } = &self.session;
        if std::mem::take(&mut self.is_spoiled) {
            memories.upload(&self.input)?;
            // A variant that strays from its buffers may have hit the copies too.
            if let Some((_, inputs, _)) = &mut self.mirror {
                *inputs = Copies::take(device, memories, |index| self.is_changed[index]);
            }
        }
        for (index, input) in self
            .input
            .iter()
            .enumerate()
            .filter(|it| self.is_changed[it.0])
        {
            let copied = self
                .mirror
                .as_ref()
                .and_then(|it| it.1.restore(device, memories, index));
            copied.unwrap_or_else(|| memories.write(index, input))?;
        }
        self.session.launch(ready)
    }

    /// The time of one run, or how its output differs.
    fn verify(&mut self, ready: &mut Ready) -> Result<std::result::Result<f64, String>> {
        let seconds = self.run(ready)?;
        let Session {
            device,
            memories,
            capture,
        } = &self.session;
        let is_equal = (self.mirror.as_mut())
            .map(|(comparer, _, outputs)| comparer.equal(device, memories, outputs));
        let is_equal = is_equal
            .transpose()
            .map_err(|it| Fault::Failed(it.to_string()))?;
        // The parts of a list are compared together.
        let is_read = |index: usize| {
            is_equal.as_ref().is_none_or(|it| !it[index])
                || capture.launch.memory[index].placed_by.is_some()
        };
        let read = || (0..self.input.len()).filter(|&it| is_read(it));
        read().try_for_each(|index| memories.read(index, &mut self.output[index]))?;
        let difference = differs(
            &capture.launch,
            &self.input,
            &self.criteria,
            [&self.reference, &self.output],
            is_read,
        );
        self.is_spoiled = difference.is_some();
        // A variant may also change what is ignored, or what the original leaves as it was.
        for index in read().filter(|_| difference.is_none()) {
            self.is_changed[index] =
                self.is_changed[index] || self.output[index] != self.input[index];
        }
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
/// `is_counted` chooses memories by their indices.
fn differs(
    launch: &Launch,
    input: &Contents,
    criteria: &Criteria,
    outputs: [&Contents; 2],
    is_counted: impl Fn(usize) -> bool,
) -> Option<String> {
    let mut indices = criteria.compared(launch).filter(|&it| is_counted(it));
    indices.find_map(|index| {
        let comparison = Comparison::new(launch, input, criteria, index, outputs);
        let difference = comparison.difference().filter(|it| it.count > 0)?;
        (!comparison.is_chosen_order()).then(|| difference.to_string())
    })
}
