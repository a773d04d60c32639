//! Turns return addresses into offsets in the executable and its libraries.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs, path, slice};

use parking_lot::Mutex;

use crate::interpreter::api;
use crate::interpreter::python::PYOPENCL;

const MAX_FRAMES: usize = 32;

/// How the files of the loader and of Clamber's layers begin.
const HIDDEN: [&str; 2] = ["libOpenCL.", "libclamber_"];

/// Parts of the paths of the libraries through which Python calls OpenCL directly.
const BINDINGS: [&str; 4] = [PYOPENCL, "/libffi", "/_ctypes.", "/_cffi_backend."];

/// An executable or a shared library.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Module {
    pub path: String,
    /// Tells the command whether the file is still the one that ran.
    pub modified: Option<SystemTime>,
}

/// The native part of a stack.
pub struct Native {
    /// Each a module and the offset of a call in it.
    pub frames: Vec<(Arc<Module>, u64)>,
    /// How many of them come before the first of Python's interpreter or its bindings.
    pub above_interpreter: usize,
    /// Whether a binding made the call. Other native code may hold locks of its own.
    pub is_from_binding: bool,
    /// Whether PyOpenCL made the call, perhaps through other layers.
    pub is_from_pyopencl: bool,
}

impl Native {
    pub fn at(return_addresses: &[usize]) -> Self {
        // A return address may belong to the next line, or even to the next function.
        let calls = return_addresses.iter().map(|it| it.saturating_sub(1));
        let mut found = locate(calls.chain([api::address()]));
        let interpreter = found.pop().flatten().map(|(module, _)| module);
        let is_shown = |(module, _): &(Arc<Module>, u64)| {
            let name = module.path.rsplit('/').next().unwrap_or_default();
            !HIDDEN.iter().any(|it| name.starts_with(it))
        };
        let frames = Vec::from_iter(
            found
                .into_iter()
                .flatten()
                .filter(is_shown)
                .take(MAX_FRAMES),
        );
        let is_binding = |module: &Module| BINDINGS.iter().any(|it| module.path.contains(it));
        let own = (frames.iter())
            .take_while(|(module, _)| Some(module) != interpreter.as_ref() && !is_binding(module));
        let above_interpreter = own.count();
        let below = frames.get(above_interpreter);
        Self {
            above_interpreter,
            is_from_pyopencl: below.is_some_and(|it| it.0.path.contains(PYOPENCL)),
            is_from_binding: frames.first().is_some_and(|it| is_binding(&it.0)),
            frames,
        }
    }
}

type Found = Option<(Arc<Module>, u64)>;

fn locate(addresses: impl Iterator<Item = usize>) -> Vec<Found> {
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the linker passes a module with its name and headers, and the pointer below.
        let (base, name, segments, all) = unsafe {
            let info = &*info;
            let segments = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let all = &mut *all.cast::<Vec<(usize, Found)>>();
            (
                info.dlpi_addr,
                CStr::from_ptr(info.dlpi_name),
                segments,
                all,
            )
        };
        let mut module = None;
        let is_code =
            |it: &&libc::Elf64_Phdr| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_X != 0;
        for segment in segments.iter().filter(is_code) {
            for (address, found) in all.iter_mut() {
                let offset = (*address as u64).wrapping_sub(base);
                if offset.wrapping_sub(segment.p_vaddr) < segment.p_memsz {
                    *found = Some((
                        module.get_or_insert_with(|| module_named(name)).clone(),
                        offset,
                    ));
                }
            }
        }
        0
    }
    let mut all: Vec<(usize, Found)> = addresses.map(|address| (address, None)).collect();
    // SAFETY: `visit` takes this pointer as what it is, and only during the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut all).cast()) };
    all.into_iter().map(|(_, found)| found).collect()
}

fn module_named(name: &CStr) -> Arc<Module> {
    static KNOWN: Mutex<BTreeMap<CString, Arc<Module>>> = Mutex::new(BTreeMap::new());
    let describe = || {
        // The executable has no name in the linker's list.
        let path = path::absolute(OsStr::from_bytes(name.to_bytes()));
        let path = path.or_else(|_| env::current_exe()).unwrap_or_default();
        Arc::new(Module {
            modified: fs::metadata(&path).and_then(|it| it.modified()).ok(),
            path: path.to_string_lossy().into_owned(),
        })
    };
    KNOWN
        .lock()
        .entry(name.into())
        .or_insert_with(describe)
        .clone()
}
