//! Random launches, with buffers that are fitted to what the kernel uses.

use std::ops::Range;

use clamber_instrument::{Argument, BUFFER_ALIGNMENT, Buffer, Launch, Measurement};
use fastrand::Rng;

use super::language::{Form, Function, INT, Space, Type, Word, pack};
use super::memory::Observed;
use crate::pick;

/// So large that only a negative or a wild index leaves it.
const HUGE: u64 = 1 << 40;
const LOCAL_BYTES: u64 = 2048;
/// Numbers at which some type wraps.
const EDGES: [i128; 9] = [
    0,
    1 << 7,
    1 << 8,
    1 << 15,
    1 << 16,
    1 << 24,
    1 << 30,
    1 << 31,
    1 << 32,
];

#[derive(Clone, Debug)]
pub enum Given {
    Scalar(Type, i128),
    Buffer {
        allocation: usize,
        bytes: Range<u64>,
    },
    Local(u64),
    Null,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// Whether the launch gives `local`, or the driver happens to choose it.
    pub gives_local: bool,
    pub arguments: Vec<(Word, Given)>,
    /// Chooses what the buffers hold.
    pub filling: u64,
}

/// The dimensions that the kernel asks about.
fn dimensions_of(functions: &[Function]) -> usize {
    let nodes = functions.iter().flat_map(|it| it.body.all());
    let axes = nodes.filter_map(|node| match (node.form, node.parts.first()?.form) {
        (Form::Call(name), Form::Number(axis @ 0..3, _)) if name.starts_with("get_") => Some(axis),
        _ => None,
    });
    axes.max().unwrap_or(0) as usize + 1
}

/// `n` and `w` are near the launch's width, `h` near its height and `d` near its depth. The rest are small.
fn scalar(rng: &mut Rng, name: Word, global: [u64; 3]) -> i128 {
    let side = i128::from(match name {
        "n" | "w" => global[0],
        "h" => global[1],
        "d" => global[2],
        _ => 0,
    });
    match rng.u8(..24) {
        0 => pick(rng, &EDGES) + rng.i128(-2..=1),
        1 => rng.i128(-9..20),
        _ if side == 0 => pick(rng, &[0, 1, 1, 2, 2, 3, 4, 4, 5, 8]),
        2..=5 => rng.i128(0..=3 * side),
        _ => side + pick(rng, &[0, 0, 0, 0, -1, -1, -2, -3, 1]),
    }
}

impl Setting {
    /// A launch with a huge buffer of its own for each pointer. The idioms' tiles suit groups of 8, or 4 by 4.
    pub fn roomy(rng: &mut Rng, functions: &[Function]) -> Self {
        let dimensions = match rng.u8(..8) {
            0 => rng.usize(1..=3),
            _ => dimensions_of(functions),
        };
        let (mut offset, mut global, mut local) = ([0; 3], [1; 3], [1; 3]);
        let (is_usual, has_offset) = (rng.u8(..5) < 3, rng.u8(..5) == 0);
        for axis in 0..dimensions {
            local[axis] = match is_usual {
                true => [8, 4, 2][dimensions - 1],
                false => pick(rng, &[1, 2, 3, 4, 5, 6, 16][..9 - 2 * dimensions]),
            };
            global[axis] = local[axis] * rng.u64(1..=[4, 3, 2][dimensions - 1]);
            offset[axis] = match rng.u8(..3) {
                _ if !has_offset => 0,
                0 => (pick(rng, &EDGES) as u64).saturating_sub(rng.u64(..=global[axis])),
                _ => rng.u64(..9),
            };
        }
        match rng.u8(..40) {
            // Enough for a `uchar` to wrap.
            0 if dimensions == 1 => (local[0], global[0]) = (pick(rng, &[8, 272]), 272),
            // The last group is smaller, as OpenCL 2.0 allows.
            1 => global[rng.usize(..dimensions)] += 1,
            _ => {}
        }
        let parameters = functions.last().unwrap().parameters.iter().enumerate();
        let arguments = parameters.map(|(allocation, &(ty, name))| match ty {
            Type::Pointer {
                space: Space::Local,
                ..
            } => (name, Given::Local(LOCAL_BYTES)),
            Type::Pointer { .. } => (
                name,
                Given::Buffer {
                    allocation,
                    bytes: 0..HUGE,
                },
            ),
            Type::Vector(..) | Type::Item => {
                let words = ["w", "h", "k", "k"].map(|it| scalar(rng, it, global));
                (name, Given::Scalar(ty, ty.wrap(pack(INT, words))))
            }
            _ => (name, Given::Scalar(ty, ty.wrap(scalar(rng, name, global)))),
        });
        let mut setting = Self {
            dimensions,
            offset,
            global,
            local,
            arguments: arguments.collect(),
            gives_local: rng.u8(..8) > 0,
            filling: rng.u64(..),
        };
        setting.gives_local |= !setting.is_uniform();
        setting
    }

    /// The same with memory that ends at the last byte that `observed` shows in use.
    pub fn fitted(&self, observed: &Observed) -> Self {
        let mut fitted = self.clone();
        for ((_, given), [read, written]) in fitted.arguments.iter_mut().zip(&observed.extents) {
            if let Given::Buffer {
                bytes: Range { end, .. },
                ..
            }
            | Given::Local(end) = given
            {
                *end = read.end.max(written.end).max(1);
            }
        }
        fitted
    }

    /// The same with one argument a little shorter, or null, or in the allocation of another.
    /// Sub-buffers start at multiples of `alignment`.
    pub fn spoiled(&self, rng: &mut Rng, alignment: u64) -> Self {
        let mut spoiled = self.clone();
        let is_memory = |index: &usize| !matches!(self.arguments[*index].1, Given::Scalar(..));
        let mut chosen = Vec::from_iter((0..self.arguments.len()).filter(is_memory));
        rng.shuffle(&mut chosen);
        let other = chosen.get(1).map(|&it| &self.arguments[it].1);
        let given = &mut spoiled.arguments[chosen[0]].1;
        match (rng.u8(..16), &mut *given, other) {
            (0, Given::Buffer { .. }, _) => *given = Given::Null,
            (
                1..=9,
                Given::Buffer { allocation, bytes },
                Some(Given::Buffer {
                    allocation: host,
                    bytes: taken,
                }),
            ) => {
                let last = (taken.end - 1) / alignment;
                let start = alignment * pick(rng, &[0, 0, 1, last, last + 1]);
                (*allocation, *bytes) = (*host, start..start + (bytes.end - bytes.start));
            }
            (10, Given::Buffer { bytes, .. }, _) => {
                *bytes = bytes.start + alignment..bytes.end + alignment
            }
            (
                _,
                Given::Buffer {
                    bytes: Range { start, end },
                    ..
                },
                _,
            ) => {
                *end = end.saturating_sub(pick(rng, &[1, 4])).max(*start + 1);
            }
            (_, Given::Local(bytes), _) => *bytes = bytes.saturating_sub(pick(rng, &[1, 4])).max(1),
            _ => {}
        }
        spoiled
    }

    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|it| self.global[it].div_ceil(self.local[it]))
    }

    pub fn is_uniform(&self) -> bool {
        (0..3).all(|it| self.global[it].is_multiple_of(self.local[it]))
    }

    /// A byte's first value. Words are small, so that they can serve as indices and counts.
    pub fn content(&self, allocation: usize, offset: u64) -> u8 {
        let word = offset / 4;
        match self.filling % 8 {
            _ if !offset.is_multiple_of(4) => 0,
            0 => 0,
            1 => 1,
            2 | 3 => word as u8,
            _ => Rng::with_seed(self.filling ^ word ^ (allocation as u64) << 56).u8(..8),
        }
    }

    /// As the checker is told of it.
    pub fn launch(&self) -> Launch {
        let argument = |(_, given): &(Word, Given)| match given.clone() {
            Given::Scalar(ty, value) => Argument::Value(value.to_le_bytes()[..ty.bytes()].into()),
            Given::Buffer { allocation, bytes } => Argument::Buffer(Buffer {
                root: allocation as u64 + 1,
                skew: bytes.start % BUFFER_ALIGNMENT,
                bytes,
                ..Buffer::default()
            }),
            Given::Local(bytes) => Argument::Local(bytes),
            Given::Null => Argument::Null,
        };
        Launch {
            arguments: self.arguments.iter().map(argument).collect(),
            shared: Vec::new(),
            dimensions: self.dimensions,
            offset: self.offset,
            global: self.global,
            local: self.gives_local.then_some(self.local),
            requires_local: false,
            // So that an empty record adds nothing to what is proved.
            measurement: Measurement::Nothing,
        }
    }
}
