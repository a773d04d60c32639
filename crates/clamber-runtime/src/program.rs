//! Built programs.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use clamber_build::{Built, Compiler, File, Unit};
use parking_lot::Mutex;

use crate::kernel::KernelState;
use crate::layout::Layout;
use crate::probe::Resolved;
use crate::usage::Usage;
use crate::work_size::WHOLE_RANGE_PRELUDE;
use crate::{Device, Error, Kernel, Result, Source};

/// Compiled OpenCL C. Clones are cheap.
#[derive(Clone)]
pub struct Program {
    pub(crate) device: Device,
    pub(crate) compiled: Arc<Compiled>,
}

pub(crate) struct Compiled {
    pub name: String,
    pub unit: Unit,
    pub built: Built,
    /// The structs that were declared from their Rust types.
    pub structs: Vec<Layout>,
    /// What the compiler has said about the parameters' type names.
    pub resolved: Mutex<HashMap<String, Resolved>>,
    usage: OnceLock<Vec<Usage>>,
    /// The same source behind [`WHOLE_RANGE_PRELUDE`].
    whole_range: Mutex<Option<Built>>,
    kernels: Mutex<Vec<Option<Arc<KernelState>>>>,
}

/// How often a program will be built again, which decides whether its binary is worth keeping.
#[derive(Clone, Copy)]
pub(crate) enum Reuse {
    /// Clamber's own programs, which every later process needs unchanged.
    Certain,
    /// Users' programs, which may be edited before the next run.
    Possible,
}

pub(crate) fn compiler(device: &Device, reuse: Reuse) -> Compiler<'_> {
    let shared = &device.0;
    let is_worth_keeping = matches!(reuse, Reuse::Certain) || !shared.quirks.binaries_are_costly;
    Compiler {
        context: &shared.context,
        device: shared.id,
        info: &shared.info,
        cache: shared.cache.as_ref(),
        keep_binary: is_worth_keeping && shared.keeps_binaries.load(Ordering::Relaxed),
    }
}

/// Builds `unit` without counting it.
pub(crate) fn compile(device: &Device, name: &str, unit: &Unit, reuse: Reuse) -> Result<Built> {
    let built = compiler(device, reuse).build(unit);
    built.map_err(|error| build_error(device, name, error))
}

pub(crate) fn build_error(device: &Device, name: &str, error: clamber_build::Error) -> Error {
    use clamber_build::Error::{Driver, Rejected, Stopped};
    let name = name.to_owned();
    match error {
        Driver(error) => error.into(),
        Rejected(log) if !device.info().has_doubles && needs_doubles(&log) => {
            device.lacks_doubles()
        }
        Rejected(log) => Error::Build { name, log },
        Stopped(fault) => Error::Compiler {
            name,
            problem: fault.to_string(),
        },
    }
}

fn needs_doubles(log: &str) -> bool {
    let mut errors = log.lines().filter(|line| line.contains("error"));
    errors.any(|line| line.contains("fp64") || line.contains("type name 'double"))
}

impl Compiled {
    pub fn new(device: &Device, source: &Source, reuse: Reuse) -> Result<Self> {
        let unit = source.to_unit(device)?;
        let built = compile(device, &source.name, &unit, reuse)?;
        Ok(Self::of(device, source, unit, built))
    }

    /// Wraps a finished build, and counts it.
    pub fn of(device: &Device, source: &Source, unit: Unit, built: Built) -> Self {
        let metrics = &device.0.metrics;
        if built.was_cached {
            &metrics.cached_builds
        } else {
            &metrics.builds
        }
        .add(1);
        Self {
            name: source.name.clone(),
            structs: source.structs.clone(),
            resolved: Mutex::default(),
            usage: OnceLock::new(),
            whole_range: Mutex::default(),
            kernels: Mutex::new(vec![None; built.signatures.len()]),
            unit,
            built,
        }
    }

    pub fn usage(&self, kernel: usize) -> Usage {
        self.usage
            .get_or_init(|| Usage::of_kernels(&self.unit, &self.built.signatures))[kernel]
    }
}

impl Program {
    pub(crate) fn new(device: &Device, compiled: Arc<Compiled>) -> Self {
        Self {
            device: device.clone(),
            compiled,
        }
    }

    /// Finds a kernel by name. Asking again is cheap, and gives the same kernel.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let index = self.kernel_names().position(|found| found == name);
        let index = index.ok_or_else(|| Error::UnknownKernel {
            program: self.compiled.name.clone(),
            name: name.to_owned(),
            available: self.kernel_names().map(str::to_owned).collect(),
        })?;
        let state = match &mut self.compiled.kernels.lock()[index] {
            Some(state) => state.clone(),
            empty => empty
                .insert(Arc::new(KernelState::new(self, index)?))
                .clone(),
        };
        Ok(Kernel {
            program: self.clone(),
            state,
        })
    }

    /// The name of each kernel.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.compiled
            .built
            .signatures
            .iter()
            .map(|signature| signature.name.as_str())
    }

    /// The compiler's warnings, with their source lines.
    pub fn log(&self) -> &str {
        &self.compiled.built.log
    }

    /// A kernel that sees the whole range even when it is launched in pieces.
    pub(crate) fn whole_range_kernel(&self, name: &str) -> Result<clamber_driver::Kernel> {
        let mut slot = self.compiled.whole_range.lock();
        let built = match &mut *slot {
            Some(built) => built,
            empty => {
                let mut unit = self.compiled.unit.clone();
                let prelude = File {
                    name: "<range>".into(),
                    text: WHOLE_RANGE_PRELUDE.into(),
                };
                unit.files.insert(0, prelude);
                unit.options.push("-w".into());
                empty.insert(compile(
                    &self.device,
                    &self.compiled.name,
                    &unit,
                    Reuse::Possible,
                )?)
            }
        };
        // Either build may have been merged with others, which changes its symbols.
        let signature = built.signatures.iter().find(|it| it.name == name);
        Ok((built.program).kernel(signature.map_or(name, |it| &it.symbol))?)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Program")
            .field(&self.compiled.name)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_about_doubles_are_told_from_others() {
        for log in [
            "a.cl:1:2: error: use of type 'double' requires cl_khr_fp64 extension to be enabled",
            "a.cl:1:2: error: unknown type name 'double4'",
        ] {
            assert!(needs_doubles(log), "{log}");
        }
        assert!(!needs_doubles(
            "a.cl:1:2: warning: double precision constant requires cl_khr_fp64\n\
             a.cl:3:4: error: use of undeclared identifier 'doubled'"
        ));
    }
}
