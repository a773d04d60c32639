//! Parses the sources behind a program, and rewrites its kernels. Each is done once.

use std::sync::Arc;

use clamber_instrument::{Parameter, Program as Parsed};
use clamber_intercept::objects::{self as core, Live};
use clamber_report::{Check, Kind, Message};

use super::launch::{Level, Rewritten};
use super::objects::{Kernel, Program};
use super::origin::texts;
use super::{Checker, launcher};
use crate::device::Device;

/// Parses the sources of a program that the current call builds, and sends their warnings.
///
/// No lock may be held, as for [`texts::note`].
pub fn read(program: &Live<Program>, device: &Device) -> Result<Arc<Parsed>, String> {
    let site = Program::site(program, device);
    let build = program.sources.build(site)?;
    texts::note(&build);
    if launcher::recorder().is_some() {
        let _ = build.bundle(site);
    }
    parsed(program, device)
}

fn parsed(program: &Live<Program>, device: &Device) -> Result<Arc<Parsed>, String> {
    let site = Program::site(program, device);
    let build = program.sources.build(site)?;
    build.parsed(site, |parsed| {
        let mut found = parsed.warnings();
        found.retain(|finding| match finding.kind {
            Kind::SpinLock => launcher::wants(Check::Hangs),
            _ => launcher::wants(Check::Warnings),
        });
        let found = found.into_iter().map(|it| texts::attach(it, &build));
        launcher::send(found.map(Message::Finding));
    })
}

/// A kernel with checks in it, or why there is none.
pub fn rewritten(
    kernel: &Live<Kernel>,
    device: &Device,
    level: Level,
) -> Result<Arc<Rewritten>, String> {
    let executable = kernel.program.sources.executable(device.handle)?;
    let key = (device.handle, kernel.name.clone(), level);
    executable.data.rewritten.get(&key, || {
        let parsed = parsed(&core::Kernel::<Checker>::program_of(kernel), device)?;
        Rewritten::new(&parsed, kernel.name.clone(), level).map(Arc::new)
    })
}

/// A kernel's parameters, if its source is known. This is slow, and meant for explanations.
pub fn parameters(kernel: &Live<Kernel>) -> Option<Vec<Parameter>> {
    let device = Device::new(kernel.program.sources.latest_device()?);
    let at = |level| rewritten(kernel, &device, level).ok();
    let rewritten = at(Level::Full).or_else(|| at(Level::Bounds))?;
    Some(rewritten.kernel.parameters.clone())
}

/// One of those.
pub fn parameter(kernel: &Live<Kernel>, index: usize) -> Option<Parameter> {
    parameters(kernel)?.into_iter().nth(index)
}
