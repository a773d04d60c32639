//! Ctrl-C, SIGTERM and SIGHUP ask the search to stop. A further Ctrl-C or SIGTERM ends the process.
//!
//! The signals are blocked, and one thread waits for them. A handler would not protect a build:
//! LLVM puts its own first, which deletes the compiler's temporary files, and a terminal also
//! signals the linker that PoCL starts. That linker inherits the block.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::{Failure, Result};

/// Signals this close together are one request. `timeout`, for one, signals both its command and
/// the command's group.
const DEBOUNCE: Duration = Duration::from_millis(100);

#[derive(Clone, Default)]
pub struct Interrupt(Arc<State>);

#[derive(Default)]
struct State {
    is_deferred: AtomicBool,
    asked_at: OnceLock<Instant>,
}

impl Interrupt {
    /// Must come before any other thread starts. Until [`Self::defer`], signals act as usual.
    pub fn watch() -> Result<Self> {
        let interrupt = Self::default();
        (interrupt.clone().listen())
            .map_err(|error| Failure::System(format!("cannot watch for Ctrl-C: {error}")))?;
        Ok(interrupt)
    }

    /// From here on, the first signal only asks the search to stop.
    pub fn defer(&self) {
        self.0.is_deferred.store(true, Ordering::SeqCst);
    }

    pub fn is_asked(&self) -> bool {
        self.0.asked_at.get().is_some()
    }

    fn receive(&self, signal: libc::c_int, was_ignored: bool) {
        // A terminal that closes sends SIGHUP twice, through the shell and by itself.
        let is_hangup = ![SIGINT, SIGTERM].contains(&signal);
        let is_fatal = match self.0.is_deferred.load(Ordering::SeqCst) {
            false => !was_ignored,
            true if is_hangup && was_ignored => false,
            true => self.0.asked_at.get_or_init(Instant::now).elapsed() >= DEBOUNCE && !is_hangup,
        };
        if is_fatal {
            // This fails only for a signal that does not exist.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }

    #[cfg(unix)]
    fn listen(self) -> io::Result<()> {
        const SIGNALS: [libc::c_int; 3] = [SIGINT, SIGTERM, libc::SIGHUP];
        let ignored = Vec::from_iter(SIGNALS.into_iter().filter(|&it| is_ignored(it)));
        // SAFETY: zeros are a valid `sigset_t`, and the calls write to nothing else.
        let set = unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in SIGNALS {
                libc::sigaddset(&mut set, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
            set
        };
        let wait = move || {
            let mut signal = 0;
            // SAFETY: the set is initialised, and `signal` is writable.
            while unsafe { libc::sigwait(&set, &mut signal) } == 0 {
                self.receive(signal, ignored.contains(&signal));
            }
        };
        std::thread::Builder::new().spawn(wait).map(drop)
    }

    #[cfg(not(unix))]
    fn listen(self) -> io::Result<()> {
        // SAFETY: Windows handles Ctrl-C on a thread of its own, where anything may be called.
        unsafe { signal_hook::low_level::register(SIGINT, move || self.receive(SIGINT, false)) }
            .map(drop)
    }
}

/// As `nohup` leaves SIGHUP.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
