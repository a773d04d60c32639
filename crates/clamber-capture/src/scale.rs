//! How large a launch's numbers are, which decides the default tolerance.

use std::cell::OnceCell;

use crate::columns::{Column, SAMPLE};
use crate::tolerance::{Magnitudes, magnitude};
use crate::{Contents, Launch};

/// An output that is more than this multiple of the sum of all typical inputs is taken for a marker.
const MARKER: f64 = 16.0;

/// So is one that more than one in so many outputs have.
const RARE: usize = 8;

/// That of two results in one memory, and of their input.
pub(crate) struct Scale<'a> {
    launch: &'a Launch,
    input: &'a Contents,
    index: usize,
    results: [&'a [u8]; 2],
    typical_input: OnceCell<f64>,
    peak: OnceCell<f64>,
}

impl<'a> Scale<'a> {
    pub fn new(
        launch: &'a Launch,
        input: &'a Contents,
        index: usize,
        results: [&'a [u8]; 2],
    ) -> Self {
        Self {
            launch,
            input,
            index,
            results,
            typical_input: OnceCell::new(),
            peak: OnceCell::new(),
        }
    }

    /// Of some numbers that the kernel has written. The others say nothing of what it computes.
    pub fn written(&self, column: Column) -> Magnitudes {
        let (before, results) = (&self.input[self.index], self.results);
        let is_written = |&at: &usize| results.iter().any(|it| column.differs([before, it], at));
        let first = column.offsets().filter(is_written).take(SAMPLE);
        let sample = column.spread().filter(is_written).chain(first);
        let sample = sample.flat_map(|at| results.map(|it| column.read(it, at)));
        Magnitudes::of(column.run.scalar, sample)
    }

    /// About the Euclidean norm of the kernel's input, markers aside.
    pub fn input_norm(&self) -> f64 {
        self.typical_input() * self.terms().sqrt()
    }

    /// The least typical magnitude of any column of floats that the kernel may read, or 0.
    pub fn typical_input(&self) -> f64 {
        *self.typical_input.get_or_init(|| {
            let read =
                (self.launch.memory.iter().zip(self.input)).filter(|it| !it.0.is_only_written);
            let typical = read.flat_map(|(memory, bytes)| {
                memory.columns().filter_map(|column| {
                    let sample = column.spread().map(|at| column.read(bytes, at));
                    Magnitudes::of(column.run.scalar, sample).typical()
                })
            });
            typical.reduce(f64::min).unwrap_or(0.0)
        })
    }

    /// About the most numbers that a result can be the sum of.
    fn terms(&self) -> f64 {
        self.launch.bytes() as f64 / size_of::<f32>() as f64
    }

    /// The largest expected float that the kernel has written, or 0 if that may be a marker.
    pub fn peak(&self) -> f64 {
        *self.peak.get_or_init(|| {
            let most = MARKER * self.terms() * self.typical_input();
            let (before, expected) = (&self.input[self.index], self.results[0]);
            let written = self.launch.memory[self.index].columns().flat_map(|column| {
                let written =
                    (column.offsets()).filter(move |&at| column.differs([before, expected], at));
                written.filter_map(move |at| magnitude(column.read(expected, at)))
            });
            let (mut peak, mut peaks, mut all) = (0.0, 0, 0);
            for value in written.filter(|&it| it <= most) {
                if value > peak {
                    (peak, peaks) = (value, 0);
                }
                peaks += usize::from(value == peak);
                all += 1;
            }
            if peaks * RARE <= all { peak } else { 0.0 }
        })
    }
}
