//! The strings in this process's memory that could be sources, their files or their options.
//!
//! A program that caches binaries has its source at hand when it loads one: compiled in, or read to
//! work out the cache's key. Or else it has the path of the source's file.
//!
//! Strings are known by their addresses. Copies of them would be found by the next scan, and copied
//! again.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use clamber_intercept::objects::Memo;
use memchr::memmem;

use crate::source_name::ENDINGS;

pub const MAX_TEXT_BYTES: usize = 16 << 20;

/// How much is read of memory that can change, and of memory that cannot.
const MAX_SCANNED_BYTES: usize = 1 << 30;

const WINDOW_BYTES: usize = 1 << 20;

/// How the options start that change a program's code.
const OPTIONS: [&str; 2] = ["-D", "-cl-"];

/// The greatest length of a path or a list of options.
const MAX_LINE_BYTES: usize = 4096;

/// The addresses of a run of text.
pub type Place = Range<usize>;

/// This process's memory. Read so, a part that another thread unmaps gives an error and not a
/// fault.
pub struct Memory(File);

#[derive(Clone, Default)]
pub struct Strings {
    /// In memory that is a file's and cannot change.
    pub constant_sources: Vec<Place>,
    pub sources: Vec<Place>,
    pub paths: Vec<Place>,
    pub options: Vec<Place>,
}

/// A readable part of the address space.
struct Region<'a> {
    addresses: Range<usize>,
    /// Its line in `/proc/self/maps`, if it is a file's and cannot change.
    constant: Option<&'a str>,
    path: &'a str,
}

impl<'a> Region<'a> {
    /// Shared memory and devices are left alone.
    fn parse(line: &'a str) -> Option<Self> {
        let (addresses, rest) = line.split_once(' ')?;
        let (start, end) = addresses.split_once('-')?;
        let address = |text| usize::from_str_radix(text, 16).ok();
        let path = rest.find('/').map_or("", |at| &rest[at..]);
        let [b'r', write, _, b'p', ..] = *rest.as_bytes() else {
            return None;
        };
        (!path.starts_with("/dev/")).then_some(Self {
            addresses: address(start)?..address(end)?,
            constant: (write != b'w' && !path.is_empty()).then_some(line),
            path,
        })
    }
}

impl Memory {
    pub fn open() -> Option<Self> {
        File::open("/proc/self/mem").ok().map(Self)
    }

    /// Appends the bytes at some addresses, or zeros if they cannot be read.
    pub fn read(&self, addresses: &Range<usize>, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.resize(start + addresses.len(), 0);
        let read = (self.0).read_exact_at(&mut bytes[start..], addresses.start as u64);
        if read.is_err() {
            bytes[start..].fill(0);
        }
    }

    pub fn strings(&self) -> Strings {
        static CONSTANT: LazyLock<Memo<String, Strings>> = LazyLock::new(Memo::default);
        let maps = fs::read("/proc/self/maps").unwrap_or_default();
        let maps = String::from_utf8_lossy(&maps);
        let executable = std::env::current_exe().unwrap_or_default();
        let mut regions = Vec::from_iter(maps.lines().filter_map(Region::parse));
        regions.sort_by_key(|it| (it.constant.is_none(), it.addresses.len()));
        let (mut all, mut budgets) = (Strings::default(), [MAX_SCANNED_BYTES; 2]);
        for region in regions {
            let budget = &mut budgets[usize::from(region.constant.is_some())];
            let (start, length) = (region.addresses.start, region.addresses.len().min(*budget));
            *budget -= length;
            let scan = || self.scan(start..start + length);
            let (found, sources) = match region.constant {
                Some(line) => (CONSTANT.get(&line.into(), scan), &mut all.constant_sources),
                None => (scan(), &mut all.sources),
            };
            sources.extend(found.sources);
            all.paths.extend(found.paths);
            // A driver's libraries list every option that there is.
            if region.path.is_empty() || executable.as_os_str() == region.path {
                all.options.extend(found.options);
            }
        }
        all
    }

    fn scan(&self, addresses: Range<usize>) -> Strings {
        let (mut found, mut window) = (Strings::default(), Vec::new());
        for start in addresses.clone().step_by(WINDOW_BYTES) {
            let (carried, end) = (window.len(), addresses.end.min(start + WINDOW_BYTES));
            self.read(&(start..end), &mut window);
            // A run at the end of the window may go on in the next.
            let whole = match window.iter().rposition(|&byte| !is_text(byte)) {
                _ if end == addresses.end || window.len() > MAX_TEXT_BYTES => window.len(),
                last => last.map_or(0, |at| at + 1),
            };
            found.add(start - carried, &window[..whole]);
            window.drain(..whole);
        }
        wipe(window);
        found
    }
}

/// Frees a buffer, and leaves nothing of it for a scan to find.
pub fn wipe(mut bytes: Vec<u8>) {
    bytes.clear();
    bytes.resize(bytes.capacity(), 0);
    std::hint::black_box(bytes);
}

impl Strings {
    fn add(&mut self, address: usize, bytes: &[u8]) {
        let find = |needles: &[&str], is_wanted: fn(&[u8]) -> bool| {
            let runs = runs_with(bytes, needles).into_iter();
            let wanted = runs.filter(move |run| is_wanted(&bytes[run.clone()]));
            wanted.map(move |run| address + run.start..address + run.end)
        };
        self.sources.extend(find(&["kernel", "KERNEL"], is_source));
        self.paths.extend(find(&ENDINGS, is_path));
        self.options.extend(find(&OPTIONS, is_options));
    }
}

fn is_source(text: &[u8]) -> bool {
    let has = |part: &str| memmem::find(text, part.as_bytes()).is_some();
    has("void") && has("{") || has("#include")
}

fn is_line(text: &[u8]) -> bool {
    text.len() <= MAX_LINE_BYTES && !text.contains(&b'\n')
}

fn is_path(text: &[u8]) -> bool {
    is_line(text) && ENDINGS.iter().any(|it| text.ends_with(it.as_bytes()))
}

fn is_options(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    is_line(text) && OPTIONS.iter().any(|it| text.starts_with(it.as_bytes()))
}

/// Bytes from 0xf8 are in no UTF-8, and come before Python's strings.
fn is_text(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' '..=b'~' | 0x80..0xf8)
}

/// The longest runs of text that hold any of `needles`, in order.
fn runs_with(bytes: &[u8], needles: &[&str]) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    for needle in needles {
        let (finder, mut end) = (memmem::Finder::new(needle), 0);
        while let Some(at) = finder.find(&bytes[end..]).map(|at| end + at) {
            let before = bytes[..at].iter().rev().take_while(|&&it| is_text(it));
            end = at + bytes[at..].iter().take_while(|&&it| is_text(it)).count();
            runs.push(at - before.count()..end);
        }
    }
    runs.sort_by_key(|run| run.start);
    runs.dedup();
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_found_across_windows() {
        let source = "kernel void add(global int *v) { *v += N; }";
        let mut bytes = vec![0xff; WINDOW_BYTES - 19];
        bytes.extend(format!("{source}\0lib/add.cl\0-DN=2\0a-Dx\0a kernel\0").bytes());
        let start = bytes.as_ptr().expose_provenance();
        let found = Memory::open().unwrap().scan(start..start + bytes.len());
        let text = |place: Place| &bytes[place.start - start..place.end - start];
        let found = [found.sources, found.paths, found.options].concat();
        let expected = [source, "lib/add.cl", "-DN=2"].map(str::as_bytes);
        assert_eq!(Vec::from_iter(found.into_iter().map(text)), expected);
    }
}
