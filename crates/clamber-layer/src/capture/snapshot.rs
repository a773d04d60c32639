//! Puts the files of one launch in the spool, and tells the command.

use std::io;
use std::time::{Duration, Instant};

use clamber_capture::{
    self as format, Contents, Event, File, HEADER_DIRECTORY, Memory, Spool, Stage, Staged, Value,
    npy_header, without_paths,
};
use clamber_intercept::Tool;
use clamber_intercept::driver::{Code as Status, Handle, Owned};
use clamber_intercept::launch::Readback;
use clamber_intercept::outbox;
use clamber_report::Message;

use super::describe::{Code, Part};

pub fn report_gap(kernel: &str, reason: impl Into<String>) {
    let (kernel, reason) = (kernel.to_owned(), reason.into());
    outbox::send_json(&Message::Unchecked {
        kernel,
        reason,
        text: None,
    });
}

/// Waits until the command has dealt with all that has been sent.
pub fn drain() {
    // A question that fails at once has nobody to answer it. One that takes long has timed out.
    let times_out = || {
        let asked = Instant::now();
        outbox::ask(&Message::from(Event::Drain)).is_none()
            && asked.elapsed() > Duration::from_secs(5)
    };
    while times_out() {}
}

/// The reads of all of a launch's memory at one moment.
pub struct Reads(Vec<Readback>);

impl Reads {
    pub fn enqueue<T: Tool>(
        queue: Handle,
        parts: &[Part<T>],
        waits: &[Handle],
    ) -> Result<Self, Status> {
        let read = |it: &Part<T>| Readback::new::<T>(queue, &it.object, it.of_root.clone(), waits);
        parts.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn events(&self) -> impl Iterator<Item = &Owned> + Clone {
        self.0.iter().map(Readback::event)
    }

    /// They must have ended.
    fn into_contents(self) -> Result<Contents, Status> {
        self.0.into_iter().map(Readback::into_bytes).collect()
    }
}

/// A launch on its way to the spool.
pub struct Snapshot {
    pub staged: Staged,
    pub code: Code,
    /// How many of its memories the kernel was given.
    pub given: usize,
    pub before: Before,
}

pub enum Before {
    Reading(Reads),
    /// With whether each memory is kept.
    Saved(Stage, Contents, Vec<bool>),
    Lost,
}

/// Where the spool is full, the command may be able to free some of it.
fn with_room<R>(write: impl Fn() -> io::Result<R>) -> io::Result<R> {
    write().or_else(|_| {
        drain();
        write()
    })
}

fn save_array(stage: &Stage, memory: &Memory, moment: &str, bytes: &[u8]) -> io::Result<File> {
    let header = npy_header(&memory.element, memory.image.as_ref(), bytes.len());
    let name = format!("{}.{moment}.npy", memory.name);
    with_room(|| stage.share(&name, &[&header, bytes]))
}

impl Snapshot {
    /// Which memories the kernel was given, or can reach through the pointers stored in those.
    fn reachable(&self, contents: &Contents) -> Vec<bool> {
        let launch = &self.staged.launch;
        let mut is_reached = Vec::from_iter((0..contents.len()).map(|it| it < self.given));
        let values = launch.arguments.iter().filter_map(|it| match &it.value {
            Value::Bytes { hex } => Some(hex),
            _ => None,
        });
        let mut unread = Vec::from_iter(contents[..self.given].iter().chain(values));
        let addresses = format::Addresses::of(launch);
        while let Some(bytes) = unread.pop().filter(|_| is_reached.contains(&false)) {
            for (index, _) in bytes
                .as_chunks()
                .0
                .iter()
                .filter_map(|it| addresses.find(it))
            {
                if !std::mem::replace(&mut is_reached[index], true) {
                    unread.push(&contents[index]);
                }
            }
        }
        is_reached
    }

    fn save_code(&self, stage: &Stage) -> io::Result<format::Program> {
        let (bundle, link_options) = match &self.code {
            Code::Source(bundle, link_options) => (bundle, link_options),
            Code::Binary(it) => {
                return with_room(|| stage.share("program.bin", &[it]))
                    .map(format::Program::Binary);
            }
        };
        let mut units = Vec::new();
        for (index, (text, options)) in bundle.units.iter().enumerate() {
            let source = match bundle.units.len() {
                1 => "source.cl".to_owned(),
                _ => format!("source{}.cl", index + 1),
            };
            with_room(|| stage.write(&source, &[text.as_bytes()]))?;
            units.push(format::Unit {
                source,
                options: without_paths(options),
            });
        }
        for (name, text) in &bundle.headers {
            with_room(|| stage.share(&format!("{HEADER_DIRECTORY}/{name}"), &[text.as_bytes()]))?;
        }
        Ok(format::Program::Source {
            units,
            link_options: link_options.as_deref().map(without_paths),
            headers: bundle.headers.keys().cloned().collect(),
        })
    }

    /// Saves the code and the input, unless that has been done. The reads must have ended.
    pub fn save_input(&mut self, spool: &Spool) -> io::Result<()> {
        let reads = match std::mem::replace(&mut self.before, Before::Lost) {
            Before::Reading(reads) => reads,
            other => {
                self.before = other;
                return Ok(());
            }
        };
        let unread = |code| io::Error::other(format!("reading its input failed with {code}"));
        let contents = reads.into_contents().map_err(unread)?;
        let (is_kept, stage) = (self.reachable(&contents), spool.stage()?);
        self.staged.folder = stage.folder();
        self.staged.launch.program = self.save_code(&stage)?;
        for (index, memory) in self.staged.launch.memory.iter_mut().enumerate() {
            if is_kept[index] {
                memory.before = save_array(&stage, memory, "before", &contents[index])?;
            }
        }
        self.before = Before::Saved(stage, contents, is_kept);
        Ok(())
    }

    /// Saves the output. The reads must have ended.
    pub fn save_output(&mut self, after: Reads) -> io::Result<()> {
        let Before::Saved(stage, before, is_kept) = &self.before else {
            return Err(io::Error::other("its input was not saved"));
        };
        let memories = &mut self.staged.launch.memory;
        let unread = |code| io::Error::other(format!("reading its output failed with {code}"));
        let after = after.into_contents().map_err(unread)?;
        for (index, memory) in memories.iter_mut().enumerate().filter(|it| is_kept[it.0]) {
            memory.after = Some(match after[index] == before[index] {
                true => memory.before.clone(),
                false => save_array(stage, memory, "after", &after[index])?,
            });
        }
        Ok(())
    }

    /// Tells the command what has been saved.
    pub fn send(&self, event: fn(Staged) -> Event) {
        let mut staged = self.staged.clone();
        staged.launch.memory.retain(|it| !it.before.file.is_empty());
        outbox::send_json(&Message::from(event(staged)));
    }

    /// Has the command remove whatever has been saved.
    pub fn abandon(&self) {
        if !self.staged.folder.is_empty() {
            outbox::send_json(&Message::from(Event::Abandoned(self.staged.folder.clone())));
        }
    }
}
