//! Runs a checked kernel in place of the program's, or else the program's own and says why.

mod arguments;
mod flight;
mod grid;
mod pool;
mod rewritten;
mod submit;

use std::sync::atomic::{AtomicU64, Ordering};

use clamber_report::{Check, Filter, Finding, Message, Settings};
pub use flight::{drain, settle, without_waiting};
pub use grid::Grid;
use opencl_sys::*;
pub use pool::{Shadows, Station};
pub use rewritten::{Level, Rewritten, probe};
use wildmatch::WildMatch;

use crate::call::{Call, Hooked};
use crate::check::command::Command;
use crate::check::objects::{Argument, KERNELS, Kernel, MEMORY};
use crate::check::{explain, launcher, origin};
use crate::driver::{About, Handle};

/// A launch that the program asked for.
struct Request<'a> {
    call: &'a Call<'a>,
    command: &'a Command<'a>,
    kernel: &'a Kernel,
    arguments: &'a [Argument],
    grid: &'a Grid<'a>,
}

/// Why the user does not want a launch checked, if so. `seen` counts the launches of wanted kernels.
fn filtered(settings: &Settings, kernel: &str, seen: &AtomicU64) -> Option<Filter> {
    let matches =
        |patterns: &[String]| patterns.iter().any(|it| WildMatch::new(it).matches(kernel));
    if matches(&settings.excluded_kernels) {
        return Some(Filter::Excluded);
    }
    if !settings.kernels.is_empty() && !matches(&settings.kernels) {
        return Some(Filter::NotChosen);
    }
    match seen
        .fetch_add(1, Ordering::Relaxed)
        .checked_sub(settings.launch_skip)
    {
        None => Some(Filter::Skipped),
        Some(index) if settings.launch_count.is_some_and(|count| index >= count) => {
            Some(Filter::PastCount)
        }
        Some(_) => None,
    }
}

/// Handles the launch of a kernel.
pub fn enqueue(call: &Call, command: &Command, kernel: Handle, grid: &Grid) -> Hooked {
    static SEEN: AtomicU64 = AtomicU64::new(0);
    // PoCL crashes on this, so it is reported beforehand.
    if kernel.0.is_null() && launcher::wants(Check::Api) {
        let help = "check the status of the clCreateKernel that should have made it";
        call.report(explain::fault(
            format!("{} is given a null kernel", call.name),
            help,
        ));
    }
    let Some(kernel) = KERNELS.get(kernel) else {
        command.run(call, &[], |_| None)?;
        let reason = "it was released, or made by an extension";
        launcher::send([launcher::unchecked("<unknown kernel>", reason)]);
        return None;
    };
    origin::note_launch(&kernel.name, kernel.program.is_own);
    let setup = kernel.setup.lock().clone();
    let request = Request {
        call,
        command,
        kernel: &kernel,
        arguments: &setup.arguments,
        grid,
    };
    let reason = if let Some(mut finding) = request.crash_risk() {
        if launcher::wants(Check::Api) {
            finding.message = format!("{} is not valid: {}", call.name, finding.message);
            call.report(finding.in_kernel(&*kernel.name));
        }
        "the launch is not valid".to_owned()
    } else if !request.is_valid() {
        "its sizes or arguments are not valid, though the driver took them".to_owned()
    } else if let Some(filter) = filtered(launcher::settings(), &kernel.name, &SEEN) {
        let kernel = kernel.name.to_string();
        return request.run_native(Message::Omitted { kernel, filter });
    } else if setup.has_exec_info {
        "it was given memory through clSetKernelExecInfo".to_owned()
    } else {
        match request.run_checked() {
            Ok(()) => return Some(()),
            Err(reason) => reason,
        }
    };
    request.run_native(launcher::unchecked(&kernel.name, reason))
}

impl Request<'_> {
    /// The kernel's `reqd_work_group_size`.
    fn required_group(&self) -> Option<[usize; 3]> {
        let group = About::Group(self.kernel.handle, self.command.queue.device.handle);
        let sides = group.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).try_into();
        sides.ok().filter(|sides| *sides != [0; 3])
    }

    fn unset(&self) -> Option<usize> {
        (self.arguments.iter()).position(|argument| matches!(argument, Argument::Unset))
    }

    fn is_in_context(&self) -> bool {
        self.kernel.program.context.handle() == self.command.queue.context.handle()
    }

    /// False if any driver should refuse it, or it has no work-items. Such a launch goes to the
    /// original kernel, so that the program gets the answer that it would have got. So does one
    /// beyond this driver's limits, once the driver has refused the checked kernel.
    fn is_valid(&self) -> bool {
        self.is_in_context()
            && self.unset().is_none()
            && self.grid.is_plausible(self.required_group())
    }

    /// A fault that some drivers answer with a crash, so that it must be reported beforehand.
    fn crash_risk(&self) -> Option<Finding> {
        if let Some(finding) = self.command.malformed_waits() {
            return Some(finding);
        }
        let (mut local, limit) = (0u64, self.command.queue.device.facts.local_memory);
        for (index, argument) in self.arguments.iter().enumerate() {
            match argument {
                Argument::Size(bytes) => local = local.saturating_add(*bytes as u64),
                Argument::Bytes {
                    memory: Some(memory),
                    ..
                } if !MEMORY.holds(memory.handle, memory) => {
                    // A number can happen to equal a handle.
                    let parameter = self.kernel.parameter(index);
                    if let Some(parameter) = parameter.filter(arguments::takes_memory) {
                        return Some(explain::released_argument(&parameter));
                    }
                }
                _ => {}
            }
        }
        (local > limit).then(|| explain::local_memory(local, limit))
    }

    /// Tries all checks, and then bounds alone. Fails with the reason why neither could run.
    fn run_checked(&self) -> Result<(), String> {
        let Err(reason) = self.submit(Level::Full, None) else {
            return Ok(());
        };
        if Level::can_step_down() {
            let gap = format!("only its bounds were checked, because {reason}");
            if self.submit(Level::Bounds, Some(gap)).is_ok() {
                return Ok(());
            }
        }
        Err(reason)
    }

    /// Says that the kernel may write its buffers without marking what it wrote.
    fn lose_track_of_writes(&self) {
        let buffers = self.arguments.iter().filter_map(Argument::memory);
        let writable = buffers.filter(|buffer| buffer.flags & CL_MEM_READ_ONLY == 0);
        writable.for_each(|buffer| buffer.assume_written());
    }

    fn run_native(&self, why: Message) -> Hooked {
        let name = &*self.kernel.name;
        let explain = |code| Some(self.explain(code)?.in_kernel(name));
        self.command.run(self.call, &[], explain)?;
        if !self.grid.is_empty() {
            self.lose_track_of_writes();
            launcher::send([why]);
        }
        Some(())
    }

    fn explain(&self, code: cl_int) -> Option<Finding> {
        let (kernel, device) = (self.kernel, &self.command.queue.device);
        let group = About::Group(kernel.handle, device.handle);
        match code {
            CL_INVALID_CONTEXT if !self.is_in_context() => {
                Some(explain::other_context("the kernel"))
            }
            CL_INVALID_KERNEL_ARGS => {
                let index = self.unset()?;
                Some(explain::unset_argument(
                    index,
                    kernel.parameter(index).as_ref(),
                ))
            }
            CL_INVALID_EVENT_WAIT_LIST | CL_INVALID_CONTEXT => None,
            _ => {
                let limits = grid::Limits {
                    max_group: device.max_group,
                    max_sides: &device.max_group_sides,
                    required: self.required_group(),
                    kernel_max_group: group.value(CL_KERNEL_WORK_GROUP_SIZE),
                };
                self.grid.fault(&limits).or_else(|| {
                    let (used, limit) = (
                        group.value(CL_KERNEL_LOCAL_MEM_SIZE)?,
                        device.facts.local_memory,
                    );
                    (used > limit).then(|| explain::local_memory(used, limit))
                })
            }
        }
    }
}

fn started(kernel: &str) -> Message {
    Message::Started {
        kernel: kernel.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skip_and_count_apply_to_the_chosen_kernels_only() {
        let settings = Settings {
            kernels: vec!["scan_*".into()],
            excluded_kernels: vec!["*_last".into()],
            launch_skip: 1,
            launch_count: Some(2),
            ..Settings::default()
        };
        let seen = AtomicU64::new(0);
        let launches = [
            "sum",
            "scan_a",
            "scan_last",
            "scan_b",
            "sum",
            "scan_c",
            "scan_d",
        ];
        let checked = launches.into_iter();
        let checked = checked.filter(|kernel| filtered(&settings, kernel, &seen).is_none());
        assert_eq!(Vec::from_iter(checked), ["scan_b", "scan_c"]);
    }
}
