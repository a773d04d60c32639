//! What a program was made from, and a hash that tells whether two builds do the same work.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, c_char};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clamber_build::directive;
use clamber_profile::digest::hash;
use opencl_sys::*;
use parking_lot::Mutex;

use super::kernels::Described;
use super::process::process;
use super::source::{self, Definition};
use crate::call::{Call, Hooked};
use crate::driver::{Handle, array};

const MOST_INCLUDES: usize = 256;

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
            parts.extend(included(source, &include_directories(options))?);
        }
        Some(hash_all(parts))
    }
}

fn include_directories(options: &str) -> Vec<PathBuf> {
    let mut directories = vec![PathBuf::from(".")];
    let mut words = shlex::Shlex::new(options);
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => directories.extend(words.next().map(PathBuf::from)),
            attached => directories.extend(attached.map(PathBuf::from)),
        }
    }
    directories
}

/// The hashes of all files that a source may include. `None` if a macro names one.
fn included(source: &str, directories: &[PathBuf]) -> Option<Vec<u128>> {
    let (mut hashes, mut seen) = (Vec::new(), HashSet::new());
    let mut unread = vec![(source.to_owned(), PathBuf::from("."))];
    while let Some((text, beside)) = unread.pop() {
        for operand in (text.lines()).filter_map(|it| directive(it)?.strip_prefix("include")) {
            let name = operand.trim_start().strip_prefix(['"', '<'])?;
            let name = name.split(['"', '>']).next()?;
            for directory in directories.iter().chain([&beside]) {
                let found = directory.join(name).canonicalize().ok();
                let Some(path) = found.filter(|it| it.is_file() && seen.insert(it.clone())) else {
                    continue;
                };
                let bytes = fs::read(&path)
                    .ok()
                    .filter(|_| seen.len() <= MOST_INCLUDES)?;
                hashes.push(hash(&bytes));
                let parent = path.parent().map(Path::to_owned).unwrap_or_default();
                unread.push((String::from_utf8_lossy(&bytes).into_owned(), parent));
            }
        }
    }
    Some(hashes)
}

pub unsafe fn with_source(
    call: &Call,
    _: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Hooked {
    let handle = call.forward().ok()?;
    let mut text = Vec::new();
    // SAFETY: the driver has accepted the strings. One without a length ends in a NUL.
    unsafe {
        let lengths = array(lengths, count);
        for (index, &string) in array(strings, count).iter().enumerate() {
            text.extend_from_slice(match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(string).to_bytes(),
                Some(&length) => std::slice::from_raw_parts(string.cast(), length),
            });
        }
    }
    let program = Program {
        hash: Some(hash(&text)),
        source: Some(String::from_utf8_lossy(&text).into_owned()),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_a_nested_header_makes_another_input() {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("my headers");
        fs::create_dir(&directory).unwrap();
        fs::write(directory.join("outer.h"), "#include \"inner.h\"\n").unwrap();
        let options = format!("-w -I \"{}\"", directory.display());
        let hashes = |inner: &str| {
            fs::write(directory.join("inner.h"), inner).unwrap();
            included(" # include <outer.h>", &include_directories(&options)).unwrap()
        };
        let cyclic = "#include \"outer.h\"\n#define N 1";
        assert_eq!(hashes(cyclic), hashes(cyclic));
        assert_ne!(hashes(cyclic), hashes("#define N 2"));
        assert_eq!(included("#include HEADER", &[]), None);
    }
}
