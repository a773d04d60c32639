//! Gets the layer into a command: unpacks it and sets the environment.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use clamber_cache::{Cache, trust};
use nix::unistd::{AccessFlags, access};
use tempfile::{NamedTempFile, TempDir};

use super::loader::{self, Loaders};
use super::substitute;

static LAYER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));

/// The layer's tools, from the nearest to the driver: `run` then serves the checker's builds too.
const TOOLS: [&str; 4] = ["run", "check", "capture", "profile"];

/// One of the things that the layer can do, by the name of its subcommand.
#[derive(Clone, Copy)]
pub struct Tool(pub &'static str);

/// Layers of other releases are removed from the cache once they have gone unused for this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The files of one run, which last until this is dropped.
pub struct Attachment {
    directory: TempDir,
    layer: PathBuf,
    loaders: Loaders,
}

impl Attachment {
    pub fn new(tool: Tool, command: &mut Command) -> io::Result<Self> {
        let directory = private_directory()?;
        let cached = unpack_to_cache(tool);
        let is_cache_refused = cached.as_ref().is_err_and(trust::is_refusal);
        let layer = cached.or_else(|_| unpack(tool, directory.path()))?;
        let loaders = Loaders::detect(command);
        for variable in loaders.layer_variables() {
            let others = env::var_os(variable).unwrap_or_default();
            command.env(variable, stack(&layer, &others)?);
        }

        if is_cache_refused {
            // The user has been told why, and need not hear it from each of the command's processes.
            command.env(Cache::VARIABLE, directory.path().join("cache"));
        } else if env::var_os(Cache::VARIABLE).is_some_and(|root| !root.is_empty())
            && let Some(cache) = Cache::from_environment()
        {
            // A relative path would name another cache wherever the command goes.
            command.env(Cache::VARIABLE, cache.root());
        }

        if let Some(replacement) = loaders.replacement() {
            // A directory of its own, so that no other library's search is changed.
            let libraries = directory.path().join("loader");
            substitute::install(replacement, &libraries, command)?;
            prepend(command, "LD_LIBRARY_PATH", &libraries);
            // Only preloading beats an rpath. It is not the rule, because it would also capture
            // the calls of a PyOpenCL wheel, whose own loader may know other drivers.
            if loaders.linked_ignores_layers() {
                prepend(command, "LD_PRELOAD", &libraries.join(loader::NAME));
            }
        }
        Ok(Self {
            directory,
            layer,
            loaders,
        })
    }

    /// A directory that only this user can read.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// The tool's copy of the layer.
    pub fn layer(&self) -> &Path {
        &self.layer
    }

    /// Why the layer may not have been loaded, and what to do about it.
    pub fn advice(&self) -> String {
        self.loaders.advice()
    }
}

/// Where a layer goes in `OPENCL_LAYERS`, whose first is nearest the driver. The user's own come
/// last, so that they see the program's calls only.
fn rank(layer: &Path) -> usize {
    let name = layer.file_name().unwrap_or_default().as_bytes();
    let is_it = |tool: &&str| name.starts_with(format!("libclamber_{tool}-").as_bytes());
    TOOLS.iter().position(is_it).unwrap_or(TOOLS.len())
}

/// An enclosing copy of the same tool is left out: a checker would check the checks.
fn stack(layer: &Path, others: &OsStr) -> io::Result<OsString> {
    let mut layers: Vec<_> = env::split_paths(others).collect();
    layers.retain(|other| other != Path::new("") && rank(other) != rank(layer));
    layers.push(layer.to_owned());
    layers.sort_by_key(|layer| rank(layer));
    env::join_paths(layers).map_err(io::Error::other)
}

/// Puts a directory first in one of the command's search paths.
fn prepend(command: &mut Command, variable: &str, path: &Path) {
    let mut list = OsString::from(path);
    // An empty item would stand for the working directory.
    if let Some(rest) = env::var_os(variable).filter(|rest| !rest.is_empty()) {
        list.extend([OsStr::new(":"), &rest]);
    }
    command.env(variable, list);
}

fn contains_any(path: &Path, bytes: &[u8]) -> bool {
    let path = path.as_os_str().as_bytes();
    path.iter().any(|byte| bytes.contains(byte))
}

/// Search paths cannot quote their separators, so a `TMPDIR` that has one is passed over.
fn private_directory() -> io::Result<TempDir> {
    trust::in_temporary_directory(|parent| {
        if contains_any(parent, b":; $") {
            return Err(io::Error::other("its path cannot be put in a search path"));
        }
        trust::scratch_in(parent, "clamber-")
    })
}

fn unpack_to_cache(tool: Tool) -> io::Result<PathBuf> {
    let cache = Cache::from_environment().ok_or(io::ErrorKind::NotFound)?;
    if contains_any(cache.root(), b":$") {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let directory = cache.directory("layers")?;
    let layer = unpack(tool, &directory)?;
    File::open(&layer)?.set_modified(SystemTime::now())?;
    for file in fs::read_dir(&directory)?.flatten() {
        let modified = file.metadata().and_then(|facts| facts.modified());
        if modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_file(file.path());
        }
    }
    Ok(layer)
}

/// Other runs may have the file mapped, so it is only ever replaced whole.
fn unpack(Tool(name): Tool, directory: &Path) -> io::Result<PathBuf> {
    let hash = blake3::hash(LAYER).to_hex();
    let path = directory.join(format!("libclamber_{name}-{}.so", &hash[..16]));
    if !trust::holds(&path, LAYER) {
        let mut file = NamedTempFile::new_in(directory)?;
        file.write_all(LAYER)?;
        (file.as_file()).set_permissions(Permissions::from_mode(0o755))?;
        file.persist(&path)?;
    }
    // This fails on a `noexec` mount, from which a loader would silently load nothing.
    access(&path, AccessFlags::X_OK).map_err(|_| {
        io::Error::other(format!(
            "code cannot be run from {}; set CLAMBER_CACHE_DIR to a directory where it can",
            directory.display()
        ))
    })?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_stack_in_one_order_however_they_are_nested() -> io::Result<()> {
        let others =
            "z.so:/libclamber_profile-1.so::/libclamber_check-0.so:a.so:/libclamber_run-1.so";
        assert_eq!(
            stack(Path::new("/libclamber_check-1.so"), others.as_ref())?,
            "/libclamber_run-1.so:/libclamber_check-1.so:/libclamber_profile-1.so:z.so:a.so"
        );
        Ok(())
    }
}
