//! Fitting trees' constants on the device.

use clamber_algorithms::{Engine, GroupedKernel, cl};
use clamber_runtime::Buffer;

use super::batch::{self, Batch, Task};
use super::program::{Machine, Programs};
use super::rows::Rows;
use crate::Loss;
use crate::error::Result;
use crate::knob;
use crate::sample::Sample;

pub(crate) struct Fitter {
    engine: Engine,
    rows: Rows,
    tile_weights: Buffer<f32>,
    loss: Loss,
    /// Whether a fit's loss is the tree's loss on the whole sample.
    pub is_final: bool,
    kernel: GroupedKernel,
}

impl Fitter {
    /// Takes the sample's first rows, which are in random order.
    pub fn new(engine: &Engine, sample: &Sample, loss: Loss) -> Result<Self> {
        let vectors = engine.tuning.fit_vectors;
        let tile_rows = batch::tile_rows(engine, vectors);
        let kernels = batch::recipe(engine, Machine::default(), vectors)
            .define(
                "TRY_TILES",
                (knob!("tryrows", 128.0) as usize).div_ceil(tile_rows),
            )
            .define("TRY_PASSES", knob!("trypass", 4.0))
            .define("MOST_PASSES", knob!("mostpass", 10.0))
            .define("SLACK", format!("{:?}f", knob!("slack", 1.1)))
            .define("RETREAT", format!("{:?}f", knob!("retreat", 0.03)))
            .define(
                "HOPE",
                ["1.0f", "sqrt(forecast / best)", "(forecast / best)"][knob!("hope", 1.0) as usize],
            )
            .file(cl!("interpreter/gradient.cl"))
            .file(cl!("interpreter/normal.cl"))
            .file(cl!("interpreter/fit.cl"))
            .build()?;
        let count = sample.len().min(engine.tuning.fit_rows);
        let rows = Rows::upload(&engine.device, sample, count, tile_rows, f64::sqrt)?;
        let tile_weights = Vec::from_iter(rows.totals.iter().map(|tile| tile[0] as f32));
        Ok(Self {
            engine: engine.clone(),
            rows,
            tile_weights: engine.device.upload(&tile_weights)?,
            loss,
            // Absolute errors are smoothed for the fit.
            is_final: count == sample.len() && loss == Loss::Squared,
            kernel: kernels.get("fit_constants")?,
        })
    }

    pub fn programs(&self) -> Programs {
        Programs::new(Machine::default())
    }

    /// Starts to fit trees. One that is unlikely to get below its bar may end with any loss above
    /// that, or with infinity.
    pub fn start(&self, parts: &[&Programs], bars: &[f32]) -> Result<Batch> {
        let mut batch = Batch::upload(&self.engine, parts, None)?;
        assert_eq!(bars.len(), batch.scores.len());
        let bars = self.engine.device.upload(bars)?;
        let launch = (self.kernel.groups(bars.len()))
            .arg(&mut batch.code)
            .arg(&batch.starts)
            .arg(&bars)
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
}
