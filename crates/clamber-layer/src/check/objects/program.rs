//! Programs, and the sources that each was made from.

use std::sync::{Arc, LazyLock, OnceLock};

use clamber_instrument::{Clang, Program as Parsed, Source};
use clamber_report::{Check, Kind, Message};
use opencl_sys::*;
use parking_lot::Mutex;

use super::{Context, Device, PROGRAMS};
use crate::check::launch::{self, Level, Rewritten};
use crate::check::{binaries, launcher};
use crate::driver::{About, Handle};
use crate::registry::Memo;
use crate::source_name;

type Reading = Result<Arc<Parsed>, String>;
type Rewriting = Result<Arc<Rewritten>, String>;

/// The sources behind a build, or why they are not known. It belongs to no context.
pub struct Build {
    /// Those that are in no known file have no name yet.
    pub units: Result<Vec<Source>, String>,
    unknown: Option<UnknownBinary>,
    readings: Memo<String, Reading>,
}

/// A binary whose origin was not noted.
struct UnknownBinary {
    bytes: Vec<u8>,
    /// The outcome of the search for its source.
    found: OnceLock<Option<Arc<Build>>>,
}

impl Build {
    pub fn new(units: Result<Vec<Source>, String>) -> Arc<Self> {
        Arc::new(Self {
            units,
            unknown: None,
            readings: Memo::default(),
        })
    }

    pub fn of_binary(binary: &[u8]) -> Arc<Self> {
        let reason = "its program was loaded as a binary whose source was not found; if the \
                      program has a kernel cache, empty it once and let it fill under the checker";
        binaries::recall(binary).unwrap_or_else(|| {
            Arc::new(Self {
                units: Err(reason.into()),
                unknown: Some(UnknownBinary {
                    bytes: binary.to_vec(),
                    found: OnceLock::new(),
                }),
                readings: Memo::default(),
            })
        })
    }

    pub fn of_source(text: &str, options: String, headers: Vec<(String, String)>) -> Arc<Self> {
        Self::new(Ok(vec![Source {
            name: source_name::file_with(text).unwrap_or_default(),
            text: text.to_owned(),
            options,
            headers,
            preprocessed: None,
        }]))
    }

    /// The sources, each with a name.
    pub fn named_units(&self, kernels: &[String]) -> Result<Vec<Source>, String> {
        let mut units = self.units.clone()?;
        for (index, unit) in units.iter_mut().enumerate() {
            if unit.name.is_empty() {
                unit.name = source_name::invented(&unit.text, index, kernels);
            }
        }
        Ok(units)
    }
}

/// A program's build for one device, with the kernels that have been rewritten from it.
pub struct Executable {
    pub build: Arc<Build>,
    rewritten: Memo<(Handle, Arc<str>, Level), Rewriting>,
}

/// One of the program's `cl_program`s.
pub struct Program {
    pub handle: Handle,
    /// Its source, if it was made from one.
    pub text: Option<String>,
    /// Whether it holds the kernels of Clamber's own library.
    pub is_own: bool,
    /// The options of its latest build.
    pub options: Mutex<String>,
    /// By device, with the latest last.
    executables: Mutex<Vec<(Handle, Arc<Executable>)>>,
    pub context: Arc<Context>,
}

impl Program {
    /// Enters a program that has just been made.
    pub fn adopt(handle: Handle, text: Option<String>) -> Option<Arc<Self>> {
        let program = Arc::new(Self {
            handle,
            is_own: (text.as_ref()).is_some_and(|it| it.contains("#define CLAMBER_OWN_KERNELS_")),
            text,
            options: Mutex::default(),
            executables: Mutex::default(),
            context: Context::of(About::Program(handle).value(CL_PROGRAM_CONTEXT)?)?,
        });
        PROGRAMS.insert(handle, program.clone());
        Some(program)
    }

    /// The record of a program. An extension may have made it, or a link that has not returned.
    pub fn of(handle: cl_program) -> Option<Arc<Self>> {
        let handle = Handle(handle);
        PROGRAMS.get(handle).or_else(|| Self::adopt(handle, None))
    }

    /// The devices that a call is about: those that it lists, or else all of the program's.
    pub fn devices(&self, listed: &[Handle]) -> Vec<Handle> {
        match listed {
            [] => About::Program(self.handle).list(CL_PROGRAM_DEVICES),
            _ => listed.to_vec(),
        }
    }

    /// The device of its latest build. Intel's runtime answers nothing about a released program,
    /// even while its kernels live.
    pub fn latest_device(&self) -> Option<Handle> {
        self.executables.lock().last().map(|(device, _)| *device)
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let names = About::Program(self.handle).text(CL_PROGRAM_KERNEL_NAMES);
        names.split_terminator(';').map(str::to_owned).collect()
    }

    /// Records a build, and returns a way to take that back.
    pub fn set_build(&self, devices: &[Handle], build: &Arc<Build>) -> impl FnOnce() + use<'_> {
        let executable = Arc::new(Executable {
            build: build.clone(),
            rewritten: Memo::default(),
        });
        let mut executables = self.executables.lock();
        let before = executables.clone();
        executables.retain(|(device, _)| !devices.contains(device));
        executables.extend(devices.iter().map(|&device| (device, executable.clone())));
        move || {
            let rejected = std::mem::replace(&mut *self.executables.lock(), before);
            drop(rejected);
        }
    }

    /// Its build for a device. A sub-device uses its parent's.
    pub fn executable(&self, device: Handle) -> Result<Arc<Executable>, String> {
        let executables = self.executables.lock();
        let own = executables.iter().find(|(known, _)| *known == device);
        let found = own.or(executables.last()).map(|(_, it)| it.clone());
        found.ok_or_else(|| "its program was made by an extension, without source".into())
    }

    /// The sources behind its build for a device. Those of an unknown binary are searched for, once.
    fn build(&self, device: &Device) -> Result<Arc<Build>, String> {
        let build = &self.executable(device.handle)?.build;
        let found = build.unknown.as_ref().and_then(|binary| {
            let search = || binaries::find_source(self, device, &binary.bytes);
            binary.found.get_or_init(search).as_ref()
        });
        Ok(found.unwrap_or(build).clone())
    }

    /// Parses sources as a device's compiler sees them.
    pub fn parse(&self, device: &Device, units: &[Source]) -> Result<Parsed, String> {
        static CLANG: LazyLock<Result<Clang, String>> =
            LazyLock::new(|| Clang::find().map_err(|error| error.to_string()));
        let probe = |text: &str, options: &str| launch::probe(&self.context, device, text, options);
        Parsed::read(CLANG.as_ref()?, units, &device.facts, &probe).map_err(|it| it.to_string())
    }

    /// Notes that it is the source of a binary, for this process and later ones.
    pub fn remember_binary(&self, device: &Device, binary: &[u8]) -> Result<(), String> {
        let build = self.build(device)?;
        let units = build.named_units(&self.kernel_names())?;
        binaries::remember(binary, build);
        binaries::save(binary, units, &*self.read(device)?);
        Ok(())
    }

    /// Parses its sources, and sends their warnings, once.
    pub fn read(&self, device: &Device) -> Reading {
        let build = self.build(device)?;
        build.readings.get(device.facts.identity.clone(), || {
            let program = self.parse(device, &build.named_units(&self.kernel_names())?)?;
            let mut found = program.warnings();
            found.retain(|finding| match finding.kind {
                Kind::SpinLock => launcher::wants(Check::Hangs),
                _ => launcher::wants(Check::Warnings),
            });
            launcher::send(found.into_iter().map(Message::Finding));
            Ok(Arc::new(program))
        })
    }

    /// One of its kernels with checks in it, or why there is none.
    pub fn rewritten(&self, device: &Device, name: &Arc<str>, level: Level) -> Rewriting {
        let key = (device.handle, name.clone(), level);
        self.executable(device.handle)?.rewritten.get(key, || {
            Rewritten::new(&*self.read(device)?, name.clone(), level).map(Arc::new)
        })
    }
}
