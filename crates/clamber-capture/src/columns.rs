//! A memory as columns of numbers that mean alike things.

use crate::element::Run;
use crate::{Memory, Number};

/// How many of a column's numbers stand for all of them.
pub(crate) const SAMPLE: usize = 1024;

/// One number or array of numbers of each element, over all of a memory.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub run: Run,
    pub stride: usize,
    pub rows: usize,
}

impl Column {
    pub fn len(self) -> usize {
        self.rows * self.run.count
    }

    fn offset(self, index: usize) -> usize {
        let (row, within) = (index / self.run.count, index % self.run.count);
        row * self.stride + self.run.offset + within * self.run.scalar.bytes()
    }

    pub fn offsets(self) -> impl Iterator<Item = usize> + Clone {
        let width = self.run.scalar.bytes();
        let starts = (0..self.rows).map(move |row| row * self.stride + self.run.offset);
        starts.flat_map(move |start| (0..self.run.count).map(move |index| start + index * width))
    }

    /// The offsets of a [`SAMPLE`] from all over it.
    pub fn spread(self) -> impl Iterator<Item = usize> {
        let indices = (0..self.len()).step_by(self.len().div_ceil(SAMPLE) | 1);
        indices.map(move |it| self.offset(it))
    }

    pub fn read(self, bytes: &[u8], offset: usize) -> Number {
        self.run.scalar.read(&bytes[offset..])
    }

    /// Whether the number at an offset has other bits in one copy of the memory than in another.
    pub fn differs(self, [one, other]: [&[u8]; 2], offset: usize) -> bool {
        let bytes = offset..offset + self.run.scalar.bytes();
        one[bytes.clone()] != other[bytes]
    }
}

impl Memory {
    pub(crate) fn columns(&self) -> impl Iterator<Item = Column> {
        let (stride, runs) = (self.element.bytes(), self.element.runs());
        let (rows, rest) = (self.bytes / stride, self.bytes % stride);
        // A buffer may end within an element, whose whole numbers keep their types.
        let cut = runs.clone().into_iter().map(move |run| Run {
            offset: rows * stride + run.offset,
            count: (run.count).min(rest.saturating_sub(run.offset) / run.scalar.bytes()),
            ..run
        });
        let cut = cut.filter(|run| run.count > 0).map(|run| (run, 1));
        let all = runs.into_iter().map(move |run| (run, rows)).chain(cut);
        all.map(move |(run, rows)| Column { run, stride, rows })
    }
}
