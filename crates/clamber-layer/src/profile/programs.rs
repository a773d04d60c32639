//! What a program was made from, and a hash that tells whether two builds do the same work.

use std::collections::HashMap;
use std::ffi::c_char;
use std::sync::{Arc, OnceLock};

use clamber_build::hash_of_headers;
use clamber_profile::digest::hash;
use opencl_sys::*;
use parking_lot::Mutex;

use super::kernels::Described;
use super::process::process;
use super::source::{self, Definition};
use crate::call::{Call, Hooked};
use crate::driver::{self, Handle, array};

#[derive(Default)]
pub struct Program {
    pub source: Option<String>,
    pub is_binary: bool,
    /// Of the source or the binaries.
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
    pub kernels: HashMap<(String, Handle), Arc<Described>>,
}

/// A hash of several things, in which each keeps its bounds.
pub fn hash_all(parts: impl IntoIterator<Item = u128>) -> u128 {
    hash(&Vec::from_iter(
        parts.into_iter().flat_map(u128::to_ne_bytes),
    ))
}

impl Program {
    pub fn of(handle: cl_program) -> Option<Arc<Self>> {
        process().programs.get(Handle(handle))
    }

    pub fn enter(self, handle: Handle) {
        process().programs.insert(handle, Arc::new(self));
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

pub unsafe fn with_source(
    call: &Call,
    _: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Hooked {
    let handle = call.forward().ok()?;
    // SAFETY: the driver has just accepted these.
    let text = unsafe { driver::source(count, strings, lengths) };
    let program = Program {
        hash: Some(hash(text.as_bytes())),
        source: Some(text),
        ..Program::default()
    };
    program.enter(handle);
    Some(())
}

pub unsafe fn with_binary(
    call: &Call,
    _: cl_context,
    count: cl_uint,
    _: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    _: *mut cl_int,
) -> Hooked {
    let handle = call.forward().ok()?;
    // SAFETY: the driver has accepted the binaries.
    let hashes = unsafe {
        let binaries = array(binaries, count).iter().zip(array(lengths, count));
        binaries.map(|(&start, &length)| hash(std::slice::from_raw_parts(start, length)))
    };
    let program = Program {
        is_binary: true,
        hash: Some(hash_all(hashes)),
        ..Program::default()
    };
    program.enter(handle);
    Some(())
}

/// A program whose builds are never taken for repeats. One of SPIR-V may be specialised in between.
pub fn opaque(call: &Call) -> Hooked {
    Program::default().enter(call.forward().ok()?);
    Some(())
}
