//! Built programs in the disk cache.

mod headers;
mod slot;

use std::io;
use std::path::{Path, PathBuf};

use clamber_cache::{Cache, unpack_headers};

use crate::Header;
pub(crate) use headers::IncludeSearch;
pub use headers::hash_of_headers;
pub(crate) use slot::Inputs;
pub use slot::Slot;

/// A directory that holds `headers`, for a compiler's `-I`. See [`unpack_headers`].
pub fn include_dir(
    cache: Option<&Cache>,
    headers: &[Header],
    check_path: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let headers = Vec::from_iter(headers.iter().map(|header| (header.name, header.text)));
    unpack_headers(cache, &headers, check_path)
}
