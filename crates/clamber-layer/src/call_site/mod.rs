//! Where in the host an OpenCL call comes from: its native frames, its Python frames, or both.
//!
//! Every launch and every new object asks, so a stack that has been seen before costs a few
//! look-ups. Native frames stay addresses; the command reads the debug information.

mod modules;
mod walk;

use std::cell::{Cell, RefCell};
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use clamber_capture::Launch;
use clamber_report::{Frame, HostCall, Location, Role, Stack};
use foldhash::HashMap;

use crate::interpreter::frames::{self as python, Line};
use modules::{Module, Native};

const SCRIPT_EXTENSIONS: [&str; 7] = ["py", "jl", "js", "lua", "pl", "R", "rb"];

/// A thread forgets the stacks that it has seen when they are this many.
const MAX_REMEMBERED: usize = 4096;

/// The stack of one call. The default is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallSite(Option<Arc<Frames>>);

#[derive(Debug, PartialEq, Eq)]
struct Frames {
    hash: u64,
    /// Innermost first, and up to the interpreter if there are Python frames.
    native: Vec<(Arc<Module>, u64)>,
    python: Vec<Arc<Line>>,
    is_from_binding: bool,
    is_from_pyopencl: bool,
}

impl Hash for CallSite {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_ref().map(|frames| frames.hash).hash(hasher);
    }
}

/// What a thread knows of one list of return addresses.
struct Seen {
    native: Native,
    /// By the Python frames that have gone with them.
    sites: RefCell<HashMap<Vec<Arc<Line>>, CallSite>>,
}

thread_local! {
    static SEEN: RefCell<HashMap<Vec<usize>, Rc<Seen>>> = RefCell::default();

    /// `Some` within a call, and `Some(Some(_))` once that has asked for its site.
    static CURRENT: Cell<Option<Option<CallSite>>> = const { Cell::new(None) };
}

/// Runs the hook of one call, within which [`CallSite::here`] walks the stack at most once.
pub fn during_call(hook: impl FnOnce()) {
    // Exit handlers make calls after the thread's variables have gone.
    let outer = CURRENT.try_with(|current| current.replace(Some(None)));
    hook();
    if let Ok(outer) = outer {
        CURRENT.set(outer);
    }
}

impl CallSite {
    /// The site of the call that this thread is in.
    ///
    /// No lock may be held the first time in a call, since Python may collect garbage.
    pub fn here() -> Self {
        let Ok(Some(known)) = CURRENT.try_with(Cell::take) else {
            return Self::capture();
        };
        let site = known.unwrap_or_else(Self::capture);
        CURRENT.set(Some(Some(site.clone())));
        site
    }

    fn capture() -> Self {
        let addresses = walk::return_addresses();
        let describe = || {
            Rc::new(Seen {
                native: Native::at(&addresses),
                sites: RefCell::default(),
            })
        };
        let seen = SEEN.try_with(|seen| remembered(seen, &addresses, describe));
        let seen = seen.unwrap_or_else(|_| describe());
        let lines = python::lines(seen.native.is_from_binding);
        remembered(&seen.sites, &lines, || Self::new(&seen.native, &lines))
    }

    fn new(native: &Native, python: &[Arc<Line>]) -> Self {
        let Native {
            is_from_binding,
            is_from_pyopencl,
            ..
        } = *native;
        let native = match python.is_empty() {
            true => &native.frames[..],
            false => &native.frames[..native.above_interpreter],
        };
        let mut hasher = DefaultHasher::new();
        (native, python).hash(&mut hasher);
        Self(Some(Arc::new(Frames {
            hash: hasher.finish(),
            native: native.to_vec(),
            python: python.to_vec(),
            is_from_binding,
            is_from_pyopencl,
        })))
    }

    /// Whether Python made the call through a binding, which holds no lock of its own.
    pub fn is_from_binding(&self) -> bool {
        self.0.as_ref().is_some_and(|it| it.is_from_binding)
    }

    pub fn is_from_pyopencl(&self) -> bool {
        self.0.as_ref().is_some_and(|it| it.is_from_pyopencl)
    }

    /// The Python line, if the call came from one. Generated code is passed over if it can be.
    pub fn line(&self) -> Option<Location> {
        let mut places = self.0.as_ref()?.python.iter().map(|line| line.place());
        let is_written =
            |place: &Location| !(place.file.starts_with('<') && place.source.is_empty());
        places.clone().find(is_written).or_else(|| places.next())
    }

    /// This call as a part of a finding. `label` says what it did, as in "released here".
    pub fn stack(&self, role: Role, label: &str) -> HostCall {
        let native = self.0.iter().flat_map(|frames| &frames.native);
        let native = native.map(|(module, offset)| Frame {
            module: Some(module.path.clone()),
            modified: module.modified,
            offset: Some(*offset),
            ..Frame::default()
        });
        let python = self.0.iter().flat_map(|frames| &frames.python);
        HostCall {
            role,
            place: self.line().map(|line| line.labelled(label)),
            stack: Stack {
                label: label.to_owned(),
                frames: native.chain(python.map(|line| line.frame())).collect(),
            },
        }
    }
}

/// This process's script, or the capture that it replays, or else its executable.
pub fn program() -> Option<String> {
    static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let mut words = env::args_os().skip(1).map(PathBuf::from);
        let is_script = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            (SCRIPT_EXTENSIONS.iter().any(|it| extension == *it) || path.ends_with(Launch::FILE))
                && path.is_file()
        };
        words
            .find(is_script)
            .map_or_else(env::current_exe, path::absolute)
            .ok()
    });
    Some(PROGRAM.as_ref()?.display().to_string())
}

fn remembered<K: Clone + Eq + Hash, V: Clone>(
    known: &RefCell<HashMap<K, V>>,
    key: &K,
    make: impl FnOnce() -> V,
) -> V {
    let mut known = known.borrow_mut();
    if let Some(value) = known.get(key) {
        return value.clone();
    }
    if known.len() >= MAX_REMEMBERED {
        known.clear();
    }
    known.entry(key.clone()).or_insert_with(make).clone()
}
