//! One kernel's proofs, from launch to launch.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use super::{Problem, Proof, Skeleton};
use crate::{Argument, Kernel, Launch, Space};

/// How many proofs are remembered.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// The steps that a kernel's proofs may take at first, which is also the most that they can save
/// up. They take about as long as the driver does to build a small kernel.
const FIRST_STEPS: u64 = 2_000_000;

/// Each launch adds steps that take about as long as its checks would.
const STEPS_PER_LAUNCH: u64 = 40;
const ITEMS_PER_STEP: u64 = 4096;

/// After so many different sets of claims, a launch makes do with one that is in use.
const MAX_CLAIMS: usize = 3;

/// Local memory beyond this is not followed. No device has so much.
const MAX_LOCAL_BYTES: u64 = 1 << 26;

pub(crate) struct Prover(Mutex<Memory>);

struct Memory {
    proofs: LruCache<Vec<u64>, Arc<Proof>>,
    steps: u64,
    /// What the last proof took. No other is begun with less.
    last_cost: u64,
    /// The proofs for whose claims a variant has been made.
    in_use: Vec<Arc<Proof>>,
}

impl Default for Prover {
    fn default() -> Self {
        Self(Mutex::new(Memory {
            proofs: LruCache::sparse(REMEMBERED),
            steps: FIRST_STEPS,
            last_cost: 0,
            in_use: Vec::new(),
        }))
    }
}

/// All that a proof depends on of a launch.
fn key(skeleton: &Skeleton, launch: &Launch) -> Vec<u64> {
    let mut key = [launch.global, launch.offset, launch.local.unwrap_or([0; 3])].concat();
    let mut roots = Vec::new();
    for (index, argument) in launch.arguments.iter().enumerate() {
        match argument {
            Argument::Buffer(buffer) => {
                // Buffers that take turns give the same key, if they alias in the same way.
                roots.push(buffer.root);
                let root = roots.iter().position(|&it| it == buffer.root).unwrap_or(0);
                let offset = buffer.shared.map_or(0, |it| it.offset);
                key.extend([1, root as u64, buffer.bytes.start, buffer.bytes.end, offset]);
                key.push(buffer.skew);
            }
            Argument::Local(bytes) => key.extend([2, *bytes]),
            Argument::Value(bytes) if skeleton.arguments.contains(&index) => {
                key.extend([3, bytes.len() as u64]);
                let word = |part: &[u8]| part.iter().fold(0, |all, &it| all << 8 | u64::from(it));
                key.extend(bytes.chunks(8).map(word));
            }
            Argument::Null => key.push(4),
            _ => key.push(5),
        }
    }
    key
}

impl Prover {
    /// All that can be proved of a launch in the time that it deserves.
    pub fn prove(&self, kernel: &Kernel, launch: &Launch) -> Arc<Proof> {
        let regions = &kernel.model.regions;
        let nothing = || Arc::new(Proof::nothing(regions.len()));
        let is_huge = |it| launch.bytes(it) > MAX_LOCAL_BYTES;
        let mut locals = regions.iter().filter(|it| it.space == Space::Local);
        let has_local = locals.clone().next().is_some();
        let skeleton = kernel.model.skeleton.as_ref();
        let Some(skeleton) =
            skeleton.filter(|_| !kernel.settings.no_proofs && !locals.any(is_huge))
        else {
            return nothing();
        };
        let (key, mut memory) = (key(skeleton, launch), self.0.lock());
        let earned = STEPS_PER_LAUNCH + launch.items() / ITEMS_PER_STEP;
        memory.steps = (memory.steps + earned).min(FIRST_STEPS);
        if let Some(proof) = memory.proofs.get(&key) {
            return proof.clone();
        }
        if memory.steps < (2 * memory.last_cost).min(FIRST_STEPS) {
            return nothing();
        }
        let problem = Problem {
            skeleton,
            regions,
            launch,
            group: (launch.uniform_group()).filter(|_| skeleton.uses_groups || has_local),
            address_bits: kernel.device.address_bits,
            has_timeout: kernel.settings.loop_timeout.is_some_and(|it| it > 0.0),
        };
        let before = memory.steps;
        let proof = problem
            .prove(&mut memory.steps)
            .map_or_else(nothing, Arc::new);
        memory.last_cost = before - memory.steps;
        memory.proofs.put(key, proof.clone());
        proof
    }

    /// Each set of claims needs a checked kernel of its own. If there are too many already, gives a
    /// weaker proof to rely on.
    pub fn ration(&self, proof: &Arc<Proof>) -> Option<Arc<Proof>> {
        let in_use = &mut self.0.lock().in_use;
        let is_same =
            |it: &Arc<Proof>| Arc::ptr_eq(it, proof) || it.implies(proof) && proof.implies(it);
        if in_use.iter().any(is_same) {
            return None;
        } else if in_use.len() < MAX_CLAIMS {
            in_use.push(proof.clone());
            return None;
        }
        let mut weaker = Proof::clone(proof);
        match in_use.iter().find(|it| proof.implies(it)) {
            Some(known) => weaker.meet(known),
            None => {
                in_use.iter().for_each(|it| weaker.meet(it));
                in_use.push(Arc::new(weaker.clone()));
            }
        }
        Some(Arc::new(weaker))
    }
}
