//! The OpenCL C files that `build` and `lint` take.

use std::fs;
use std::path::Path;

use crate::failure::{Failure, Result};

/// Reads one, which must be text that a driver can take.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| Failure::Input(format!("{name}: {error}")))?;
    if let Some(at) = bytes.iter().position(|&byte| byte == 0) {
        let line = bytes[..at].split(|&byte| byte == b'\n').count();
        let cause = "a NUL byte; is the file UTF-16, or not text?";
        return Err(Failure::Input(format!("{name}:{line}: {cause}")));
    }
    Ok(bytes)
}

/// The directory in which a file's own headers are.
pub fn beside(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}
