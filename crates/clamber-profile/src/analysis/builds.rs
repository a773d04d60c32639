//! Totals of builds, and the advice on those that were repeated or queued behind each other.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use clamber_report::{Finding, Kind, Location};

use crate::event::{Build, Id, Nanos, Span, Step};
use crate::profile::BuildTotals;
use crate::recent::Recent;
use crate::units::{seconds, time};

const REMEMBERED: usize = 1 << 15;
/// Further sources that are built repeatedly share one finding.
const MOST_SOURCES: usize = 8;
/// Loading a binary again is the usual remedy, and gets advice only if it takes this long in total.
const NOTABLE_RELOADING: Nanos = 50_000_000;
/// Builds that delay each other by less than this get no advice.
const NOTABLE_QUEUEING: Nanos = 2_000_000;

/// Builds of one process that overlap, or were meant to.
#[derive(Default)]
struct BuildGroup {
    count: u64,
    start: Nanos,
    end: Nanos,
    /// The sum of their lengths.
    length: Nanos,
    busy: Nanos,
    /// The longest time that one of them kept its thread busy, which more cores cannot shorten.
    longest_busy: Nanos,
    threads: BTreeSet<u32>,
    driver_locks: bool,
    location: Option<Location>,
}

impl BuildGroup {
    fn add(&mut self, build: &Build) {
        if self.count == 0 || build.span.start < self.start {
            self.start = build.span.start;
        }
        self.count += 1;
        self.end = self.end.max(build.span.end);
        self.length += build.span.length();
        self.busy += build.busy;
        self.longest_busy = self.longest_busy.max(build.busy);
        self.threads.insert(build.span.thread);
        self.driver_locks |= build.driver_locks;
        self.location = self.location.take().or_else(|| build.location.clone());
    }

    fn elapsed(&self) -> Nanos {
        self.end.saturating_sub(self.start)
    }

    /// Whether the threads slept through most of the time in which their builds overlapped.
    fn were_serialized(&self) -> bool {
        let overlap = self.length.saturating_sub(self.elapsed());
        let asleep = self.length.saturating_sub(self.busy.max(self.elapsed()));
        // Threads also sleep while a driver compiles elsewhere, which it may do in parallel.
        let compiles_here = self.driver_locks || self.busy >= self.elapsed() / 2;
        self.threads.len() > 1
            && overlap >= (self.elapsed() / 10).max(NOTABLE_QUEUEING)
            && asleep >= overlap / 2
            && compiles_here
    }
}

/// What is remembered of one process's builds.
#[derive(Default)]
pub struct History {
    pub builds_in_workers: bool,
    built: Recent<(u128, Id), (), REMEMBERED>,
    overlapping: BuildGroup,
    /// Builds with callbacks that one thread started back to back, and was made to wait for.
    back_to_back: BuildGroup,
}

struct Repeats {
    first: Build,
    count: u64,
    nanos: Nanos,
}

#[derive(Default)]
struct Queueing {
    count: u64,
    elapsed: Nanos,
    at_stake: Nanos,
    threads: usize,
    location: Option<Location>,
}

/// The builds of all processes.
#[derive(Default)]
pub struct Builds {
    cores: u64,
    totals: BuildTotals,
    /// By key, or under `None` for all sources after the first few.
    repeats: HashMap<Option<u128>, Repeats>,
    queueing: Queueing,
}

impl Builds {
    pub fn new(cores: u64) -> Self {
        Self {
            cores,
            ..Self::default()
        }
    }

    pub fn add(&mut self, history: &mut History, build: Build) {
        self.totals.count += 1;
        self.totals.failed += u64::from(build.failed);
        self.totals.from_binaries += u64::from(build.from_binary);

        let is_alone = !build.others_remain && history.overlapping.count == 0;
        let was_held_up = is_alone && build.has_callback && !build.in_background;
        if !(was_held_up && follows(&history.back_to_back, build.span)) {
            self.close_back_to_back(history);
        }
        if was_held_up {
            history.back_to_back.add(&build);
        }
        history.overlapping.add(&build);
        if !build.others_remain {
            self.close_overlapping(history);
        }

        let Some(key) = build.key else { return };
        let devices = build.devices.iter();
        let new = devices.filter(|&&device| history.built.put((key, device), ()).is_none());
        if new.count() == 0 {
            // Time in the driver's queue would be counted once for each build that waited.
            let nanos = match is_alone || build.in_background || history.builds_in_workers {
                true => build.span.length(),
                false => build.busy.min(build.span.length()),
            };
            let has_row =
                self.repeats.len() < MOST_SOURCES || self.repeats.contains_key(&Some(key));
            let entry = self.repeats.entry(has_row.then_some(key));
            let repeats = entry.or_insert(Repeats {
                first: build,
                count: 0,
                nanos: 0,
            });
            repeats.count += 1;
            repeats.nanos += nanos;
        }
    }

    pub fn finish(&mut self, mut history: History) {
        self.close_back_to_back(&mut history);
        self.close_overlapping(&mut history);
    }

    fn close_overlapping(&mut self, history: &mut History) {
        let group = std::mem::take(&mut history.overlapping);
        self.totals.seconds += seconds(group.elapsed());
        if group.were_serialized() && !history.builds_in_workers {
            self.queued(group.threads.len() as u64, group);
        }
    }

    fn close_back_to_back(&mut self, history: &mut History) {
        let group = std::mem::take(&mut history.back_to_back);
        if group.count > 1 && group.elapsed() >= NOTABLE_QUEUEING && !history.builds_in_workers {
            self.queued(group.count, group);
        }
    }

    /// `wanted` of these builds could have run at a time.
    fn queued(&mut self, wanted: u64, group: BuildGroup) {
        let (queueing, elapsed) = (&mut self.queueing, group.elapsed());
        queueing.count += group.count;
        queueing.elapsed += elapsed;
        let at_best = (elapsed / wanted.min(self.cores).max(1)).max(group.longest_busy);
        queueing.at_stake += elapsed.saturating_sub(at_best);
        queueing.threads = queueing.threads.max(group.threads.len());
        queueing.location = queueing.location.take().or(group.location);
    }

    pub fn totals(&self) -> BuildTotals {
        self.totals
    }

    pub fn advice(&self) -> Vec<Finding> {
        let notable = (self.repeats.iter())
            .filter(|(_, it)| !it.first.from_binary || it.nanos >= NOTABLE_RELOADING);
        let repeated = notable.map(|(key, repeats)| repeats.advice(key.is_some()));
        repeated.chain(self.queueing.advice(self.cores)).collect()
    }
}

/// Whether the thread that started these builds back to back went straight on to this one.
fn follows(series: &BuildGroup, next: Span) -> bool {
    series.threads.contains(&next.thread)
        && next.start.saturating_sub(series.end) < next.length() / 4
}

impl Repeats {
    fn advice(&self, is_one_source: bool) -> Finding {
        let build = &self.first;
        let names = Vec::from_iter(build.kernels.iter().map(|name| format!("`{name}`")));
        let subject = match build.step {
            _ if !is_one_source => "each of several more programs".to_owned(),
            Step::Link => "one set of programs".to_owned(),
            _ if build.from_binary => "one binary".to_owned(),
            _ if names.is_empty() => "one source".to_owned(),
            _ => format!("the source of {}", names.join(", ")),
        };
        let verb = match build.step {
            Step::Compile if is_one_source => "compiled",
            Step::Link if is_one_source => "linked",
            _ => "built",
        };
        let mut finding = Finding::advice(
            Kind::RepeatedBuild,
            format!("{subject} is {verb} again, with the same options and for the same device"),
            "keep the program, and its context, and make all kernels from that",
            self.count,
            Duration::from_nanos(self.nanos),
        );
        let line = build.location.iter().filter(|_| is_one_source);
        (finding.locations).extend(line.map(|it| it.labelled(format!("{verb} again here"))));
        finding
    }
}

impl Queueing {
    fn advice(&self, cores: u64) -> Option<Finding> {
        let count = self.count;
        let message = match self.threads {
            _ if self.at_stake == 0 => return None,
            1 => format!("{count} builds with callbacks ran one after another"),
            threads => format!("{count} builds from {threads} threads queued behind each other"),
        };
        let help = "start the program with `clamber run`, which builds in parallel processes";
        let at_stake = Duration::from_nanos(self.at_stake);
        let mut finding = Finding::advice(Kind::SerializedBuilds, message, help, count, at_stake)
            .note(format!(
                "the driver compiled one at a time for {}, with {cores} cores at hand",
                time(seconds(self.elapsed))
            ));
        finding.locations.extend(self.location.clone());
        Some(finding)
    }
}
