//! Embedded headers on disk, for sources that reach them through a compiler's `-I` option.

use std::io;
use std::path::{Path, PathBuf};

use super::{Cache, key, write_atomically};
use crate::Header;
use crate::trust::{self, Missing};

/// Puts `headers` in a directory named for their contents, and restores any that differ. That is
/// in `cache` if possible, and otherwise among the user's temporary files. `suits` may turn down a
/// place for its path.
///
/// The path may be kept elsewhere, so neither clearing nor trimming the cache removes it.
pub fn include_dir(
    cache: Option<&Cache>,
    headers: &[Header],
    suits: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let version = key(headers.iter().flat_map(|header| [header.name, header.text]));
    let name = Path::new("include").join(version);
    let mut obstacle = String::new();
    if let Some(cache) = cache {
        let directory = suits(&cache.root).and_then(|()| cache.directory(&name));
        let unpacked = directory.and_then(|it| unpack(headers, it).inspect_err(Cache::explain));
        match unpacked {
            Ok(directory) => return Ok(directory),
            Err(error) => obstacle = format!("{}: {error}\n", cache.root.display()),
        }
    }
    let unpacked = trust::in_temporary_directory(|parent| {
        suits(parent)?;
        let directory = trust::own_directory(parent)?.join(&name);
        trust::check_directory(&directory, Missing::Create)?;
        unpack(headers, directory)
    });
    unpacked.map_err(|error| io::Error::other(format!("{obstacle}{error}")))
}

fn unpack(headers: &[Header], directory: PathBuf) -> io::Result<PathBuf> {
    for header in headers {
        let path = directory.join(header.name);
        if !trust::holds(&path, header.text.as_bytes()) {
            trust::check_directory(path.parent().unwrap_or(&directory), Missing::Create)?;
            write_atomically(&path, || Ok(header.text.into()))?;
        }
    }
    trust::check_contents(&directory).map(|()| directory)
}
