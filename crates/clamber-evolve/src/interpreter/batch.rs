//! Programs on the device, and their scores.

use clamber_algorithms::{Engine, Kernels, ProgramBuilder, cl};
use clamber_runtime::vector::{Float4, Uint2};
use clamber_runtime::{Buffer, internal};

use super::program::{Machine, Programs};
use super::ptx;
use crate::Loss;
use crate::error::Result;

/// What a launch works out.
#[derive(Clone, Copy)]
pub(super) enum Task {
    /// The line of least squares, and its loss.
    FindLine,
    /// The loss under a given line.
    Squared,
    Absolute,
}

impl From<Loss> for Task {
    fn from(loss: Loss) -> Self {
        match loss {
            Loss::Squared => Self::Squared,
            Loss::Absolute => Self::Absolute,
        }
    }
}

/// How well `slope * tree + intercept` gives the standardised target.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Fitness {
    /// Infinite if the tree is undefined on some row.
    pub loss: f32,
    pub slope: f32,
    pub intercept: f32,
}

/// How a work-group covers a tile of rows: its work-items, their vectors, and the lanes of those.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub group: usize,
    pub vectors: usize,
    pub width: usize,
}

impl Shape {
    /// The rows in a tile of `kernels`, which may have been built for a smaller group.
    pub fn rows(self, kernels: &Kernels) -> usize {
        kernels.group() * self.vectors * self.width
    }
}

/// What the kernels that run programs start from.
pub(super) fn program(engine: &Engine, machine: Machine, shape: Shape) -> ProgramBuilder<'_> {
    let builder = engine.program(shape.group);
    (machine.define(builder))
        .option("-cl-denorms-are-zero")
        .flag("HAS_PTX", has_ptx(engine))
        .define("WIDTH", shape.width)
        .define("VECTORS", shape.vectors)
        .define("FIND_LINE", Task::FindLine as u32)
        .define("SQUARED_LOSS", Task::Squared as u32)
        .define("ABSOLUTE_LOSS", Task::Absolute as u32)
        .file(cl!("interpreter/math.cl"))
        .file(cl!("interpreter/machine.cl"))
}

/// The checker cannot see into inline PTX.
pub(super) fn has_ptx(engine: &Engine) -> bool {
    let is_recent = internal::nvidia_arch(&engine.device).is_some_and(|arch| arch >= 70);
    is_recent && engine.tuning.formula_width == ptx::WIDTH && !internal::is_checked(&engine.device)
}

/// Programs that the device has been given. It may still be working on them.
pub(crate) struct Batch {
    /// The instructions, and from `headers` on a word for each program: where it starts, and its
    /// threshold.
    pub(super) code: Buffer<Uint2>,
    pub(super) headers: u32,
    pub(super) scores: Buffer<Float4>,
}

impl Batch {
    /// Joins `parts` in `code`, which is kept by the caller because fresh pages are slow. The trees are scored under `lines` if there are any.
    pub(super) fn upload(
        engine: &Engine,
        parts: &[&Programs],
        code: &mut Vec<Uint2>,
        lines: Option<&[Fitness]>,
    ) -> Result<Self> {
        code.clear();
        for part in parts {
            code.extend_from_slice(&part.code);
        }
        let (headers, mut offset) = (code.len(), 0);
        for part in parts {
            let programs = part.starts.iter().zip(&part.thresholds);
            code.extend(
                programs
                    .map(|(start, threshold)| Uint2::new([offset + start, threshold.to_bits()])),
            );
            offset += part.code.len() as u32;
        }
        let scores = match lines {
            None => engine.scratch(code.len() - headers)?,
            Some(lines) => {
                let score = |line: &Fitness| Float4::new([0.0, line.slope, line.intercept, 0.0]);
                (engine.device).upload(&Vec::from_iter(lines.iter().map(score)))?
            }
        };
        Ok(Self {
            code: engine.device.upload(code)?,
            headers: headers as u32,
            scores,
        })
    }

    /// Waits for each tree's fitness.
    pub fn fitness(&self) -> Result<Vec<Fitness>> {
        let fitness = |score: &Float4| Fitness {
            loss: score[0],
            slope: score[1],
            intercept: score[2],
        };
        Ok(self.scores.to_vec()?.iter().map(fitness).collect())
    }
}
