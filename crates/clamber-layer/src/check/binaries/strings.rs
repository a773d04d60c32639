//! The strings in this process's memory that could be sources, their files or their options.
//!
//! A program that caches binaries has its source at hand when it loads one: compiled in, or read to
//! work out the cache's key. Or else it has the path of the source's file.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use memchr::memmem;

use crate::registry::Memo;
use crate::source_name::ENDINGS;

pub const MAX_TEXT_BYTES: usize = 16 << 20;

/// How much is read of memory that can change, and of memory that cannot.
const MAX_SCANNED_BYTES: usize = 1 << 30;

const WINDOW_BYTES: usize = 1 << 20;

/// Allocators align to this, and so do the headers before interpreters' strings.
const ALIGNMENT: usize = 8;

/// A run of text, which may begin or end with bytes that only look like text.
#[derive(Clone)]
pub struct Text {
    pub text: String,
    /// The offsets at which it may truly begin.
    starts: Vec<usize>,
}

impl Text {
    pub fn whole(bytes: &[u8]) -> Self {
        Self {
            text: String::from_utf8_lossy(bytes).into_owned(),
            starts: vec![0],
        }
    }

    fn at(address: usize, bytes: &[u8]) -> Self {
        let mut text = Self::whole(bytes);
        let aligned = ALIGNMENT - address % ALIGNMENT;
        let heads = [aligned, aligned + ALIGNMENT].into_iter();
        let heads = heads.filter_map(|length| bytes.get(..length));
        text.starts
            .extend(heads.map(|it| String::from_utf8_lossy(it).len()));
        text
    }

    /// What it may be, with the longest first.
    pub fn readings(&self) -> impl Iterator<Item = &str> {
        let text = &self.text;
        let last_brace = text.rfind('}').map(|at| at + 1);
        let ends = [
            Some(text.len()),
            last_brace.filter(|&end| end < text.trim_end().len()),
        ];
        let from = move |&start: &usize| {
            ends.into_iter()
                .filter_map(move |end| text.get(start..end?))
        };
        self.starts.iter().flat_map(from)
    }
}

#[derive(Clone, Default)]
pub struct Strings {
    pub sources: Vec<Text>,
    pub paths: Vec<String>,
    pub options: Vec<String>,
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

impl Strings {
    /// Empty if the memory cannot be read.
    pub fn of_process() -> Self {
        static CONSTANT: LazyLock<Memo<String, Strings>> = LazyLock::new(Memo::default);
        let mut all = Self::default();
        // Through this file, memory that another thread unmaps gives an error and not a fault.
        let Ok(memory) = File::open("/proc/self/mem") else {
            return all;
        };
        let maps = fs::read("/proc/self/maps").unwrap_or_default();
        let maps = String::from_utf8_lossy(&maps);
        let executable = std::env::current_exe().unwrap_or_default();
        let mut regions = Vec::from_iter(maps.lines().filter_map(Region::parse));
        regions.sort_by_key(|it| (it.constant.is_none(), it.addresses.len()));
        let mut budgets = [MAX_SCANNED_BYTES; 2];
        for region in regions {
            let budget = &mut budgets[usize::from(region.constant.is_some())];
            let (start, length) = (region.addresses.start, region.addresses.len().min(*budget));
            *budget -= length;
            let scan = || Self::scan(&memory, start..start + length);
            let found = region
                .constant
                .map_or_else(scan, |line| CONSTANT.get(line.into(), scan));
            all.sources.extend(found.sources);
            all.paths.extend(found.paths);
            // A driver's libraries list every option that there is.
            if region.path.is_empty() || executable.as_os_str() == region.path {
                all.options.extend(found.options);
            }
        }
        all
    }

    fn scan(memory: &File, addresses: Range<usize>) -> Self {
        let (mut found, mut window) = (Self::default(), Vec::new());
        for start in addresses.clone().step_by(WINDOW_BYTES) {
            let (carried, end) = (window.len(), addresses.end.min(start + WINDOW_BYTES));
            window.resize(carried + end - start, 0);
            if memory
                .read_exact_at(&mut window[carried..], start as u64)
                .is_err()
            {
                window[carried..].fill(0);
            }
            // A run at the end of the window may go on in the next.
            let whole = match window.iter().rposition(|&byte| !is_text(byte)) {
                _ if end == addresses.end || window.len() > MAX_TEXT_BYTES => window.len(),
                last => last.map_or(0, |at| at + 1),
            };
            found.add(start - carried, &window[..whole]);
            window.drain(..whole);
        }
        found
    }

    fn add(&mut self, address: usize, bytes: &[u8]) {
        for run in runs_with(bytes, &["kernel", "KERNEL"]) {
            let text = &bytes[run.clone()];
            let has = |part: &str| memmem::find(text, part.as_bytes()).is_some();
            if has("void") && has("{") || has("#include") {
                self.sources.push(Text::at(address + run.start, text));
            }
        }
        let lines = |needles| {
            let runs = runs_with(bytes, needles).into_iter();
            let texts = runs.filter_map(|run| str::from_utf8(&bytes[run]).ok());
            texts.filter(|it| !it.contains('\n')).map(str::to_owned)
        };
        let is_path = |it: &String| ENDINGS.iter().any(|ending| it.ends_with(ending));
        self.paths.extend(lines(&ENDINGS).filter(is_path));
        let is_options = |it: &String| OPTIONS.iter().any(|flag| it.trim_start().starts_with(flag));
        self.options.extend(lines(&OPTIONS).filter(is_options));
    }
}

/// How the options start that change a program's code.
const OPTIONS: [&str; 2] = ["-D", "-cl-"];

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
    fn strings_are_found_across_windows_and_between_stray_bytes() {
        let source = "kernel void add(global int *v) { *v += N; }";
        let mut bytes = vec![0; WINDOW_BYTES - 19];
        bytes.extend(format!("d\u{e9}{source}ab\0lib/add.cl\0-DN=2\0a-Dx\0").bytes());
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&bytes, 0).unwrap();
        let found = Strings::scan(&file, 0..bytes.len());
        assert_eq!(found.sources.len(), 1);
        assert!(found.sources[0].readings().any(|it| it == source));
        assert_eq!(found.paths, ["lib/add.cl"]);
        assert_eq!(found.options, ["-DN=2"]);
    }
}
