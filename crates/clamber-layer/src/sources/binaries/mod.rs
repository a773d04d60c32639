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
use clamber_instrument::{Bundle, Preprocessed, Program as Parsed, Source};
use parking_lot::Mutex;

use super::{Build, Site};
use code::without_padding;
pub use search::find_source;

/// Each is an [`Entry`], in postcard.
const NAMESPACE: &str = "sources-v2";

/// The units, the linker's options, and the units with their headers.
type Entry = (Vec<Source>, Option<String>, Result<Bundle, String>);

/// The binaries that this process has met. It knows them even if the cache is off.
static KNOWN: Mutex<BTreeMap<String, Arc<Build>>> = Mutex::new(BTreeMap::new());

fn key(binary: &[u8]) -> String {
    cache_key([Preprocessed::FORMAT.as_bytes(), without_padding(binary)])
}

/// Notes the origin of a binary for this process.
pub fn remember(binary: &[u8], build: Arc<Build>) {
    KNOWN.lock().insert(key(binary), build);
}

fn build_of((units, link_options, bundle): Entry) -> Arc<Build> {
    let mut build = Build::new(Ok(units));
    (build.link_options, build.bundle) = (link_options, bundle.map(Arc::new).into());
    Arc::new(build)
}

/// Notes the origin of a binary for later processes, and returns it as those will get it.
pub fn save(
    binary: &[u8],
    site: Site,
    build: &Build,
    mut units: Vec<Source>,
    parsed: &Parsed,
) -> Arc<Build> {
    for (unit, preprocessed) in units.iter_mut().zip(parsed.preprocessed()) {
        unit.preprocessed = Some(preprocessed);
    }
    let bundle = build.bundle(site).map(|it| Bundle::clone(&it));
    let entry = (units, build.link_options.clone(), bundle);
    if let Some(cache) = Cache::from_environment() {
        let bytes = || postcard::to_stdvec(&entry).map_err(io::Error::other);
        // Without the entry, a later process searches for the source or reports a gap.
        let _ = cache.put(NAMESPACE, &key(binary), bytes);
    }
    build_of(entry)
}

/// The origin of a binary, if it was noted.
pub fn recall(binary: &[u8]) -> Option<Arc<Build>> {
    let key = key(binary);
    if let Some(build) = KNOWN.lock().get(&key) {
        return Some(build.clone());
    }
    let entry = Cache::from_environment()?.get(NAMESPACE, &key)?;
    let build = build_of(postcard::from_bytes(&entry).ok()?);
    Some(KNOWN.lock().entry(key).or_insert(build).clone())
}
