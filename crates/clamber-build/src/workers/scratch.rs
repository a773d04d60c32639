//! A worker's private directory, in which its driver keeps its own cache.
//!
//! It is emptied after each job. So workers do not queue for the lock on a shared cache, and
//! NVIDIA's machine code, which its API does not give out, is easy to find.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use clamber_cache::trust;
use clamber_driver::POCL_CACHE;
use memchr::memmem;
use tempfile::TempDir;

const VARIABLE: &str = "CLAMBER_WORKER_DIR";
const NVIDIA: &str = "nvidia";
const POCL: &str = "pocl";

/// The parent's side. The directory is removed on drop.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        trust::scratch("clamber-worker-").map(Self)
    }

    /// A file without a name, for what the worker prints.
    pub fn log(&self) -> io::Result<File> {
        let file = tempfile::Builder::new().append(true).tempfile_in(&self.0)?;
        Ok(file.into_file())
    }

    /// Points the drivers of a worker at the directory.
    pub fn configure(&self, command: &mut Command) {
        let root = self.0.path();
        command
            .env(VARIABLE, root)
            .env("CUDA_CACHE_PATH", root.join(NVIDIA))
            .env("CUDA_CACHE_DISABLE", "0")
            .env_remove("CUDA_CACHE_MAXSIZE")
            // A worker launches nothing. With one channel, sixteen contexts open in 0.6 s, not 2.
            .env("CUDA_DEVICE_MAX_CONNECTIONS", "1");
        // PoCL loads the code that it makes, and splits paths at spaces.
        if allows_code(root) && !root.to_string_lossy().contains(' ') {
            command.env(POCL_CACHE, root.join(POCL));
        }
        // Without its cache, PoCL names programs in a way that need not be unique among processes.
        command.env("POCL_KERNEL_CACHE", "1");
    }
}

/// Whether code can be loaded from a directory's file system.
pub fn allows_code(directory: &Path) -> bool {
    File::open(directory).is_ok_and(|directory| {
        let mut stats = std::mem::MaybeUninit::<libc::statvfs>::zeroed();
        // SAFETY: the descriptor is open, and all zeros is a valid `statvfs`.
        unsafe {
            libc::fstatvfs(directory.as_raw_fd(), stats.as_mut_ptr());
            stats.assume_init().f_flag & libc::ST_NOEXEC == 0
        }
    })
}

/// The worker's side.
pub struct DriverCache(Option<PathBuf>);

fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

impl DriverCache {
    pub fn of_this_worker() -> Self {
        Self(env::var_os(VARIABLE).map(PathBuf::from))
    }

    fn of(&self, driver: &str) -> impl Iterator<Item = PathBuf> {
        self.0.iter().flat_map(move |it| children(&it.join(driver)))
    }

    /// Removes what the last job left, except the files that are NVIDIA's own bookkeeping.
    pub fn clear(&self) {
        for path in self.of(NVIDIA) {
            let _ = fs::remove_dir_all(path);
        }
        for path in self.of(POCL) {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }

    pub fn remove(&self) {
        if let Some(root) = &self.0 {
            let _ = fs::remove_dir_all(root);
        }
    }

    /// What NVIDIA's driver made of `ptx`. It loads in 0.05 ms, where the PTX takes 13 ms a kernel.
    pub fn machine_code(&self, ptx: &[u8]) -> Option<Vec<u8>> {
        let entries = self.of(NVIDIA).flat_map(|it| children(&it));
        let mut entries = entries.flat_map(|it| children(&it));
        entries.find_map(|path| Some(cubin_in(&fs::read(path).ok()?, ptx)?.to_vec()))
    }
}

/// An entry of NVIDIA's cache is a version, the lengths of a key and a value, a checksum, and then
/// those two. The format is not documented, so anything unexpected gives `None`.
fn cubin_in<'a>(entry: &'a [u8], ptx: &[u8]) -> Option<&'a [u8]> {
    let length = |at: usize| Some(u64::from_le_bytes(*entry.get(at..)?.first_chunk()?) as usize);
    let (key, value) = entry.get(28..)?.split_at_checked(length(4)?)?;
    let ptx = ptx.split(|&byte| byte == 0).next()?.trim_ascii();
    let is_ours = !ptx.is_empty() && memmem::find(key, ptx).is_some();
    (is_ours && value.len() == length(12)? && value.starts_with(b"\x7fELF")).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_machine_code_for_this_ptx_is_taken() {
        let entry = |key: &[u8], value: &[u8]| {
            let lengths = [key.len(), value.len(), 0].map(|it| (it as u64).to_le_bytes());
            [b"A\0\0\0", lengths.as_flattened(), key, value].concat()
        };
        let good = entry(b"sm_90.entry k -O3", b"\x7fELF code");
        assert_eq!(cubin_in(&good, b".entry k\n\0"), Some(&b"\x7fELF code"[..]));
        assert_eq!(cubin_in(&good, b".entry other"), None);
        assert_eq!(cubin_in(&entry(b".entry k", b"text"), b".entry k"), None);
        for length in 0..good.len() {
            assert_eq!(cubin_in(&good[..length], b".entry k"), None);
        }
    }
}
