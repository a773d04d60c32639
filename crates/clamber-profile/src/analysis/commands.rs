//! Follows one process's commands from the call that enqueues them to their end on the device.

use std::collections::HashMap;

use super::Run;
use super::clock::Clock;
use super::contents::Contents;
use super::groups::Remedy;
use crate::event::{Command, DeviceTimes, Grid, Id, Kernel, Operation, Queue, Span, Work};
use crate::trace::{Details, Slice, Track};
use crate::units::sides;

struct QueueState {
    queue: Queue,
    title: String,
    clock: Clock,
}

struct KernelState {
    kernel: Kernel,
    /// Its place in the run's totals.
    index: Option<usize>,
    /// The verdict on its last launch, which the next is likely to share.
    judged: Option<(Grid, Option<Remedy>)>,
}

#[derive(Clone, Copy)]
enum Job {
    Launch {
        index: usize,
        grid: Grid,
        /// Set if its groups are tiny.
        idle_share: Option<f64>,
    },
    Transfer(Operation, u64),
}

struct Pending {
    queue: Id,
    call: Span,
    job: Job,
}

#[derive(Default)]
pub struct Commands {
    queues: HashMap<Id, QueueState>,
    /// The one device that has queues in each context, or `None` if there are several.
    contexts: HashMap<Id, Option<Id>>,
    kernels: HashMap<Id, KernelState>,
    pending: HashMap<Id, Pending>,
}

impl Commands {
    pub fn add_queue(&mut self, queue: Queue) {
        let device = Some(queue.device.id);
        let only = self.contexts.entry(queue.context).or_insert(device);
        *only = only.filter(|_| *only == device);
        let title = match self.queues.remove(&queue.id) {
            Some(earlier) => earlier.title,
            None => format!("queue {} on {}", self.queues.len() + 1, queue.device.name),
        };
        let state = QueueState {
            queue,
            title,
            clock: Clock::default(),
        };
        self.queues.insert(state.queue.id, state);
    }

    pub fn has_several_devices(&self, context: Id) -> bool {
        self.contexts.get(&context) == Some(&None)
    }

    pub fn add_kernel(&mut self, kernel: Kernel) {
        let state = KernelState {
            kernel,
            index: None,
            judged: None,
        };
        self.kernels.insert(state.kernel.id, state);
    }

    pub fn release(&mut self, kernel: Id) {
        self.kernels.remove(&kernel);
    }

    pub fn pending(&self) -> u64 {
        self.pending.len() as u64
    }

    pub fn enqueued(&mut self, pid: u32, command: Command, contents: &mut Contents, run: &mut Run) {
        let (id, call) = (command.id, command.call);
        let job = match command.work {
            Work::Transfer(operation, bytes) => {
                run.transfers.count(operation, bytes);
                if command.queue.is_none() {
                    run.transfers.time(operation, bytes, call.length());
                }
                Some(Job::Transfer(operation, bytes))
            }
            Work::Launch {
                kernel,
                grid,
                has_offset,
                writes,
            } => {
                contents.launched(&writes);
                (command.queue).and_then(|queue| self.launch(queue, kernel, grid, has_offset, run))
            }
        };
        let Some(job) = job else { return };
        let (totals, verb, category) = match (command.blocks, command.queue) {
            (true, _) => (&mut run.profile.waiting, "blocking ", "wait"),
            (false, Some(_)) => (&mut run.profile.enqueueing, "enqueue ", "enqueue"),
            (false, None) => (&mut run.profile.enqueueing, "", "transfer"),
        };
        totals.add(call);
        if let Some(trace) = &mut run.trace {
            let name = verb.to_owned() + job.name(&run.kernels);
            let slice = Slice {
                details: &job.details(),
                flow: command.queue.map(|_| id),
                ..Slice::new(&name, category)
            };
            trace.on_thread(pid, call, slice);
        }
        if let Some(queue) = command.queue {
            self.pending.insert(id, Pending { queue, call, job });
        }
    }

    fn launch(
        &mut self,
        queue: Id,
        kernel: Id,
        grid: Grid,
        has_offset: bool,
        run: &mut Run,
    ) -> Option<Job> {
        let device = &self.queues.get(&queue)?.queue.device;
        let state = self.kernels.get_mut(&kernel)?;
        let kernel = &state.kernel;
        let index = || run.kernels.index(&kernel.name, &device.name);
        let index = *state.index.get_or_insert_with(index);
        let remedy = match state.judged {
            Some((judged, remedy)) if judged == grid => remedy,
            _ => Remedy::find(&grid, kernel, device),
        };
        state.judged = Some((grid, remedy));

        let launches = &mut run.kernels.all[index];
        launches.tally(grid).count += 1;
        let is_tiny = launches.tiny.add(grid, has_offset, remedy, kernel);
        Some(Job::Launch {
            index,
            grid,
            idle_share: remedy.filter(|_| is_tiny).map(|it| it.idle_share()),
        })
    }

    pub fn ended(&mut self, pid: u32, id: Id, times: Option<DeviceTimes>, run: &mut Run) {
        let Some(Pending { queue, call, job }) = self.pending.remove(&id) else {
            return;
        };
        // Drivers have been known to leave a stamp at 0, which would make a command last for years.
        let is_possible = |it: &DeviceTimes| {
            let waited = it.seen.saturating_sub(call.start);
            it.end >= it.start && (it.end - it.start) / 2 <= waited + 1_000_000
        };
        let Some(times) = times.filter(is_possible) else {
            return run.untimed += 1;
        };
        let nanos = times.end - times.start;
        let category = match job {
            Job::Transfer(operation, bytes) => {
                run.transfers.time(operation, bytes, nanos);
                "transfer"
            }
            Job::Launch {
                index,
                grid,
                idle_share,
            } => {
                let launches = &mut run.kernels.all[index];
                launches.tally(grid).time(nanos);
                launches.tiny.time(nanos, idle_share.unwrap_or(0.0));
                "kernel"
            }
        };
        if let Some((trace, state)) = run.trace.as_mut().zip(self.queues.get_mut(&queue)) {
            let slice = Slice {
                details: &job.details(),
                flow: Some(id),
                ..Slice::new(job.name(&run.kernels), category)
            };
            let when = state.clock.place(call, times);
            trace.on_track(pid, (Track::Queue(queue), &state.title), when, slice);
        }
    }
}

impl Job {
    fn name<'a>(&self, kernels: &'a super::Kernels) -> &'a str {
        match *self {
            Self::Launch { index, .. } => &kernels.all[index].name,
            Self::Transfer(operation, _) => operation.name(),
        }
    }

    fn details(&self) -> Details<'static> {
        match *self {
            Self::Transfer(_, bytes) => Details::Transfer { bytes },
            Self::Launch { grid, .. } => Details::Launch {
                range: sides(grid.used(&grid.global)),
                group: (grid.local).map_or_else(|| "driver's".into(), |it| sides(grid.used(&it))),
            },
        }
    }
}
