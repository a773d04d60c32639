//! Compares two results of a launch, number by number. Padding is passed over.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::element::Run;
use crate::tolerance::{Bounds, distance};
use crate::{Launch, Memory, Number, Scalar, Tolerance};

/// How many differing numbers are shown.
const EXAMPLES: usize = 5;

/// How many numbers a typical magnitude is taken from.
const SAMPLE: usize = 1024;

/// Two results in one memory.
pub struct Comparison<'a> {
    launch: &'a Launch,
    index: usize,
    memory: &'a Memory,
    expected: &'a [u8],
    found: &'a [u8],
    tolerance: Tolerance,
}

/// How two results in one memory differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The argument in which the first example lies.
    pub name: String,
    /// How many numbers are further apart than the tolerance.
    pub count: u64,
    /// How many differ, but are within it.
    pub tolerated: u64,
    /// How many there are.
    pub total: u64,
    /// The first of those that `count`.
    pub examples: Vec<Example>,
    /// The largest distance between two numbers that `count`, or else between any two.
    pub largest_error: f64,
    /// The same as a share of the larger of the two.
    pub largest_relative_error: f64,
}

/// A number in which two results differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// As in `particles[7].position[2]`.
    pub place: String,
    /// What the first result has.
    pub expected: String,
    /// What the second has.
    pub found: String,
}

/// One number or array of numbers of each element, over all of a memory.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub run: Run,
    pub stride: usize,
    pub rows: usize,
}

impl Column {
    fn len(self) -> usize {
        self.rows * self.run.count
    }

    fn offset(self, index: usize) -> usize {
        let (row, within) = (index / self.run.count, index % self.run.count);
        row * self.stride + self.run.offset + within * self.run.scalar.bytes()
    }

    fn offsets(self) -> impl Iterator<Item = usize> + Clone {
        let width = self.run.scalar.bytes();
        let starts = (0..self.rows).map(move |row| row * self.stride + self.run.offset);
        starts.flat_map(move |start| (0..self.run.count).map(move |index| start + index * width))
    }
}

fn order(one: &Number, other: &Number) -> Ordering {
    match (one, other) {
        (Number::Integer(a), Number::Integer(b)) => a.cmp(b),
        (Number::Float(a), Number::Float(b)) => {
            (a.partial_cmp(b)).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        }
        _ => Ordering::Equal,
    }
}

impl<'a> Comparison<'a> {
    /// Each result must have the size of the launch's memory with this index.
    pub fn new(
        launch: &'a Launch,
        index: usize,
        [expected, found]: [&'a [u8]; 2],
        tolerance: Tolerance,
    ) -> Self {
        let memory = &launch.memory[index];
        Self {
            launch,
            index,
            memory,
            expected,
            found,
            tolerance,
        }
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        let (bytes, stride) = (self.memory.bytes, self.memory.element.bytes());
        let rows = bytes / stride;
        let runs = self.memory.element.runs();
        // A buffer may end within an element, whose whole numbers keep their types.
        let (start, rest) = (rows * stride, bytes % stride);
        let cut = runs.clone().into_iter().map(move |run| Run {
            offset: start + run.offset,
            count: run
                .count
                .min(rest.saturating_sub(run.offset) / run.scalar.bytes()),
            ..run
        });
        let cut = cut.filter(|run| run.count > 0).map(move |run| Column {
            run,
            stride,
            rows: 1,
        });
        (runs
            .into_iter()
            .map(move |run| Column { run, stride, rows }))
        .chain(cut)
    }

    fn numbers(&self, scalar: Scalar, offset: usize) -> [Number; 2] {
        [self.expected, self.found].map(|it| scalar.read(&it[offset..]))
    }

    /// The offsets of a column's numbers whose bits differ, and how far apart they may be.
    fn unequal(&self, column: Column) -> (impl Iterator<Item = usize>, Bounds) {
        let (scalar, width) = (column.run.scalar, column.run.scalar.bytes());
        let unequal = (column.offsets())
            .filter(move |&at| self.expected[at..at + width] != self.found[at..at + width]);
        let spread = (0..column.len()).step_by(column.len().div_ceil(SAMPLE) | 1);
        let sample = (spread.map(|it| column.offset(it))).chain(unequal.clone().take(SAMPLE));
        let sample = sample.flat_map(|at| self.numbers(scalar, at));
        let is_rounded = self
            .memory
            .image
            .as_ref()
            .is_some_and(|it| it.is_normalized());
        (unequal, self.tolerance.bounds(scalar, is_rounded, sample))
    }

    /// Each column, with how far apart its numbers may be.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = (Column, Bounds)> {
        self.columns()
            .map(|column| (column, self.unequal(column).1))
    }

    /// Shows the offset of each number that is beyond the tolerance.
    pub fn each_differing(&self, mut show: impl FnMut(usize)) {
        for column in self.columns().filter(|_| self.expected != self.found) {
            let (unequal, bounds) = self.unequal(column);
            for offset in unequal {
                let [expected, found] = self.numbers(column.run.scalar, offset);
                if !bounds.allow(expected, found) {
                    show(offset);
                }
            }
        }
    }

    /// How they differ, unless all numbers are equal. They may all be within the tolerance.
    pub fn difference(&self) -> Option<Difference> {
        if self.expected == self.found {
            return None;
        }
        let mut difference = Difference::default();
        let (mut first, mut largest) = (Vec::new(), [(0.0_f64, 0.0_f64); 2]);
        for column in self.columns() {
            let (scalar, mut shown) = (column.run.scalar, 0);
            let (unequal, bounds) = self.unequal(column);
            difference.total += column.len() as u64;
            for offset in unequal {
                let [expected, found] = self.numbers(scalar, offset);
                let (error, magnitude) = distance(expected, found);
                let counts = !bounds.allow(expected, found);
                let most = &mut largest[usize::from(counts)];
                *most = (most.0.max(error), most.1.max(error / magnitude));
                difference.count += u64::from(counts);
                difference.tolerated += u64::from(!counts && error > 0.0);
                if counts && shown < EXAMPLES {
                    first.push((offset, scalar));
                    shown += 1;
                }
            }
        }
        first.sort_by_key(|it| it.0);
        first.truncate(EXAMPLES);
        (difference.largest_error, difference.largest_relative_error) =
            largest[usize::from(difference.count > 0)];
        difference.name = self
            .argument(first.first().map_or(0, |it| it.0))
            .0
            .to_owned();
        difference.examples = first.into_iter().map(|it| self.example(it)).collect();
        (difference.count + difference.tolerated > 0).then_some(difference)
    }

    /// Whether the two hold the same numbers, in whatever order.
    pub fn is_reordering(&self) -> bool {
        self.columns().all(|column| {
            let (unequal, bounds) = self.unequal(column);
            let pairs = unequal.map(|offset| self.numbers(column.run.scalar, offset).into());
            let (mut expected, mut found): (Vec<_>, Vec<_>) = pairs.unzip();
            expected.sort_unstable_by(order);
            found.sort_unstable_by(order);
            (expected.into_iter().zip(found)).all(|(one, other)| bounds.allow(one, other))
        })
    }

    /// The argument that begins closest before an offset, and where it does.
    fn argument(&self, offset: usize) -> (&str, usize) {
        let stride = self.memory.element.bytes();
        let users = self.launch.users(self.index);
        let users = users.filter(|(_, start)| *start <= offset && start.is_multiple_of(stride));
        let closest = users.min_by_key(|(_, start)| offset - start);
        closest.map_or((&self.memory.name, 0), |(it, start)| (&it.name, start))
    }

    fn example(&self, (offset, scalar): (usize, Scalar)) -> Example {
        let (element, (name, start)) = (&self.memory.element, self.argument(offset));
        let (mut row, within) = ((offset - start) / element.bytes(), offset % element.bytes());
        let index = match &self.memory.image {
            None => format!("[{row}]"),
            Some(image) => {
                let coordinates = image.size.iter().map(|side| {
                    let coordinate;
                    (row, coordinate) = (row / side, row % side);
                    coordinate.to_string()
                });
                format!("({})", Vec::from_iter(coordinates).join(", "))
            }
        };
        Example {
            place: format!("{name}{index}{}", element.path(within)),
            expected: scalar.show(&self.expected[offset..]),
            found: scalar.show(&self.found[offset..]),
        }
    }
}

/// Three significant digits, and no point in a whole number.
pub(crate) fn brief(value: f64) -> String {
    match value {
        _ if value.fract() == 0.0 && value < 1e6 => format!("{value}"),
        _ if value >= 1e3 => format!("{value:.2e}"),
        _ => format!("{:?}", format!("{value:.2e}").parse().unwrap_or(value)),
    }
}

/// As in "3 of 1024 elements of `out` differ, by up to 0.5 (relative error 0.25)".
impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let count = if self.count > 0 {
            self.count
        } else {
            self.tolerated
        };
        let (total, name, ending) = (self.total, &self.name, if count == 1 { "s" } else { "" });
        write!(
            formatter,
            "{count} of {total} elements of `{name}` differ{ending}, "
        )?;
        if self.largest_error.is_infinite() {
            return write!(formatter, "some by being infinite or NaN");
        }
        let (error, share) = (
            brief(self.largest_error),
            brief(self.largest_relative_error),
        );
        write!(formatter, "by up to {error} (relative error {share})")
    }
}
