//! The threads that the layer adds to a program.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::{io, thread};

/// Callbacks and the driver's compiler run on these threads, and expect a usual stack.
const STACK: usize = 8 << 20;

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK);
    without_signals(|| builder.spawn(work)).map(drop)
}

/// A thread that `start` starts takes none of the signals that are meant for the program's own.
fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    let [mut all, mut before] = [MaybeUninit::uninit(); 2];
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(all.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
        let started = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut());
        started
    }
}
