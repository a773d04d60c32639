//! Writes Chrome's trace format, which Perfetto opens, one slice at a time.

use std::collections::HashMap;
use std::fmt::{self, Arguments, Display};
use std::io::{self, Write};

use serde_json::Value;

use crate::event::{Id, Nanos, Span};

/// Lanes pass for threads, with numbers above any that Linux gives to a real one.
const FIRST_LANE: u64 = 1 << 23;

/// A trace that is being written. A failure to write is kept for [`Trace::finish`].
pub struct Trace<'a> {
    output: &'a mut dyn Write,
    failure: Option<io::Error>,
    /// The moment that is shown as 0.
    origin: Nanos,
    is_empty: bool,
    lanes_made: u64,
    /// For each track of each process, each lane's number and the end of its last slice.
    lanes: HashMap<u32, HashMap<Track, Vec<(u64, Nanos)>>>,
}

/// Something other than a thread on which work is done, and may overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Track {
    Queue(Id),
    BackgroundBuilds,
}

/// What a slice says.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'a> {
    pub name: &'a str,
    pub category: &'static str,
    /// The members of a JSON object.
    pub details: &'a str,
    /// Joins a thread's slice to a lane's with an arrow.
    pub flow: Option<Id>,
}

impl<'a> Slice<'a> {
    pub fn new(name: &'a str, category: &'static str) -> Self {
        Self {
            name,
            category,
            details: "",
            flow: None,
        }
    }
}

/// Nanoseconds as the format's microseconds, without rounding.
struct Micros(Nanos);

impl Display for Micros {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

const OPENING: &str = r#"{"displayTimeUnit":"ns","traceEvents":["#;

impl<'a> Trace<'a> {
    /// Starts a trace whose time counts from `origin`. The output should be buffered.
    pub fn new(output: &'a mut dyn Write, origin: Nanos) -> Self {
        Self {
            failure: output.write_all(OPENING.as_bytes()).err(),
            output,
            origin,
            is_empty: true,
            lanes_made: 0,
            lanes: HashMap::new(),
        }
    }

    /// Whether a trace starts with `text`. Other tools' traces have the same opening, but not the
    /// same first events.
    pub fn is_start(text: &str) -> bool {
        let lines = Vec::from_iter(text.lines().take(3));
        matches!(lines[..], [OPENING, "]}"])
            || matches!(lines[..], [OPENING, _, thread] if thread.contains(r#"{"name":"main thread"}"#))
    }

    /// Ends the JSON, and gives the first failure if there was one.
    pub fn finish(self) -> io::Result<()> {
        self.failure.map_or(Ok(()), Err)?;
        self.output.write_all(b"\n]}\n")?;
        self.output.flush()
    }

    fn entry(&mut self, members: Arguments) {
        if self.failure.is_none() {
            let comma = if self.is_empty { "" } else { "," };
            self.failure = write!(self.output, "{comma}\n{{{members}}}").err();
            self.is_empty = false;
        }
    }

    fn name(&mut self, what: &str, pid: u32, tid: u64, name: &str) {
        let name = Value::from(name);
        self.entry(format_args!(
            r#""ph":"M","name":"{what}_name","pid":{pid},"tid":{tid},"args":{{"name":{name}}}"#
        ));
    }

    pub(crate) fn begin_process(&mut self, pid: u32, name: &str) {
        self.name("process", pid, pid.into(), name);
        self.name("thread", pid, pid.into(), "main thread");
    }

    pub(crate) fn end_process(&mut self, pid: u32) {
        self.lanes.remove(&pid);
    }

    fn slice(&mut self, pid: u32, tid: u64, (start, end): (Nanos, Nanos), slice: Slice) {
        let [start, end] = [start, end].map(|moment| moment.saturating_sub(self.origin));
        let (ts, dur) = (Micros(start), Micros(end.saturating_sub(start)));
        let (name, category, details) = (Value::from(slice.name), slice.category, slice.details);
        let way = if tid < FIRST_LANE { "out" } else { "in" };
        let flow = slice.flow.map_or_else(String::new, |id| {
            format!(r#","bind_id":"0x{pid:x}{id:010x}","flow_{way}":true"#)
        });
        self.entry(format_args!(
            r#""ph":"X","name":{name},"cat":"{category}","pid":{pid},"tid":{tid},"ts":{ts},"dur":{dur},"args":{{{details}}}{flow}"#
        ));
    }

    /// A call. Those of one thread nest by their nature.
    pub(crate) fn on_thread(&mut self, pid: u32, span: Span, slice: Slice) {
        self.slice(pid, span.thread.into(), (span.start, span.end), slice);
    }

    /// Puts a slice in the first lane of a track that is free by its start.
    pub(crate) fn on_track(
        &mut self,
        pid: u32,
        (track, title): (Track, &str),
        (start, end): (Nanos, Nanos),
        slice: Slice,
    ) {
        let lanes = self.lanes.entry(pid).or_default().entry(track).or_default();
        let tid = if let Some(lane) = lanes.iter_mut().find(|lane| lane.1 <= start) {
            lane.1 = end;
            lane.0
        } else {
            let tid = FIRST_LANE + self.lanes_made;
            self.lanes_made += 1;
            lanes.push((tid, end));
            let title = match lanes.len() {
                1 => title.to_owned(),
                lane => format!("{title}, lane {lane}"),
            };
            self.name("thread", pid, tid, &title);
            tid
        };
        self.slice(pid, tid, (start, end), slice);
    }
}
