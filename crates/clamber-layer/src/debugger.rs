//! The debugger that may be attached to this process.

use std::mem::MaybeUninit;
use std::{fs, ptr};

pub fn is_attached() -> bool {
    let status = fs::read("/proc/thread-self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let tracer = status.lines().find_map(|it| it.strip_prefix("TracerPid:"));
    tracer.is_some_and(|id| id.trim() != "0")
}

/// Stops this thread as a breakpoint would, even if it blocks signals.
pub fn stop() {
    let (mut trap, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigemptyset(trap.as_mut_ptr());
        libc::sigaddset(trap.as_mut_ptr(), libc::SIGTRAP);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, trap.as_ptr(), before.as_mut_ptr());
        libc::raise(libc::SIGTRAP);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
    }
}
