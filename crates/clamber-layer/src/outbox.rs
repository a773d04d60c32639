//! The file to which a process appends its messages for the command, one line of JSON each.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use serde::Serialize;

/// Appends messages in one write, so that those of other threads and processes cannot split them.
pub fn append(path: &Path, messages: impl IntoIterator<Item = impl Serialize>) {
    let mut lines = Vec::new();
    for message in messages {
        if serde_json::to_writer(&mut lines, &message).is_ok() {
            lines.push(b'\n');
        }
    }
    if lines.is_empty() {
        return;
    }
    // A descriptor that was kept open could be closed by the program and reused for its own file.
    // If the file is gone then so is the launcher, and nobody is left to tell.
    if let Ok(mut file) = OpenOptions::new().append(true).open(path) {
        let _ = file.write_all(&lines);
    }
}
