//! Programs on the device, and their scores.

use clamber_algorithms::{Engine, Recipe, cl};
use clamber_runtime::Buffer;
use clamber_runtime::vector::{Float4, Uint2};

use super::program::{Machine, Programs};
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

/// What the kernels that run programs start from.
pub(super) fn recipe(engine: &Engine, machine: Machine, vectors: usize) -> Recipe<'_> {
    let recipe = engine.recipe(engine.tuning.formula_group);
    (machine.define(recipe))
        .option("-cl-denorms-are-zero")
        .define("WIDTH", engine.tuning.width)
        .define("VECTORS", vectors)
        .define("FIND_LINE", Task::FindLine as u32)
        .define("SQUARED_LOSS", Task::Squared as u32)
        .define("ABSOLUTE_LOSS", Task::Absolute as u32)
        .file(cl!("interpreter/math.cl"))
        .file(cl!("interpreter/machine.cl"))
}

pub(super) fn tile_rows(engine: &Engine, vectors: usize) -> usize {
    engine.tuning.formula_group * engine.tuning.width * vectors
}

/// Programs that the device has been given. It may still be working on them.
pub(crate) struct Batch {
    /// With a spare word at the end.
    pub(super) code: Buffer<Uint2>,
    /// With the end of the last.
    pub(super) starts: Buffer<u32>,
    pub(super) scores: Buffer<Float4>,
}

impl Batch {
    /// Joins `parts`. The trees are scored under `lines` if there are any.
    pub(super) fn upload(
        engine: &Engine,
        parts: &[&Programs],
        lines: Option<&[Fitness]>,
    ) -> Result<Self> {
        let words = parts.iter().map(|part| part.code.len()).sum::<usize>();
        let (mut code, mut starts) = (Vec::with_capacity(words + 1), Vec::new());
        for part in parts {
            starts.extend(part.starts.iter().map(|start| start + code.len() as u32));
            code.extend_from_slice(&part.code);
        }
        let scores = match lines {
            None => engine.scratch(starts.len())?,
            Some(lines) => {
                let score = |line: &Fitness| Float4::new([0.0, line.slope, line.intercept, 0.0]);
                (engine.device).upload(&Vec::from_iter(lines.iter().map(score)))?
            }
        };
        starts.push(words as u32);
        code.push(Uint2::default());
        Ok(Self {
            code: engine.device.upload(&code)?,
            starts: engine.device.upload(&starts)?,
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

    /// Waits for the fitted constants, and puts them into the programs that were uploaded.
    pub fn read_code<'a>(&self, parts: impl IntoIterator<Item = &'a mut Programs>) -> Result<()> {
        let code = self.code.to_vec()?;
        let mut rest = &code[..];
        for part in parts {
            let (own, later) = rest.split_at(part.code.len());
            part.code.copy_from_slice(own);
            rest = later;
        }
        Ok(())
    }
}
