//! What passes between a runner and its parent.

use std::path::PathBuf;

use clamber_capture::{Criteria, Device, Launch, Range, Sources, Value};
use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::fault::{Fault, Result};

/// What a runner is asked. Each is answered by some [`Phase`]s, and then its own type of result.
#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Run a capture with changes, and compare it with its saved output.
    Repeat(PathBuf, Changes, Criteria, Effort),
    /// Describe the device that a selector names, or else the one that would stand in for a device.
    Describe(Option<Device>, Option<String>),
    /// Run a capture as it is, for the trials that follow.
    Prepare(PathBuf, Option<String>, Criteria),
    /// Run a variant of that and verify its output. It is timed well if it nears so many seconds.
    Try(Variant, f64),
    /// Time so many runs of a variant.
    Time(Variant, usize),
}

/// What a runner is about to do, which decides how long its parent waits.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Phase {
    Preparing,
    Running,
    /// The result follows.
    Done,
}

/// How hard to look for variation between runs, where a result differs.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// The result is not looked at.
    NoComparison,
    /// Only the changed launch is run again.
    OneSide,
    /// So is the launch as it was captured, on its own device.
    BothSides,
}

/// How a launch is to differ from the captured one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    /// The user's selector of a device. Without one it is the capture's own, if that is there.
    pub device: Option<String>,
    /// In place of the capture's.
    pub sources: Option<Sources>,
    /// Build options to add.
    pub options: String,
    /// Work sizes.
    pub sizes: Sizes,
}

/// Work sizes in place of the captured ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sizes {
    /// The global size.
    pub global: Option<Vec<usize>>,
    /// The local size. An empty one leaves it to the driver.
    pub local: Option<Vec<usize>>,
    /// Whether to round the global size up to a multiple of the local size.
    pub pads: bool,
    /// The bytes for some `local` arguments, by their names.
    pub local_memory: Vec<(String, usize)>,
}

/// The sizes with which a launch ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Its work sizes.
    pub range: Range,
    /// The name and the bytes of each `local` argument.
    pub local_memory: Vec<(String, usize)>,
}

/// A launch for a trial.
#[derive(Clone, Serialize, Deserialize)]
pub struct Variant {
    /// Build options to add.
    pub options: String,
    /// What a worker has built with them, if one has.
    #[serde(with = "serde_bytes")]
    pub binary: Option<Vec<u8>>,
    pub sizes: Sizes,
}

/// A device that a runner has found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    /// Its place among all devices.
    pub index: usize,
    /// Its names and its limits.
    pub facts: Device,
}

/// The outcome of a repeated launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeated {
    /// Where it ran.
    pub device: Found,
    /// With which sizes.
    pub shape: Shape,
    /// The device's time for its first run.
    pub seconds: f64,
    /// How it differs from the saved output, if there is one.
    pub verdict: Option<Verdict>,
}

/// The outcome of a variant that has run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub shape: Shape,
    /// The time of each run, or how its output differs.
    pub seconds: std::result::Result<Vec<f64>, String>,
}

/// The outcome of the launch that variants are held against.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub shape: Shape,
    pub seconds: Vec<f64>,
    /// How its output differs from the saved one, if it does.
    pub difference: Option<String>,
}

/// Enough for a `local` argument that had `bytes` in a group of another shape.
///
/// A whole number of bytes for each work-item grows with their number. Anything else may be a tile
/// with a border, and grows with each side. Neither shrinks, since it may have a fixed size.
fn scaled(bytes: usize, from: &[usize], to: &[usize]) -> usize {
    let items = |sides: &[usize]| sides.iter().product::<usize>();
    if bytes.is_multiple_of(items(from)) {
        return bytes.max((bytes / items(from)).saturating_mul(items(to)));
    }
    let grow = |bytes: usize, (&from, &to): (&usize, &usize)| {
        bytes.saturating_mul(to.max(from)).div_ceil(from)
    };
    from.iter().zip(to).fold(bytes, grow)
}

impl Sizes {
    /// What they come to for a kernel with this `reqd_work_group_size`.
    pub(crate) fn shape(&self, launch: &Launch, required: Option<[usize; 3]>) -> Result<Shape> {
        let (original, dimensions) = (&launch.range, launch.range.global_size.len());
        // A size of 1 may be given for a dimension that the launch lacks, or left out at the end.
        let fitted = |sizes: &[usize]| match sizes.iter().skip(dimensions).all(|&it| it == 1) {
            true => Ok(Vec::from_iter(
                (0..dimensions).map(|it| sizes.get(it).copied().unwrap_or(1)),
            )),
            false => Err(Fault::Input(format!(
                "the size {sizes:?} has more dimensions than the launch, which has {dimensions}"
            ))),
        };
        let mut range = original.clone();
        range.global_size = fitted(self.global.as_ref().unwrap_or(&original.global_size))?;
        range.local_size = match (&self.local, required) {
            (Some(local), None) if local.is_empty() => None,
            (Some(local), _) if !local.is_empty() => Some(fitted(local)?),
            (_, Some(required)) => Some(fitted(&required)?),
            _ => range.local_size,
        };
        range.validate().map_err(Fault::Input)?;
        let local = range.local_size.as_deref();
        for (global, local) in range.global_size.iter_mut().zip(local.unwrap_or_default()) {
            *global = global
                .checked_next_multiple_of(*local)
                .filter(|_| self.pads)
                .unwrap_or(*global);
        }
        let mut local_memory = Vec::new();
        for argument in &launch.arguments {
            if let Value::Local { bytes } = argument.value {
                let given = self
                    .local_memory
                    .iter()
                    .rfind(|it| it.0 == argument.name)
                    .map(|it| it.1);
                let grown = original
                    .local_size
                    .as_deref()
                    .zip(local)
                    .map(|(from, to)| scaled(bytes, from, to));
                local_memory.push((argument.name.clone(), given.or(grown).unwrap_or(bytes)));
            }
        }
        match self
            .local_memory
            .iter()
            .find(|it| local_memory.iter().all(|known| known.0 != it.0))
        {
            Some((name, _)) => Err(Fault::Input(format!(
                "`{name}` is no `local` argument of the kernel"
            ))),
            None => Ok(Shape {
                range,
                local_memory,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_argument_grows_to_hold_any_tile_with_a_border() {
        assert_eq!(
            [[256], [16]].map(|to| scaled(4 * 64, &[64], &to)),
            [1024, 256]
        );
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let [from, to] = [(); 2].map(|()| [(); 2].map(|()| 1 << random.usize(..7)));
            let border = random.usize(1..9);
            let tile = |[x, y]: [usize; 2]| 4 * (x + border) * (y + border);
            let is_per_item = tile(from) % (from[0] * from[1]) == 0;
            assert!(is_per_item || scaled(tile(from), &from, &to) >= tile(to));
        }
    }
}
