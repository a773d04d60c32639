//! Fitting trees' constants on the device.

use clamber_algorithms::{Engine, GroupedKernel, cl};
use clamber_runtime::Buffer;
use clamber_runtime::vector::Uint2;

use super::batch::{self, Batch, Shape, Task};
use super::program::{Machine, Programs};
use super::rows::Rows;
use crate::Loss;
use crate::error::Result;
use crate::sample::Sample;

/// The most rows that constants are fitted to.
pub(crate) const FIT_ROWS: usize = 4096;

/// The rows that a fit begins on.
const SCREEN_ROWS: usize = 128;

const MACHINE: Machine = Machine {
    places: 0,
    fits: true,
};

pub(crate) struct Fitter {
    engine: Engine,
    rows: Rows,
    tile_weights: Buffer<f32>,
    loss: Loss,
    /// Whether a fit's loss is the tree's loss on the whole sample.
    pub is_final: bool,
    code: Vec<Uint2>,
    kernel: GroupedKernel,
}

impl Fitter {
    /// Takes the sample's first rows, which are in random order.
    pub fn new(engine: &Engine, sample: &Sample, loss: Loss) -> Result<Self> {
        let tuning = &engine.tuning;
        let shape = Shape {
            group: tuning.fit_group,
            vectors: tuning.fit_vectors,
            width: tuning.formula_width,
        };
        let kernels = batch::program(engine, MACHINE, shape)
            .define("SCREEN_ROWS", SCREEN_ROWS)
            .file(cl!("interpreter/gradient.cl"))
            .file(cl!("interpreter/normal.cl"))
            .file(cl!("interpreter/fit.cl"))
            .build()?;
        let tile_rows = shape.rows(&kernels);
        let count = sample.len().min(FIT_ROWS);
        let rows = Rows::upload(&engine.device, sample, count, tile_rows, f64::sqrt)?;
        let tile_weights = Vec::from_iter(rows.totals.iter().map(|tile| tile[0] as f32));
        Ok(Self {
            engine: engine.clone(),
            rows,
            tile_weights: engine.device.upload(&tile_weights)?,
            loss,
            // Absolute errors are smoothed for the fit.
            is_final: count == sample.len() && loss == Loss::Squared,
            code: Vec::new(),
            kernel: kernels.get("fit_constants")?,
        })
    }

    pub fn programs(&self) -> Programs {
        Programs::new(MACHINE)
    }

    /// Starts to fit trees. One that is unlikely to get below its threshold may end with any loss
    /// above that, or with infinity.
    pub fn start(&mut self, parts: &[&Programs]) -> Result<Batch> {
        let mut batch = Batch::upload(&self.engine, parts, &mut self.code, None)?;
        let launch = (self.kernel.groups(batch.scores.len()))
            .arg(&mut batch.code)
            .arg(batch.headers)
            .arg(&self.rows.cells)
            .arg(self.rows.width)
            .arg(self.rows.tiles)
            .arg(&self.tile_weights)
            .arg(Task::from(self.loss) as u32)
            .arg(&mut batch.scores);
        // SAFETY: programs are made from whole trees, over columns that the rows have.
        unsafe { launch.run() }?;
        drop(launch);
        Ok(batch)
    }

    /// Waits for the batch that was started last, and puts its constants into its programs.
    pub fn read_constants<'a>(
        &mut self,
        batch: &Batch,
        parts: impl IntoIterator<Item = &'a mut Programs>,
    ) -> Result<()> {
        batch.code.read(0, &mut self.code)?;
        let mut rest = &self.code[..];
        for part in parts {
            let (own, later) = rest.split_at(part.code.len());
            part.code.copy_from_slice(own);
            rest = later;
        }
        Ok(())
    }
}
