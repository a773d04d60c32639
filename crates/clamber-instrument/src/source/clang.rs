//! Finding and running clang. It is a subprocess, so it cannot clash with a driver's own LLVM.

use std::cmp::Reverse;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

const OLDEST: u32 = 14;

/// Variables that give clang more directories or options. Drivers' compilers do not read them.
const IGNORED_VARIABLES: [&str; 6] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "OBJCPLUS_INCLUDE_PATH",
    "CCC_OVERRIDE_OPTIONS",
];

/// Arguments for [`Clang::parse`] that select a part of `prelude.h`.
pub(super) const HALF: &str = "-D_CK_HALF";
pub(super) const INTEL_SUB_GROUPS: &str = "-D_CK_INTEL_SUB_GROUPS";

const HOW_TO_INSTALL: &str = "Install it, or set CLAMBER_CLANG to its path:\n  \
    Debian, Ubuntu: sudo apt install clang\n  \
    Fedora:         sudo dnf install clang\n  \
    Arch:           sudo pacman -S clang";

/// A clang that Clamber can read the output of.
#[derive(Clone, Debug)]
pub struct Clang {
    path: PathBuf,
    version: String,
}

impl Clang {
    /// The environment variable that names one.
    pub const VARIABLE: &str = "CLAMBER_CLANG";

    /// The one that `CLAMBER_CLANG` names, or else `clang`, or else the newest `clang-NN`.
    pub fn find() -> Result<Self, Error> {
        if let Some(path) = std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()) {
            let path = PathBuf::from(path);
            return Self::at(&path).ok_or_else(|| {
                Error::NoClang(format!(
                    "{} is `{}`, which is not a working clang of version {OLDEST} or later. \
                     {HOW_TO_INSTALL}",
                    Self::VARIABLE,
                    path.display()
                ))
            });
        }
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let directories: Vec<_> = std::env::split_paths(&search_path).collect();
        let numbered = || {
            let files = directories.iter().flat_map(std::fs::read_dir).flatten();
            let mut found = Vec::from_iter(files.flatten().filter_map(|file| {
                let name = file.file_name();
                let version: u32 = name.to_str()?.strip_prefix("clang-")?.parse().ok()?;
                Some((Reverse(version), file.path()))
            }));
            found.sort_by_key(|(version, _)| *version);
            found.into_iter().map(|(_, path)| path)
        };
        let plain = directories.iter().map(|within| within.join("clang"));
        (plain.chain(std::iter::once_with(numbered).flatten()))
            .filter(|path| path.is_file())
            .find_map(|path| Self::at(&path))
            .ok_or_else(|| {
                Error::NoClang(format!(
                    "kernels are read with clang {OLDEST} or later, and none was found. \
                     {HOW_TO_INSTALL}"
                ))
            })
    }

    fn at(path: &Path) -> Option<Self> {
        let mut asking = command(path);
        asking
            .arg("--version")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = asking.spawn().ok()?;
        let output = std::io::read_to_string(child.stdout.take()?);
        // This fails in a program that ignores SIGCHLD, and the answer is still good.
        let _ = child.wait();
        let output = output.ok()?;
        let version = output.split_once("clang version ")?.1.lines().next()?;
        let major: u32 = version.split('.').next()?.parse().ok()?;
        // The checked program may change its directory. A bare name is looked up in `PATH`.
        let is_bare = path.parent() == Some(Path::new(""));
        let path = if is_bare {
            path.to_owned()
        } else {
            std::path::absolute(path).ok()?
        };
        (major >= OLDEST).then(|| Self {
            path,
            version: version.to_owned(),
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    /// Returns the output and the diagnostics.
    pub(crate) fn preprocess(
        &self,
        arguments: &[String],
        file: &Path,
    ) -> Result<(String, String), Error> {
        self.run(arguments, file, Stdio::null(), |output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })
    }

    /// Returns what `read` makes of the output for `text`, and the diagnostics.
    pub(crate) fn parse<T>(
        &self,
        arguments: &[String],
        text: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes())?;
        input.rewind()?;
        if !arguments
            .iter()
            .any(|it| it == HALF || it == INTEL_SUB_GROUPS)
        {
            return self.run(arguments, "-".as_ref(), input.into(), read);
        }
        let mut header = tempfile::NamedTempFile::new()?;
        header.write_all(include_bytes!("prelude.h"))?;
        let include = ["-include".into(), header.path().display().to_string()];
        let arguments = [arguments, &include].concat();
        self.run(&arguments, "-".as_ref(), input.into(), read)
    }

    /// Only the diagnostics tell of failure: the exit status is lost in a program that reaps its
    /// own children.
    fn run<T>(
        &self,
        arguments: &[String],
        file: &Path,
        input: Stdio,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let mut log = tempfile::tempfile()?;
        let mut child = command(&self.path)
            .args([
                "-x",
                "cl",
                "-fno-color-diagnostics",
                "-fno-caret-diagnostics",
            ])
            .args(["-fno-crash-diagnostics", "-Qunused-arguments"])
            .args(arguments)
            .arg(file)
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?)
            .spawn()?;
        let output = child.stdout.take().expect("the output is piped");
        let result = read(&mut BufReader::with_capacity(1 << 16, output));
        let _ = child.wait();
        let mut bytes = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut bytes)?;
        let log = String::from_utf8_lossy(&bytes).into_owned();
        match (result, log.lines().find(|line| line.contains("error: "))) {
            (Ok(result), _) => Ok((result, log)),
            (Err(_), Some(error)) if !error.contains("Broken pipe") => {
                Err(Error::Rejected(error.into()))
            }
            (Err(error), _) => Err(error),
        }
    }
}

fn command(path: &Path) -> Command {
    let mut command = Command::new(path);
    command.env_remove("LD_PRELOAD").stdin(Stdio::null());
    for name in IGNORED_VARIABLES {
        command.env_remove(name);
    }
    command
}
