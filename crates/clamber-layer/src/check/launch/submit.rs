//! Enqueues a checked kernel, with what must go before and after it.

use std::sync::Arc;

use clamber_instrument::{Error, Hidden, Launch, Plan, RECORD_BYTES};
use clamber_report::{Check, Message};
use opencl_sys::CL_KERNEL_WORK_GROUP_SIZE;

use super::arguments::{Binding, mismatches};
use super::flight::{self, Flight, Payload};
use super::grid::padded;
use super::pool::{Record, Shadow};
use super::rewritten::{Variant, set_buffer, set_bytes, set_size};
use super::{Level, Request, started};
use crate::call::guard;
use crate::check::launcher;
use crate::check::objects::Argument;
use crate::driver::{self, About, Class, Code, Owned, call};

/// NVIDIA counts a few bytes of its own in a kernel's local memory, which the limit leaves out.
const LOCAL_SLACK: u64 = 16;

/// The largest group that NVIDIA and AMD can launch whatever registers a kernel takes.
const USUAL_GROUP: u64 = 256;

/// A kernel that the driver has accepted.
struct Submitted {
    event: Owned,
    /// The read of its record.
    fetched: Result<Owned, Code>,
    shadows: Vec<Arc<Shadow>>,
}

/// The size of each shadow, in whole words, which drivers fill fastest.
fn shadow_sizes(plan: &Plan) -> Vec<u64> {
    let sizes = plan.hidden.iter().filter_map(|hidden| match hidden {
        Hidden::Shadow(bytes) => Some((*bytes).max(1).next_multiple_of(4)),
        _ => None,
    });
    sizes.collect()
}

impl Request<'_> {
    /// Runs the launch with checks. On failure it has not been enqueued, and the reason is given.
    /// `gap` says why the level is not the full one.
    pub(super) fn submit(&self, level: Level, gap: Option<String>) -> Result<(), String> {
        let (queue, grid) = (&self.command.queue, self.grid);
        let (device, name) = (&queue.device, &self.kernel.name);
        let rewritten = self.kernel.program.rewritten(device, name, level)?;
        let is_full = level == Level::Full;
        let tracks_writes = is_full && launcher::wants(Check::UninitializedGlobal);
        let mut binding = Binding::new(&rewritten, self.arguments, queue, tracks_writes)?;
        let measures = is_full && launcher::wants(Check::Commands) && queue.has_rivals();
        let launch = |requires_local| Launch {
            arguments: binding.arguments.clone(),
            dimensions: grid.dimensions as usize,
            offset: padded(grid.offset, 0),
            global: padded(grid.global, 1),
            local: grid.local.map(|local| padded(Some(local), 1)),
            requires_local,
            measure_extents: measures,
        };
        let prepare = |requires_local| -> Result<_, String> {
            let plan = guard(|| rewritten.kernel.plan(launch(requires_local)));
            let plan = plan.ok_or_else(|| Error::Bug.to_string())?;
            Ok((rewritten.variant(&plan, &queue.context, device)?, plan))
        };
        // The checks take registers, which a group may lack unless the compiler knows its size.
        let items = grid.group_items().unwrap_or(0);
        let is_large = items > USUAL_GROUP && self.group_is_allowed(items);
        let (mut variant, mut plan) = prepare(is_large)?;
        if !is_large && items > variant.max_group && self.group_is_allowed(items) {
            (variant, plan) = prepare(true)?;
        }
        self.check_local_memory(&variant, &plan, &binding)?;

        flight::make_room(queue, !shadow_sizes(&plan).is_empty())?;
        let failed = |code| format!("its checked launch failed with {code}");
        let station = queue.context.station(device).map_err(failed)?;
        let mut record = station.take_record().map_err(failed)?;
        let ticket = self.command.enter(binding.reach.possible());
        let submitted = match self.hand_over(&variant, &plan, &binding, &record) {
            Ok(submitted) => submitted,
            Err(code) => {
                // Memory may be what ran out. The record may have a fill pending, so it goes too.
                queue.shadows.lock().clear();
                return Err(failed(code));
            }
        };
        record.is_clean = false;

        // The kernel is on its way, so nothing from here on may send it again.
        self.call.answer();
        if self.command.wants_event()
            && let Ok(event) = Owned::retain(submitted.event.handle(), Class::Event)
        {
            self.command.give_event(event.handle(), &ticket);
            std::mem::forget(event);
        }
        if !tracks_writes {
            self.lose_track_of_writes();
        }
        binding.gaps.extend(gap);
        let gaps = binding
            .gaps
            .iter()
            .map(|gap| launcher::unchecked(name, gap));
        launcher::send(gaps.chain([started(name)]));
        let payload = Payload {
            rewritten: rewritten.clone(),
            plan,
            reach: binding.reach,
            measures,
            record,
            station,
            _shadows: submitted.shadows,
            _written_maps: binding.written_maps,
        };
        let flight = Flight::new(queue, ticket, submitted.event, submitted.fetched, payload);
        flight::track(flight);
        // Results can then be sent though the program never waits for them.
        // SAFETY: the queue is the call's.
        let _ = unsafe { call!(clFlush(queue.handle.0)) };
        if launcher::wants(Check::Host) {
            let findings = mismatches(&rewritten, self.arguments);
            launcher::send(findings.into_iter().map(Message::Finding));
        }
        Ok(())
    }

    /// Whether the program's kernel may have so large a group, or requires it. Only then may the
    /// checked kernel require it: ROCm takes a required size that it would otherwise refuse.
    fn group_is_allowed(&self, items: u64) -> bool {
        let device = &self.command.queue.device;
        let group = About::Group(self.kernel.handle, device.handle);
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
    fn hand_over(
        &self,
        variant: &Variant,
        plan: &Plan,
        binding: &Binding,
        record: &Record,
    ) -> Result<Submitted, Code> {
        let queue = &self.command.queue;
        let sizes = shadow_sizes(plan);
        let mut pool = queue.shadows.lock();
        let shadows = pool.take(queue.context.handle(), queue.is_in_order(), &sizes)?;

        let kernel = variant.kernel.lock();
        for (index, argument) in self.arguments.iter().enumerate() {
            match argument {
                Argument::Bytes { bytes, .. } => set_bytes(&kernel, index, bytes)?,
                Argument::Size(size) => set_size(&kernel, index, *size)?,
                Argument::Unset | Argument::Pointer => unreachable!("binding refuses these"),
            }
        }
        let mut unset = shadows.iter().map(|shadow| &shadow.buffer);
        for (index, hidden) in (self.arguments.len()..).zip(&plan.hidden) {
            let set = |buffer: Option<&Owned>| match buffer {
                Some(buffer) => set_buffer(&kernel, index, buffer),
                None => set_size(&kernel, index, size_of::<usize>()),
            };
            match hidden {
                Hidden::Value(bytes) => set_bytes(&kernel, index, bytes),
                Hidden::Local(size) => set_size(&kernel, index, *size as usize),
                Hidden::Record => set(Some(&record.buffer)),
                Hidden::Shadow(_) => set(unset.next()),
                Hidden::Written(argument) => set(binding.written_maps[*argument].as_deref()),
            }?;
        }

        let dirty = (!record.is_clean).then_some((&record.buffer, RECORD_BYTES as u64));
        let dirty = shadows.iter().map(|it| &it.buffer).zip(sizes).chain(dirty);
        let fills =
            dirty.map(|(it, size)| driver::fill(queue.handle, it.handle(), 0..size, 0, &[]));
        let fills: Vec<_> = fills.collect::<Result<_, _>>()?;
        let mut waits = self.command.waits.to_vec();
        if !queue.is_in_order() {
            waits.extend(fills.iter().map(Owned::handle));
        }
        let event = self.grid.enqueue(queue.handle, &kernel, &waits)?;
        Ok(Submitted {
            // SAFETY: the record goes into a flight, which leaves it alone until the read has ended.
            fetched: unsafe { record.fetch(queue.handle, &event) },
            event,
            shadows,
        })
    }
}
