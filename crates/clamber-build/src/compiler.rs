//! Builds units for one device.

use clamber_driver::{Context, DeviceId, DeviceInfo, Program, Signature};

use crate::cache::{self, Cache, Entry};
use crate::diagnostics::render;
use crate::expand::{Expanded, Unit};
use crate::search_path::SearchPath;

/// Why a unit was not built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler refused it. Holds the messages, with their source lines.
    #[error("{0}")]
    Rejected(String),
    /// The driver failed.
    #[error(transparent)]
    Driver(#[from] clamber_driver::Error),
}

/// A program that is ready to run.
#[derive(Debug)]
pub struct Built {
    /// The driver's program.
    pub program: Program,
    /// Its kernels.
    pub signatures: Vec<Signature>,
    /// The compiler's warnings, with their source lines.
    pub log: String,
    /// Whether it was loaded from the cache.
    pub was_cached: bool,
}

/// The compiler of one device.
#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    /// The context that programs will belong to.
    pub context: &'a Context,
    /// The device.
    pub device: DeviceId,
    /// Its description, which ties cached binaries to one driver.
    pub info: &'a DeviceInfo,
    /// Where files may be kept.
    pub cache: Option<&'a Cache>,
    /// Whether to keep the binary there.
    pub keep_binary: bool,
}

impl Compiler<'_> {
    /// Builds `unit`, or loads an earlier build of it.
    pub fn build(&self, unit: &Unit) -> Result<Built, Error> {
        if let Some(file) = unit.files.iter().find(|file| file.text.contains('\0')) {
            return Err(Error::Rejected(format!(
                "{} contains a NUL character",
                file.name
            )));
        }
        let source = Expanded::new(unit);
        let search_path = self.search_path(unit, &source);
        let options = [&search_path.options[..], &unit.options].concat().join(" ");
        let options = format!("-cl-kernel-arg-info {options}");
        // The key cannot see a change to an included file.
        let Some(cache) = self
            .cache
            .filter(|_| self.keep_binary && !source.reads_files)
        else {
            return self.compile(&source, &options, &search_path);
        };
        let DeviceInfo {
            platform,
            name,
            driver_version,
            opencl_version,
            ..
        } = self.info;
        let parts = [
            platform,
            name,
            driver_version,
            opencl_version,
            &options,
            &source.text,
        ];
        let key = cache::key(parts.map(String::as_str));
        if let Some(built) = cache
            .load(&key)
            .and_then(|entry| self.load(entry, &options))
        {
            return Ok(built);
        }
        let built = self.compile(&source, &options, &search_path)?;
        let _ = cache.store(&key, || {
            Some(Entry {
                binary: built.program.binary(self.device).ok()?,
                signatures: built.signatures.clone(),
                log: built.log.clone(),
            })
        });
        Ok(built)
    }

    fn search_path(&self, unit: &Unit, source: &Expanded) -> SearchPath {
        let cache = self.cache.filter(|_| source.reads_files);
        let embedded = cache.and_then(|cache| cache.include_dir(unit.headers).ok());
        SearchPath::new(unit.include_dirs.iter().chain(&embedded))
    }

    fn compile(
        &self,
        source: &Expanded,
        options: &str,
        search_path: &SearchPath,
    ) -> Result<Built, Error> {
        let mut program = Program::from_source(self.context, &source.text)?;
        let outcome = program.build(self.device, options);
        let log = render(
            &search_path.with_real_names(program.log(self.device)?),
            source,
        );
        match outcome {
            Ok(()) => Ok(Built {
                signatures: program.signatures()?,
                program,
                log,
                was_cached: false,
            }),
            Err(error) if error.is_out_of_memory() => Err(error.into()),
            Err(error) if log.is_empty() => Err(Error::Rejected(format!("{error}: {options}"))),
            Err(_) => Err(Error::Rejected(log)),
        }
    }

    fn load(&self, entry: Entry, options: &str) -> Option<Built> {
        let Entry {
            signatures,
            log,
            binary,
        } = entry;
        // SAFETY: the key names this driver, and the checksum shows that the bytes are intact.
        let mut program =
            unsafe { Program::from_binary(self.context, self.device, &binary) }.ok()?;
        program.build(self.device, options).ok()?;
        Some(Built {
            program,
            signatures,
            log,
            was_cached: true,
        })
    }
}
