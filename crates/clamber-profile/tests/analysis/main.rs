//! The analysis, on made-up events.

mod builds;
mod groups;
mod totals;
mod uploads;

use std::time::Duration;

use clamber_profile::event::*;
use clamber_profile::{Analysis, Outcome};
use clamber_report::Kind;

const MS: Nanos = 1_000_000;
const QUEUE: Id = 1;
const KERNEL: Id = 2;
const CONTEXT: Id = 3;

/// The events of one process, in which each command takes a millisecond.
struct Script {
    events: Vec<Event>,
    now: Nanos,
}

fn gpu() -> Device {
    Device {
        id: 4,
        name: "Big GPU".to_owned(),
        is_cpu: false,
        compute_units: 100,
        max_group: 1024,
        max_sides: [1024, 1024, 64],
        local_memory: 48 << 10,
    }
}

fn kernel() -> Kernel {
    Kernel {
        id: KERNEL,
        name: "scale".to_owned(),
        max_group: 256,
        lanes: 32,
        local_memory: 0,
        requires_group: false,
        allows_uneven_groups: false,
        locations: Vec::new(),
    }
}

fn grid(global: &[u64], local: &[u64]) -> Grid {
    let sides = |sizes: &[u64]| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
    Grid {
        dimensions: global.len() as u8,
        global: sides(global),
        local: (!local.is_empty()).then(|| sides(local)),
    }
}

fn launch(grid: Grid) -> Work {
    Work::Launch {
        kernel: KERNEL,
        grid,
        has_offset: false,
        writes: Vec::new(),
    }
}

impl Script {
    fn new() -> Self {
        Self::with(gpu(), kernel())
    }

    fn with(device: Device, kernel: Kernel) -> Self {
        let process = Event::Process {
            pid: 100,
            name: "app".to_owned(),
            builds_in_workers: false,
        };
        let queue = Event::Queue(Queue {
            id: QUEUE,
            context: CONTEXT,
            device,
        });
        Self {
            events: vec![process, queue, Event::Kernel(kernel)],
            now: MS,
        }
    }

    fn push(&mut self, event: Event) -> &mut Self {
        self.events.push(event);
        self
    }

    fn run(&mut self, work: Work) -> &mut Self {
        let (id, start) = (self.events.len() as Id, self.now);
        self.now += MS;
        let call = Span {
            thread: 100,
            start,
            end: start + 1000,
        };
        // The device's clock is an hour ahead.
        let queued = start + 3_600_000 * MS;
        let times = DeviceTimes {
            queued,
            start: queued,
            end: queued + MS,
            seen: start + MS,
        };
        self.push(Event::Enqueued(Command {
            id,
            queue: Some(QUEUE),
            call,
            blocks: false,
            work,
        }))
        .push(Event::Ended(id, Some(times)))
    }

    fn outcome_after(&self, wall: Duration) -> Outcome {
        let mut analysis = Analysis::new(8, None);
        (self.events.iter()).for_each(|event| analysis.add(0, event.clone()));
        analysis.finish(wall).0
    }

    fn outcome(&self) -> Outcome {
        self.outcome_after(Duration::from_secs(5))
    }

    /// Each finding's kind, count and microseconds at stake.
    fn advice(&self) -> Vec<(Kind, u64, u64)> {
        let findings = self.outcome().report.findings.into_iter();
        let micros = |time: Duration| (time.as_secs_f64() * 1e6).round() as u64;
        let brief = findings.map(|it| (it.kind, it.count, micros(it.at_stake.unwrap())));
        brief.collect()
    }
}
