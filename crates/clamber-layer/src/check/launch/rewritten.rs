//! Kernels with checks in them, and the programs that the driver builds from those.

use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use clamber_driver::NO_WARNINGS;
use clamber_instrument::{PROBE_BYTES, Plan};
use clamber_report::{Check, Settings};
use opencl_sys::*;
use parking_lot::Mutex;

use super::{Grid, flight};
use crate::check::objects::{Context, Device};
use crate::check::{explain, launcher};
use crate::driver::{self, About, Code, Owned, call, programs};
use crate::registry::Memo;

/// Names a directory that gets each rewritten source and its build log.
const DUMP: &str = "CLAMBER_CHECK_DUMP";

/// How much a kernel checks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Level {
    Full,
    Bounds,
}

impl Level {
    /// Whether bounds alone are a part, and not all, of what the user wants of a kernel.
    pub fn can_step_down() -> bool {
        use Check::*;
        let of_memory = [Races, Uninitialized, UninitializedGlobal, Access];
        let others = [Barriers, Hangs, Commands];
        of_memory.into_iter().any(launcher::wants)
            || launcher::wants(Bounds) && others.into_iter().any(launcher::wants)
    }

    fn settings(self) -> Settings {
        let mut settings = launcher::settings().clone();
        if self == Self::Bounds {
            settings.checks = [Check::Bounds].into();
        }
        settings
    }
}

/// One kernel with checks in it.
pub struct Rewritten {
    pub name: Arc<str>,
    pub kernel: Arc<clamber_instrument::Kernel>,
    variants: Memo<String, Result<Arc<Variant>, String>>,
}

/// A rewritten kernel as the driver built it.
pub struct Variant {
    /// Locked from its first argument to its enqueuing.
    pub kernel: Mutex<Owned>,
    /// What it needs beside its arguments.
    pub local_memory: u64,
    /// The largest group that the driver says it can have.
    pub max_group: u64,
}

impl Rewritten {
    pub fn new(
        program: &clamber_instrument::Program,
        name: Arc<str>,
        level: Level,
    ) -> Result<Self, String> {
        let kernel = program.kernel(&name, &level.settings());
        Ok(Self {
            kernel: Arc::new(kernel.map_err(|it| it.to_string())?),
            name,
            variants: Memo::default(),
        })
    }

    /// The kernel that a plan needs, built on first use.
    pub fn variant(
        &self,
        plan: &Plan,
        context: &Context,
        device: &Device,
    ) -> Result<Arc<Variant>, String> {
        self.variants.get(plan.variant.clone(), || {
            let units = self.kernel.sources(plan);
            let kernel = build(context, device, &units, &self.name)
                .map_err(|cause| format!("the driver cannot build it with checks: {cause}"))?;
            flight::drain_at_exit();
            let group = About::Group(kernel.handle(), device.handle);
            Ok(Arc::new(Variant {
                local_memory: group.value(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
                max_group: group.value(CL_KERNEL_WORK_GROUP_SIZE).unwrap_or(usize::MAX) as u64,
                kernel: Mutex::new(kernel),
            }))
        })
    }
}

fn dump(kernel: &str, text: &str, options: &str, log: &str) {
    let Some(directory) = std::env::var_os(DUMP) else {
        return;
    };
    let key = clamber_cache::cache_key([text, options]);
    let path = Path::new(&directory).join(format!("{kernel}-{}", &key[..8]));
    // A dump that cannot be written must not cost the check.
    let _ = std::fs::create_dir_all(&directory);
    let _ = std::fs::write(path.with_extension("cl"), text);
    let _ = std::fs::write(
        path.with_extension("log"),
        format!("options: {options}\n{log}"),
    );
}

/// Builds one unit, or compiles and links several, and makes one of their kernels.
fn build(
    context: &Context,
    device: &Device,
    units: &[(String, String)],
    name: &str,
) -> Result<Owned, String> {
    let (context, options_end) = (context.handle(), device.vendor.checking_options());
    let device = device.handle;
    let mut objects = Vec::new();
    for (text, options) in units {
        // PoCL counts warnings on the program's standard error.
        let text = format!("{NO_WARNINGS}\n{text}");
        let options = &format!("{options}{options_end}");
        // Written first as well, in case the compiler crashes.
        dump(name, &text, options, "");
        let program = programs::with_source(context, &text).map_err(|code| code.to_string())?;
        let built = match units.len() {
            1 => programs::build(&program, device, options),
            _ => programs::compile(&program, device, options),
        };
        let log = About::Build(program.handle(), device).text(CL_PROGRAM_BUILD_LOG);
        dump(name, &text, options, &log);
        built.map_err(|code| explain::first_error(&log).unwrap_or_else(|| code.to_string()))?;
        objects.push(program);
    }
    let program = match objects.len() {
        1 => objects.remove(0),
        _ => programs::link(context, device, &objects).map_err(|code| code.to_string())?,
    };
    programs::kernel(program.handle(), name).map_err(|code| code.to_string())
}

/// Sets an argument to some bytes.
pub fn set_bytes(kernel: &Owned, index: usize, bytes: &[u8]) -> Result<(), Code> {
    let value = bytes.as_ptr().cast();
    // SAFETY: the kernel is alive and the caller's alone, and any handle in the bytes is alive.
    unsafe {
        call!(clSetKernelArg(
            kernel.raw(),
            index as cl_uint,
            bytes.len(),
            value
        ))
    }
}

/// Sets an argument to a buffer.
pub fn set_buffer(kernel: &Owned, index: usize, buffer: &Owned) -> Result<(), Code> {
    set_bytes(
        kernel,
        index,
        &buffer.raw().expose_provenance().to_ne_bytes(),
    )
}

/// Sets an argument to so much local memory.
pub fn set_size(kernel: &Owned, index: usize, size: usize) -> Result<(), Code> {
    // SAFETY: the kernel is alive and the caller's alone.
    unsafe { call!(clSetKernelArg(kernel.raw(), index as cl_uint, size, null())) }
}

/// Does what [`clamber_instrument::Probe`] says.
pub fn probe(
    context: &Context,
    device: &Device,
    text: &str,
    options: &str,
) -> Result<Vec<u8>, String> {
    let kernel = build(context, device, &[(text.into(), options.into())], "probe")?;
    let run = || -> Result<_, Code> {
        let queue = context.station(device)?.queue();
        let buffer = driver::buffer(context.handle(), CL_MEM_READ_WRITE, PROBE_BYTES as u64)?;
        driver::fill(queue, buffer.handle(), 0..PROBE_BYTES as u64, 0, &[])?;
        set_buffer(&kernel, 0, &buffer)?;
        Grid::ONE.enqueue(queue, &kernel, &[])?;
        let mut answer = vec![0u8; PROBE_BYTES];
        let out = answer.as_mut_ptr().cast();
        // SAFETY: the handles are alive, and the read is over when the call returns.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue.0,
                buffer.raw(),
                CL_TRUE,
                0,
                PROBE_BYTES,
                out,
                0,
                null(),
                null_mut()
            ))
        }?;
        Ok(answer)
    };
    run().map_err(|code| code.to_string())
}
