//! Runs a checked kernel in place of the program's, or else the program's own and says why.

mod arguments;
mod builds;
mod facts;
mod images;
mod pending;
mod rewritten;
mod shadows;
mod submit;
mod variables;
mod work_sizes;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clamber_intercept::decode::Launch;
use clamber_intercept::driver::InfoQuery;
use clamber_intercept::launch::NdRange;
use clamber_intercept::objects::{self as core, Live, Setup};
use clamber_report::{Check, Finding, Message};
pub use facts::{Facts, described};
use opencl_sys::*;
pub use pending::{collect_ended, drain, exit, without_waiting};
pub use rewritten::{Level, Rewritten};
pub use shadows::Shadows;

use crate::capture::Subject;
use crate::check::command::{self, Command};
use crate::check::objects::{Argument, Kernel, Program, objects};
use crate::check::verdict::Judge;
use crate::check::{Checker, explain, launcher, sources};

/// A launch that the program asked for.
struct Request<'a> {
    command: &'a Command<'a>,
    kernel: &'a Live<'a, Kernel>,
    setup: &'a Setup<Checker>,
    range: &'a NdRange<'a>,
    facts: Arc<Facts>,
}

/// Handles the launch of a kernel.
pub fn enqueue<'a>(command: &'a Command<'a>, launch: &'a Launch<'a, Checker>) -> Option<()> {
    static SEEN: AtomicU64 = AtomicU64::new(0);
    let call = command.call;
    let Some(kernel) = &launch.kernel else {
        command::run(command, &[], |_| None)?;
        let reason = "it was made by an extension";
        launcher::send([launcher::unchecked("<unknown kernel>", reason)]);
        return None;
    };
    let setup = kernel.setup.lock().clone();
    let request = Request {
        command,
        kernel,
        setup: &setup,
        range: &launch.range,
        facts: Facts::of(command, kernel, &launch.range).clone(),
    };
    let reason = if let Some(mut finding) = request.crash_risk() {
        if launcher::wants(Check::Api) {
            finding.message = format!("{} is not valid: {}", call.name, finding.message);
            call.report(described(command, finding));
        }
        "the launch is not valid".to_owned()
    } else if !request.is_valid() {
        "its sizes or arguments are not valid, though the driver took them".to_owned()
    } else if let Some(filter) = launcher::settings().selection.filter(&kernel.name, &SEEN) {
        let kernel = kernel.name.to_string();
        return request.run_unchecked(Message::Omitted { kernel, filter });
    } else {
        return request.capturing(|| match request.run_checked() {
            Ok(()) => Some(()),
            Err(reason) => request.run_unchecked(request.facts.unchecked(&kernel.name, reason)),
        });
    };
    request.run_native(launcher::unchecked(&kernel.name, reason))
}

impl Request<'_> {
    /// The kernel's `reqd_work_group_size`.
    fn required_group(&self) -> Option<[usize; 3]> {
        let group = InfoQuery::Group(self.kernel.handle, self.command.queue.device.handle);
        let sides = group.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).try_into();
        sides.ok().filter(|sides| *sides != [0; 3])
    }

    fn unset(&self) -> Option<usize> {
        (self.setup.arguments.iter()).position(|argument| matches!(argument, Argument::Unset))
    }

    fn is_in_context(&self) -> bool {
        self.kernel.program.context.key() == self.command.queue.context.key()
    }

    /// False if any driver should refuse it, or it has no work-items. Such a launch goes to the
    /// original kernel, so that the program gets the answer that it would have got. So does one
    /// beyond this driver's limits, once the driver has refused the checked kernel.
    fn is_valid(&self) -> bool {
        let waits = self.command.waits;
        self.is_in_context()
            && waits.has_list == (waits.count > 0)
            && self.unset().is_none()
            && work_sizes::is_plausible(self.range, self.required_group())
    }

    /// A fault that some drivers answer with a crash, so that it must be reported beforehand.
    fn crash_risk(&self) -> Option<Finding> {
        let sizes = self.setup.arguments.iter().map(|argument| match argument {
            Argument::Size(bytes) => *bytes as u64,
            _ => 0,
        });
        let local = sizes.fold(0, u64::saturating_add);
        let limit = self.command.queue.device.facts.local_memory;
        (local > limit).then(|| explain::local_memory(local, limit))
    }

    /// Has `run` enqueue the launch. Under `--capture`, it is saved if it has a new finding.
    fn capturing(&self, run: impl FnOnce() -> Option<()>) -> Option<()> {
        let Some(recorder) = launcher::recorder() else {
            return run();
        };
        let (facts, program) = (
            self.facts.clone(),
            core::Kernel::<Checker>::program_of(self.kernel),
        );
        let site = Program::site(&program, &self.command.queue.device);
        let subject = Subject {
            kernel: self.kernel,
            range: self.range,
            number: facts.numbers.0,
            build: program.sources.build(site),
            site,
            is_wanted: Box::new(move || {
                collect_ended();
                facts.is_first_at_fault.load(Ordering::Relaxed)
            }),
        };
        recorder.record(self.command, subject, || _ = run())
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
        let buffers = self.setup.arguments.iter().filter_map(Argument::memory);
        let writable = buffers.filter(|buffer| buffer.flags & CL_MEM_READ_ONLY == 0);
        writable.for_each(|buffer| buffer.assume_written());
        self.lose_track_of_shared_writes();
    }

    /// The same for the shared memory that it may reach through stored pointers.
    fn lose_track_of_shared_writes(&self) {
        if launcher::wants(Check::UninitializedGlobal) {
            let ranges = objects()
                .shared
                .of_context(self.command.queue.context.key());
            ranges.iter().for_each(|range| range.assume_written());
        }
    }

    /// Runs a valid launch without checks.
    fn run_unchecked(&self, why: Message) -> Option<()> {
        if self.shares_variables() {
            let Err(cause) = self.submit(Level::None, None) else {
                launcher::send([why]);
                return Some(());
            };
            let reason = format!(
                "it ran with other copies of the program's variables than the checked kernels \
                 have, so results may be wrong: {cause}"
            );
            launcher::send([launcher::unchecked(&self.kernel.name, reason)]);
        }
        self.run_native(why)
    }

    fn run_native(&self, why: Message) -> Option<()> {
        command::run(self.command, &[], |code| self.describe_failure(code))?;
        if !work_sizes::is_empty(self.range) {
            self.lose_track_of_writes();
            launcher::send([why]);
        }
        Some(())
    }

    fn describe_failure(&self, code: cl_int) -> Option<Finding> {
        Some(described(self.command, self.explain(code)?))
    }

    fn explain(&self, code: cl_int) -> Option<Finding> {
        let (kernel, device) = (self.kernel, &self.command.queue.device);
        let group = InfoQuery::Group(kernel.handle, device.handle);
        match code {
            CL_INVALID_KERNEL_ARGS => {
                let index = self.unset()?;
                Some(explain::unset_argument(
                    index,
                    sources::parameter(kernel, index).as_ref(),
                ))
            }
            CL_INVALID_EVENT_WAIT_LIST | CL_INVALID_CONTEXT => None,
            _ => {
                let limits = work_sizes::Limits {
                    max_group: device.max_group,
                    max_sides: &device.max_group_sides,
                    required: self.required_group(),
                    kernel_max_group: group.value(CL_KERNEL_WORK_GROUP_SIZE),
                };
                work_sizes::explain(self.range, &limits).or_else(|| {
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
