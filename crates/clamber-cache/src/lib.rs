//! A disk cache that any number of processes share without a lock. Any failure here costs a rebuild
//! and nothing else.
//!
//! Each namespace is a directory, named for the format of its entries. An entry is a file, named by
//! its key, that starts with a BLAKE3 checksum of the rest.
//!
//! Entries are code, so each use of a directory or a file first asks whether it is [trusted](trust).
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod eviction;
mod include;
mod saved;
pub mod trust;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, SystemTime};

use clamber_report::harmless;
use tempfile::NamedTempFile;

pub use eviction::{CacheNamespace, NAMESPACES, Usage};
pub use include::unpack_headers;
pub use saved::SAVED_SOURCES;
use trust::Missing;

/// Sets the size that the cache is kept within, such as `200MB`.
const SIZE_VARIABLE: &str = "CLAMBER_CACHE_SIZE";

const DEFAULT_SIZE: u64 = 1 << 30;

/// An entry that is used has its modification time updated, but not more often than this.
const TOUCH_INTERVAL: Duration = Duration::from_secs(60);

/// A cache, with its directory and its limit.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    limit: u64,
}

/// Names an entry by everything that determines it.
pub fn cache_key(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        let part = part.as_ref();
        hasher
            .update(&(part.len() as u64).to_le_bytes())
            .update(part);
    }
    hasher.finalize().to_string()
}

impl Cache {
    /// The environment variable that names the directory.
    pub const VARIABLE: &str = "CLAMBER_CACHE_DIR";

    /// A cache in `root`, which is created when first written.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            limit: DEFAULT_SIZE,
        }
    }

    /// Sets the bytes that it may hold.
    pub fn limited_to(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// The cache in `CLAMBER_CACHE_DIR`, or else in the user's cache directory. That is found
    /// through `HOME`, so a process in secure-execution mode has none.
    pub fn from_environment() -> Option<Self> {
        let root = match std::env::var_os(Self::VARIABLE) {
            Some(root) if !root.is_empty() => root.into(),
            #[cfg(target_os = "linux")]
            _ if trust::is_secure_execution() => return None,
            _ => dirs::cache_dir()?.join("clamber"),
        };
        // The process may change its directory later.
        let root = std::path::absolute::<PathBuf>(root).ok()?;
        Some(Self::at(root).limited_to(Self::configured_limit().unwrap_or(DEFAULT_SIZE)))
    }

    /// The size that the environment asks for, or what is wrong with it.
    pub fn configured_limit() -> Result<u64, String> {
        let size = std::env::var_os(SIZE_VARIABLE).unwrap_or_default();
        match size.to_string_lossy().trim() {
            "" => Ok(DEFAULT_SIZE),
            size => parse_size::parse_size(size)
                .map_err(|_| format!("{SIZE_VARIABLE} is `{size}`, not a size such as `200MB`")),
        }
    }

    /// The directory that holds it all. To use what is in it, ask for a [`directory`](Self::directory).
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The bytes that it may hold.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    fn is_off(&self) -> bool {
        self.limit == 0
    }

    /// A directory in the cache that no other user can change. It is created if it is missing.
    pub fn directory(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        self.trusted(name, Missing::Create)
    }

    fn trusted(&self, name: impl AsRef<Path>, missing: Missing) -> io::Result<PathBuf> {
        let directory = self.root.join(name);
        trust::check_directory(&self.root, missing)
            .and_then(|()| trust::check_directory(&directory, missing))
            .inspect_err(Self::explain)
            .map(|()| directory)
    }

    /// Says, once in a process, that the cache is not trusted. Only its user can put that right.
    fn explain(error: &io::Error) {
        static EXPLAINED: Once = Once::new();
        if trust::is_refusal(error) {
            EXPLAINED.call_once(|| {
                let note = format!(
                    "note: Clamber is not using its cache, because {error}; \
                     set {} to a directory that only you can change\n",
                    Self::VARIABLE
                );
                let _ = io::stderr().write_all(harmless(&note).as_bytes());
            });
        }
    }

    /// What was put in `namespace` under `key`, if it is there and whole.
    pub fn get(&self, namespace: &str, key: &str) -> Option<Vec<u8>> {
        if self.is_off() {
            return None;
        }
        let path = self.trusted(namespace, Missing::Fail).ok()?.join(key);
        let mut file = trust::open(File::options().read(true), &path).ok()?;
        let (mut checksum, mut body) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum).ok()?;
        file.read_to_end(&mut body).ok()?;
        let used = file.metadata().and_then(|metadata| metadata.modified());
        if used.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > TOUCH_INTERVAL)) {
            let _ = file.set_modified(SystemTime::now());
        }
        (blake3::hash(&body) == checksum).then_some(body)
    }

    /// Calls `body`, which can be slow, only if there is somewhere to put the result.
    pub fn put(
        &self,
        namespace: &str,
        key: &str,
        body: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<()> {
        if self.is_off() {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let bytes = write_atomically(&self.directory(namespace)?.join(key), || {
            let body = body()?;
            // An entry that would push out most others is not worth it.
            if body.len() as u64 > self.limit / 2 {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            Ok([blake3::hash(&body).as_bytes(), &body[..]].concat())
        })?;
        self.account(bytes as u64)
    }

    /// Why nothing can be put in `namespace` now, if so. A cache that is not trusted says so itself.
    pub fn write_problem(&self, namespace: &str) -> Option<String> {
        if self.is_off() {
            return Some(format!("{SIZE_VARIABLE} is 0"));
        }
        let file = self
            .directory(namespace)
            .and_then(|it| unfinished_file(&it));
        let error = file.and_then(|mut file| file.write_all(b"\0")).err();
        let error = error.filter(|error| !trust::is_refusal(error))?;
        Some(format!("cannot write to {}: {error}", self.root.display()))
    }
}

/// Other processes see the whole file or none of it, so they need no lock. Returns its length.
fn write_atomically(
    path: &Path,
    contents: impl FnOnce() -> io::Result<Vec<u8>>,
) -> io::Result<usize> {
    let directory = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut file = unfinished_file(directory)?;
    let contents = contents()?;
    file.write_all(&contents)?;
    file.persist(path)?;
    Ok(contents.len())
}

fn unfinished_file(directory: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(eviction::UNFINISHED, directory)
}
