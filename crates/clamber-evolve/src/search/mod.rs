//! SKELETON: signatures are final, bodies are on their way.
#![allow(unused)]
use clamber_runtime::Device;
use crate::error::Result;
use crate::{Data, Formula, Model, Part, Settings};

/// A search for formulas, one generation at a time.
pub struct Search {}

/// Where a search stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Generations so far, those before a checkpoint included.
    pub generations: u64,
    /// Trees scored so far.
    pub trees: u64,
    /// The formula with the lowest training loss so far, before its final polish.
    pub formula: Formula,
    /// Its mean loss on the training rows, in the target's units, from single precision.
    pub loss: f64,
    /// That loss as a share of the best constant's. For squared error it is 1 - R².
    pub relative_loss: f64,
    /// Whether a formula fits to within rounding, and no shorter one has turned up for a while.
    pub is_solved: bool,
}

impl Search {
    /// Checks and splits the data, uploads it and builds the kernels.
    pub fn new(device: &Device, data: &Data, settings: &Settings) -> Result<Self> { todo!() }
    /// Goes on from a checkpoint, with its settings. Fails if the data differ.
    pub fn resume(device: &Device, data: &Data, checkpoint: &str) -> Result<Self> { todo!() }
    /// Runs one generation: some milliseconds, or up to seconds on huge tables.
    pub fn step(&mut self) -> Result<()> { todo!() }
    /// Cheap.
    pub fn progress(&self) -> Progress { todo!() }
    /// The settings, with those left to the device filled in.
    pub fn settings(&self) -> &Settings { todo!() }
    /// Each row's part.
    pub fn parts(&self) -> &[Part] { todo!() }
    /// Versioned JSON.
    pub fn checkpoint(&self) -> String { todo!() }
    /// Polishes and scores the front in double precision. Works after any number of steps, even none.
    pub fn model(&self) -> Model { todo!() }
}
