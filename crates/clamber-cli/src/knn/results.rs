//! Neighbours as CSV or as NumPy arrays, written batch by batch.

use std::io::{self, BufWriter};
use std::iter::repeat_n;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{panic, thread};

use clamber_formats::{NpzWriter, SpooledArray};

use super::precision::Real;
use crate::failure::{Failure, Result};
use crate::output::kind::{NEIGHBOURS_HEADER, PAIRS_HEADER};
use crate::output::{Kind, Output, Replacement, STANDARD, has_extension, header_line, refusal};

/// Fewer lines than this are formatted sooner than a thread starts.
const LINES_PER_THREAD: usize = 1 << 14;

/// The neighbours of consecutive queries.
pub struct Batch<T> {
    /// For each query, where its neighbours lie in `indices` and `distances`.
    pub rows: Vec<Range<usize>>,
    pub indices: Vec<u32>,
    pub distances: Vec<T>,
}

/// What is written for each query.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// At most this many neighbours.
    Nearest(usize),
    /// Any number of neighbours.
    Ragged,
    /// Its own row beside that of each neighbour.
    Pairs,
}

/// How a line of text is made.
#[derive(Clone, Copy)]
pub struct Lines {
    separator: u8,
    has_rank: bool,
}

pub enum Destination {
    /// With the separator of its fields.
    Csv(Output, u8),
    Npz(Replacement, PathBuf),
}

impl Destination {
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.unwrap_or(Path::new(STANDARD));
        if !has_extension(path, "npz") {
            let (output, separator) = Output::for_table(path, inputs)?;
            return Ok(Self::Csv(output, separator));
        }
        match Output::create(path, Kind::Arrays, inputs)? {
            Output::File(file, path) => Ok(Self::Npz(file, path)),
            _ => Err(refusal(path, "an .npz archive needs a regular file")),
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Csv(output, _) if output.is_terminal())
    }

    pub fn start<T: Real>(self, layout: Layout) -> Result<Writer<T>> {
        match self {
            Self::Csv(mut output, separator) => {
                let has_rank = layout != Layout::Pairs;
                let header = if has_rank {
                    NEIGHBOURS_HEADER
                } else {
                    PAIRS_HEADER
                };
                output.write(&header_line(header, separator))?;
                Ok(Writer::Csv(
                    output,
                    Lines {
                        separator,
                        has_rank,
                    },
                ))
            }
            Self::Npz(file, path) => match Arrays::new(&path, layout) {
                Ok(arrays) => Ok(Writer::Npz(arrays, file, path)),
                Err(error) => Err(Failure::writing(path.display(), error)),
            },
        }
    }
}

pub enum Writer<T> {
    Csv(Output, Lines),
    Npz(Arrays<T>, Replacement, PathBuf),
}

impl<T: Real> Writer<T> {
    pub fn write(&mut self, first_query: usize, batch: &Batch<T>) -> Result<()> {
        match self {
            Self::Csv(output, lines) => write_csv(output, *lines, first_query, batch),
            Self::Npz(arrays, _, path) => arrays
                .append(first_query, batch)
                .map_err(|error| Failure::writing(path.display(), error)),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Csv(output, _) => output.commit(),
            Self::Npz(arrays, file, path) => arrays
                .save(file)
                .map_err(|error| Failure::writing(path.display(), error)),
        }
    }
}

/// Formatting takes longer than a GPU's search, so it is spread over the cores.
fn write_csv<T: Real>(
    output: &mut Output,
    lines: Lines,
    first_query: usize,
    batch: &Batch<T>,
) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = cores.min(batch.indices.len() / LINES_PER_THREAD);
    if threads <= 1 {
        return output.write(&csv_lines(lines, first_query, &batch.rows, batch));
    }
    let share = batch.rows.len().div_ceil(threads);
    thread::scope(|scope| {
        let parts = (first_query..).step_by(share).zip(batch.rows.chunks(share));
        let workers: Vec<_> = parts
            .map(|(first, rows)| scope.spawn(move || csv_lines(lines, first, rows, batch)))
            .collect();
        workers.into_iter().try_for_each(|worker| {
            output.write(
                &worker
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            )
        })
    })
}

fn csv_lines<T: Real>(
    Lines {
        separator,
        has_rank,
    }: Lines,
    first_query: usize,
    rows: &[Range<usize>],
    batch: &Batch<T>,
) -> Vec<u8> {
    const USUAL_LINE: usize = 40;
    let mut text = Vec::with_capacity(USUAL_LINE * rows.iter().map(Range::len).sum::<usize>());
    let (mut query_digits, mut digits) = (itoa::Buffer::new(), itoa::Buffer::new());
    let mut decimal = ryu::Buffer::new();
    let mut field = |field: &str, end: u8| {
        text.extend_from_slice(field.as_bytes());
        text.push(end);
    };
    for (query, row) in (first_query..).zip(rows) {
        let query = query_digits.format(query);
        for (rank, at) in row.clone().enumerate() {
            field(query, separator);
            if has_rank {
                field(digits.format(rank), separator);
            }
            field(digits.format(batch.indices[at]), separator);
            field(decimal.format(batch.distances[at]), b'\n');
        }
    }
    text
}

/// The arrays of an `.npz` file.
pub struct Arrays<T> {
    indices: SpooledArray<i64>,
    distances: SpooledArray<T>,
    rows: Rows,
}

enum Rows {
    /// Each has this length, filled up with -1 and infinity.
    Padded(usize),
    /// Each ends where `offsets` says, and the last so far at `end`.
    Ragged {
        offsets: SpooledArray<i64>,
        end: i64,
    },
    /// Each index comes after its query's.
    Pairs,
}

impl<T: Real> Arrays<T> {
    fn new(path: &Path, layout: Layout) -> io::Result<Self> {
        // The system's temporary directory is often held in memory.
        let path = std::path::absolute(path)?;
        let directory = path.parent().unwrap_or(&path);
        let rows = match layout {
            Layout::Nearest(k) => Rows::Padded(k),
            Layout::Pairs => Rows::Pairs,
            Layout::Ragged => {
                let mut offsets = SpooledArray::new_in(directory)?;
                offsets.extend([0])?;
                Rows::Ragged { offsets, end: 0 }
            }
        };
        let indices = SpooledArray::new_in(directory)?;
        Ok(Self {
            indices,
            distances: SpooledArray::new_in(directory)?,
            rows,
        })
    }

    fn append(&mut self, first_query: usize, batch: &Batch<T>) -> io::Result<()> {
        for (query, row) in (first_query as i64..).zip(&batch.rows) {
            let indices = batch.indices[row.clone()].iter().map(|&index| index.into());
            match self.rows {
                Rows::Pairs => self.indices.extend(indices.flat_map(|it| [query, it]))?,
                _ => self.indices.extend(indices)?,
            }
            self.distances
                .extend(batch.distances[row.clone()].iter().copied())?;
            match &mut self.rows {
                Rows::Padded(k) => {
                    let missing = *k - row.len();
                    self.indices.extend(repeat_n(-1, missing))?;
                    self.distances
                        .extend(repeat_n(T::nearest_to(f64::INFINITY), missing))?;
                }
                Rows::Ragged { offsets, end } => {
                    *end += row.len() as i64;
                    offsets.extend([*end])?;
                }
                Rows::Pairs => {}
            }
        }
        Ok(())
    }

    fn save(self, mut output: Replacement) -> io::Result<()> {
        let mut archive = NpzWriter::new(BufWriter::new(&mut output.file));
        let widths = match self.rows {
            Rows::Padded(k) => [Some(k); 2],
            Rows::Pairs => [Some(2), None],
            Rows::Ragged { offsets, .. } => {
                archive.add("offsets", offsets, None)?;
                [None; 2]
            }
        };
        archive.add("indices", self.indices, widths[0])?;
        archive.add("distances", self.distances, widths[1])?;
        archive.finish()?;
        output.commit()
    }
}
