//! Reads from a program that the driver has built what a worker would have sent.

use clamber_build::Compiled;
use clamber_driver::KernelInfo;
use clamber_intercept::driver::{Handle, InfoQuery, programs};
use opencl_sys::*;

/// What the driver printed cannot be had, so a build with a warning gives `None`.
pub fn compiled(program: Handle, device: Handle) -> Option<Compiled> {
    let log = InfoQuery::Build(program, device).text(CL_PROGRAM_BUILD_LOG);
    (!log.contains("warning")).then_some(())?;
    Some(Compiled {
        log: log.into_bytes(),
        binary: programs::binary(program, device)?,
        kernels: kernel_facts(program)?,
        ..Compiled::default()
    })
}

fn kernel_facts(program: Handle) -> Option<Vec<KernelInfo>> {
    let names = programs::kernel_names(program);
    let facts = names.iter().map(|symbol| {
        let kernel = programs::kernel(program, symbol).ok()?;
        let info = InfoQuery::Kernel(kernel.handle());
        let answers = |index| {
            let info = InfoQuery::Parameter(kernel.handle(), index);
            let name = |query| CL_KERNEL_ARG_ADDRESS_QUALIFIER + query as cl_uint;
            std::array::from_fn(|query| info.try_list(name(query)).map_err(|code| code.0))
        };
        Some(KernelInfo {
            symbol: symbol.to_owned(),
            arguments: (0..=info.value(CL_KERNEL_NUM_ARGS)?).map(answers).collect(),
            attributes: Ok(info.list(CL_KERNEL_ATTRIBUTES)),
        })
    });
    facts.collect()
}
