//! Programs, and the sources that each was made from.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use clamber_instrument::{Program as Parsed, Source};
use clamber_intercept::driver::{Device, Handle, InfoQuery, Owned};
use clamber_intercept::objects::{self as core, Memo, Origin};
use parking_lot::Mutex;

use super::Context;
use crate::check::binaries;
use crate::check::launch::{Level, Rewritten};
use crate::source_name;

type Rewriting = Result<Arc<Rewritten>, String>;

/// The sources behind a build, or why they are not known. It belongs to no context.
pub struct Build {
    /// Those that are in no known file have no name yet.
    pub units: Result<Vec<Source>, String>,
    pub unknown: Option<UnknownBinary>,
    /// By the identity of the device.
    pub readings: Memo<String, Result<Arc<Parsed>, String>>,
}

/// A binary whose origin was not noted.
pub struct UnknownBinary {
    pub bytes: Vec<u8>,
    /// The outcome of the search for its source.
    pub found: OnceLock<Option<Arc<Build>>>,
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
    pub rewritten: Memo<(Device, Arc<str>, Level), Rewriting>,
    pub variables: Memo<Device, Result<Option<Arc<Owned>>, String>>,
}

/// One of the program's `cl_program`s.
pub struct Program {
    core: core::Program,
    /// Whether it holds the kernels of Clamber's own library.
    pub is_own: bool,
    /// The options of its latest build.
    pub options: Mutex<String>,
    /// By device, with the latest last.
    executables: Mutex<Vec<(Device, Arc<Executable>)>>,
    pub context: Arc<Context>,
}

impl Deref for Program {
    type Target = core::Program;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Program {
    pub fn new(core: core::Program, handle: Handle, origin: Origin) -> Option<Self> {
        let (info, source) = (InfoQuery::Program(handle), core.source.as_ref());
        let program = Self {
            is_own: source.is_some_and(|it| it.contains("#define CLAMBER_OWN_KERNELS_")),
            options: Mutex::default(),
            executables: Mutex::default(),
            context: Context::of(info.parent()?)?,
            core,
        };
        let lacks_source = |reason: &str| {
            let _ = program.set_build(&info.devices(), &Build::new(Err(reason.into())));
        };
        match origin {
            Origin::Binaries(binaries) => {
                for (device, binary) in binaries {
                    let _ = program.set_build(&[device], &Build::of_binary(binary));
                }
            }
            Origin::Intermediate => lacks_source("its program is SPIR-V, not source"),
            Origin::BuiltIn => lacks_source("it is built into the device"),
            Origin::Source(_) | Origin::Other => {}
        }
        Some(program)
    }

    /// The device of its latest build. Intel's runtime answers nothing about a released program,
    /// even while its kernels live.
    pub fn latest_device(&self) -> Option<Device> {
        self.executables.lock().last().map(|(device, _)| *device)
    }

    /// Records a build, and returns a way to take that back.
    pub fn set_build(&self, devices: &[Device], build: &Arc<Build>) -> impl FnOnce() + use<'_> {
        let executable = Arc::new(Executable {
            build: build.clone(),
            rewritten: Memo::default(),
            variables: Memo::default(),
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
    pub fn executable(&self, device: Device) -> Result<Arc<Executable>, String> {
        let executables = self.executables.lock();
        let own = executables.iter().find(|(known, _)| *known == device);
        let found = own.or(executables.last()).map(|(_, it)| it.clone());
        found.ok_or_else(|| "its program was made by an extension, without source".into())
    }
}
