//! One search spread over several processes.

use clamber_algorithms::Engine;
use clamber_runtime::Device;

use super::Search;
use super::checkpoint::members;
use super::front::Member;
use super::split::SplitBy;
use crate::error::{EvolveError, Result};
use crate::{Data, Settings};

/// More than a search can have islands.
const ISLANDS_APART: usize = 1 << 16;

/// Some of a search's islands. Groups have the same data and settings, and so the same training
/// rows, on which their trees' losses can be compared. Group 0 alone is an ordinary search.
pub struct Group {
    /// The islands.
    pub search: Search,
}

impl Group {
    /// Starts group `number`, or resumes it from its checkpoint.
    ///
    /// Weighted rows are split by value, as copies are, since scikit-learn requires that a weight
    /// of two gives the model that a copy does.
    pub fn new(
        device: &Device,
        data: &Data,
        settings: &Settings,
        number: u16,
        checkpoint: Option<&str>,
    ) -> Result<Self> {
        let split = data.weights.is_some().then_some(SplitBy::Value);
        let mut search = match checkpoint {
            Some(checkpoint) => Search::resume(device, data, checkpoint)?,
            None => Search::with_split(&Engine::new(device), data, settings, split)?,
        };
        let first = usize::from(number) * ISLANDS_APART;
        for island in &mut search.islands {
            island.renumber(first, checkpoint.is_none(), &search.problem);
        }
        Ok(Self { search })
    }

    /// The best trees so far, for other groups of the same release.
    pub fn emigrants(&self) -> String {
        serde_json::to_string(&members(&self.search.archive)).expect("every key is a string")
    }

    /// Takes in another group's [`emigrants`](Self::emigrants), as if they had been bred here.
    pub fn admit(&mut self, emigrants: &str) -> Result<()> {
        let members: Vec<Member> = serde_json::from_str(emigrants).map_err(|error| {
            EvolveError::Stored(format!("another group's formulas cannot be read: {error}"))
        })?;
        self.search.archive.admit(members, &self.search.problem);
        Ok(())
    }
}
