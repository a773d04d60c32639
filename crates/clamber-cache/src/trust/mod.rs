//! Files and directories that no other user can change, which are the only ones that code is kept in.
//!
//! A path is trusted if every directory and link on the way to it belongs to this user or to root,
//! and nobody else can write to any of them. A sticky directory such as `/tmp` may be passed
//! through, since others cannot replace what is ours in it. A trusted path cannot be redirected, so
//! it stays safe to hand to a loader or a compiler.

#[cfg(unix)]
mod accounts;
#[cfg_attr(not(unix), path = "unsupported.rs")]
mod permissions;
#[cfg(all(test, unix))]
mod tests;

use std::env;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use tempfile::TempDir;

#[cfg(target_os = "linux")]
pub use permissions::has_attribute;

/// As many as Linux follows in one path.
const MAX_LINKS: u32 = 40;

/// Where temporary files go if `TMPDIR` will not do. Some containers' `/tmp` is not sticky.
const SYSTEM_TEMPORARY: &[&str] = if cfg!(unix) {
    &["/tmp", "/var/tmp", "/dev/shm"]
} else {
    &[]
};

/// Why a path is not trusted.
#[derive(Debug, thiserror::Error)]
#[error("{} {cause}", path.display())]
struct Refusal {
    path: PathBuf,
    cause: String,
}

fn refuse<T>(path: &Path, cause: impl Into<String>) -> io::Result<T> {
    let (path, cause) = (path.into(), cause.into());
    let kind = io::ErrorKind::PermissionDenied;
    Err(io::Error::new(kind, Refusal { path, cause }))
}

/// Whether an error says that a path is not trusted, rather than that it cannot be used.
pub fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Refusal>())
}

/// Whether the process has rights that whoever started it lacks, as a set-user-ID program does. Its
/// environment is then not trusted.
#[cfg(target_os = "linux")]
pub fn is_secure_execution() -> bool {
    // SAFETY: this has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// What to do about a directory that does not exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Fail,
    /// Only this user can enter it, whatever the umask.
    Create,
}

/// Succeeds if only this user can put anything into `directory`.
pub(crate) fn check_directory(directory: &Path, missing: Missing) -> io::Result<()> {
    let resolved = resolve(PathBuf::new(), &path::absolute(directory)?, missing, &mut 0)?;
    permissions::check(&resolved, &fs::metadata(&resolved)?)
}

/// Follows `path` from `here` as the system does, checking each step. The result has no links.
fn resolve(
    mut here: PathBuf,
    path: &Path,
    missing: Missing,
    links: &mut u32,
) -> io::Result<PathBuf> {
    for part in path.components() {
        let next = here.join(part);
        let metadata = match fs::symlink_metadata(&next) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && missing == Missing::Create => {
                match permissions::create_directory(&next) {
                    Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
                    _ => fs::symlink_metadata(&next),
                }
            }
            metadata => metadata,
        }?;
        if !metadata.is_dir() && !metadata.is_symlink() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        permissions::check_ancestor(&next, &metadata)?;
        here = if metadata.is_symlink() {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(io::Error::other("too many levels of symbolic links"));
            }
            resolve(here, &fs::read_link(next)?, missing, links)?
        } else {
            next
        };
    }
    Ok(here)
}

/// Succeeds if all that is in a trusted `directory` is trusted too. It may once have been open to
/// others, and a compiler would find any header that they left.
pub(crate) fn check_contents(directory: &Path) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let metadata = match fs::symlink_metadata(&path) {
            // Another process has renamed its unfinished file.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            metadata => metadata?,
        };
        permissions::check(&path, &metadata)?;
        if metadata.is_dir() {
            check_contents(&path)?;
        }
    }
    Ok(())
}

/// Opens a plain file in a trusted directory, unless another user could have written it.
pub(crate) fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = permissions::restrict(options).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return refuse(path, "is not a plain file");
    }
    permissions::check(path, &metadata).map(|()| file)
}

/// Whether a file in a trusted directory has these contents, and no other user can change them.
pub fn holds(path: &Path, contents: &[u8]) -> bool {
    let mut stored = Vec::new();
    let file = open(File::options().read(true), path);
    file.and_then(|mut file| file.read_to_end(&mut stored))
        .is_ok_and(|_| stored == contents)
}

/// What `attempt` gives in the first directory for temporary files where it succeeds. Those in
/// which another user could replace this user's files are skipped.
pub fn in_temporary_directory<T>(mut attempt: impl FnMut(&Path) -> io::Result<T>) -> io::Result<T> {
    let chosen = path::absolute(env::temp_dir()).ok();
    let system = SYSTEM_TEMPORARY.iter().map(PathBuf::from);
    let system = system.filter(|place| Some(place) != chosen.as_ref());
    let mut problems = String::from("no temporary directory can be used");
    for place in chosen.clone().into_iter().chain(system) {
        let resolved = resolve(PathBuf::new(), &place, Missing::Fail, &mut 0);
        match resolved.and_then(|_| attempt(&place)) {
            Ok(result) => return Ok(result),
            Err(error) => problems += &format!("\n  {}: {error}", place.display()),
        }
    }
    Err(io::Error::other(problems))
}

/// A new directory in `parent` that only this user can enter. It is removed on drop.
pub fn scratch_in(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent)
}

/// A new, trusted directory for temporary files. It is removed on drop.
pub fn scratch(prefix: &str) -> io::Result<TempDir> {
    in_temporary_directory(|parent| scratch_in(parent, prefix))
}

/// This user's directory in `parent`, which is the same on every call.
pub fn own_directory(parent: &Path) -> io::Result<PathBuf> {
    let directory = parent.join(permissions::own_name());
    check_directory(&directory, Missing::Create)?;
    permissions::check(&directory, &fs::symlink_metadata(&directory)?).map(|()| directory)
}
