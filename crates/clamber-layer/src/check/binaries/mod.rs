//! The sources of programs that are loaded as binaries.
//!
//! The source of each binary that the driver hands out is kept in Clamber's cache. For any other
//! binary, texts that the program has at hand are built until one gives the same code.
//!
//! A binary is never refused or hidden to make the program build anew: hashcat, tinygrad and
//! PyOpenCL fail if theirs is refused, and a program may have nothing else. So the program's calls
//! and its own cache are as they would be without the checker.

mod candidates;
mod code;
mod search;
mod strings;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use clamber_cache::{Cache, cache_key};
use clamber_instrument::{Preprocessed, Program as Parsed, Source};
use parking_lot::Mutex;

use crate::check::objects::Build;
use code::without_padding;
pub use search::find_source;

/// Entries are lists of sources, in postcard.
const NAMESPACE: &str = "sources-v1";

/// The binaries that this process has met. It knows them even if the cache is off.
static KNOWN: Mutex<BTreeMap<String, Arc<Build>>> = Mutex::new(BTreeMap::new());

fn key(binary: &[u8]) -> String {
    cache_key([Preprocessed::FORMAT.as_bytes(), without_padding(binary)])
}

/// Notes the origin of a binary for this process.
pub fn remember(binary: &[u8], build: Arc<Build>) {
    KNOWN.lock().insert(key(binary), build);
}

/// Notes the origin of a binary for later processes. Returns the units as those will get them.
pub fn save(binary: &[u8], mut units: Vec<Source>, parsed: &Parsed) -> Vec<Source> {
    for (unit, preprocessed) in units.iter_mut().zip(parsed.preprocessed()) {
        unit.preprocessed = Some(preprocessed);
    }
    if let Some(cache) = Cache::from_environment() {
        let entry = || postcard::to_stdvec(&units).map_err(io::Error::other);
        // Without the entry, a later process searches for the source or reports a gap.
        let _ = cache.put(NAMESPACE, &key(binary), entry);
    }
    units
}

/// The origin of a binary, if it was noted.
pub fn recall(binary: &[u8]) -> Option<Arc<Build>> {
    let key = key(binary);
    if let Some(build) = KNOWN.lock().get(&key) {
        return Some(build.clone());
    }
    let entry = Cache::from_environment()?.get(NAMESPACE, &key)?;
    let build = Build::new(Ok(postcard::from_bytes(&entry).ok()?));
    Some(KNOWN.lock().entry(key).or_insert(build).clone())
}
