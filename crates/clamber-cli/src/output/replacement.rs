//! A file that takes its name once it is complete, and otherwise leaves no trace.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use atomic_write_file::AtomicWriteFile;

use super::Kind;

/// Kept here for [`discard_unfinished`]. On a file system without unnamed files, such as NFS, each
/// has a temporary name until it is dropped.
static UNFINISHED: Mutex<BTreeMap<u64, AtomicWriteFile>> = Mutex::new(BTreeMap::new());

pub struct Replacement {
    pub file: File,
    number: u64,
    target: PathBuf,
    kind: Kind,
}

impl Replacement {
    pub(super) fn open(target: PathBuf, kind: Kind) -> io::Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        kind.check_replaceable(&target)?;
        let temporary = AtomicWriteFile::open(&target)?;
        let file = temporary.as_file().try_clone()?;
        let number = OPENED.fetch_add(1, Ordering::Relaxed);
        (UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)).insert(number, temporary);
        Ok(Self {
            file,
            number,
            target,
            kind,
        })
    }

    pub fn commit(self) -> io::Result<()> {
        // The program that was watched, for one, may have written a file of this name since.
        self.kind.check_replaceable(&self.target)?;
        self.take().ok_or(io::ErrorKind::OutOfMemory)?.commit()
    }

    fn take(&self) -> Option<AtomicWriteFile> {
        (UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)).remove(&self.number)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        self.take();
    }
}

/// For an exit that runs no destructors. Neither allocates nor waits.
pub fn discard_unfinished() {
    if let Ok(mut files) = UNFINISHED.try_lock() {
        files.clear();
    }
}
