//! One build by a driver, in a form that can be sent to another process and kept on disk.

use std::collections::HashSet;
use std::path::PathBuf;

use clamber_driver::{
    Context, DeviceId, Error, KernelInfo, NO_WARNINGS, Program, Result, Signature,
    failed_on_empty_signature, hide_kernel,
};
use serde::{Deserialize, Serialize};

/// Makes the driver report each parameter's name and type.
pub(crate) const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// What to build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// OpenCL C.
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
    /// The compiler's options.
    #[serde(with = "serde_bytes")]
    pub options: Vec<u8>,
    /// The source and options of further units. With any, all are compiled and then linked, and a
    /// failure is not an outcome but [`WorkerError::Unavailable`](crate::WorkerError::Unavailable).
    pub linked: Vec<(String, String)>,
    /// The working directory, from which relative paths start.
    pub directory: PathBuf,
    /// Whether the outcome has `signatures`, in place of `kernels` and `reported_binary`.
    pub wants_signatures: bool,
}

impl Job {
    /// The source and options of each unit.
    pub fn units(&self) -> impl Iterator<Item = [&[u8]; 2]> {
        let linked = (self.linked.iter()).map(|it| [it.0.as_bytes(), it.1.as_bytes()]);
        std::iter::once([&self.source[..], &self.options]).chain(linked)
    }
}

/// The outcome of a job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compiled {
    /// What `clBuildProgram` returned.
    pub status: i32,
    /// The build log, without its final NUL.
    #[serde(with = "serde_bytes")]
    pub log: Vec<u8>,
    /// What the driver wrote to standard error.
    #[serde(with = "serde_bytes")]
    pub printed: Vec<u8>,
    /// The form of the program that loads fastest. Empty if the driver has none to give.
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    /// The answer to `CL_PROGRAM_BINARIES`, where that is not `binary`. On NVIDIA it is PTX, while
    /// `binary` is machine code.
    #[serde(with = "serde_bytes")]
    pub reported_binary: Option<Vec<u8>>,
    /// The driver's answers about each kernel, in its order.
    pub kernels: Vec<KernelInfo>,
    /// Each kernel's parameters, if the job asked for them.
    pub signatures: Vec<Signature>,
}

/// A context, and the device in it to build for.
#[derive(Clone, Copy)]
pub(crate) struct Driver<'a> {
    pub context: &'a Context,
    pub device: DeviceId,
}

impl Driver<'_> {
    /// Runs `job` in this process. The outcome has no binary yet, as that can be costly to get.
    pub fn run(self, job: &Job) -> Result<(Program, Compiled)> {
        let (program, mut compiled) = match job.linked.is_empty() {
            true => self.submit(&job.source, &job.options)?,
            false => (self.link(job)?, Compiled::default()),
        };
        if compiled.status != 0 {
            let log = String::from_utf8_lossy(&compiled.log);
            if job.wants_signatures && failed_on_empty_signature(&log) {
                return self.build_with_separate_signatures(job);
            }
            return Ok((program, compiled));
        }
        for symbol in program.symbols()? {
            if job.wants_signatures {
                compiled.signatures.push(program.signature(&symbol)?);
            } else {
                let kernel = program.kernel(&symbol)?;
                compiled.kernels.push(KernelInfo::read(&kernel, &symbol)?);
            }
        }
        Ok((program, compiled))
    }

    /// Builds the program without argument info. The signatures come from a second build, which
    /// never runs and leaves out the kernels without parameters.
    /// See [`failed_on_empty_signature`].
    fn build_with_separate_signatures(self, job: &Job) -> Result<(Program, Compiled)> {
        let plain = String::from_utf8_lossy(&job.options).replace(ARGUMENT_INFO, "");
        let (program, mut compiled) = self.submit(&job.source, plain.as_bytes())?;
        if compiled.status != 0 {
            return Ok((program, compiled));
        }
        let symbols = program.symbols()?;
        let mut hidden = HashSet::new();
        let mut prelude = format!("{NO_WARNINGS}\n");
        for symbol in &symbols {
            if program.kernel(symbol)?.parameter_count()? == 0 {
                hidden.insert(symbol);
                prelude += &hide_kernel(symbol);
            }
        }
        let mut copy = None;
        if hidden.len() < symbols.len() {
            match self.submit(&[prelude.as_bytes(), &job.source].concat(), &job.options)? {
                (program, Compiled { status: 0, .. }) => copy = Some(program),
                failed => return Ok(failed),
            }
        }
        for symbol in &symbols {
            let described = copy.as_ref().filter(|_| !hidden.contains(symbol));
            let signature = described.unwrap_or(&program).signature(symbol)?;
            compiled.signatures.push(signature);
        }
        Ok((program, compiled))
    }

    fn submit(self, source: &[u8], options: &[u8]) -> Result<(Program, Compiled)> {
        let mut program = Program::from_source(self.context, source)?;
        let status = match program.build(self.device, options) {
            Ok(()) => 0,
            Err(Error::Call { code, .. }) => code.0,
            Err(error) => return Err(error),
        };
        let compiled = Compiled {
            status,
            log: program.log(self.device)?,
            ..Compiled::default()
        };
        Ok((program, compiled))
    }

    fn link(self, job: &Job) -> Result<Program> {
        let compile = |[source, options]: [&[u8]; 2]| {
            let mut object = Program::from_source(self.context, source)?;
            object.compile(self.device, options).map(|()| object)
        };
        let objects = job.units().map(compile).collect::<Result<Vec<_>>>()?;
        Program::link(self.context, self.device, &objects, "")
    }

    /// `None` if the driver rejects the binary.
    ///
    /// # Safety
    /// `binary` must be intact, and made by this driver for such a device.
    pub unsafe fn load(self, binary: &[u8], options: &[u8]) -> Option<Program> {
        // SAFETY: the caller vouches for it.
        let mut program =
            unsafe { Program::from_binary(self.context, self.device, binary) }.ok()?;
        program.build(self.device, options).ok()?;
        Some(program)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_from_a_separate_build_are_complete() -> Result<()> {
        let device = clamber_driver::devices()?[0].0;
        let context = &Context::new(device)?;
        let text = "kernel void idle() {}
                    kernel void busy(global float* out, uint n) { idle(); *out = n; }";
        let job = Job {
            source: text.into(),
            options: ARGUMENT_INFO.into(),
            ..Job::default()
        };
        let (_, compiled) = Driver { context, device }.build_with_separate_signatures(&job)?;
        let mut found: Vec<_> = (compiled.signatures.iter())
            .map(|kernel| {
                let types = kernel.parameters.iter().map(|it| it.type_name.as_str());
                (kernel.name.as_str(), types.collect::<Vec<_>>())
            })
            .collect();
        found.sort();
        assert_eq!(found, [("busy", vec!["float", "uint"]), ("idle", vec![])]);
        Ok(())
    }
}
