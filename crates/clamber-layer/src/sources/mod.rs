//! The sources behind each program, for the tools that need them. `binaries` finds those of a
//! program that was loaded as a binary.

mod binaries;
mod build;
pub mod compile;

use std::sync::Arc;

pub use build::{Build, Site};
use clamber_intercept::driver::programs::kernel_names;
use clamber_intercept::driver::{Device, Handle, InfoQuery};
use clamber_intercept::objects::Origin;
use opencl_sys::*;
use parking_lot::Mutex;

/// A program's build for one device, with what a tool has made of it.
pub struct Executable<D> {
    pub build: Arc<Build>,
    pub data: D,
}

/// What one `cl_program` was built from.
pub struct Sources<D> {
    /// The options of its latest build.
    pub options: Mutex<String>,
    /// By device, with the latest last.
    executables: Mutex<Vec<(Device, Arc<Executable<D>>)>>,
}

impl<D: Default> Sources<D> {
    pub fn new(program: Handle, origin: Origin) -> Self {
        let sources = Self {
            options: Mutex::default(),
            executables: Mutex::default(),
        };
        let lacks_source = |reason: &str| {
            let devices = InfoQuery::Program(program).devices();
            let _ = sources.set_build(&devices, &Build::new(Err(reason.into())).into());
        };
        match origin {
            Origin::Binaries(binaries) => {
                for (device, binary) in binaries {
                    let _ = sources.set_build(&[device], &Build::of_binary(binary));
                }
            }
            Origin::Intermediate => lacks_source("its program is SPIR-V, not source"),
            Origin::BuiltIn => lacks_source("it is built into the device"),
            Origin::Source(_) | Origin::Other => {}
        }
        sources
    }

    /// The device of its latest build. Intel's runtime answers nothing about a released program,
    /// even while its kernels live.
    pub fn latest_device(&self) -> Option<Device> {
        self.executables.lock().last().map(|(device, _)| *device)
    }

    /// Records a build, and returns a way to take that back.
    pub fn set_build(&self, devices: &[Device], build: &Arc<Build>) -> impl FnOnce() + use<'_, D> {
        let executable = Arc::new(Executable {
            build: build.clone(),
            data: D::default(),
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

    /// Records that the program was linked from others. An input that is not known is `None`.
    pub fn set_link(&self, devices: &[Device], inputs: &[Option<&Self>], options: &str) {
        for &device in devices {
            let units = inputs.iter().map(|input| {
                let input = input.ok_or("a part of its program has no source")?;
                input.executable(device)?.build.units.clone()
            });
            let units: Result<Vec<_>, String> = units.collect();
            let mut build = Build::new(units.map(|it| it.concat()));
            build.link_options = Some(options.to_owned());
            let _ = self.set_build(&[device], &build.into());
        }
    }

    /// Its build for a device. A sub-device uses its parent's.
    pub fn executable(&self, device: Device) -> Result<Arc<Executable<D>>, String> {
        let executables = self.executables.lock();
        let own = executables.iter().find(|(known, _)| *known == device);
        let found = own.or(executables.last()).map(|(_, it)| it.clone());
        found.ok_or_else(|| "its program was made by an extension, without source".into())
    }

    /// The sources behind its build for a device. Those of an unknown binary are searched for.
    pub fn build(&self, site: Site) -> Result<Arc<Build>, String> {
        let build = &self.executable(site.device.handle)?.build;
        let found = build.unknown.as_ref().and_then(|binary| {
            let options = self.options.lock().clone();
            let search = || binaries::find_source(site, &options, &binary.bytes);
            binary.found.get_or_init(search).as_ref()
        });
        Ok(found.unwrap_or(build).clone())
    }

    /// Notes that the program is the source of a binary, for this process and later ones.
    pub fn remember_binary(&self, site: Site, binary: &[u8]) -> Result<(), String> {
        let build = self.build(site)?;
        let units = build.named_units(&kernel_names(site.program))?;
        binaries::remember(binary, build.clone());
        binaries::save(binary, site, &build, units, &*build.parsed(site, |_| ())?);
        Ok(())
    }
}

/// Whether a build or a link that has just returned has left an executable whose sources can be
/// read.
pub fn is_readable(program: Handle, device: Device, has_source: bool) -> bool {
    let info = InfoQuery::Build(program, device);
    let is_library = info.value(CL_PROGRAM_BINARY_TYPE) == Some(CL_PROGRAM_BINARY_TYPE_LIBRARY);
    let is_ready = match info.value(CL_PROGRAM_BUILD_STATUS) {
        Some(CL_BUILD_ERROR) => false,
        // The search for a binary's source needs its kernels' names.
        Some(CL_BUILD_IN_PROGRESS) => has_source,
        _ => true,
    };
    is_ready && !is_library
}
