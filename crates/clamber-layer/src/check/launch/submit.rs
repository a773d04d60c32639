//! Enqueues a checked kernel, or the program's own if all is proved, with what must go before and
//! after it.

use std::sync::Arc;

use clamber_instrument::{Error, Hidden, Launch, Measurement, Plan};
use clamber_intercept::call::guard;
use clamber_intercept::driver::{self, Code, InfoQuery, Owned};
use clamber_intercept::launch::{self, Loan, NdRange, PendingLaunch};
use clamber_report::{Check, Message};
use opencl_sys::CL_KERNEL_WORK_GROUP_SIZE;

use super::arguments::{Binding, mismatches};
use super::builds::Variant;
use super::pending::{self, CheckedLaunch};
use super::shadows::Lease;
use super::{Level, Request, Rewritten, described, started, work_sizes};
use crate::check::ordering::UnresolvedCommand;
use crate::check::verdict::Judge;
use crate::check::{command, launcher, sources};

/// NVIDIA counts a few bytes of its own in a kernel's local memory, which the limit leaves out.
const LOCAL_SLACK: u64 = 16;

/// The largest group that NVIDIA and AMD can launch whatever registers a kernel takes.
const USUAL_GROUP: u64 = 256;

fn failed(code: Code) -> String {
    format!("its checked launch failed with {code}")
}

impl Request<'_> {
    /// Runs the launch with checks. On failure it has not been enqueued, and the reason is given.
    /// `gap` says why the level is not the full one.
    pub(super) fn submit(&self, level: Level, gap: Option<String>) -> Result<(), String> {
        let (queue, range) = (&self.command.queue, self.range);
        let (device, name) = (&queue.device, &self.kernel.name);
        let rewritten = sources::rewritten(self.kernel, device, level)?;
        let has_variables = rewritten.kernel.has_variables();
        let variables = has_variables
            .then(|| self.variables())
            .transpose()?
            .flatten();
        let is_full = level == Level::Full;
        let tracks_writes = is_full && launcher::wants(Check::UninitializedGlobal);
        if rewritten.kernel.follows_pointers() {
            self.lose_track_of_shared_writes();
        }
        let mut binding = Binding::new(&rewritten, self.setup, queue, tracks_writes)?;
        let measurement = match is_full && launcher::wants(Check::Commands) {
            true => queue.measurement(NdRange::padded(range.global, 1)),
            false => Measurement::Nothing,
        };
        let launch = |requires_local| Launch {
            arguments: binding.arguments.clone(),
            shared: binding.shared.clone(),
            dimensions: range.dimensions as usize,
            offset: NdRange::padded(range.offset, 0),
            global: NdRange::padded(range.global, 1),
            local: range.local.map(|local| NdRange::padded(Some(local), 1)),
            requires_local,
            measurement,
        };
        let make_plan = |requires_local| {
            let plan = guard(|| rewritten.kernel.plan(launch(requires_local)));
            plan.ok_or_else(|| Error::Bug.to_string())
        };
        // The checks take registers, which a group may lack unless the compiler knows its size.
        let items = work_sizes::group_items(range).unwrap_or(0);
        let is_large = items > USUAL_GROUP && self.group_is_allowed(items);
        let mut plan = make_plan(is_large)?;
        let mut variant = None;
        if !(is_full && plan.is_proved()) {
            let mut built = self.variant(&rewritten, &plan)?;
            if !is_large && items > built.max_group && self.group_is_allowed(items) {
                plan = make_plan(true)?;
                built = self.variant(&rewritten, &plan)?;
            }
            variant = Some(built);
        }
        pending::make_room(queue.record())?;
        let (launch, unresolved) = match variant {
            Some(variant) => self.enqueue_checked(
                &rewritten,
                variant,
                &mut plan,
                &binding,
                variables.as_deref(),
            )?,
            None => match self.enqueue_proved(&binding) {
                Some(enqueued) => enqueued,
                None => return Ok(()),
            },
        };

        // The kernel is on its way, so nothing from here on may send it again.
        command::note_event(self.command, &unresolved);
        match tracks_writes {
            true => self.lose_track_of_unmarked(&rewritten, &plan),
            false => self.lose_track_of_writes(),
        }
        binding.gaps.extend(gap);
        let gaps = binding
            .gaps
            .iter()
            .map(|gap| self.facts.unchecked(name, gap));
        launcher::send(gaps.chain((level != Level::None).then(|| started(name))));
        pending::track(CheckedLaunch {
            launch,
            facts: self.facts.clone(),
            unresolved,
            rewritten: rewritten.clone(),
            plan,
            reach: binding.reach,
            _written_maps: binding.written_maps,
            queue: queue.record().clone(),
        });
        // Results can then be sent though the program never waits for them.
        let _ = driver::flush(queue.handle);
        if launcher::wants(Check::Host) {
            let findings = mismatches(&rewritten, &self.setup.arguments).into_iter();
            launcher::send(findings.map(|it| Message::Finding(described(self.command, it))));
        }
        Ok(())
    }

    /// Enqueues the program's own kernel. `None` if the driver has refused it.
    fn enqueue_proved(&self, binding: &Binding) -> Option<(PendingLaunch, UnresolvedCommand)> {
        let command = self.command;
        let unresolved = command::enter(command, binding.reach.possible());
        let event = command.forward_with_event();
        let explain = |code| {
            (self.describe_failure(code)).or_else(|| command::common_cause(command, code, &[]))
        };
        command.call.forward_or(explain)?;
        Some((PendingLaunch::without_record(event?), unresolved))
    }

    /// Without memory for its shadow, the launch gets a plan with a smaller one.
    fn enqueue_checked(
        &self,
        rewritten: &Rewritten,
        mut variant: Arc<Variant>,
        plan: &mut Plan,
        binding: &Binding,
        variables: Option<&Owned>,
    ) -> Result<(PendingLaunch, UnresolvedCommand), String> {
        let queue = &self.command.queue;
        let shadow = loop {
            let lease = (plan.shadow()).map(|it| queue.shadows.lease(self.command, it));
            match lease.transpose() {
                Ok(shadow) => break shadow,
                Err(code) => {
                    *plan = (guard(|| rewritten.kernel.step_down(plan)).flatten())
                        .ok_or_else(|| format!("allocating its shadow failed with {code}"))?;
                    variant = self.variant(rewritten, plan)?;
                }
            }
        };
        shadow.iter().for_each(|it| plan.set_epoch(it.epoch));
        self.check_local_memory(&variant, plan, binding)?;
        let pool = queue.context.pool(&queue.device).map_err(failed)?;
        let record = pool.lend().map_err(failed)?;
        let unresolved = command::enter(self.command, binding.reach.possible());
        let launch = self.substitute(&variant, plan, binding, variables, shadow.as_ref(), record);
        let launch = launch.map_err(failed)?;
        if let Some(shadow) = shadow {
            shadow.end(self.command, launch.event(), unresolved.stamp());
        }
        Ok((launch, unresolved))
    }

    /// Gives up the map of each buffer that the kernel may write without marking it, as it does
    /// once the buffer's address has gone where it cannot be followed.
    fn lose_track_of_unmarked(&self, rewritten: &Rewritten, plan: &Plan) {
        let arguments = rewritten
            .kernel
            .parameters
            .iter()
            .zip(&self.setup.arguments);
        for (index, (parameter, argument)) in arguments.enumerate() {
            let marks = |it: &Hidden| matches!(it, Hidden::Written(marked) if *marked == index);
            if parameter.written.is_some() && !plan.hidden.iter().any(marks) {
                argument.memory().inspect(|it| it.assume_written());
            }
        }
    }

    /// Whether the program's kernel may have so large a group, or requires it. Only then may the
    /// checked kernel require it: ROCm takes a required size that it would otherwise refuse.
    fn group_is_allowed(&self, items: u64) -> bool {
        let device = &self.command.queue.device;
        let group = InfoQuery::Group(self.kernel.handle, device.handle);
        let own: Option<usize> = group.value(CL_KERNEL_WORK_GROUP_SIZE);
        let own = own.filter(|_| !device.vendor.understates_kernel_limit());
        items <= own.map_or(device.max_group, |own| own as u64) || self.required_group().is_some()
    }

    /// PoCL aborts the process when a launch has too much, so this cannot be left to the driver.
    fn check_local_memory(
        &self,
        variant: &Variant,
        plan: &Plan,
        binding: &Binding,
    ) -> Result<(), String> {
        let hidden = plan.hidden.iter().map(|hidden| match hidden {
            Hidden::Local(bytes) => *bytes,
            _ => 0,
        });
        let given = binding.arguments.iter().map(|argument| match argument {
            clamber_instrument::Argument::Local(bytes) => *bytes,
            _ => 0,
        });
        let needed = variant.local_memory + hidden.chain(given).sum::<u64>();
        let limit = self.command.queue.device.facts.local_memory;
        match needed > limit + LOCAL_SLACK {
            true => Err(format!(
                "with checks it needs {needed} bytes of local memory, and the device has {limit}"
            )),
            false => Ok(()),
        }
    }

    /// Makes the driver's calls, none of which blocks.
    fn substitute(
        &self,
        variant: &Variant,
        plan: &Plan,
        binding: &Binding,
        variables: Option<&Owned>,
        shadow: Option<&Lease>,
        record: Loan,
    ) -> Result<PendingLaunch, Code> {
        let hidden = Vec::from_iter(plan.hidden.iter().filter_map(|hidden| match hidden {
            Hidden::Value(bytes) => Some(launch::Hidden::Value(bytes)),
            Hidden::Local(size) => Some(launch::Hidden::Local(*size as usize)),
            Hidden::Table(bytes) => Some(launch::Hidden::Table(bytes)),
            Hidden::Variables => Some(launch::Hidden::Buffer(variables)),
            Hidden::Record => Some(launch::Hidden::Record),
            Hidden::Shadow(_) => shadow.map(|it| it.argument(self.command)),
            Hidden::Written(argument) => Some(launch::Hidden::Buffer(
                binding.written_maps[*argument].as_deref(),
            )),
        }));
        (self.command).substitute(&variant.kernel, &self.setup.arguments, &hidden, record)
    }
}
