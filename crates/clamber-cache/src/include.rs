//! Embedded headers on disk, for sources that reach them through a compiler's `-I` option.

use std::io;
use std::path::{Path, PathBuf};

use crate::trust::{self, Missing};
use crate::{Cache, cache_key, write_atomically};

/// Puts `headers`, each a name and a text, in a directory named for their contents, and restores
/// any that differ. That is in `cache` if possible, and otherwise among the user's temporary files.
/// `check_path` may refuse a directory for its path.
///
/// The path may be kept elsewhere, so neither clearing nor trimming the cache removes it.
pub fn unpack_headers(
    cache: Option<&Cache>,
    headers: &[(&str, &str)],
    check_path: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let version = cache_key(headers.iter().flat_map(|&(name, text)| [name, text]));
    let name = Path::new("include").join(version);
    let mut problem = String::new();
    if let Some(cache) = cache {
        let directory = check_path(&cache.root).and_then(|()| cache.directory(&name));
        let unpacked = directory.and_then(|it| unpack(headers, it).inspect_err(Cache::explain));
        match unpacked {
            Ok(directory) => return Ok(directory),
            Err(error) => problem = format!("{}: {error}\n", cache.root.display()),
        }
    }
    let unpacked = trust::in_temporary_directory(|parent| {
        check_path(parent)?;
        let directory = trust::own_directory(parent)?.join(&name);
        trust::check_directory(&directory, Missing::Create)?;
        unpack(headers, directory)
    });
    unpacked.map_err(|error| io::Error::other(format!("{problem}{error}")))
}

fn unpack(headers: &[(&str, &str)], directory: PathBuf) -> io::Result<PathBuf> {
    for &(name, text) in headers {
        let path = directory.join(name);
        if !trust::holds(&path, text.as_bytes()) {
            trust::check_directory(path.parent().unwrap_or(&directory), Missing::Create)?;
            write_atomically(&path, || Ok(text.into()))?;
        }
    }
    trust::check_contents(&directory).map(|()| directory)
}
