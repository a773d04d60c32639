//! Follows the builds of a captured program.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use clamber_intercept::Tool;
use clamber_intercept::call::Call;
use clamber_intercept::decode::{self, Query, Step};
use clamber_intercept::driver::{self, Handle, InfoQuery};
use clamber_intercept::objects::{self as core, Live, Origin};

use super::{Capturer, describe};
use crate::device::Device;
use crate::sources::{Build, Site, Sources, is_readable};

pub struct Program {
    core: core::Program,
    /// With the hash of each build.
    pub sources: Sources<OnceLock<u128>>,
}

impl Deref for Program {
    type Target = core::Program;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Program {
    pub fn new(core: core::Program, handle: Handle, origin: Origin) -> Self {
        let sources = Sources::new(handle, origin);
        Self { core, sources }
    }

    /// Tells its build for a device from builds of other sources, or with other options.
    pub fn hash(&self, device: driver::Device) -> u128 {
        let executable = self.sources.executable(device);
        executable.map_or(0, |it| *it.data.get_or_init(|| describe::hash(&it.build)))
    }
}

fn at_site<R>(
    program: &Live<Program>,
    device: driver::Device,
    work: impl FnOnce(Site) -> R,
) -> Option<R> {
    Some(work(Site {
        program: program.handle,
        context: InfoQuery::Program(program.handle).parent()?,
        device: &Device::new(device),
    }))
}

/// Sources are recorded first, because a callback may launch kernels before the driver returns.
fn compile(
    call: &Call,
    request: &decode::Build<Capturer>,
    program: &Program,
    headers: Vec<(String, String)>,
) -> Option<()> {
    program.sources.options.lock().clone_from(&request.options);
    let take_back = program.source.as_ref().map(|text| {
        let build = Build::of_source(text, request.options.clone(), headers);
        program
            .sources
            .set_build(&request.devices, &Arc::new(build))
    });
    call.forward().map_err(|_| take_back.map(|it| it())).ok()
}

pub fn build(call: &Call, request: &decode::Build<Capturer>) -> Option<()> {
    match &request.step {
        Step::Build(program) => compile(call, request, program, Vec::new())?,
        Step::Compile(program, headers) => {
            let text = |header: &Option<Arc<Program>>| header.as_ref()?.source.clone();
            let headers = (headers.iter()).filter_map(|(name, it)| Some((name.clone(), text(it)?)));
            return compile(call, request, program, headers.collect());
        }
        Step::Link(_, inputs) => {
            call.forward().ok()?;
            let inputs = Vec::from_iter(inputs.iter().map(|it| Some(&it.as_ref()?.sources)));
            (request.program()?.sources).set_link(&request.devices, &inputs, &request.options);
        }
    }
    let program = request.program()?;
    // Included files may change or vanish, and so may the text of a binary's source in memory.
    let read = |site: Site| {
        let build = program.sources.build(site)?;
        if !build.bundle(site)?.headers.is_empty() {
            build.parsed(site, |_| ())?;
        }
        Ok::<_, String>(())
    };
    for &device in &request.devices {
        if is_readable(program.handle, device, program.source.is_some()) {
            at_site(&program, device, read);
        }
    }
    Some(())
}

/// Notes the source of each binary that a query hands out.
pub fn remember_binaries(query: &Query<Capturer>) -> Option<()> {
    let InfoQuery::Program(program) = query.object else {
        return None;
    };
    let (binaries, program) = (
        query.binaries()?,
        Capturer::objects().programs.live(program)?,
    );
    for (device, binary) in binaries {
        at_site(&program, device, |site| {
            program.sources.remember_binary(site, binary)
        });
    }
    Some(())
}
