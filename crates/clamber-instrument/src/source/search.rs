//! Where included files are looked for, and whether the driver would find the same ones.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::probe::{Driver, Question};
use super::{Clang, Options};
use crate::{Error, Source};

pub(super) struct SearchPath<'a> {
    options: &'a Options,
    /// Holds the source in `source/`, and the headers that were passed as programs in `headers/`.
    scratch: TempDir,
    /// Whether the working directory comes before those of the options.
    starts_here: bool,
}

impl<'a> SearchPath<'a> {
    pub fn new(source: &Source, options: &'a Options) -> Result<Self, Error> {
        let search = Self {
            options,
            scratch: clamber_cache::trust::scratch("clamber-")?,
            starts_here: false,
        };
        for (name, text) in &source.headers {
            if name.starts_with('/') || name.split('/').any(|part| part == "..") {
                return Err(Error::Unsupported(format!(
                    "the header name `{name}` leads out of its directory"
                )));
            }
            write(&search.headers().join(name), text)?;
        }
        Ok(search)
    }

    pub fn headers(&self) -> PathBuf {
        self.scratch.path().join("headers")
    }

    /// The directories in the order in which they are searched.
    pub fn directories(&self) -> Vec<String> {
        let mut directories: Vec<_> = (self.options.directories.iter())
            .map(|it| it.path.clone())
            .collect();
        let here = if self.starts_here {
            0
        } else {
            directories.len()
        };
        directories.insert(here, ".".into());
        directories.insert(0, self.headers().display().to_string());
        directories
    }

    /// Returns clang's output and diagnostics. The source has a directory to itself, because that is
    /// searched before all others.
    pub fn preprocess(
        &self,
        clang: &Clang,
        arguments: &[String],
        text: &str,
    ) -> Result<(String, String), Error> {
        let path = self.scratch.path().join("source/.source.cl");
        write(&path, &format!("#line 1 \"{}\"\n{text}", super::text::MAIN))?;
        let mut arguments = arguments.to_vec();
        arguments.extend(
            self.directories()
                .into_iter()
                .flat_map(|it| ["-I".into(), it]),
        );
        let prefixes = self.options.prefixes.iter();
        arguments.extend(prefixes.flat_map(|it| ["-include".into(), it.clone()]));
        let (output, log) = clang.preprocess(&arguments, &path)?;
        Ok((
            output.replace(&*path.to_string_lossy(), super::text::MAIN),
            log,
        ))
    }

    /// Takes up the driver's order of search, if that decides which of the `included` files it
    /// reads. Returns whether the order has changed.
    pub fn settle(&mut self, driver: Driver, included: &BTreeSet<String>) -> Result<bool, Error> {
        let mut is_hidden_here = false;
        for (directory, file) in (self.options.directories.iter())
            .flat_map(|directory| included.iter().map(move |file| (directory, file)))
        {
            let Ok(name) = Path::new(file).strip_prefix(&directory.path) else {
                continue;
            };
            let differs = |within: &str| {
                let other = fs::read(Path::new(within).join(name));
                other.is_ok_and(|other| fs::read(file).is_ok_and(|used| used != other))
            };
            is_hidden_here |= differs(".");
            let mut others = self.options.directories.iter().map(|it| it.path.as_str());
            if !directory.is_certain && (differs(".") || others.any(differs)) {
                return Err(Error::Unsupported(format!(
                    "there are several files called `{}`, and which one the driver includes \
                     depends on what it makes of the quotes in `-I`",
                    name.display()
                )));
            }
        }
        let changes = is_hidden_here && !self.starts_here && self.driver_starts_here(driver)?;
        self.starts_here |= changes;
        Ok(changes)
    }

    /// Nothing is written in the working directory. The probe includes a name that climbs out of
    /// it to one file, and out of a directory in the options to another.
    fn driver_starts_here(&self, driver: Driver) -> Result<bool, Error> {
        let scratch = self.scratch.path().canonicalize()?;
        let here = std::env::current_dir()?;
        let is_named = |part: &Component| matches!(part, Component::Normal(_));
        let depth = here.components().filter(is_named).count();
        let from_root: PathBuf = scratch.components().filter(is_named).collect();
        let name = from_root.join("first.h");
        write(&Path::new("/").join(&name), "#define _ck_here\n")?;
        write(&scratch.join(&name), "\n")?;
        let listed = scratch.join("d/".repeat(depth));
        fs::create_dir_all(&listed)?;

        let preamble = format!("#include <{}{}>", "../".repeat(depth), name.display());
        let question = Question::Macro("_ck_here".into());
        let options = format!("-I {}", listed.display());
        let answers = driver.ask_after(&preamble, &[question.clone()].into(), &options, "")?;
        Ok(answers[&question].is_some())
    }

    /// Fails unless clang and the driver agree on conditions such as `__has_include("a.h")`.
    pub fn confirm(
        &self,
        clang: &Clang,
        arguments: &[String],
        driver: Driver,
        lookups: &BTreeSet<String>,
    ) -> Result<(), Error> {
        // A probe cannot be given the headers that were passed as programs.
        let is_open = |lookup: &&String| {
            let name = lookup.split(['"', '<', '>']).nth(1).unwrap_or_default();
            name.starts_with('/') || !self.headers().join(name).is_file()
        };
        let lookups: Vec<_> = lookups.iter().filter(is_open).collect();
        if lookups.is_empty() {
            return Ok(());
        }
        let question = |lookup: &&String| Question::Holds(lookup.to_string());
        let questions = lookups.iter().map(question).collect();
        let answers = driver.ask(&questions, &self.options.written, "")?;
        let test = |(number, lookup)| format!("#if {lookup}\n_ck_holds{number}\n#endif\n");
        let tests: String = lookups.iter().enumerate().map(test).collect();
        let (output, _) = self.preprocess(clang, arguments, &tests)?;
        for (number, lookup) in lookups.iter().enumerate() {
            let holds = output.lines().any(|it| it == format!("_ck_holds{number}"));
            if holds != answers[&question(lookup)].is_some() {
                return Err(Error::Unsupported(format!(
                    "`{lookup}` is {holds} for clang and {} for the driver",
                    !holds
                )));
            }
        }
        Ok(())
    }
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)
}
