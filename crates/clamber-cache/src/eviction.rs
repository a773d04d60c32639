//! Keeps the cache within its size.
//!
//! Every writer appends one byte to a counter file for each block that it stores. Whoever finds that
//! an eighth of the limit has been written removes that file, and then the least recently used
//! entries until an eighth is free. So a store costs the same however many entries there are.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Cache, saved};
use crate::trust::{self, Missing};

/// A directory of entries in one format.
#[derive(Clone, Copy, Debug)]
pub struct CacheNamespace {
    /// Its name, up to the number of the format.
    pub prefix: &'static str,
    /// What it holds, for people.
    pub contents: &'static str,
}

/// The only directories that eviction touches, since the cache may share its root with other files.
pub const NAMESPACES: [CacheNamespace; 5] = [
    CacheNamespace {
        prefix: "programs-v",
        contents: "built programs",
    },
    CacheNamespace {
        prefix: "checked-v",
        contents: "kernels rewritten by the checker",
    },
    CacheNamespace {
        prefix: "dialects-v",
        contents: "drivers' macros",
    },
    CacheNamespace {
        prefix: "sources-v",
        contents: "sources of programs' binaries",
    },
    CacheNamespace {
        prefix: "findings-v",
        contents: "sources that findings are in",
    },
];

/// Begins the name of a file that is still being written, or whose writer was killed.
pub(super) const UNFINISHED: &str = ".unfinished-";

/// An unfinished file of this age has no writer.
const ABANDONED: Duration = Duration::from_secs(60 * 60);

const WRITE_COUNTER: &str = "clamber-tally";

/// Files take whole blocks of a disk.
const BLOCK: u64 = 4096;

/// What a namespace holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// How many entries.
    pub entries: u64,
    /// Their bytes on disk, with those of unfinished ones.
    pub bytes: u64,
}

struct EntryFile {
    used: SystemTime,
    bytes: u64,
    is_whole: bool,
    path: PathBuf,
}

/// Another process may remove any file at any time.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn total(files: &[EntryFile]) -> Usage {
    Usage {
        entries: files.iter().filter(|file| file.is_whole).count() as u64,
        bytes: files.iter().map(|file| file.bytes).sum(),
    }
}

impl Cache {
    /// What is in a namespace, in all formats.
    pub fn usage(&self, namespace: &CacheNamespace) -> io::Result<Usage> {
        Ok(total(&self.files(&[*namespace])?))
    }

    /// Removes every entry, and says how much that was.
    pub fn clear(&self) -> io::Result<Usage> {
        let files = self.files(&NAMESPACES)?;
        for file in &files {
            unless_gone(fs::remove_file(&file.path))?;
        }
        if let Some(root) = self.if_trusted("")? {
            unless_gone(fs::remove_file(root.join(WRITE_COUNTER)))?;
        }
        Ok(total(&files))
    }

    pub(super) fn account(&self, bytes: u64) -> io::Result<()> {
        let path = self.root.join(WRITE_COUNTER);
        let open = || trust::open(File::options().create(true).append(true), &path);
        let mut counter = open().or_else(|_| fs::remove_file(&path).and_then(|()| open()))?;
        counter.write_all(&vec![b'.'; bytes.div_ceil(BLOCK) as usize])?;
        let slack = self.limit / 8;
        if counter.metadata()?.len() * BLOCK >= slack && fs::remove_file(path).is_ok() {
            self.trim(self.limit - slack)?;
        }
        Ok(())
    }

    fn trim(&self, room: u64) -> io::Result<()> {
        let mut files = self.files(&NAMESPACES)?;
        files.sort_unstable_by_key(|file| file.used);
        let mut bytes = total(&files).bytes;
        for file in files {
            let is_old = file.used.elapsed().is_ok_and(|age| age > ABANDONED);
            if bytes > room || (is_old && !file.is_whole) {
                let _ = fs::remove_file(&file.path);
                bytes -= file.bytes;
            }
        }
        Ok(())
    }

    /// A directory that is not trusted counts as empty, so that nothing is removed through it.
    fn if_trusted(&self, name: &str) -> io::Result<Option<PathBuf>> {
        match self.trusted(name, Missing::Fail) {
            Err(error) if trust::is_refusal(&error) => Ok(None),
            directory => unless_gone(directory),
        }
    }

    fn files(&self, namespaces: &[CacheNamespace]) -> io::Result<Vec<EntryFile>> {
        let mut files = Vec::new();
        let Some(root) = self.if_trusted("")? else {
            return Ok(files);
        };
        for directory in unless_gone(fs::read_dir(root))?.into_iter().flatten() {
            let directory = directory?.path();
            let name = directory.file_name().unwrap_or_default().to_string_lossy();
            let is_namespace = namespaces.iter().any(|it| name.starts_with(it.prefix));
            if !is_namespace || !directory.is_dir() || self.if_trusted(&name)?.is_none() {
                continue;
            }
            for file in unless_gone(fs::read_dir(&directory))?.into_iter().flatten() {
                let file = file?;
                let name = file.file_name().to_string_lossy().into_owned();
                let is_whole = blake3::Hash::from_hex(&name).is_ok() || saved::is_source(&name);
                if (is_whole || name.starts_with(UNFINISHED))
                    && let Some(metadata) = unless_gone(file.metadata())?
                {
                    files.push(EntryFile {
                        used: metadata.modified()?,
                        bytes: metadata.len().next_multiple_of(BLOCK),
                        is_whole,
                        path: file.path(),
                    });
                }
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache_key;

    const NAMESPACE: &str = "programs-v9";

    fn put(cache: &Cache, number: usize, bytes: usize) -> io::Result<()> {
        cache.put(NAMESPACE, &cache_key([number.to_string()]), || {
            Ok(vec![1; bytes])
        })
    }

    fn age(path: PathBuf) -> io::Result<()> {
        let file = trust::open(File::options().create(true).append(true), &path)?;
        file.set_modified(SystemTime::now() - 2 * ABANDONED)
    }

    #[test]
    fn the_size_stays_within_the_limit() -> io::Result<()> {
        let directory = trust::scratch("test-")?;
        let cache = Cache::at(directory.path()).limited_to(400_000);
        for number in 0..300 {
            put(&cache, number, number * 7919 % 30_000)?;
            let bytes = cache.usage(&NAMESPACES[0])?.bytes;
            assert!(bytes <= 400_000 && (number < 50 || bytes > 300_000));
        }
        assert!(put(&cache, 300, 300_000).is_err());
        Ok(())
    }

    #[test]
    fn entries_in_use_outlast_idle_and_abandoned_ones() -> io::Result<()> {
        let directory = trust::scratch("test-")?;
        let cache = Cache::at(directory.path());
        let namespace = directory.path().join(NAMESPACE);
        let names = [cache_key(["0"]), cache_key(["1"]), format!("{UNFINISHED}x")];
        for (number, name) in names.iter().enumerate() {
            put(&cache, number, 10)?;
            age(namespace.join(name))?;
        }
        assert!(cache.get(NAMESPACE, &names[0]).is_some());
        cache.trim(2 * BLOCK)?;
        let remain = names.map(|name| namespace.join(name).exists());
        assert_eq!(remain, [true, false, false]);
        Ok(())
    }

    #[test]
    fn clearing_spares_other_files() -> io::Result<()> {
        let directory = trust::scratch("test-")?;
        let cache = Cache::at(directory.path());
        put(&cache, 0, 10)?;
        let others = ["notes.txt", "programs-v9/notes.txt", &cache_key([""])];
        let others = others.map(|name| directory.path().join(name));
        others.iter().try_for_each(|path| age(path.clone()))?;
        assert_eq!(cache.clear()?.entries, 1);
        assert_eq!(cache.usage(&NAMESPACES[0])?, Usage::default());
        assert!(others.iter().all(|path| path.exists()));
        Ok(())
    }
}
