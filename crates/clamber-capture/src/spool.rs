//! The directory in which captures are put together, and which any number of processes share.
//!
//! `contents` has a hard link to each file under its hash, so that equal files are stored once and
//! yet each capture stands alone. `used` counts the bytes.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};

use crate::{File, HEADER_DIRECTORY};

const CONTENTS: &str = "contents";
const USED: &str = "used";

/// One process's way into the directory.
#[derive(Clone)]
pub struct Spool {
    directory: PathBuf,
    limit: u64,
}

/// The folder of one launch in a spool.
pub struct Stage {
    spool: Spool,
    path: PathBuf,
}

impl Spool {
    /// Sets up an empty directory.
    pub(crate) fn create(directory: &Path, limit: u64) -> io::Result<Self> {
        fs::create_dir(directory.join(CONTENTS))?;
        fs::write(directory.join(USED), 0_u64.to_le_bytes())?;
        Ok(Self::open(directory, limit))
    }

    /// Joins one that the command has set up, which may hold `limit` bytes.
    pub fn open(directory: &Path, limit: u64) -> Self {
        let directory = directory.to_owned();
        Self { directory, limit }
    }

    /// Where it is.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Changes the count of bytes, unless `change` refuses. Returns the count.
    fn count(&self, change: impl FnOnce(u64) -> Option<u64>) -> io::Result<u64> {
        let file = (fs::File::options().read(true).write(true)).open(self.directory.join(USED))?;
        flock(&file, FlockOperation::LockExclusive)?;
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, 0)?;
        let used = change(u64::from_le_bytes(bytes)).ok_or(io::ErrorKind::QuotaExceeded)?;
        file.write_all_at(&used.to_le_bytes(), 0).map(|()| used)
    }

    /// How many bytes it holds, with those of the captures that have been moved out.
    pub fn used(&self) -> u64 {
        self.count(Some).unwrap_or(0)
    }

    /// Makes a folder for a launch.
    pub fn stage(&self) -> io::Result<Stage> {
        let folder = tempfile::Builder::new()
            .prefix("launch-")
            .tempdir_in(&self.directory)?;
        let (spool, path) = (self.clone(), folder.keep());
        Ok(Stage { spool, path })
    }

    /// The path of a [`Stage`]'s folder.
    pub fn path(&self, folder: &str) -> PathBuf {
        self.directory
            .join(Path::new(folder).file_name().unwrap_or("?".as_ref()))
    }

    /// Removes the files of a directory that pass a test on their number of links.
    fn remove_files(&self, directory: &Path, test: fn(u64) -> bool) {
        let mut freed = 0;
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            if let Ok(facts) = entry.metadata()
                && test(facts.nlink())
                && fs::remove_file(entry.path()).is_ok()
                && facts.nlink() == 1
            {
                freed += facts.len();
            }
        }
        let _ = self.count(|used| Some(used.saturating_sub(freed)));
    }

    /// Removes a launch's folder. Its contents stay for others to share until a [sweep](Self::sweep).
    pub fn discard(&self, folder: &str) {
        let path = self.path(folder);
        for directory in [path.join(HEADER_DIRECTORY), path] {
            self.remove_files(&directory, |_| true);
            let _ = fs::remove_dir(directory);
        }
    }

    /// Frees the contents that no capture has.
    pub fn sweep(&self) {
        self.remove_files(&self.directory.join(CONTENTS), |links| links == 1);
    }
}

impl Stage {
    /// The name of its folder.
    pub fn folder(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Writes a file that shares its bytes with no other, so that it can be edited. Past the
    /// spool's limit it fails with [`io::ErrorKind::QuotaExceeded`].
    pub fn write(&self, name: &str, parts: &[&[u8]]) -> io::Result<()> {
        let (path, limit) = (self.path.join(name), self.spool.limit);
        let bytes = parts.iter().map(|it| it.len() as u64).sum();
        (self.spool).count(|used| used.checked_add(bytes).filter(|&it| it <= limit))?;
        let write = |mut file: fs::File| parts.iter().try_for_each(|it| file.write_all(it));
        fs::File::create_new(&path)
            .and_then(write)
            .inspect_err(|_| {
                let _ = fs::remove_file(&path);
                let _ = self.spool.count(|used| Some(used.saturating_sub(bytes)));
            })
    }

    /// As [`write`](Self::write), unless the spool has these bytes already.
    pub fn share(&self, name: &str, parts: &[&[u8]]) -> io::Result<File> {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(part);
        }
        let (hash, path) = (hasher.finalize().to_string(), self.path.join(name));
        if name.starts_with(HEADER_DIRECTORY) {
            fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
        }
        let shared = self.spool.directory.join(CONTENTS).join(&hash);
        if fs::hard_link(&shared, &path).is_ok() {
            // Whoever wrote into it would change another capture too.
            let mode = fs::metadata(&path)?.mode() & !0o222;
            let _ = fs::set_permissions(&path, fs::Permissions::from_mode(mode));
        } else {
            self.write(name, parts)?;
            // Where there are no hard links, each capture has its own copy.
            let _ = fs::hard_link(&path, &shared);
        }
        Ok(File {
            file: name.to_owned(),
            blake3: Some(hash),
        })
    }
}
