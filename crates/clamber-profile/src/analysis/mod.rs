//! Turns the events of any number of processes into totals, advice and a trace, as they come.

mod builds;
mod clock;
mod commands;
mod contents;
mod groups;
mod totals;
mod uploads;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use clamber_report::{Finding, Report, Unchecked, counted};

use crate::event::{Build, Call, Event, Span, Step};
use crate::profile::{CallTotals, Outcome, Profile};
use crate::trace::{Details, Slice, Trace, Track};
use crate::units::{seconds, time};
use builds::{Builds, History};
use commands::Commands;
use contents::Contents;
use totals::{Kernels, Transfers};
use uploads::Needless;

/// In a run that takes longer than this apart from its builds,
const LONG_RUN_SECONDS: f64 = 10.0;
/// advice is dropped that has less than this share of the time at stake.
const NEGLIGIBLE_SHARE: f64 = 0.001;

const NEVER_ATTACHED: &str = "no process of the command loaded the profiler";

#[derive(Default)]
struct Process {
    pid: u32,
    commands: Commands,
    contents: Contents,
    builds: History,
}

/// What all processes add to.
#[derive(Default)]
struct Run<'a> {
    profile: Profile,
    transfers: Transfers,
    kernels: Kernels,
    /// Commands that were never seen to end.
    unfinished: u64,
    /// Commands that ended without times.
    untimed: u64,
    trace: Option<Trace<'a>>,
}

/// The state of a run so far.
pub struct Analysis<'a> {
    processes: BTreeMap<u64, Process>,
    run: Run<'a>,
    builds: Builds,
    needless: Needless,
    gaps: BTreeSet<String>,
}

impl CallTotals {
    fn add(&mut self, span: Span) {
        self.count += 1;
        self.seconds += seconds(span.length());
    }
}

impl<'a> Analysis<'a> {
    /// A run on a machine with this many cores, which has had no event yet.
    pub fn new(cores: u64, trace: Option<Trace<'a>>) -> Self {
        Self {
            processes: BTreeMap::new(),
            run: Run {
                trace,
                ..Run::default()
            },
            builds: Builds::new(cores),
            needless: Needless::default(),
            gaps: BTreeSet::new(),
        }
    }

    /// Takes the next event of the process with this number.
    pub fn add(&mut self, number: u64, event: Event) {
        let (process, run) = (self.processes.entry(number).or_default(), &mut self.run);
        let pid = process.pid;
        match event {
            Event::Process {
                pid,
                name,
                builds_in_workers,
            } => {
                process.pid = pid;
                process.builds.builds_in_workers = builds_in_workers;
                run.profile.processes += 1;
                if let Some(trace) = &mut run.trace {
                    trace.begin_process(pid, &name);
                }
            }
            Event::Queue(queue) => {
                if !run.profile.devices.contains(&queue.device.name) {
                    run.profile.devices.push(queue.device.name.clone());
                }
                process.commands.add_queue(queue);
            }
            Event::Kernel(kernel) => process.commands.add_kernel(kernel),
            Event::Released(id) => {
                process.commands.release(id);
                process.contents.released(id, &mut self.needless);
            }
            Event::Call(call, span) => run.call(pid, call, span),
            Event::Build(build) => {
                run.draw_build(pid, &build);
                self.builds.add(&mut process.builds, build);
            }
            Event::Enqueued(command) => {
                (process.commands).enqueued(pid, command, &mut process.contents, run);
            }
            Event::Ended(id, times) => process.commands.ended(pid, id, times, run),
            Event::Downloaded(payload) => process.contents.downloaded(payload),
            Event::Uploaded(payload) => {
                let is_shared = process.commands.has_several_devices(payload.context);
                (process.contents).uploaded(payload, is_shared, &mut self.needless);
            }
            Event::Changed(region) => process.contents.changed(region),
            Event::Gap(reason) => self.add_gap(reason),
        }
    }

    /// Records that something could not be measured.
    pub fn add_gap(&mut self, reason: String) {
        self.gaps.insert(reason);
    }

    /// Whether any command has been enqueued and not been seen to end.
    pub fn has_running_command(&self) -> bool {
        (self.processes.values()).any(|process| process.commands.pending() > 0)
    }

    /// Settles what a process left open, and forgets it.
    pub fn end_process(&mut self, number: u64) {
        let Some(process) = self.processes.remove(&number) else {
            return;
        };
        self.run.unfinished += process.commands.pending();
        process.contents.finish(&mut self.needless);
        self.builds.finish(process.builds);
        if let Some(trace) = &mut self.run.trace {
            trace.end_process(process.pid);
        }
    }

    /// The outcome of a run that took `wall`, and the trace to be finished.
    pub fn finish(mut self, wall: Duration) -> (Outcome, Option<Trace<'a>>) {
        while let Some(&number) = self.processes.keys().next() {
            self.end_process(number);
        }
        let profile = Profile {
            wall_seconds: wall.as_secs_f64(),
            builds: self.builds.totals(),
            transfers: self.run.transfers.totals(),
            kernels: self.run.kernels.totals(),
            ..std::mem::take(&mut self.run.profile)
        };
        let report = Report {
            version: Report::VERSION,
            launches_checked: profile.kernels.iter().map(|kernel| kernel.count).sum(),
            peak_device_memory: None,
            unchecked: self.gaps(profile.processes > 0),
            findings: self.advice(&profile),
            suppressed: 0,
            failure: None,
        };
        (Outcome { report, profile }, self.run.trace)
    }

    fn advice(&self, profile: &Profile) -> Vec<Finding> {
        let wall = profile.wall_seconds;
        let mut advice = self.builds.advice();
        advice.extend(self.needless.advice(&self.run.transfers, wall));
        advice.extend(
            self.run
                .kernels
                .all
                .iter()
                .filter_map(|it| it.tiny.advice()),
        );

        let stake = |finding: &Finding| finding.at_stake.unwrap_or_default().as_secs_f64();
        if wall - profile.builds.seconds > LONG_RUN_SECONDS {
            advice.retain(|finding| stake(finding) >= NEGLIGIBLE_SHARE * wall);
        }
        advice.sort_by_key(|it| (Reverse(it.at_stake), it.kind, it.message.clone()));
        for finding in &mut advice {
            let (time, share) = (
                time(stake(finding)),
                100.0 * stake(finding) / wall.max(1e-9),
            );
            let note = format!("at stake: up to {time}, or {share:.1}% of the wall time");
            finding.notes.insert(0, note);
        }
        advice
    }

    fn gaps(&self, was_attached: bool) -> Vec<Unchecked> {
        let without_time = [
            (self.run.unfinished, "the process ended first"),
            (self.run.untimed, "the driver gave none"),
        ];
        let without_time = without_time.into_iter().filter(|&(count, _)| count > 0);
        let reasons = without_time.map(|(count, why)| {
            let commands = counted(count, "command has", "commands have");
            format!("{commands} no time, since {why}")
        });
        let gap = |reason| Unchecked {
            kernel: Unchecked::ANY_KERNEL.to_owned(),
            reason,
            launches: 0,
            accepted: false,
        };
        let unattached = (!was_attached).then(|| NEVER_ATTACHED.to_owned());
        let others = self.gaps.iter().cloned().chain(unattached);
        reasons.chain(others).map(gap).collect()
    }
}

impl Run<'_> {
    fn call(&mut self, pid: u32, call: Call, span: Span) {
        let (totals, name, category) = match call {
            Call::SetUp => (&mut self.profile.set_up, "set-up", "set-up"),
            Call::Finish => (&mut self.profile.waiting, "clFinish", "wait"),
            Call::Wait => (&mut self.profile.waiting, "clWaitForEvents", "wait"),
        };
        totals.add(span);
        if let Some(trace) = &mut self.trace {
            trace.on_thread(pid, span, Slice::new(name, category));
        }
    }

    fn draw_build(&mut self, pid: u32, build: &Build) {
        let Some(trace) = &mut self.trace else { return };
        let step = match build.step {
            Step::Build => "build",
            Step::Compile => "compile",
            Step::Link => "link",
        };
        let name = format!("{step} {}", build.kernels.join(", "));
        let (from_binary, failed) = (build.from_binary, build.failed);
        let slice = Slice {
            details: &Details::Build {
                from_binary,
                failed,
            },
            ..Slice::new(name.trim_end(), "build")
        };
        if build.in_background {
            let track = (Track::BackgroundBuilds, "builds in the background");
            trace.on_track(pid, track, (build.span.start, build.span.end), slice);
        } else {
            trace.on_thread(pid, build.span, slice);
        }
    }
}
