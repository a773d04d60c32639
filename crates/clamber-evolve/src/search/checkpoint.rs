//! A search as text, and back.

use clamber_runtime::Device;
use serde::{Deserialize, Serialize};

use super::front::{Front, Member};
use super::island::History;
use super::{Search, Tally};
use crate::error::{EvolveError, Result};
use crate::{Data, Settings};

const FORMAT: &str = "clamber-checkpoint";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    format: String,
    version: u32,
    /// A hash of the data.
    data: String,
    settings: Settings,
    tally: Tally,
    archive: Vec<Member>,
    islands: Vec<(History, Vec<Member>)>,
}

fn fingerprint(data: &Data) -> String {
    let mut hasher = blake3::Hasher::new();
    for values in (data.columns.iter().chain([&data.target])).chain(&data.weights) {
        let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        hasher.update(blake3::hash(&bytes).as_bytes());
    }
    hasher.update(&[u8::from(data.weights.is_some())]);
    hasher.finalize().to_string()
}

fn members(front: &Front) -> Vec<Member> {
    Vec::from_iter(front.members.iter().map(|ranked| ranked.member.clone()))
}

impl Search {
    /// Everything that [`resume`](Self::resume) needs but the data, as versioned JSON.
    pub fn checkpoint(&self) -> String {
        let checkpoint = Checkpoint {
            format: FORMAT.to_owned(),
            version: VERSION,
            data: fingerprint(&self.problem.data),
            settings: self.problem.settings.clone(),
            tally: self.tally,
            archive: members(&self.archive),
            islands: (self.islands.iter())
                .map(|island| (island.history, members(&island.front)))
                .collect(),
        };
        serde_json::to_string(&checkpoint).expect("a checkpoint has only strings as keys")
    }

    /// Goes on from a checkpoint, with its settings. Fails if the data differ. On the same device,
    /// the search continues as if it had never stopped.
    pub fn resume(device: &Device, data: &Data, checkpoint: &str) -> Result<Self> {
        let refuse = |problem: &str| Err(EvolveError::Stored(problem.to_owned()));
        let checkpoint: Checkpoint = match serde_json::from_str(checkpoint) {
            Ok(c) => c,
            Err(e) => return refuse(&e.to_string()),
        };
        if checkpoint.data != fingerprint(data) {
            return refuse("the checkpoint is of a search on other rows, columns or weights");
        }
        let mut search = Self::new(device, data, &checkpoint.settings)?;
        let problem = &search.problem;
        let stored = checkpoint.islands.iter().flat_map(|(_, members)| members);
        let is_sound = |member: &Member| {
            let is_operator = |operator| problem.settings.operators.contains(&operator);
            member.tree.nodes.iter().all(|node| match *node {
                crate::formula::Node::Variable { column } => (column as usize) < data.columns.len(),
                crate::formula::Node::Apply(operator) => is_operator(operator),
                crate::formula::Node::Constant(_) => true,
            })
        };
        if checkpoint.islands.len() != search.islands.len()
            || checkpoint
                .islands
                .iter()
                .any(|(history, _)| history.max_size == 0)
            || !stored.chain(&checkpoint.archive).all(is_sound)
        {
            return refuse("the checkpoint is damaged: its islands do not suit its settings");
        }
        search.tally = checkpoint.tally;
        search.archive.admit(checkpoint.archive, problem);
        for (island, (history, members)) in search.islands.iter_mut().zip(checkpoint.islands) {
            let max_size = history.max_size.min(problem.max_tree);
            island.history = History {
                max_size,
                ..history
            };
            island.front.admit(members, problem);
        }
        Ok(search)
    }
}
