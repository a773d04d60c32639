//! Where results go: standard output, or a file that is replaced only by a complete one.
//!
//! Files and pipes get them exactly. Only what goes to a terminal is made [`visible`].

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Stdout, Write};
use std::path::{self, Path, PathBuf, is_separator};

use atomic_write_file::AtomicWriteFile;
use clamber_report::Style;

use crate::failure::{Failure, Result};
use crate::visible::visible;

/// How much text is gathered for one write.
pub const BLOCK: usize = 256 << 10;

/// Extensions that promise something other than plain CSV.
const OTHER_FORMATS: &str = "json jsonl ndjson xml yaml yml html npy npz pkl parquet feather arrow h5 \
    xls xlsx ods graphml gexf gml dot mtx gz bz2 xz zst zip";

pub enum Output {
    Stdout(Stdout),
    /// A pipe or a device, which cannot be replaced and is written as results arrive.
    Stream(File, PathBuf),
    /// A file that takes its name in [`Output::commit`] and leaves no trace otherwise.
    File(AtomicWriteFile, PathBuf),
}

impl Output {
    pub fn stdout() -> Self {
        Self::Stdout(io::stdout())
    }

    pub fn is_stdout(path: &Path) -> bool {
        path == Path::new("-") || path == Path::new("/dev/stdout")
    }

    /// Prepares to write to `path`, which must not be one of `inputs`. `-` is standard output.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        if Self::is_stdout(path) {
            return Ok(Self::stdout());
        }
        Self::open(path, inputs)
            .map_err(|error| Failure::Input(format!("cannot write to {}: {error}", path.display())))
    }

    /// As [`Output::create`], for JSON. An option whose value was forgotten takes the next word, as
    /// in `--report *.cl`, so this replaces nothing but an earlier report.
    pub fn for_report(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let refuse = |cause| Err(Failure::Input(format!("{} {cause}", path.display())));
        if has_extension(path, "cl") {
            return refuse("is a name for kernels, not for JSON");
        }
        match Self::create(path, inputs)? {
            Self::File(..) if is_expendable(path).is_ok_and(|is| !is) => {
                refuse("exists and is not JSON; remove it, or name another file")
            }
            output => Ok(output),
        }
    }

    /// As [`Output::create`], for rows. Also returns the separator that the name calls for.
    pub fn for_table(path: &Path, inputs: &[&Path]) -> Result<(Self, u8)> {
        let is = |extension| has_extension(path, extension);
        if OTHER_FORMATS.split(' ').any(is) {
            return Err(Failure::Input(format!(
                "cannot write to {}: results are written as plain CSV or TSV",
                path.display()
            )));
        }
        let separator = if is("tsv") { b'\t' } else { b',' };
        Ok((Self::create(path, inputs)?, separator))
    }

    fn open(path: &Path, inputs: &[&Path]) -> io::Result<Self> {
        if path.to_string_lossy().ends_with(is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => path.to_owned(),
            Err(error) => return Err(error),
            Ok(existing) => {
                // Also for a regular file, since renaming over it would ignore its permissions.
                let file = File::options().write(true).open(path)?;
                if !existing.is_file() {
                    return Ok(Self::Stream(file, path.to_owned()));
                }
                // A symbolic link stays a link; the file behind it is replaced.
                path.canonicalize()?
            }
        };
        if inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == target))
        {
            return Err(io::Error::other("it is one of the input files"));
        }
        Ok(Self::File(AtomicWriteFile::open(target)?, path.to_owned()))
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
            Self::File(file, _) => file.write_all(bytes),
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

/// Whether a file is empty, is named as JSON, or starts as a report does.
fn is_expendable(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(file)?.take(1).read_to_end(&mut start)?;
    Ok(matches!(start[..], [] | [b'{']) || has_extension(&file.canonicalize()?, "json"))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Refuses options' files if one would replace another.
pub fn check_distinct<const N: usize>(options: [(&str, &Option<PathBuf>); N]) -> Result<()> {
    let mut seen = Vec::new();
    for (option, path) in options {
        let Some(path) = path else { continue };
        let place = resolve(path).unwrap_or_else(|| path.clone());
        if let Some((first, name, _)) = seen.iter().find(|(_, _, other)| *other == place) {
            let message = format!("{first} and {option} both name {name}");
            return Err(Failure::Input(message));
        }
        seen.push((option, path.display(), place));
    }
    Ok(())
}

/// Where a file is or would be, whatever links and `..` lead there.
fn resolve(file: &Path) -> Option<PathBuf> {
    let file = path::absolute(file).ok()?;
    let new = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
    file.canonicalize().ok().or_else(new)
}
