//! Sources that are kept as plain files, for an editor to open.

use std::io;
use std::path::PathBuf;

use crate::{Cache, cache_key, write_atomically};

/// The namespace of [`Cache::save_source`].
pub const SAVED_SOURCES: &str = "findings-v1";

const MAX_STEM: usize = 64;
const HASH_DIGITS: usize = 12;

/// Whether a file is named as a saved source is.
pub(crate) fn is_source(name: &str) -> bool {
    let parts = name.strip_suffix(".cl").and_then(|it| it.rsplit_once('-'));
    parts
        .is_some_and(|(_, hash)| hash.len() == HASH_DIGITS && u64::from_str_radix(hash, 16).is_ok())
}

impl Cache {
    /// Saves `text` as `STEM-HASH.cl`, which is evicted as any entry is. The same text gets the same
    /// path in every run.
    pub fn save_source(&self, stem: &str, text: &str) -> io::Result<PathBuf> {
        if self.is_off() || text.len() as u64 > self.limit / 2 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let stem = stem
            .chars()
            .filter(|&it| it.is_ascii_alphanumeric() || it == '_');
        let stem = String::from_iter(stem.take(MAX_STEM));
        let stem = if stem.is_empty() { "source" } else { &stem };
        let name = format!("{stem}-{}.cl", &cache_key([text])[..HASH_DIGITS]);
        let path = self.directory(SAVED_SOURCES)?.join(name);
        // Written again even if it is there, since the user may have edited it.
        self.account(write_atomically(&path, || Ok(text.into()))? as u64)?;
        Ok(path)
    }
}
