//! From the user's rows to the points that are searched, as the metric needs them.

use clamber_runtime::{Buffer, Device, internal};

use super::space::{PointStats, Space};
use super::{Coordinate, KnnError, KnnMetric};
use crate::builder::cl;

/// Points on the device. Brute force keeps them, so it copies only those it does not own.
pub(super) enum Points<'a, T: Coordinate> {
    Borrowed(&'a Buffer<T>),
    Owned(Buffer<T>),
    /// The user's own memory, which a CPU reads in place.
    Lent(Buffer<T>),
}

impl<'a, T: Coordinate> Points<'a, T> {
    pub fn from_host(device: &Device, rows: &'a [T]) -> clamber_runtime::Result<Self> {
        Ok(match internal::wraps(device, size_of_val(rows)) {
            // SAFETY: the buffer is only read, at any alignment, and is dropped within `'a`.
            true => Self::Lent(unsafe { internal::lend(device, rows)? }),
            false => Self::Owned(device.upload(rows)?),
        })
    }

    pub fn buffer(&self) -> &Buffer<T> {
        match self {
            Self::Borrowed(buffer) => buffer,
            Self::Owned(buffer) | Self::Lent(buffer) => buffer,
        }
    }

    pub fn into_owned(self) -> clamber_runtime::Result<Buffer<T>> {
        match self {
            Self::Owned(buffer) => Ok(buffer),
            other => other.buffer().try_clone(),
        }
    }
}

/// What rows are for. Each has the number of its first row among all that the user gave.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Points(usize),
    Queries(usize),
}

/// Rows that are ready to be indexed or searched for.
pub(super) struct Prepared<'a, T: Coordinate> {
    pub points: Points<'a, T>,
    pub stats: PointStats,
    /// The user's rows, if `points` would not serve in their place.
    pub original: Option<Points<'a, T>>,
}

/// A kernel of `rows.cl`.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Normalize,
    ToSphere,
    CheckBox,
    Wrap,
}

impl Step {
    fn kernel(self) -> &'static str {
        match self {
            Self::Normalize => "rows_normalize",
            Self::ToSphere => "rows_to_sphere",
            Self::CheckBox => "rows_check_box",
            Self::Wrap => "rows_wrap",
        }
    }
}

impl Space {
    pub fn prepare<'a, T: Coordinate>(
        &self,
        rows: Points<'a, T>,
        role: Role,
    ) -> Result<Prepared<'a, T>, KnnError> {
        let take = |step| self.take(step, rows.buffer(), role).map(Points::Owned);
        let (points, original) = match (self.metric, &self.box_size, role) {
            (KnnMetric::Cosine, ..) => (take(Step::Normalize)?, None),
            (KnnMetric::Haversine, ..) => (take(Step::ToSphere)?, Some(rows)),
            (_, Some(_), Role::Queries(_)) => (take(Step::Wrap)?, None),
            (_, Some(_), Role::Points(_)) => {
                take(Step::CheckBox)?;
                (rows, None)
            }
            _ => (rows, None),
        };
        let mut stats = self.point_stats(points.buffer())?;
        // Squares that vanish are far below a unit vector's rounding, and inner products see to
        // their own overflow.
        stats.wide &= self.metric == KnnMetric::Euclidean;
        Ok(Prepared {
            points,
            stats,
            original,
        })
    }

    /// The points that `step` makes of `rows`, or none if it only checks them.
    fn take<T: Coordinate>(
        &self,
        step: Step,
        rows: &Buffer<T>,
        role: Role,
    ) -> Result<Buffer<T>, KnnError> {
        /// On a GPU, this many work-items share a vector that is longer.
        const TEAM: usize = 32;
        let (engine, count) = (&self.engine, rows.len() / self.columns());
        let in_teams = step == Step::Normalize && engine.tuning.tiled && self.dimensions > TEAM;
        let group = if in_teams {
            TEAM
        } else {
            engine.tuning.map_group
        };
        let builder = self.program::<T>(group, false).flag("IN_TEAMS", in_teams);
        let kernel = builder
            .file(cl!("knn/rows.cl"))
            .build()?
            .get(step.kernel())?;
        let launch = match in_teams {
            true => kernel.groups(count),
            false => kernel.items(count),
        };
        let written = if step == Step::CheckBox { 0 } else { count };
        let mut points = engine.scratch::<T>(written * self.dimensions)?;
        let mut refused = engine.device.zeros::<u32>(1)?;
        let sides = self.sides::<T>()?;
        let launch = launch.arg(rows).arg(count as u32).arg(&sides);
        // SAFETY: `points` has `count` rows if it is written, and there are sides if they are read.
        unsafe { launch.arg(&mut points).arg(&mut refused).run()? };
        match refused.get(0)? {
            0 => Ok(points),
            complement => Err(self.refusal(step, rows, !complement as usize, role)?),
        }
    }

    fn refusal<T: Coordinate>(
        &self,
        step: Step,
        rows: &Buffer<T>,
        nth: usize,
        role: Role,
    ) -> clamber_runtime::Result<KnnError> {
        let (what, row) = match role {
            Role::Points(first) => ("points", first + nth),
            Role::Queries(first) => ("queries", first + nth),
        };
        let mut values = vec![T::zeroed(); self.columns()];
        rows.read(nth * self.columns(), &mut values)?;
        Ok(match step {
            Step::Normalize => KnnError::ZeroVector { what, row },
            Step::ToSphere => KnnError::Latitude {
                what,
                row,
                latitude: values[0].into(),
            },
            Step::CheckBox | Step::Wrap => {
                let sides = self.box_size.as_deref().unwrap_or_default();
                let is_outside = |(&value, &side): (&T, &f64)| {
                    wraps(side) && !(0.0..side).contains(&value.into())
                };
                let axis = values.iter().zip(sides).position(is_outside).unwrap_or(0);
                KnnError::OutsideBox {
                    row,
                    axis,
                    coordinate: values[axis].into(),
                    side: sides[axis],
                }
            }
        })
    }

    /// The periodic box as kernels take it, or nothing. Sides are rounded up, which keeps the
    /// points inside.
    pub fn sides<T: Coordinate>(&self) -> clamber_runtime::Result<Buffer<T>> {
        let sides = self.box_size.iter().flatten();
        let sides = sides.map(|&side| T::at_least(if wraps(side) { side } else { f64::INFINITY }));
        self.engine.device.upload(&Vec::from_iter(sides))
    }
}

fn wraps(side: f64) -> bool {
    side > 0.0 && side.is_finite()
}
