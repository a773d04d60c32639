//! Compares two results of a launch, number by number. Padding is passed over.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::columns::Column;
use crate::scale::Scale;
use crate::tolerance::{Bounds, distance};
use crate::{Contents, Criteria, Launch, Memory, Number, Scalar, records};

/// How many differing numbers are shown.
const EXAMPLES: usize = 5;

/// An error of at most this share of a memory's largest number, or of a typical input, may be rounding.
const ROUNDING: f64 = 1e-4;

/// Two results in one memory.
pub struct Comparison<'a> {
    launch: &'a Launch,
    criteria: &'a Criteria,
    memory: &'a Memory,
    all_results: [&'a Contents; 2],
    results: [&'a [u8]; 2],
    /// The arguments that are not ignored, with their bytes.
    users: Vec<(&'a str, Range<usize>)>,
    ignores_some: bool,
    scale: Scale<'a>,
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
    /// Whether those that `count` are floats, and their errors tiny beside other numbers.
    pub may_be_rounding: bool,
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
    /// Compares the expected contents of the memory with this index with those that were found.
    /// Both runs began with `input`.
    pub fn new(
        launch: &'a Launch,
        input: &'a Contents,
        criteria: &'a Criteria,
        index: usize,
        results: [&'a Contents; 2],
    ) -> Self {
        let (ignored, users): (Vec<_>, _) =
            launch.users(index).partition(|it| criteria.ignores(it.0));
        let own = results.map(|it| &*it[index]);
        Self {
            launch,
            criteria,
            memory: &launch.memory[index],
            all_results: results,
            results: own,
            users,
            ignores_some: !ignored.is_empty(),
            scale: Scale::new(launch, input, index, own),
        }
    }

    fn numbers(&self, column: Column, offset: usize) -> [Number; 2] {
        self.results.map(|it| column.read(it, offset))
    }

    fn bounds_of(&self, column: Column) -> Bounds {
        let is_rounded = (self.memory.image.as_ref()).is_some_and(|it| it.is_normalized());
        (self.criteria.tolerance).bounds(column, is_rounded, &self.scale)
    }

    /// The offsets of a column's numbers whose bits differ, and how far apart they may be.
    fn unequal(&self, column: Column) -> (impl Iterator<Item = usize>, Bounds) {
        let counts =
            |at: &usize| !self.ignores_some || self.users.iter().any(|it| it.1.contains(at));
        let unequal = (column.offsets()).filter(move |&at| column.differs(self.results, at));
        let mut unequal = unequal.filter(counts).peekable();
        let bounds = unequal.peek().map(|_| self.bounds_of(column));
        (unequal, bounds.unwrap_or_default())
    }

    /// Each column, with how far apart its numbers may be.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = (Column, Bounds)> {
        self.memory
            .columns()
            .map(|column| (column, self.bounds_of(column)))
    }

    /// Shows the offset of each number that is beyond the tolerance.
    pub fn each_differing(&self, mut show: impl FnMut(usize)) {
        if self.results[0] == self.results[1] {
            return;
        }
        for column in self.memory.columns() {
            let (unequal, bounds) = self.unequal(column);
            for offset in unequal {
                let [expected, found] = self.numbers(column, offset);
                if !bounds.allow(expected, found) {
                    show(offset);
                }
            }
        }
    }

    /// How they differ, unless all numbers are equal. They may all be within the tolerance.
    pub fn difference(&self) -> Option<Difference> {
        if self.results[0] == self.results[1] {
            return None;
        }
        let mut difference = Difference::default();
        let (mut first, mut largest) = (Vec::new(), [(0.0_f64, 0.0_f64); 2]);
        for column in self.memory.columns() {
            let (scalar, mut shown) = (column.run.scalar, 0);
            let (unequal, bounds) = self.unequal(column);
            difference.total += column.len() as u64;
            for offset in unequal {
                let [expected, found] = self.numbers(column, offset);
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
        let are_floats = !first.is_empty() && first.iter().all(|it| it.1.kind() == 'f');
        difference.may_be_rounding = are_floats
            && largest[1].0 <= ROUNDING * self.scale.peak().max(self.scale.typical_input());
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
        self.memory.columns().all(|column| {
            let (unequal, bounds) = self.unequal(column);
            let pairs = unequal.map(|offset| self.numbers(column, offset).into());
            let (mut expected, mut found): (Vec<_>, Vec<_>) = pairs.unzip();
            expected.sort_unstable_by(order);
            found.sort_unstable_by(order);
            (expected.into_iter().zip(found)).all(|(one, other)| bounds.allow(one, other))
        })
    }

    /// Whether they differ only in an order that atomic operations choose.
    pub fn is_chosen_order(&self) -> bool {
        let Self {
            launch,
            criteria,
            memory,
            ..
        } = self;
        memory.is_ordered_by_atomics
            && self.is_reordering()
            && (memory.placed_by.is_none()
                || records::stay_whole(launch, criteria, memory, self.all_results))
    }

    /// The argument that has an offset and begins closest before it, and where it begins.
    fn argument(&self, offset: usize) -> (&str, usize) {
        let stride = self.memory.element.bytes();
        let users = self.users.iter();
        let users = users.filter(|it| it.1.contains(&offset) && it.1.start.is_multiple_of(stride));
        let closest = users.min_by_key(|it| offset - it.1.start);
        closest.map_or((&self.memory.name, 0), |it| (it.0, it.1.start))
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
            expected: scalar.show(&self.results[0][offset..]),
            found: scalar.show(&self.results[1][offset..]),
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
        write!(formatter, "by up to {error} (relative error {share})")?;
        if self.may_be_rounding {
            let enough = 2.0 * self.largest_error;
            write!(
                formatter,
                "; if that is rounding, `--atol {enough:.0e}` allows it"
            )?;
        }
        Ok(())
    }
}
