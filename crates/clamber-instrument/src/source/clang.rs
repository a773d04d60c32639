//! Finding and running clang. It is a subprocess, so it cannot clash with a driver's own LLVM.

use std::io::{BufReader, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

const VERSIONS: RangeInclusive<u32> = 14..=19;

const HOW_TO_INSTALL: &str = "Install it, or set CLAMBER_CLANG to its path:\n  \
    Debian, Ubuntu: sudo apt install clang\n  \
    Fedora:         sudo dnf install clang19\n  \
    Arch:           sudo pacman -S clang19";

/// A clang that Clamber can read the output of.
#[derive(Clone, Debug)]
pub struct Clang {
    path: PathBuf,
    version: String,
}

impl Clang {
    /// The environment variable that names one.
    pub const VARIABLE: &str = "CLAMBER_CLANG";

    /// The one that `CLAMBER_CLANG` names, of any version from 14, or else `clang` or `clang-NN`.
    pub fn find() -> Result<Self, Error> {
        if let Some(path) = std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()) {
            let path = PathBuf::from(path);
            return Self::at(&path, *VERSIONS.start()..=u32::MAX).ok_or_else(|| {
                Error::NoClang(format!(
                    "{} is `{}`, which is not a working clang of version 14 or later. \
                     {HOW_TO_INSTALL}",
                    Self::VARIABLE,
                    path.display()
                ))
            });
        }
        let numbered = VERSIONS.rev().map(|version| format!("clang-{version}"));
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let directories: Vec<_> = std::env::split_paths(&search_path).collect();
        (["clang".to_owned()].into_iter().chain(numbered))
            .flat_map(|name| directories.iter().map(move |within| within.join(&name)))
            .filter(|path| path.is_file())
            .find_map(|path| Self::at(&path, VERSIONS))
            .ok_or_else(|| {
                Error::NoClang(format!(
                    "kernels are read with clang 14 to 19, and none was found. {HOW_TO_INSTALL}"
                ))
            })
    }

    fn at(path: &Path, versions: RangeInclusive<u32>) -> Option<Self> {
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
        let major = version.split('.').next()?.parse().ok()?;
        // The checked program may change its directory. A bare name is looked up in `PATH`.
        let is_bare = path.parent() == Some(Path::new(""));
        let path = if is_bare {
            path.to_owned()
        } else {
            std::path::absolute(path).ok()?
        };
        versions.contains(&major).then(|| Self {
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

    pub(crate) fn preprocess(&self, arguments: &[String], text: &str) -> Result<String, Error> {
        let (output, log) = self.run(arguments, text, |output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })?;
        match log.lines().find(|line| line.contains("error: ")) {
            Some(error) => Err(Error::Rejected(error.replace("<stdin>:", "line "))),
            None => Ok(output),
        }
    }

    /// Returns what `read` makes of the output, and the diagnostics. Those tell of failure: the
    /// exit status is lost in a program that reaps its own children.
    pub(crate) fn run<T>(
        &self,
        arguments: &[String],
        text: &str,
        read: impl FnOnce(&mut dyn Read) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes())?;
        input.rewind()?;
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
            .arg("-")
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
    command
}
