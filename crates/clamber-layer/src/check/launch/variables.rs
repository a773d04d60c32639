//! The buffer in which a program's rewritten kernels keep its program-scope variables.

use std::sync::Arc;

use clamber_instrument::Variables;
use clamber_intercept::driver::Owned;
use clamber_intercept::launch::run_once;
use clamber_intercept::objects as core;

use super::{Level, Request};
use crate::check::{Checker, sources};
use crate::sources::compile;

impl Request<'_> {
    /// The buffer, if the program needs one. It is set up on first use. If that fails, the
    /// program's own kernels and variables are used throughout.
    pub(super) fn variables(&self) -> Result<Option<Arc<Owned>>, String> {
        let (context, device) = (&self.command.queue.context, &self.command.queue.device);
        let executable = self.kernel.program.sources.executable(device.handle)?;
        executable.data.variables.get(&device.handle, || {
            let program = core::Kernel::<Checker>::program_of(self.kernel);
            let variables = sources::read(&program, device)?.variables();
            let failed = |cause: &dyn ToString| {
                let cause = cause.to_string();
                format!("its program's variables cannot be shared between kernels: {cause}")
            };
            let Some(Variables { bytes, sources }) = variables.map_err(|it| failed(&it))? else {
                return Ok(None);
            };
            let options = device.vendor.checking_options();
            let job = compile::job(sources, options);
            let kernel = compile::build_here(context.handle(), device, &job, Variables::KERNEL)
                .map(|(_, kernel)| kernel);
            let kernel = kernel.map_err(|it| failed(&it))?;
            let ran = (context.pool(device)).and_then(|it| run_once(&it, kernel, bytes as usize));
            let (buffer, _) = ran.map_err(|it| failed(&it))?;
            Ok(Some(Arc::new(buffer)))
        })
    }

    /// Whether the kernel must be rewritten even to run unchecked, since it uses that buffer.
    pub(super) fn shares_variables(&self) -> bool {
        let device = &self.command.queue.device;
        matches!(self.variables(), Ok(Some(_)))
            && sources::rewritten(self.kernel, device, Level::None)
                .is_ok_and(|it| it.kernel.has_variables())
    }
}
