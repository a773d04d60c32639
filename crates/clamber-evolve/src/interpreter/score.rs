//! Scoring trees on all rows.

use clamber_algorithms::{Engine, GroupedKernel, cl};
use clamber_runtime::Buffer;
use clamber_runtime::vector::{Float2, Float4, Uint2};

use super::batch::{self, Batch, Fitness, Shape, Task};
use super::program::{Machine, Programs};
use super::ptx;
use super::rows::Rows;
use crate::Loss;
use crate::error::Result;
use crate::sample::Sample;

/// The most pairs of a tree and a stripe in one launch, which bounds its time and its memory.
const MOST_SUMS: usize = 1 << 22;

pub(crate) struct Scorer {
    engine: Engine,
    machine: Machine,
    rows: Rows,
    /// Each stripe's sum of weights, and of weighted targets.
    totals: Buffer<Float2>,
    target_variance: f32,
    loss: Loss,
    code: Vec<Uint2>,
    score_stripes: GroupedKernel,
    score_join: GroupedKernel,
}

impl Scorer {
    pub fn new(engine: &Engine, sample: &Sample, loss: Loss) -> Result<Self> {
        let tuning = &engine.tuning;
        let machine = Machine {
            places: tuning.score_places as u32,
            fits: false,
        };
        let shape = Shape {
            group: tuning.score_group,
            width: tuning.formula_width,
            vectors: tuning.score_vectors,
        };
        let mut builder = batch::program(engine, machine, shape);
        if batch::has_ptx(engine) {
            let code = ptx::inner_loop(machine, shape);
            builder = builder
                .define("INNER_LOOP", code)
                .smallest_group(shape.group);
        }
        let kernels = builder
            .define("TILES", tuning.score_tiles)
            .define("TREES", tuning.score_trees)
            .file(cl!("interpreter/score.cl"))
            .build()?;
        let tile_rows = shape.rows(&kernels);
        let rows = Rows::upload(&engine.device, sample, sample.len(), tile_rows, |w| w)?;
        let totals = Vec::from_iter(rows.totals.chunks(tuning.score_tiles).map(|tiles| {
            Float2::new([0, 1].map(|i| tiles.iter().map(|tile| tile[i]).sum::<f64>() as f32))
        }));
        Ok(Self {
            engine: engine.clone(),
            machine,
            rows,
            totals: engine.device.upload(&totals)?,
            target_variance: sample.mean(|row| sample.target[row].powi(2)) as f32,
            loss,
            code: Vec::new(),
            score_stripes: kernels.get("score_stripes")?,
            score_join: kernels.get("score_join")?,
        })
    }

    pub fn programs(&self) -> Programs {
        Programs::new(self.machine)
    }

    /// Starts to score trees under `lines`, or else each under its line of least squares.
    pub fn start(&mut self, parts: &[&Programs], lines: Option<&[Fitness]>) -> Result<Batch> {
        let mut batch = Batch::upload(&self.engine, parts, &mut self.code, lines)?;
        if lines.is_none() {
            self.launch(&mut batch, Task::FindLine)?;
        }
        if lines.is_some() || self.loss != Loss::Squared {
            self.launch(&mut batch, self.loss.into())?;
        }
        Ok(batch)
    }

    fn launch(&self, batch: &mut Batch, task: Task) -> Result<()> {
        let (all, stripes) = (batch.scores.len(), self.totals.len());
        let at_once = (MOST_SUMS / stripes).clamp(1, all.max(1));
        let mut sums = self.engine.scratch::<Float4>(at_once * stripes)?;
        for first in (0..all).step_by(at_once) {
            let trees = at_once.min(all - first);
            let blocks = trees.div_ceil(self.engine.tuning.score_trees);
            let launch = (self.score_stripes.groups(blocks * stripes))
                .arg(&batch.code)
                .arg(batch.headers)
                .arg(first as u32)
                .arg(trees as u32)
                .arg(&self.rows.cells)
                .arg(self.rows.width)
                .arg(self.rows.tiles)
                .arg(task as u32)
                .arg(&batch.scores)
                .arg(&mut sums);
            // SAFETY: programs are made from whole trees, over columns that the rows have.
            unsafe { launch.run() }?;
            let launch = (self.score_join.groups(trees))
                .arg(&sums)
                .arg(&self.totals)
                .arg(stripes as u32)
                .arg(first as u32)
                .arg(task as u32)
                .arg(self.target_variance)
                .arg(&mut batch.scores);
            // SAFETY: there are sums for each of these trees and each stripe.
            unsafe { launch.run() }?;
        }
        Ok(())
    }
}
