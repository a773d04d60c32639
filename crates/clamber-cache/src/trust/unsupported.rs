//! On systems other than Unix, each user has cache and temporary directories of their own.

use std::fs::{self, Metadata, OpenOptions};
use std::io;
use std::path::Path;

pub fn check(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}

pub use check as check_ancestor;

pub fn create_directory(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn restrict(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn own_name() -> String {
    "clamber".into()
}
