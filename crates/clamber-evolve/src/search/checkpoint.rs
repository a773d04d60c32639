//! A search as text, and back.

use clamber_algorithms::Engine;
use clamber_runtime::Device;
use serde::{Deserialize, Serialize};

use super::front::{Front, Member};
use super::island::Epoch;
use super::split::SplitBy;
use super::{Counters, Search};
use crate::error::{EvolveError, Result};
use crate::format::Format;
use crate::formula::Node;
use crate::{Data, Settings};

const FORMAT: Format = Format {
    noun: "checkpoint",
    name: "clamber-checkpoint",
    version: 1,
};

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    format: String,
    version: u64,
    /// A hash of the data.
    data: String,
    #[serde(with = "crate::settings::StoredSettings")]
    settings: Settings,
    #[serde(default, skip_serializing_if = "SplitBy::is_position")]
    split: SplitBy,
    tally: Counters,
    archive: Vec<Member>,
    islands: Vec<(Epoch, Vec<Member>)>,
}

fn fingerprint(data: &Data, split: SplitBy) -> String {
    let mut hasher = blake3::Hasher::new();
    for values in (data.columns.iter().chain([&data.target])).chain(&data.weights) {
        let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        hasher.update(blake3::hash(&bytes).as_bytes());
    }
    hasher.update(&[u8::from(data.weights.is_some())]);
    // So a release that cannot split by value refuses the checkpoint, and does not test on rows
    // that were fitted.
    if split == SplitBy::Value {
        hasher.update(b"value");
    }
    hasher.finalize().to_string()
}

pub(super) fn members(front: &Front) -> Vec<Member> {
    Vec::from_iter(front.members.iter().map(|ranked| ranked.member.clone()))
}

impl Search {
    /// Everything that [`resume`](Self::resume) needs but the data, as versioned JSON.
    pub fn checkpoint(&self) -> String {
        let checkpoint = Checkpoint {
            format: FORMAT.name.to_owned(),
            version: FORMAT.version,
            data: fingerprint(&self.problem.data, self.problem.split.by),
            settings: self.problem.settings.clone(),
            split: self.problem.split.by,
            tally: self.tally,
            archive: members(&self.archive),
            islands: (self.islands.iter())
                .map(|island| (island.epoch, members(&island.front)))
                .collect(),
        };
        serde_json::to_string(&checkpoint).expect("a checkpoint has only strings as keys")
    }

    /// Goes on from a checkpoint, with its settings. Fails if the data differ. On the same device,
    /// the search continues as if it had never stopped.
    pub fn resume(device: &Device, data: &Data, checkpoint: &str) -> Result<Self> {
        let checkpoint: Checkpoint = FORMAT.read(checkpoint)?;
        if checkpoint.data != fingerprint(data, checkpoint.split) {
            let problem = "the checkpoint is of a search on other rows, columns or weights";
            return Err(EvolveError::Stored(problem.to_owned()));
        }
        checkpoint
            .settings
            .check()
            .map_err(|error| FORMAT.damaged(error))?;
        let (engine, split) = (Engine::new(device), Some(checkpoint.split));
        let mut search = Self::with_split(&engine, data, &checkpoint.settings, split)?;
        let problem = &search.problem;
        let stored = checkpoint.islands.iter().flat_map(|(_, members)| members);
        let mut nodes = stored
            .chain(&checkpoint.archive)
            .flat_map(|member| &member.tree.nodes);
        let is_stray = |node: &Node| matches!(node, Node::Variable { column } if !problem.variables.contains(column));
        if checkpoint.islands.len() != search.islands.len() || nodes.any(is_stray) {
            return Err(FORMAT.damaged("its islands do not suit its settings and columns"));
        }
        search.tally = checkpoint.tally;
        search.archive.admit(checkpoint.archive, problem);
        for (island, (epoch, members)) in search.islands.iter_mut().zip(checkpoint.islands) {
            island.epoch = epoch;
            island.front.admit(members, problem);
        }
        Ok(search)
    }
}
