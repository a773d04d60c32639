//! Writes Chrome's trace format, which Perfetto opens, one slice at a time.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Not;

use serde::Serialize;

use crate::event::{Id, Nanos, Span};

/// A lane is a row of the timeline. It is shown as a thread, with an id above any that Linux gives.
const FIRST_LANE: u64 = 1 << 23;

/// A trace that is being written. A failure to write is kept for [`Trace::finish`].
pub struct Trace<'a> {
    output: &'a mut dyn Write,
    failure: Option<io::Error>,
    /// The moment that is shown as 0.
    origin: Nanos,
    is_empty: bool,
    /// An event's text, gathered so that it takes one write.
    line: Vec<u8>,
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

/// What is shown of a span of time.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'a> {
    pub name: &'a str,
    pub category: &'static str,
    pub details: &'a Details<'a>,
    /// Joins a thread's slice to a lane's with an arrow.
    pub flow: Option<Id>,
}

impl<'a> Slice<'a> {
    pub fn new(name: &'a str, category: &'static str) -> Self {
        Self {
            name,
            category,
            details: &Details::None {},
            flow: None,
        }
    }
}

/// An event's `args`.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Details<'a> {
    None {},
    Name { name: &'a str },
    Transfer { bytes: u64 },
    Launch { range: String, group: String },
    Build { from_binary: bool, failed: bool },
}

/// One of the format's events. Times are in microseconds.
#[derive(Serialize)]
#[serde(tag = "ph")]
enum TraceEvent<'a> {
    #[serde(rename = "M")]
    Metadata {
        name: &'a str,
        pid: u32,
        tid: u64,
        args: Details<'a>,
    },
    #[serde(rename = "X")]
    Complete {
        name: &'a str,
        cat: &'a str,
        pid: u32,
        tid: u64,
        ts: f64,
        dur: f64,
        args: &'a Details<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        bind_id: Option<String>,
        #[serde(skip_serializing_if = "Not::not")]
        flow_out: bool,
        #[serde(skip_serializing_if = "Not::not")]
        flow_in: bool,
    },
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
            line: Vec::new(),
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

    fn write(&mut self, event: &TraceEvent) {
        if self.failure.is_none() {
            self.line.clear();
            self.line
                .extend(if self.is_empty { "\n" } else { ",\n" }.bytes());
            serde_json::to_writer(&mut self.line, event)
                .expect("an event has only strings as keys");
            self.failure = self.output.write_all(&self.line).err();
            self.is_empty = false;
        }
    }

    fn name(&mut self, what: &str, pid: u32, tid: u64, name: &str) {
        self.write(&TraceEvent::Metadata {
            name: what,
            pid,
            tid,
            args: Details::Name { name },
        });
    }

    pub(crate) fn begin_process(&mut self, pid: u32, name: &str) {
        self.name("process_name", pid, pid.into(), name);
        self.name("thread_name", pid, pid.into(), "main thread");
    }

    pub(crate) fn end_process(&mut self, pid: u32) {
        self.lanes.remove(&pid);
    }

    fn slice(&mut self, pid: u32, tid: u64, (start, end): (Nanos, Nanos), slice: Slice) {
        let [start, end] = [start, end].map(|moment| moment.saturating_sub(self.origin));
        self.write(&TraceEvent::Complete {
            name: slice.name,
            cat: slice.category,
            pid,
            tid,
            ts: start as f64 / 1e3,
            dur: end.saturating_sub(start) as f64 / 1e3,
            args: slice.details,
            bind_id: slice.flow.map(|id| format!("0x{pid:x}{id:010x}")),
            flow_out: slice.flow.is_some() && tid < FIRST_LANE,
            flow_in: slice.flow.is_some() && tid >= FIRST_LANE,
        });
    }

    /// A call on the host. One thread's calls never overlap partly, so they need no lanes.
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
            self.name("thread_name", pid, tid, &title);
            tid
        };
        self.slice(pid, tid, (start, end), slice);
    }
}
