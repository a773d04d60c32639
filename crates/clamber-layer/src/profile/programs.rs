//! What a program was made from, and a hash that tells whether two builds do the same work.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use clamber_build::hash_of_headers;
use clamber_intercept::driver::Device;
use clamber_intercept::objects::{self as core, Origin};
use clamber_profile::digest::hash;
use parking_lot::Mutex;

use super::kernels::Described;
use super::source::{self, Definition};

pub struct Program {
    core: core::Program,
    pub is_binary: bool,
    /// Of the source or the binaries. A program of SPIR-V has none, since it may be specialised
    /// between two builds.
    hash: Option<u128>,
    definitions: OnceLock<Vec<Definition>>,
    pub built: Mutex<Built>,
}

/// What holds until a program is built again.
#[derive(Default)]
pub struct Built {
    pub options: String,
    pub key: Option<u128>,
    /// By name and device.
    pub kernels: HashMap<(Arc<str>, Device), Arc<Described>>,
}

/// A hash of several things, in which each keeps its bounds.
pub fn hash_all(parts: impl IntoIterator<Item = u128>) -> u128 {
    hash(&Vec::from_iter(
        parts.into_iter().flat_map(u128::to_ne_bytes),
    ))
}

impl Deref for Program {
    type Target = core::Program;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Program {
    pub fn new(core: core::Program, origin: Origin) -> Self {
        Self {
            is_binary: matches!(origin, Origin::Binaries(_)),
            hash: match origin {
                Origin::Binaries(all) => Some(hash_all(all.iter().map(|(_, it)| hash(it)))),
                _ => core.source.as_ref().map(|it| hash(it.as_bytes())),
            },
            definitions: OnceLock::new(),
            built: Mutex::default(),
            core,
        }
    }

    /// The kernels in its source, in their order there.
    pub fn definitions(&self) -> &[Definition] {
        let read = || source::definitions(self.source.as_deref().unwrap_or_default());
        self.definitions.get_or_init(read)
    }

    /// A hash of its input as it is now, with the files that it includes.
    pub fn input(&self, options: &str) -> Option<u128> {
        let mut parts = vec![self.hash?];
        if let Some(source) = &self.source {
            parts.push(hash(&hash_of_headers(source, options)?));
        }
        Some(hash_all(parts))
    }
}
