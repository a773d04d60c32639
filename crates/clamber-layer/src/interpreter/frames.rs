//! The Python frames of this thread, read through CPython's C functions. No Python code runs.

use std::collections::HashMap;
use std::ffi::{CString, c_long};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use clamber_report::{Frame, Location, decode};
use parking_lot::Mutex;

use super::api::{self, Object, Python, Raw};

/// How many frames are kept, not counting PyOpenCL's.
const MAX_FRAMES: usize = 10;

const MAX_REMEMBERED: usize = 1 << 14;

/// The packages that stand between the program and OpenCL.
const WRAPPERS: [&str; 3] = ["pyopencl", "pytools", HOOK];

/// The `__name__` in `hook.py`.
const HOOK: &str = "_clamber_hook";

/// A line of Python that is making a call.
#[derive(Debug)]
pub struct Line {
    hash: u64,
    file: String,
    number: u32,
    function: String,
    source: OnceLock<String>,
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        (self.hash, self.number, &self.file) == (other.hash, other.number, &other.file)
    }
}

impl Eq for Line {}

impl Hash for Line {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.hash.hash(hasher);
    }
}

impl Line {
    pub fn frame(&self) -> Frame {
        Frame {
            function: Some(self.function.clone()),
            file: Some(self.file.clone()),
            line: Some(self.number),
            ..Frame::default()
        }
    }

    pub fn place(&self) -> Location {
        let read = || {
            fs::metadata(&self.file)
                .ok()
                .filter(fs::Metadata::is_file)?;
            let (bytes, index) = (fs::read(&self.file).ok()?, self.number.checked_sub(1)?);
            Some(decode(&bytes).lines().nth(index as usize)?.to_owned())
        };
        let source = self.source.get_or_init(|| read().unwrap_or_default());
        Location::of_line(&self.file, self.number, source)
    }

    /// None for a line of a wrapper.
    fn of(python: Python, frame: &Object, code: &Object) -> Option<Self> {
        let file = code.get(c"co_filename")?.text()?;
        let module = module_of(frame).unwrap_or_default();
        let package = module.split('.').next().unwrap_or_default();
        if WRAPPERS.contains(&package) || file.contains("pyopencl invoker") {
            return None;
        }
        // SAFETY: it is a frame.
        let number = unsafe { (python.0.PyFrame_GetLineNumber)(frame.0) };
        let number = u32::try_from(number).unwrap_or(0);
        // A notebook's cell is in no file, but its lines are in `linecache`.
        let cached = || {
            let cache = python.modules()?.entry(c"linecache")?.get(c"cache")?;
            let lines = cache.entry(&CString::new(&*file).ok()?)?.item(2)?;
            lines.item(number.checked_sub(1)? as isize)?.text()
        };
        let source = cached().map_or_else(OnceLock::new, OnceLock::from);
        let mut hasher = DefaultHasher::new();
        (&file, number).hash(&mut hasher);
        Some(Self {
            hash: hasher.finish(),
            function: code.get(c"co_name")?.text()?,
            file,
            number,
            source,
        })
    }
}

fn module_of(frame: &Object) -> Option<String> {
    frame.get(c"f_globals")?.entry(c"__name__")?.text()
}

/// Whether the innermost frame is one of `hook.py`.
pub fn is_in_hook(python: Python) -> Option<bool> {
    // SAFETY: the function lends a reference.
    let frame = unsafe { python.borrow((python.0.PyEval_GetFrame)()) }?;
    Some(module_of(&frame).as_deref() == Some(HOOK))
}

/// The source files of the modules that are loaded. See [`api::with_python`] for `may_wait`.
pub fn module_files(may_wait: bool) -> Arc<[String]> {
    // Programs build thousands of sources with the same modules.
    static LATEST: Mutex<Option<Arc<[String]>>> = Mutex::new(None);
    let list = |python: Python| {
        // SAFETY: both functions take any object, and return a new reference.
        let (modules, file) = unsafe {
            let modules = python.own((python.0.PyDict_Values)(python.modules()?.0))?;
            let file = |it: Object| {
                python
                    .own((python.0.PyModule_GetFilenameObject)(it.0))?
                    .text()
            };
            (modules, file)
        };
        let files = (0..)
            .map_while(|index| modules.item(index))
            .filter_map(file);
        Some(Vec::from_iter(files.filter(|file| file.ends_with(".py"))))
    };
    let files = api::with_python(may_wait, list).unwrap_or_default();
    let mut latest = LATEST.lock();
    latest.take_if(|latest| **latest != *files);
    latest.get_or_insert_with(|| files.into()).clone()
}

/// By a code object and an instruction in it. Each entry holds a reference to the object, so that
/// no other can get its address.
type Known = HashMap<(usize, c_long), Option<Arc<Line>>>;

/// Innermost first, and none where they cannot be read. See [`api::with_python`] for `may_wait`.
pub fn lines(may_wait: bool) -> Vec<Arc<Line>> {
    api::with_python(may_wait, walk).unwrap_or_default()
}

fn walk(python: Python) -> Option<Vec<Arc<Line>>> {
    let (api, instruction) = (python.0, python.string(c"f_lasti")?);
    let mut lines = Vec::with_capacity(MAX_FRAMES);
    // SAFETY: the function lends a reference.
    let mut next = unsafe { python.borrow((api.PyEval_GetFrame)()) };
    while let Some(frame) = next {
        // SAFETY: it is a frame, and the function returns a new reference.
        let code = unsafe { python.own((api.PyFrame_GetCode)(frame.0)) }?;
        let at = frame.attribute(&instruction)?.number();
        lines.extend(line(python, &frame, code, at));
        if lines.len() == MAX_FRAMES {
            break;
        }
        // SAFETY: as above.
        next = unsafe { python.own((api.PyFrame_GetBack)(frame.0)) };
    }
    Some(lines)
}

fn line(python: Python, frame: &Object, code: Object, at: c_long) -> Option<Arc<Line>> {
    // Never held while Python is called, since that may come back here.
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let key = (code.0.expose_provenance(), at);
    if let Some(line) = KNOWN.lock().get(&key) {
        return line.clone();
    }
    let line = Line::of(python, frame, &code).map(Arc::new);
    let mut known = KNOWN.lock();
    let forgotten = (known.len() >= MAX_REMEMBERED).then(|| std::mem::take(&mut *known));
    if known.insert(key, line.clone()).is_none() {
        code.leak();
    }
    drop(known);
    for (code, _) in forgotten.into_iter().flat_map(Known::into_keys) {
        let code: Raw = std::ptr::with_exposed_provenance_mut(code);
        // SAFETY: this is the entry's reference.
        drop(unsafe { python.own(code) });
    }
    line
}
