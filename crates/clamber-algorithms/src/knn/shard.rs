//! Consecutive rows that are indexed together.

use std::borrow::Cow;
use std::ops::Range;

use clamber_runtime::Buffer;

use super::list::Output;
use super::rows::{Points, Role};
use super::space::{PointStats, Space};
use super::structure::Structure;
use super::{Coordinate, DeviceNeighbors, KnnError, KnnMethod};

/// The rows that an index is built from.
#[derive(Clone, Copy)]
pub(super) enum Input<'a, T: Coordinate> {
    Host(&'a [T]),
    /// On the first device.
    Device(&'a Buffer<T>),
}

impl<'a, T: Coordinate> Input<'a, T> {
    pub fn len(self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(buffer) => buffer.len(),
        }
    }

    fn on_host(self, range: Range<usize>) -> clamber_runtime::Result<Cow<'a, [T]>> {
        match self {
            Self::Host(values) => Ok(values[range].into()),
            Self::Device(buffer) => {
                let mut values = bytemuck::zeroed_vec(range.len());
                buffer.read(range.start, &mut values)?;
                Ok(values.into())
            }
        }
    }

    fn on_device(
        self,
        space: &Space,
        range: Range<usize>,
    ) -> clamber_runtime::Result<Points<'a, T>> {
        Ok(match self {
            Self::Device(buffer) if range.len() == buffer.len() => Points::Borrowed(buffer),
            Self::Host(values) => Points::from_host(&space.engine.device, &values[range])?,
            _ => Points::Owned(space.engine.device.upload(&self.on_host(range)?)?),
        })
    }
}

#[derive(Debug)]
pub(super) struct Shard<T: Coordinate> {
    pub rows: Range<usize>,
    pub stats: PointStats,
    pub method: KnnMethod,
    storage: Storage<T>,
}

#[derive(Debug)]
enum Storage<T: Coordinate> {
    Resident(Box<Structure<T>>),
    /// The user's rows, which are indexed again whenever their turn comes.
    Host(Vec<T>),
}

impl<T: Coordinate> Shard<T> {
    /// `None` if no point of `rows` is finite. The shard stays on the device if it takes no more
    /// than `room` bytes there.
    pub fn build(
        space: &Space,
        input: Input<'_, T>,
        rows: Range<usize>,
        method: Option<KnnMethod>,
        room: usize,
    ) -> Result<Option<Self>, KnnError> {
        let values = rows.start * space.columns()..rows.end * space.columns();
        let points = input.on_device(space, values.clone())?;
        let prepared = space.prepare(points, Role::Points(rows.start))?;
        let stats = prepared.stats;
        if stats.skipped == rows.len() {
            return Ok(None);
        }
        let structure = Structure::build(space, prepared, method)?;
        Ok(Some(Self {
            rows,
            stats,
            method: structure.method(),
            storage: match structure.bytes() <= room {
                true => Storage::Resident(Box::new(structure)),
                false => Storage::Host(input.on_host(values)?.into_owned()),
            },
        }))
    }

    /// The number of finite points.
    pub fn len(&self) -> usize {
        self.rows.len() - self.stats.skipped
    }

    pub fn resident(&self) -> Option<&Structure<T>> {
        match &self.storage {
            Storage::Resident(structure) => Some(structure),
            Storage::Host(_) => None,
        }
    }

    pub fn device_bytes(&self) -> usize {
        self.resident().map_or(0, Structure::bytes)
    }

    /// Gives rows from which the same shard can be built.
    pub fn read_rows(&self, space: &Space, rows: &mut [T]) -> Result<(), KnnError> {
        match &self.storage {
            Storage::Resident(structure) => structure.read_rows(space, rows)?,
            Storage::Host(values) => rows.copy_from_slice(values),
        }
        Ok(())
    }

    /// The indices that are found count from the shard's first row.
    pub fn search(
        &self,
        space: &Space,
        queries: &Buffer<T>,
        output: Output<T>,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        match &self.storage {
            Storage::Resident(structure) => Ok(structure.search(space, queries, output)?),
            Storage::Host(_) if output.found.indices.is_empty() => Ok(output.found),
            Storage::Host(values) => {
                let points = Points::from_host(&space.engine.device, values)?;
                let prepared = space.prepare(points, Role::Points(self.rows.start))?;
                let structure = Structure::build(space, prepared, Some(self.method))?;
                Ok(structure.search(space, queries, output)?)
            }
        }
    }
}
