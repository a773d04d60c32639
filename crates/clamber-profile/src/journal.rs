//! Carries events from a profiled process to the command, through files that both have mapped.
//!
//! Recording an event takes no system call, never waits for the reader, and survives a crash. Each
//! writer fills a chain of segments named `WRITER.0`, `WRITER.1` and so on, and the reader deletes
//! each when it is through.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use memmap2::MmapRaw;

use crate::event::Event;

/// The environment variable that names the journals' directory.
pub const DIRECTORY: &str = "CLAMBER_PROFILE_JOURNALS";

/// A segment starts with one word: how many bytes of events follow, and these flags.
const HEADER: usize = size_of::<u64>();
/// The next segment exists, and this one will not grow.
const CONTINUED: u64 = 1 << 63;
/// The next segment could not be made.
const BROKEN: u64 = 1 << 62;

const SEGMENT: usize = 256 << 10;
/// How often the reader looks for writers that have ended.
const CENSUS: Duration = Duration::from_secs(1);

struct Segment(MmapRaw);

impl Segment {
    fn create(path: &Path, bytes: usize) -> io::Result<Self> {
        let draft = path.with_extension("draft");
        let mut file = File::create_new(&draft)?;
        // A hole would not do: on a full disk, storing into one kills the process.
        file.write_all(&vec![0; bytes])?;
        let map = MmapRaw::map_raw(&file)?;
        fs::rename(draft, path)?;
        Ok(Self(map))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let map = MmapRaw::map_raw(&File::options().read(true).write(true).open(path)?)?;
        match map.len() {
            HEADER.. => Ok(Self(map)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn capacity(&self) -> usize {
        self.0.len() - HEADER
    }

    fn header(&self) -> &AtomicU64 {
        // SAFETY: the mapping is page-aligned and holds a header, which is only used atomically.
        unsafe { AtomicU64::from_ptr(self.0.as_mut_ptr().cast()) }
    }

    /// The events so far, and the flags.
    fn published(&self) -> (&[u8], u64) {
        let header = self.header().load(Ordering::Acquire);
        let flags = header & (CONTINUED | BROKEN);
        let length = ((header ^ flags) as usize).min(self.capacity());
        // SAFETY: these bytes are within the mapping, and the writer is done with them.
        let events = unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(HEADER), length) };
        (events, flags)
    }
}

fn segment_path(directory: &Path, writer: &str, index: u64) -> PathBuf {
    directory.join(format!("{writer}.{index}"))
}

/// Names the set of processes among which this one's number means something.
fn pid_namespace() -> Option<String> {
    let link = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(link.to_str()?.replace(|it: char| !it.is_ascii_digit(), ""))
}

/// One process's end of a journal. A forked child must make its own.
pub struct Writer {
    directory: PathBuf,
    name: String,
    /// None once a segment could not be made.
    segment: Option<Segment>,
    index: u64,
    used: usize,
    encoded: Vec<u8>,
}

impl Writer {
    /// Starts a journal in `directory`.
    pub fn create(directory: &Path) -> io::Result<Self> {
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (namespace, pid) = (pid_namespace().unwrap_or_default(), std::process::id());
        let name = format!("{}-{namespace}-{pid}", moment.as_nanos());
        let segment = Segment::create(&segment_path(directory, &name, 0), SEGMENT)?;
        Ok(Self {
            directory: directory.to_owned(),
            name,
            segment: Some(segment),
            index: 0,
            used: 0,
            encoded: Vec::new(),
        })
    }

    /// Appends an event. If there is no room for it, the journal ends and the reader is told.
    pub fn write(&mut self, event: &Event) {
        self.encoded.clear();
        if postcard::to_io(event, &mut self.encoded).is_err() {
            return;
        }
        let length = self.encoded.len();
        if let Some(full) = (self.segment).take_if(|it| self.used + length > it.capacity()) {
            (self.index, self.used) = (self.index + 1, 0);
            let path = segment_path(&self.directory, &self.name, self.index);
            self.segment = Segment::create(&path, SEGMENT.max(HEADER + length)).ok();
            let flag = self.segment.as_ref().map_or(BROKEN, |_| CONTINUED);
            full.header().fetch_or(flag, Ordering::Release);
        }
        let Some(segment) = &self.segment else { return };
        // SAFETY: there is room, and the reader keeps to the bytes that the header counts.
        unsafe {
            let end = segment.0.as_mut_ptr().add(HEADER + self.used);
            end.copy_from_nonoverlapping(self.encoded.as_ptr(), length);
        }
        self.used += length;
        segment.header().store(self.used as u64, Ordering::Release);
    }
}

/// How far one journal has been read.
struct Cursor {
    number: u64,
    segment: Segment,
    index: u64,
    read: usize,
}

impl Cursor {
    /// Reads what there is in up to `segments` segments, and says whether that was everything.
    fn advance(
        &mut self,
        directory: &Path,
        writer: &str,
        segments: usize,
        mut receive: impl FnMut(Event),
    ) -> io::Result<bool> {
        for _ in 0..segments {
            let (events, flags) = self.segment.published();
            let mut rest = events.get(self.read..).unwrap_or_default();
            while !rest.is_empty() {
                let event;
                (event, rest) = postcard::take_from_bytes(rest).map_err(io::Error::other)?;
                receive(event);
            }
            self.read = events.len();
            match flags {
                0 => return Ok(true),
                CONTINUED => {}
                _ => return Err(io::Error::other("no room in the temporary directory")),
            }
            self.segment = Segment::open(&segment_path(directory, writer, self.index + 1))?;
            fs::remove_file(segment_path(directory, writer, self.index))?;
            (self.index, self.read) = (self.index + 1, 0);
        }
        Ok(false)
    }
}

/// Follows all the journals in a directory.
pub struct Reader {
    directory: PathBuf,
    cursors: BTreeMap<String, Cursor>,
    writers: u64,
    namespace: Option<String>,
    last_census: Instant,
}

impl Reader {
    /// Makes the directory.
    pub fn create(directory: &Path) -> io::Result<Self> {
        fs::create_dir(directory)?;
        Ok(Self {
            directory: directory.to_owned(),
            cursors: BTreeMap::new(),
            writers: 0,
            namespace: pid_namespace(),
            last_census: Instant::now(),
        })
    }

    /// Passes on each new event with the number of its process, and `None` after a process's last.
    pub fn drain(&mut self, mut receive: impl FnMut(u64, Option<Event>)) {
        // Only as many segments as there are now, or a busy writer could keep this from returning.
        let segments = self.discover() + 1;
        let is_census = self.last_census.elapsed() > CENSUS;
        if is_census {
            self.last_census = Instant::now();
        }
        self.cursors.retain(|writer, cursor| {
            let has_ended = is_census && has_ended(writer, self.namespace.as_deref());
            let number = cursor.number;
            let pass_on = |event| receive(number, Some(event));
            match cursor.advance(&self.directory, writer, segments, pass_on) {
                Ok(is_through) if !(is_through && has_ended) => return true,
                Ok(_) => {}
                Err(error) => {
                    let reason = format!("the rest of a process's events were lost: {error}");
                    receive(number, Some(Event::Gap(reason)));
                }
            }
            let _ = fs::remove_file(segment_path(&self.directory, writer, cursor.index));
            receive(number, None);
            false
        });
    }

    /// Opens new journals, oldest first. Returns how many files there are.
    fn discover(&mut self) -> usize {
        let files = fs::read_dir(&self.directory).into_iter().flatten();
        let mut names = Vec::from_iter(files.flatten().map(|file| file.file_name()));
        names.sort();
        for name in &names {
            if let Some(writer) = name.to_str().and_then(|name| name.strip_suffix(".0"))
                && !self.cursors.contains_key(writer)
                && let Ok(segment) = Segment::open(&self.directory.join(name))
            {
                let cursor = Cursor {
                    number: self.writers,
                    segment,
                    index: 0,
                    read: 0,
                };
                self.cursors.insert(writer.to_owned(), cursor);
                self.writers += 1;
            }
        }
        names.len()
    }
}

/// False where it cannot be told, as for a process in a container of its own.
fn has_ended(writer: &str, namespace: Option<&str>) -> bool {
    let mut parts = writer.rsplit('-');
    let (pid, its_namespace) = (parts.next().unwrap_or_default(), parts.next());
    namespace.is_some()
        && its_namespace == namespace
        && matches!(Path::new("/proc").join(pid).try_exists(), Ok(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drained(reader: &mut Reader) -> Vec<(u64, Option<Event>)> {
        let mut events = Vec::new();
        reader.drain(|number, event| events.push((number, event)));
        events
    }

    #[test]
    fn events_arrive_in_order_while_they_are_written_and_leave_no_files() -> io::Result<()> {
        const EVENTS: u64 = 300_000;
        let parent = tempfile::tempdir()?;
        let directory = parent.path().join("journals");
        let mut reader = Reader::create(&directory)?;
        let mut writer = Writer::create(&directory)?;
        let writing = std::thread::spawn(move || {
            (0..EVENTS).for_each(|id| writer.write(&Event::Released(id)));
        });
        let (mut next, mut is_last) = (0, false);
        while !is_last {
            is_last = writing.is_finished();
            reader.drain(|_, event| {
                assert_eq!(event, Some(Event::Released(next)));
                next += 1;
            });
        }
        assert_eq!((next, fs::read_dir(&directory)?.count()), (EVENTS, 1));
        Ok(())
    }

    #[test]
    fn an_event_may_be_larger_than_a_segment() -> io::Result<()> {
        let parent = tempfile::tempdir()?;
        let mut reader = Reader::create(&parent.path().join("journals"))?;
        let large = Event::Gap("x".repeat(3 * SEGMENT));
        Writer::create(&reader.directory)?.write(&large);
        assert_eq!(drained(&mut reader), [(0, Some(large))]);
        Ok(())
    }

    #[test]
    fn a_journal_that_cannot_go_on_ends_in_a_gap() -> io::Result<()> {
        let parent = tempfile::tempdir()?;
        let mut reader = Reader::create(&parent.path().join("journals"))?;
        let mut writer = Writer::create(&reader.directory)?;
        writer.directory = parent.path().join("missing");
        writer.write(&Event::Gap("x".repeat(SEGMENT)));
        writer.write(&Event::Released(1));
        let events = drained(&mut reader);
        assert!(
            matches!(&events[..], [(0, Some(Event::Gap(why))), (0, None)] if why.contains("lost"))
        );
        Ok(())
    }
}
