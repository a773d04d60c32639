//! Reads a capture, which may have come from anyone.

use std::fs;
use std::path::{Component, Path, PathBuf};

use clamber_report::units;
use serde::Deserialize;

use crate::sources::{HEADER_DIRECTORY, Sources, Text};
use crate::{Contents, File, Launch, Memory, Program, npy};

/// The largest `launch.json`, source or header.
const MAX_TEXT_BYTES: u64 = 256 << 20;

/// The largest binary.
const MAX_BINARY_BYTES: u64 = 2 << 30;

/// The most that an array's file may have beside its data.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// What is wrong with one file of a capture.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

/// A folder with a launch whose description has no contradictions.
#[derive(Clone, Debug)]
pub struct Capture {
    /// The folder, as the user named it.
    pub folder: PathBuf,
    /// What `launch.json` says.
    pub launch: Launch,
}

fn at(path: &Path) -> impl Fn(String) -> Error {
    |cause| Error {
        path: path.to_owned(),
        cause,
    }
}

/// Reads a file of a folder. `name` is its path from there, which cannot lead outside.
fn read(folder: &Path, name: &str, most: u64) -> Result<Vec<u8>, Error> {
    let outside = || format!("`{name}` leads outside the capture's folder");
    if !(Path::new(name).components()).all(|it| matches!(it, Component::Normal(_))) {
        return Err(at(&folder.join(Launch::FILE))(outside()));
    }
    let path = folder.join(name);
    let read = || {
        let real = path.canonicalize().map_err(|it| it.to_string())?;
        let facts = fs::metadata(&real).map_err(|it| it.to_string())?;
        if !folder.canonicalize().is_ok_and(|it| real.starts_with(it)) {
            return Err("it is a link that leads outside the capture's folder".into());
        } else if !facts.is_file() {
            return Err("it is not a plain file".into());
        } else if facts.len() > most {
            return Err(format!("it is larger than {}", units::bytes(most)));
        }
        fs::read(real).map_err(|it| it.to_string())
    };
    read().map_err(at(&path))
}

fn parse(json: &str) -> Result<Launch, String> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    let damaged = |cause| format!("it is damaged: {cause}");
    let head: Head = serde_json::from_str(json).map_err(|it| damaged(it.to_string()))?;
    if head.version != u64::from(Launch::VERSION) {
        return Err(format!(
            "it has version {}, and this release of Clamber reads version {}",
            head.version,
            Launch::VERSION
        ));
    }
    let launch: Launch = serde_json::from_str(json).map_err(|it| damaged(it.to_string()))?;
    launch.validate().map_err(damaged).map(|()| launch)
}

/// Says that a directory is no capture, and names one that it holds.
fn not_a_capture(folder: &Path) -> String {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().map(|it| it.path()),
        Err(error) => return error.to_string(),
    };
    match entries.filter(|it| it.join(Launch::FILE).exists()).min() {
        Some(first) => format!("it holds captures; name one, such as {}", first.display()),
        None => format!("it is not a capture, since it has no {}", Launch::FILE),
    }
}

impl Capture {
    /// Whether a directory is one with source. A search for where a kernel was written passes over
    /// such a directory, whose sources are copies.
    pub fn is_at(directory: &Path) -> bool {
        let has = |name| directory.join(name).is_file();
        has(Launch::FILE) && (has("source.cl") || has("source1.cl"))
    }

    /// Opens a folder, or the folder of a `launch.json`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let folder = match path.parent().filter(|_| path.ends_with(Launch::FILE)) {
            Some(parent) if parent == Path::new("") => Path::new("."),
            parent => parent.unwrap_or(path),
        };
        let file = folder.join(Launch::FILE);
        if file.symlink_metadata().is_err() {
            return Err(at(folder)(not_a_capture(folder)));
        }
        let json = read(folder, Launch::FILE, MAX_TEXT_BYTES)?;
        Ok(Self {
            launch: parse(&clamber_report::decode(&json)).map_err(at(&file))?,
            folder: folder.to_owned(),
        })
    }

    fn verified(&self, file: &File, most: u64) -> Result<Vec<u8>, Error> {
        let bytes = read(&self.folder, &file.file, most)?;
        if (file.blake3.as_ref()).is_some_and(|it| *it != *blake3::hash(&bytes).to_hex()) {
            return Err(at(&self.folder.join(&file.file))(format!(
                "it is damaged, since it is not what was saved; if you changed it on purpose, \
                 remove its `blake3` from {}",
                Launch::FILE
            )));
        }
        Ok(bytes)
    }

    fn array(&self, memory: &Memory, file: &File) -> Result<Vec<u8>, Error> {
        let most = (memory.bytes as u64).saturating_add(MAX_HEADER_BYTES);
        let (mut bytes, path) = (self.verified(file, most)?, self.folder.join(&file.file));
        bytes.drain(..npy::data_offset(&bytes).map_err(|it| at(&path)(it.into()))?);
        if bytes.len() != memory.bytes {
            let (found, name, wanted) = (bytes.len(), &memory.name, memory.bytes);
            let cause = format!("it holds {found} bytes, and `{name}` has {wanted}");
            return Err(at(&path)(cause));
        }
        Ok(bytes)
    }

    /// The memory as the kernel found it.
    pub fn before(&self) -> Result<Contents, Error> {
        (self.launch.memory.iter())
            .map(|it| self.array(it, &it.before))
            .collect()
    }

    /// The memory as the kernel left it, if it reached its end.
    pub fn after(&self, before: &Contents) -> Result<Option<Contents>, Error> {
        let read = |(memory, before): (&Memory, &Vec<u8>)| match memory.after.as_ref()? {
            file if file.file == memory.before.file => Some(Ok(before.clone())),
            file => Some(self.array(memory, file)),
        };
        let all = self.launch.memory.iter().zip(before).filter_map(read);
        self.launch
            .unfinished
            .is_none()
            .then(|| all.collect())
            .transpose()
    }

    /// The driver's binary, if the capture has one in place of source.
    pub fn binary(&self) -> Result<Option<Vec<u8>>, Error> {
        match &self.launch.program {
            Program::Binary(file) => self.verified(file, MAX_BINARY_BYTES).map(Some),
            Program::Source { .. } => Ok(None),
        }
    }

    /// The program's texts, unless the capture has a binary. They refer to no other file.
    pub fn sources(&self) -> Result<Option<Sources>, Error> {
        let Program::Source {
            units,
            link_options,
            headers,
        } = &self.launch.program
        else {
            return Ok(None);
        };
        let text = |name: &str, path: &str| {
            let bytes = read(&self.folder, path, MAX_TEXT_BYTES)?;
            let text = Text {
                name: name.to_owned(),
                text: clamber_report::decode(&bytes).into_owned(),
            };
            text.validate(headers)
                .map_err(at(&self.folder.join(path)))?;
            Ok(text)
        };
        let unit = |it: &crate::Unit| Ok((text(&it.source, &it.source)?, it.options.clone()));
        let header = |name: &String| text(name, &format!("{HEADER_DIRECTORY}/{name}"));
        let sources = Sources {
            units: units.iter().map(unit).collect::<Result<_, _>>()?,
            link_options: link_options.clone(),
            headers: headers.iter().map(header).collect::<Result<_, _>>()?,
        };
        sources
            .validate()
            .map_err(at(&self.folder.join(Launch::FILE)))?;
        Ok(Some(sources))
    }
}
