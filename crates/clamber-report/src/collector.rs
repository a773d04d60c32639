//! Turns the messages of any number of processes into one report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    Filter, Finding, Frame, HostCall, Kind, Location, Message, Report, Role, Selection, Severity,
    Suppressions, Unchecked,
};

const UNFINISHED: &str =
    "the program ended before the launch's results were read, so its faults are unknown";

/// What two findings must share to have one cause.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Cause {
    kind: Kind,
    severity: Severity,
    kernel: Option<String>,
    message: String,
    /// Sorted, since either side of a race may be the one that notices it.
    places: Vec<Location>,
    /// Of the calls whose lines are not known.
    callers: Vec<Frame>,
}

impl Cause {
    fn of(finding: &Finding, calls: &[HostCall]) -> Self {
        let plain = |place: &Location| {
            let mut place = place.labelled("");
            let mut excerpts = finding.context.excerpts.iter();
            if let Some(excerpt) = excerpts.find(|it| it.file == place.file) {
                place.file.clone_from(&excerpt.family);
            }
            place
        };
        let mut places: Vec<_> = finding.locations.iter().map(plain).collect();
        places.sort();
        let unplaced =
            (calls.iter()).filter(|call| call.role != Role::Example && call.place.is_none());
        let callers = unplaced.filter_map(|call| call.stack.own_frames().next().cloned());
        Self {
            kind: finding.kind,
            severity: finding.severity,
            kernel: finding.kernel.clone(),
            message: finding.message.clone(),
            places,
            callers: callers.collect(),
        }
    }

    /// Whether `other` is this cause in a launch that came to only some of its places.
    fn includes(&self, other: &Self) -> bool {
        (self.kind, self.severity) == (other.kind, other.severity)
            && (&self.kernel, &self.message) == (&other.kernel, &other.message)
            && (other.places.iter()).all(|place| self.places.binary_search(place).is_ok())
    }
}

/// Leaves out each example whose stack the finding has anyway.
fn distinct(mut calls: Vec<HostCall>) -> Vec<HostCall> {
    calls.sort_by_key(|call| call.role == Role::Example);
    let mut kept = Vec::<HostCall>::new();
    for call in calls {
        let is_known = kept.iter().any(|it| it.stack.frames == call.stack.frames);
        if call.role != Role::Example || !is_known {
            kept.push(call);
        }
    }
    kept
}

fn places(calls: &[HostCall], role: Role) -> impl Iterator<Item = Location> {
    let calls = calls.iter().filter(move |call| call.role == role);
    calls.filter_map(|call| call.place.clone())
}

/// What is left of a finding without its suppressed parts: one finding for each message.
fn joined(parts: Vec<Finding>) -> Vec<Finding> {
    let mut findings = Vec::<Finding>::new();
    for mut part in parts {
        let is_alike =
            |it: &&mut Finding| (it.severity, &it.message) == (part.severity, &part.message);
        let Some(known) = findings.iter_mut().find(is_alike) else {
            findings.push(part);
            continue;
        };
        known.count = known.count.saturating_add(part.count);
        part.locations.retain(|place| !known.has_place(place));
        known.locations.extend(part.locations);
        known.context.excerpts.extend(part.context.excerpts);
    }
    findings
}

/// The state of a run so far.
#[derive(Default)]
pub struct Collector {
    suppressions: Suppressions,
    attached: bool,
    findings: Vec<Finding>,
    /// Each cause's index in `findings`.
    causes: HashMap<Cause, usize>,
    suppressed: HashSet<Cause>,
    launches_checked: u64,
    peak_device_memory: Option<u64>,
    /// Launches started less launches ended, by kernel. Threads may send the two in either order.
    running: BTreeMap<String, i64>,
    /// By kernel and reason.
    gaps: BTreeMap<(String, String), Gap>,
    /// Whether any launch has been passed over for coming too early.
    has_skipped: bool,
    /// Whether any launch has come that the filters did not pass over for its name or earliness.
    has_chosen: bool,
    failure: Option<String>,
}

#[derive(Default)]
struct Gap {
    launches: u64,
    /// Whether it is accepted without the user's saying so.
    is_excused: bool,
}

impl Collector {
    /// A run that has had no message yet.
    pub fn new(suppressions: Suppressions) -> Self {
        Self {
            suppressions,
            ..Self::default()
        }
    }

    /// Takes in a message. Returns what it has of findings that are new and not suppressed.
    pub fn add(&mut self, message: Message) -> &[Finding] {
        let known = self.findings.len();
        match message {
            Message::Attached => self.attached = true,
            Message::Finding(finding) => self.add_finding(finding),
            Message::Source(_)
            | Message::Capture(_)
            | Message::ShouldStop
            | Message::NoDebugger => {}
            Message::PeakMemory { bytes } => {
                self.peak_device_memory = self.peak_device_memory.max(Some(bytes));
            }
            Message::Started { kernel } => {
                self.has_chosen = true;
                *self.running.entry(kernel).or_default() += 1;
            }
            Message::Checked { kernel } => {
                self.launches_checked += 1;
                *self.running.entry(kernel).or_default() -= 1;
            }
            Message::Failed { kernel, reason } => {
                self.gap(&kernel, reason).launches += 1;
                *self.running.entry(kernel).or_default() -= 1;
            }
            Message::Omitted { kernel, filter } => {
                self.has_skipped |= filter == Filter::Skipped;
                self.has_chosen |= filter == Filter::PastCount;
                let gap = self.gap(&kernel, filter.reason());
                gap.launches += 1;
                gap.is_excused = true;
            }
            Message::Excused { kernel, reason } => {
                self.has_chosen = true;
                let gap = self.gap(&kernel, reason + "; it is one of Clamber's own kernels");
                gap.launches += 1;
                gap.is_excused = true;
            }
            Message::Unchecked { kernel, reason, .. } if kernel == Unchecked::ANY_KERNEL => {
                self.add_gap(reason);
            }
            Message::Unchecked { kernel, reason, .. } => {
                self.has_chosen = true;
                self.gap(&kernel, reason).launches += 1;
            }
        }
        &self.findings[known..]
    }

    fn gap(&mut self, kernel: &str, reason: impl Into<String>) -> &mut Gap {
        let key = (kernel.to_owned(), reason.into());
        self.gaps.entry(key).or_default()
    }

    fn add_finding(&mut self, mut finding: Finding) {
        let calls = distinct(std::mem::take(&mut finding.context.calls));
        let mut parts = std::mem::take(&mut finding.context.parts);
        for finding in parts.iter_mut().chain([&mut finding]) {
            finding.locations.splice(..0, places(&calls, Role::Main));
            finding.locations.extend(places(&calls, Role::Cause));
        }
        if parts.is_empty() {
            parts.push(finding.clone());
        }
        let (suppressed, left): (Vec<_>, _) =
            (parts.into_iter()).partition(|part| self.suppressions.apply(part));
        let Some(first) = suppressed.first() else {
            return self.add_shown(finding, &calls);
        };
        self.suppressed.insert(Cause::of(first, &calls));
        for finding in joined(left) {
            self.add_shown(finding, &calls);
        }
    }

    fn add_shown(&mut self, mut finding: Finding, calls: &[HostCall]) {
        let cause = Cause::of(&finding, calls);
        // Such a finding gathers all the places at which a launch misuses one buffer.
        if [Kind::OutOfBounds, Kind::UninitializedRead].contains(&cause.kind)
            && !self.causes.contains_key(&cause)
        {
            let wider = self.causes.iter().filter(|it| it.0.includes(&cause));
            if let Some(&index) = wider.map(|it| it.1).min() {
                self.causes.insert(cause.clone(), index);
            }
        }
        if let Some(&known) = self.causes.get(&cause) {
            let first = &mut self.findings[known];
            first.count = first.count.saturating_add(finding.count);
            return;
        }
        self.causes.insert(cause, self.findings.len());
        finding.locations.extend(places(calls, Role::Example));
        let stacks = calls.iter().map(|call| call.stack.clone());
        (finding.stacks).extend(stacks.filter(|stack| !stack.frames.is_empty()));
        self.findings.push(finding);
    }

    /// Adds a fact to a finding that was the `index`th to be new.
    pub fn add_note(&mut self, index: usize, note: String) {
        self.findings[index].notes.push(note);
    }

    /// How many findings have been new.
    pub fn findings_so_far(&self) -> usize {
        self.findings.len()
    }

    /// Records that something went unchecked which cannot be put down to one kernel.
    pub fn add_gap(&mut self, reason: impl Into<String>) {
        self.gap(Unchecked::ANY_KERNEL, reason);
    }

    /// Records that something went unchecked in a kernel, apart from any launch.
    pub fn add_kernel_gap(&mut self, kernel: &str, reason: impl Into<String>) {
        self.gap(kernel, reason);
    }

    /// At the end of a run, records a gap for each filter that asked for launches and got none.
    pub fn add_idle_filters(&mut self, selection: &Selection) {
        let unchecked = self.gaps.iter().filter(|(_, gap)| gap.launches > 0);
        let launched = self.running.keys().chain(unchecked.map(|(key, _)| &key.0));
        for pattern in Vec::from_iter(selection.idle_patterns(launched.map(String::as_str))) {
            self.add_gap(format!(
                "`--kernel {pattern}` matches no kernel that was launched"
            ));
        }
        if self.has_skipped && !self.has_chosen {
            self.add_gap("`--launch-skip` passed over every launch");
        }
    }

    /// Records how the program failed, as in "`app` was ended by SIGSEGV".
    pub fn fail(&mut self, failure: impl Into<String>) {
        self.failure = Some(failure.into());
    }

    /// Whether any process has loaded the layer.
    pub fn attached(&self) -> bool {
        self.attached
    }

    /// The file and line of each suppression that has matched nothing.
    pub fn unused_suppressions(&self) -> Vec<&str> {
        let gaps = self.unchecked();
        let kernels = Vec::from_iter(gaps.iter().map(|gap| gap.kernel.as_str()));
        self.suppressions.unused(&kernels).collect()
    }

    fn unchecked(&self) -> Vec<Unchecked> {
        let entry = |kernel: &str, reason: &str, launches, is_excused| Unchecked {
            kernel: kernel.to_owned(),
            reason: reason.to_owned(),
            launches,
            accepted: is_excused || self.suppressions.accepts_gap(kernel),
        };
        let unfinished = (self.running.iter())
            .filter(|(_, launches)| **launches > 0)
            .map(|(kernel, launches)| entry(kernel, UNFINISHED, launches.unsigned_abs(), false));
        let declared = (self.gaps.iter())
            .map(|((kernel, reason), gap)| entry(kernel, reason, gap.launches, gap.is_excused));
        unfinished.chain(declared).collect()
    }

    /// The report, were the run to end now.
    pub fn report(&self) -> Report {
        let mut findings = self.findings.clone();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        Report {
            version: Report::VERSION,
            launches_checked: self.launches_checked,
            peak_device_memory: self.peak_device_memory,
            unchecked: self.unchecked(),
            findings,
            suppressed: self.suppressed.len() as u64,
            failure: self.failure.clone(),
        }
    }
}
