//! Ctrl-C, SIGTERM and SIGHUP ask the search to stop. A further Ctrl-C or SIGTERM ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::{Failure, Result};

/// Signals this close together are one request. `timeout`, for one, signals both its command and
/// the command's group.
const DEBOUNCE: Duration = Duration::from_millis(100);

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Must come before a driver is loaded. LLVM's handlers pass a signal on to those that were
    /// there first, but one that is called by a later handler ends the process.
    pub fn watch() -> Result<Self> {
        let is_asked = Arc::new(AtomicBool::new(false));
        let next_kills = Arc::new(AtomicBool::new(false));
        // A terminal that closes sends this twice, through the shell and by itself.
        #[cfg(unix)]
        if !is_ignored(libc::SIGHUP) {
            flag::register(libc::SIGHUP, is_asked.clone())
                .map_err(|error| Failure::System(format!("cannot watch for a hangup: {error}")))?;
        }
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, next_kills.clone())
                .and_then(|_| flag::register(signal, is_asked.clone()))
                .map_err(|error| Failure::System(format!("cannot watch for Ctrl-C: {error}")))?;
        }
        let watched = Self(is_asked.clone());
        // A thread, since the second signal matters most when the search is stuck in the driver.
        thread::spawn(move || {
            while !watched.is_asked() {
                thread::sleep(DEBOUNCE);
            }
            thread::sleep(DEBOUNCE);
            next_kills.store(true, Ordering::SeqCst);
        });
        Ok(Self(is_asked))
    }

    pub fn is_asked(&self) -> bool {
        self.0.load(Ordering::SeqCst)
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
