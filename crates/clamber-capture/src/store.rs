//! The user's directory of captures. Each appears in it whole, and replaces nothing.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use tempfile::TempDir;

use crate::{Launch, Spool, Staged};

/// How the name of a spool begins. It is within the directory so that a rename moves a capture out.
const SPOOL: &str = ".clamber-spool-";

/// The most characters of a kernel's name that go in a folder's.
const MAX_NAME: usize = 100;

/// A directory of captures, with a spool that lasts until this is dropped.
pub struct Store {
    directory: PathBuf,
    /// The highest number that the directory had at the start.
    base: u64,
    spool: Spool,
    _scratch: TempDir,
    /// Tells other runs that the spool is in use.
    _lock: fs::File,
}

fn lock(spool: &Path) -> io::Result<fs::File> {
    let file = fs::File::open(spool)?;
    match flock(&file, FlockOperation::NonBlockingLockExclusive) {
        Err(rustix::io::Errno::WOULDBLOCK) => Err(io::ErrorKind::WouldBlock.into()),
        // Some network file systems have no locks.
        _ => Ok(file),
    }
}

impl Store {
    /// Makes the directory if need be, and removes any spool that a killed run has left in it.
    pub fn open(directory: &Path, limit: u64) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let mut base = 0;
        for entry in fs::read_dir(directory)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(SPOOL) && entry.path().join("used").exists() {
                let _ = lock(&entry.path()).and_then(|_held| fs::remove_dir_all(entry.path()));
            } else if entry.path().join(Launch::FILE).exists() {
                let number = name.split('-').next().and_then(|it| it.parse::<u32>().ok());
                base = base.max(number.map_or(0, u64::from));
            }
        }
        let scratch =
            (tempfile::Builder::new().prefix(SPOOL)).tempdir_in(directory.canonicalize()?)?;
        Ok(Self {
            _lock: lock(scratch.path())?,
            spool: Spool::create(scratch.path(), limit)?,
            directory: directory.to_owned(),
            _scratch: scratch,
            base,
        })
    }

    /// Its spool.
    pub fn spool(&self) -> &Spool {
        &self.spool
    }

    /// Gives a staged launch its `launch.json`, and returns its folder in the spool.
    pub fn complete(&self, staged: &Staged) -> io::Result<PathBuf> {
        let folder = self.spool.path(&staged.folder);
        let json = serde_json::to_string_pretty(&staged.launch)? + "\n";
        let draft = folder.join("launch.draft");
        fs::write(&draft, json)?;
        fs::rename(draft, folder.join(Launch::FILE)).map(|()| folder)
    }

    /// Moves a staged launch into the directory. It is numbered on from the captures of earlier
    /// runs, and takes the next number if another process has had its own.
    pub fn keep(&self, staged: &Staged) -> io::Result<PathBuf> {
        let folder = self.complete(staged)?;
        let is_plain = |it: &char| it.is_ascii_alphanumeric() || *it == '_';
        let kernel =
            String::from_iter(staged.launch.kernel.chars().filter(is_plain).take(MAX_NAME));
        let mut number = self.base + staged.launch.number;
        loop {
            let path = self.directory.join(format!("{number:04}-{kernel}"));
            // A rename fails on a directory that has files in it, and on any other file.
            match fs::rename(&folder, &path) {
                Err(_) if path.symlink_metadata().is_ok() => number += 1,
                moved => return moved.map(|()| path),
            }
        }
    }
}
