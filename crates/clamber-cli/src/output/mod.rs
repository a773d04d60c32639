//! Where results go: standard output, or a file that is replaced only by a complete one.
//!
//! Nothing of the user's is overwritten: no result goes to an input, under the name of another
//! format, or over a file that is not an earlier one of its [`Kind`].
//!
//! Files and pipes get results exactly. Only what goes to a terminal is made [`visible`].

mod export;
pub mod kind;
mod replacement;

use std::fs::{self, File};
use std::io::{self, IsTerminal, Stdout, Write};
use std::path::{self, Path, PathBuf, is_separator};

use clamber_report::Style;
use same_file::Handle;

use crate::failure::{Failure, Result};
use crate::visible::visible;
pub use kind::Kind;
pub use replacement::{Replacement, discard_unfinished};

/// How much text is gathered for one write.
pub const BLOCK: usize = 256 << 10;

/// As an output it is standard output, and as an input standard input.
pub const STANDARD: &str = "-";

pub enum Output {
    Stdout(Stdout),
    /// A pipe, a device or standard error, which is written as results arrive.
    Stream(File, PathBuf),
    /// A file that takes its name in [`Output::commit`].
    File(Replacement, PathBuf),
}

impl Output {
    pub fn stdout() -> Self {
        Self::Stdout(io::stdout())
    }

    /// Standard output, unless the shell has redirected it to one of `inputs`.
    pub fn stdout_apart_from(inputs: &[&Path]) -> Result<Self> {
        let file = regular(Handle::stdout());
        check_not_input(file.as_ref(), inputs)
            .map_err(|error| refusal("standard output".as_ref(), error))?;
        Ok(Self::stdout())
    }

    /// Whether `path` stands for standard output, or is the file that it is redirected to.
    pub fn is_stdout(path: &Path) -> bool {
        let is_redirected = || identity(path).is_some_and(|it| Some(it) == Handle::stdout().ok());
        path == Path::new(STANDARD) || path == Path::new("/dev/stdout") || is_redirected()
    }

    /// Prepares to write a file of this `kind` to `path`, for a command that reads `inputs`.
    pub fn create(path: &Path, kind: Kind, inputs: &[&Path]) -> Result<Self> {
        check_not_input(identity(path).as_ref(), inputs)
            .and_then(|()| kind.check_name(path))
            .map_err(|error| refusal(path, error))?;
        if Self::is_stdout(path) {
            return Self::stdout_apart_from(inputs);
        }
        Self::open(path, kind).map_err(|error| refusal(path, error))
    }

    /// As [`Output::create`], for rows. Also returns the separator that the name calls for.
    pub fn for_table(path: &Path, inputs: &[&Path]) -> Result<(Self, u8)> {
        let separator = if has_extension(path, "tsv") {
            b'\t'
        } else {
            b','
        };
        Ok((Self::create(path, Kind::Rows, inputs)?, separator))
    }

    fn open(path: &Path, kind: Kind) -> io::Result<Self> {
        if path.to_string_lossy().ends_with(is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Replacing it would lose what else is written there.
        if let Some(stderr) = regular(Handle::stderr())
            && identity(path).as_ref() == Some(&stderr)
        {
            return Ok(Self::Stream(stderr.as_file().try_clone()?, path.to_owned()));
        }
        // Also for a regular file, since renaming over it would ignore its permissions.
        match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => Ok(Self::Stream(file, path.to_owned())),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => {
                let file = Replacement::open(resolve(path)?, kind)?;
                Ok(Self::File(file, path.to_owned()))
            }
        }
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout(stdout) => stdout.is_terminal(),
            Self::Stream(file, _) => file.is_terminal(),
            Self::File(..) => false,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_styled(bytes, Style::Plain)
    }

    /// As [`Output::write`], for text that was rendered in `style`.
    pub fn write_styled(&mut self, bytes: &[u8], style: Style) -> Result<()> {
        let shown = (self.is_terminal()).then(|| visible(&String::from_utf8_lossy(bytes), style));
        let bytes = shown.as_ref().map_or(bytes, String::as_bytes);
        match self {
            Self::Stdout(stdout) => stdout.write_all(bytes),
            Self::Stream(file, _) => file.write_all(bytes),
            Self::File(it, _) => it.file.write_all(bytes),
        }
        .map_err(|error| Failure::writing(self.name(), error))
    }

    /// Declares the results complete.
    pub fn commit(self) -> Result<()> {
        let name = self.name();
        match self {
            Self::Stdout(mut stdout) => stdout.flush(),
            Self::Stream(..) => Ok(()),
            Self::File(file, _) => file.commit(),
        }
        .map_err(|error| Failure::writing(name, error))
    }

    /// Writes the results, or the last of them, and declares them complete.
    pub fn write_whole(mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.commit()
    }

    fn name(&self) -> String {
        match self {
            Self::Stdout(_) => "standard output".to_owned(),
            Self::Stream(_, path) | Self::File(_, path) => path.display().to_string(),
        }
    }
}

pub fn refusal(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("cannot write to {}: {cause}", path.display()))
}

/// The first line of rows, from one of the headers in [`kind`].
pub fn header_line(header: &str, separator: u8) -> Vec<u8> {
    let separated = |byte| if byte == b',' { separator } else { byte };
    header.bytes().map(separated).chain([b'\n']).collect()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// A regular file's device and inode. Anything else is not opened, since a pipe would block.
pub fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn regular(stream: io::Result<Handle>) -> Option<Handle> {
    (stream.ok()).filter(|it| it.as_file().metadata().is_ok_and(|it| it.is_file()))
}

fn check_not_input(output: Option<&Handle>, inputs: &[&Path]) -> io::Result<()> {
    let Some(output) = output else { return Ok(()) };
    let reads_stdin = inputs.contains(&Path::new(STANDARD));
    let stdin = regular(Handle::stdin()).filter(|_| reads_stdin);
    let mut files = inputs.iter().filter_map(|it| identity(it)).chain(stdin);
    match files.any(|input| input == *output) {
        true => Err(io::Error::other("it is one of the input files")),
        false => Ok(()),
    }
}

/// Refuses options' files if one would replace another.
pub fn check_distinct<const N: usize>(options: [(&str, &Option<PathBuf>); N]) -> Result<()> {
    let mut seen = Vec::new();
    for (option, path) in options {
        let Some(path) = path else { continue };
        let place = match Output::is_stdout(path) {
            true => STANDARD.into(),
            false => resolve(path).unwrap_or_else(|_| path.clone()),
        };
        if let Some((first, name, _)) = seen.iter().find(|(_, _, other)| *other == place) {
            let message = format!("{first} and {option} both name {name}");
            return Err(Failure::Input(message));
        }
        seen.push((option, path.display(), place));
    }
    Ok(())
}

/// Where a file is or would be, whatever links and `..` lead there. So a symbolic link stays a
/// link, and the file behind it is written.
fn resolve(file: &Path) -> io::Result<PathBuf> {
    let file = path::absolute(file)?;
    match (file.canonicalize(), file.parent().zip(file.file_name())) {
        (Err(error), Some((directory, name))) if error.kind() == io::ErrorKind::NotFound => {
            match fs::read_link(&file) {
                Ok(target) => resolve(&directory.join(target)),
                Err(_) => Ok(directory.canonicalize()?.join(name)),
            }
        }
        (resolved, _) => resolved,
    }
}
