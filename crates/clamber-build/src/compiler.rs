//! Builds units for one device: from the cache, in this process, or through workers.

use std::env;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clamber_cache::{Cache, cache_key};
use clamber_clc::check_options;
use clamber_driver::{
    Code, Context, DeviceId, DeviceInfo, DeviceKey, Program, Signature, without_noise,
};
use clamber_report::Settings;
use serde::{Deserialize, Serialize};

use crate::cache::{IncludeSearch, Inputs, Slot, include_dir};
use crate::diagnostics::render;
use crate::expand::{Expanded, Unit};
use crate::job::{ARGUMENT_INFO, Driver};
use crate::search_path::SearchPath;
use crate::{Compiled, Job, Target, WorkerError, Workers};

/// Why a unit was not built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler refused it. Holds the messages, with their source lines.
    #[error("{0}")]
    Rejected(String),
    /// The compiler crashed, or passed a limit.
    #[error(transparent)]
    Stopped(WorkerError),
    /// The driver failed.
    #[error(transparent)]
    Driver(#[from] clamber_driver::Error),
}

/// A program that is ready to run.
#[derive(Debug)]
pub struct Built {
    /// The driver's program, which units that were merged share.
    pub program: Arc<Program>,
    /// The unit's kernels.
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
    /// Whether a build in this process asks for its binary, to store it in the cache.
    pub keep_binary: bool,
}

/// Workers to compile in.
#[derive(Clone, Copy)]
pub(crate) struct Remote<'a> {
    pub workers: &'a Workers,
    pub target: &'a Target,
    pub cancelled: &'a AtomicBool,
}

/// A unit in the cache.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Drivers need not report the parameters of a program that was loaded as a binary.
    pub signatures: Vec<Signature>,
    pub log: String,
    /// The names that `log` uses.
    pub origin: String,
    pub binary: Binary,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Binary {
    Own(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The key of the entry that holds a merged program's binary.
    Shared(String),
}

/// `clamber check` can check only a program that this process builds from source.
pub(crate) fn is_checked() -> bool {
    env::var_os(Settings::VARIABLE).is_some()
}

/// The names and paths of a unit, which its messages show and its code seldom depends on.
pub(crate) fn origin(unit: &Unit) -> String {
    let names = unit.files.iter().map(|file| file.name.as_bytes());
    let paths = unit.include_dirs.iter();
    cache_key(names.chain(paths.map(|path| path.as_os_str().as_encoded_bytes())))
}

impl Compiler<'_> {
    /// Builds `unit` in this process, or loads an earlier build of it.
    pub fn build(&self, unit: &Unit) -> Result<Built, Error> {
        let slot = self.slot(unit);
        let load_shared = |key: &str| self.load_shared(key, unit);
        match slot
            .as_ref()
            .and_then(|it| self.load_cached(it, unit, load_shared))
        {
            Some(built) => Ok(built),
            None => self.compile_and_store(unit, slot.as_ref(), None),
        }
    }

    pub(crate) fn slot(&self, unit: &Unit) -> Option<Slot> {
        let cache = self.cache.filter(|_| !is_checked())?;
        let texts = unit.files.iter().map(|file| file.text.as_str());
        let texts = texts.chain(unit.headers.iter().map(|header| header.text));
        let texts: Vec<_> = texts.collect();
        let mut identity = vec![&b"unit"[..]];
        identity.extend(texts.iter().map(|text| text.as_bytes()));
        Slot::new(
            cache,
            Inputs {
                device: &DeviceKey::of(self.info),
                search: IncludeSearch {
                    directory: ".".into(),
                    include_dirs: unit.include_dirs.clone(),
                },
                options: unit.options.join(" ").into(),
                source: texts[..unit.files.len()].join("\n\n").as_bytes(),
                identity: &identity,
                origin: &origin(unit),
            },
        )
    }

    /// What is in `slot`, if the driver takes it.
    pub(crate) fn load_cached(
        &self,
        slot: &Slot,
        unit: &Unit,
        load_shared: impl FnOnce(&str) -> Option<Arc<Program>>,
    ) -> Option<Built> {
        let entry: Entry = slot.read()?;
        if !entry.log.is_empty() && entry.origin != origin(unit) {
            return None;
        }
        Some(Built {
            program: match &entry.binary {
                Binary::Own(binary) => Arc::new(self.load(binary, unit)?),
                Binary::Shared(key) => load_shared(key)?,
            },
            signatures: entry.signatures,
            log: entry.log,
            was_cached: true,
        })
    }

    pub(crate) fn load_shared(&self, key: &str, unit: &Unit) -> Option<Arc<Program>> {
        let binary: serde_bytes::ByteBuf = Slot::named(self.cache?, key.into()).read()?;
        self.load(&binary, unit).map(Arc::new)
    }

    fn load(&self, binary: &[u8], unit: &Unit) -> Option<Program> {
        let options = unit.driver_options().collect::<Vec<_>>().join(" ");
        let options = format!("{ARGUMENT_INFO} {options}");
        // SAFETY: a binary comes from a worker on such a device, or from an entry whose key names
        // this driver and whose checksum shows that it is intact.
        unsafe { self.driver().load(binary, options.as_bytes()) }
    }

    /// Compiles `unit`, and puts it in `slot`.
    pub(crate) fn compile_and_store(
        &self,
        unit: &Unit,
        slot: Option<&Slot>,
        remote: Option<Remote>,
    ) -> Result<Built, Error> {
        let (built, binary) = self.compile(unit, remote)?;
        if let Some(slot) = slot.filter(|_| binary.is_some() || self.keep_binary) {
            slot.write(|| {
                Some(Entry {
                    signatures: built.signatures.clone(),
                    log: built.log.clone(),
                    origin: origin(unit),
                    binary: Binary::Own(binary.or_else(|| self.binary_of(&built))?),
                })
            });
        }
        Ok(built)
    }

    fn binary_of(&self, built: &Built) -> Option<Vec<u8>> {
        let binary = built.program.binary(self.device).ok()?;
        (!binary.is_empty()).then_some(binary)
    }

    /// Compiles in a worker if one is offered and can do it, and then gives the binary too.
    pub(crate) fn compile(
        &self,
        unit: &Unit,
        remote: Option<Remote>,
    ) -> Result<(Built, Option<Vec<u8>>), Error> {
        if let Some(file) = unit.files.iter().find(|file| file.text.contains('\0')) {
            let cause = format!("{} contains a NUL character", file.name);
            return Err(Error::Rejected(cause));
        }
        check_options(&unit.options).map_err(Error::Rejected)?;
        let source = Expanded::new(unit);
        let unpack = || include_dir(self.cache, unit.headers, |_| Ok(())).ok();
        let embedded = source.reads_files.then(unpack).flatten();
        let search_path = SearchPath::new(unit.include_dirs.iter().chain(&embedded));
        let paths = search_path.options.iter().map(String::as_str);
        let options: Vec<_> = paths.chain(unit.driver_options()).collect();
        let options = format!("{ARGUMENT_INFO} {}", options.join(" "));
        let job = Job {
            source: source.text.clone().into(),
            options: options.clone().into(),
            directory: env::current_dir().unwrap_or_default(),
            wants_signatures: true,
            ..Job::default()
        };
        let (program, compiled) = self.run(&job, unit, remote)?;

        let log = without_noise(String::from_utf8_lossy(&compiled.log).trim());
        let log = render(&search_path.with_real_names(log), &source);
        let Some(program) = program.filter(|_| compiled.status == 0) else {
            let error = clamber_driver::Error::Call {
                function: "clBuildProgram",
                code: Code(compiled.status),
            };
            return Err(match log {
                _ if error.is_out_of_memory() => error.into(),
                log if log.is_empty() => Error::Rejected(format!("{error}: {options}")),
                log => Error::Rejected(log),
            });
        };
        let built = Built {
            program: Arc::new(program),
            signatures: compiled.signatures,
            log,
            was_cached: false,
        };
        Ok((built, Some(compiled.binary).filter(|it| !it.is_empty())))
    }

    fn run(
        &self,
        job: &Job,
        unit: &Unit,
        remote: Option<Remote>,
    ) -> Result<(Option<Program>, Compiled), Error> {
        let ask = |it: Remote| it.workers.compile_cancellable(it.target, job, it.cancelled);
        match remote.map(ask) {
            Some(Ok(compiled)) if compiled.status != 0 => return Ok((None, compiled)),
            Some(Ok(compiled)) => {
                if let Some(program) = self.load(&compiled.binary, unit) {
                    return Ok((Some(program), compiled));
                }
            }
            Some(Err(WorkerError::Unavailable(_))) | None => {}
            Some(Err(fault)) => return Err(Error::Stopped(fault)),
        }
        let (program, compiled) = self.driver().run(job)?;
        Ok((Some(program), compiled))
    }

    fn driver(&self) -> Driver<'_> {
        Driver {
            context: self.context,
            device: self.device,
        }
    }
}
