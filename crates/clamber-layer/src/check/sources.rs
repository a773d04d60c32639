//! Parses the sources behind a program, and rewrites its kernels. Each is done once.

use std::sync::{Arc, LazyLock};

use clamber_instrument::{Clang, Parameter, Program as Parsed, Source};
use clamber_intercept::driver::programs::kernel_names;
use clamber_intercept::objects::{self as core, Live};
use clamber_report::{Check, Kind, Message};

use super::launch::{self, Level, Rewritten};
use super::objects::{Build, Context, Device, Kernel, Program};
use super::origin::texts;
use super::{Checker, binaries, launcher};

/// The sources behind a program's build for a device. Those of an unknown binary are searched for.
fn build(program: &Live<Program>, device: &Device) -> Result<Arc<Build>, String> {
    let build = &program.executable(device.handle)?.build;
    let found = build.unknown.as_ref().and_then(|binary| {
        let search = || binaries::find_source(program, device, &binary.bytes);
        binary.found.get_or_init(search).as_ref()
    });
    Ok(found.unwrap_or(build).clone())
}

/// Parses sources as a device's compiler sees them.
pub fn parse(context: &Context, device: &Device, units: &[Source]) -> Result<Parsed, String> {
    static CLANG: LazyLock<Result<Clang, String>> =
        LazyLock::new(|| Clang::find().map_err(|error| error.to_string()));
    let probe = |text: &str, options: &str| launch::probe(context, device, text, options);
    Parsed::read(CLANG.as_ref()?, units, &device.facts, &probe).map_err(|it| it.to_string())
}

/// Notes that a program is the source of a binary, for this process and later ones.
pub fn remember_binary(
    program: &Live<Program>,
    device: &Device,
    binary: &[u8],
) -> Result<(), String> {
    let build = build(program, device)?;
    let units = build.named_units(&kernel_names(program.handle))?;
    binaries::remember(binary, build);
    binaries::save(binary, units, &*read(program, device)?);
    Ok(())
}

/// Parses the sources of a program that the current call builds, and sends their warnings.
///
/// No lock may be held, as for [`texts::note`].
pub fn read(program: &Live<Program>, device: &Device) -> Result<Arc<Parsed>, String> {
    texts::note(&build(program, device)?);
    parsed(program, device)
}

fn parsed(program: &Live<Program>, device: &Device) -> Result<Arc<Parsed>, String> {
    let build = build(program, device)?;
    build.readings.get(&device.facts.identity, || {
        let units = build.named_units(&kernel_names(program.handle))?;
        let parsed = parse(&program.context, device, &units)?;
        let mut found = parsed.warnings();
        found.retain(|finding| match finding.kind {
            Kind::SpinLock => launcher::wants(Check::Hangs),
            _ => launcher::wants(Check::Warnings),
        });
        let found = found.into_iter().map(|it| texts::attach(it, &build));
        launcher::send(found.map(Message::Finding));
        Ok(Arc::new(parsed))
    })
}

/// A kernel with checks in it, or why there is none.
pub fn rewritten(
    kernel: &Live<Kernel>,
    device: &Device,
    level: Level,
) -> Result<Arc<Rewritten>, String> {
    let executable = kernel.program.executable(device.handle)?;
    let key = (device.handle, kernel.name.clone(), level);
    executable.rewritten.get(&key, || {
        let parsed = parsed(&core::Kernel::<Checker>::program_of(kernel), device)?;
        Rewritten::new(&parsed, kernel.name.clone(), level).map(Arc::new)
    })
}

/// A kernel's parameters, if its source is known. This is slow, and meant for explanations.
pub fn parameters(kernel: &Live<Kernel>) -> Option<Vec<Parameter>> {
    let device = Device::new(kernel.program.latest_device()?);
    let at = |level| rewritten(kernel, &device, level).ok();
    let rewritten = at(Level::Full).or_else(|| at(Level::Bounds))?;
    Some(rewritten.kernel.parameters.clone())
}

/// One of those.
pub fn parameter(kernel: &Live<Kernel>, index: usize) -> Option<Parameter> {
    parameters(kernel)?.into_iter().nth(index)
}
