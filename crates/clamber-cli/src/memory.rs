//! Running out of memory ends any command in one way: with a message, and no temporary file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::io::{self, Write};
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::output;

/// As for any input that is too large.
const STATUS: i32 = 2;

/// More than a new thread or a driver's libraries take at once.
const HEADROOM: usize = 512 << 20;

/// The system's allocator, except that it exits where that one fails.
struct Exiting;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

// SAFETY: each call is passed on to `System` unchanged, and `exit` does not unwind.
unsafe impl GlobalAlloc for Exiting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and `block` came from `System`.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit();
    }
    block
}

/// Covers the memory that does not come from the allocator. A thread that gets no stack makes its
/// parent panic, and a driver that gets no memory aborts.
pub fn watch() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        exit_if_exhausted();
        usual(panic);
    }));
    catch_abort();
}

/// Runs `load`, which loads a driver. One that does not fit in memory seems not to be installed.
pub fn loading_driver<T, E>(load: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let loaded = load().inspect_err(|_| exit_if_exhausted());
    // LLVM has put its own handler first, and that one passes no abort on.
    catch_abort();
    #[cfg(target_os = "linux")]
    catch_bad_alloc();
    loaded
}

/// Has C++ exit where it would throw `std::bad_alloc`. From PoCL's compiler, that unwinds with the
/// program locked, and releasing the program then waits for ever.
#[cfg(target_os = "linux")]
fn catch_bad_alloc() {
    type Handler = extern "C" fn();
    extern "C" fn handle() {
        exit();
    }
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: no library is newly loaded, and the symbol is `std::set_new_handler`, of this type.
    unsafe {
        let library = libc::dlopen(c"libstdc++.so.6".as_ptr(), flags);
        if library.is_null() {
            return;
        }
        let symbol = libc::dlsym(library, c"_ZSt15set_new_handlerPFvvE".as_ptr());
        let set: Option<extern "C" fn(Handler) -> Option<Handler>> = std::mem::transmute(symbol);
        if let Some(set) = set {
            set(handle);
        }
    }
}

fn catch_abort() {
    extern "C" fn handle(_signal: c_int) {
        if io::Error::last_os_error().kind() == io::ErrorKind::OutOfMemory {
            exit();
        }
        exit_if_exhausted();
        let _ = signal_hook::low_level::emulate_default_handler(libc::SIGABRT);
    }
    // SAFETY: the handler does not allocate, and ends the process without returning to the code
    // that it interrupted.
    unsafe { libc::signal(libc::SIGABRT, handle as *const () as libc::sighandler_t) };
}

/// For a failure that may be a lack of memory in disguise.
fn exit_if_exhausted() {
    if memmap2::MmapMut::map_anon(HEADROOM).is_err() {
        exit();
    }
}

/// Allocates nothing, and runs none of a driver's exit handlers, which might.
#[cold]
fn exit() -> ! {
    const MESSAGE: &str = "error: out of memory; use a smaller input, or allow more memory\n";
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    // Several threads may run out at once. The first prints the message and exits, and the others
    // wait for that.
    if IS_EXITING.swap(true, Ordering::SeqCst) {
        std::thread::sleep(std::time::Duration::from_secs(5));
    } else {
        output::discard_unfinished();
        let _ = io::stderr().write_all(MESSAGE.as_bytes());
    }
    signal_hook::low_level::exit(STATUS)
}
