//! `--trap`: stops under a debugger at the process's first error.
//!
//! Only the command knows what is suppressed, so it is asked. By the time that it answers, it has
//! also shown the finding.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::outbox;
use clamber_intercept::process::PerProcess;
use clamber_report::{Finding, Message, Severity};
use parking_lot::Mutex;

use super::{cause, settings};
use crate::debugger;

#[derive(Default)]
struct Trap {
    has_stopped: AtomicBool,
    /// Hashes of the errors that the command has been asked about.
    asked: Mutex<HashSet<u64>>,
}

static TRAP: PerProcess<Trap> = PerProcess::new();

fn is_wanted() -> bool {
    settings().trap && !TRAP.get().has_stopped.load(Ordering::Relaxed)
}

/// Whether the next error would stop the process.
pub fn is_armed() -> bool {
    is_wanted() && debugger::is_attached()
}

/// Whether the process may have to stop for a finding. It says so only once for each cause.
pub fn is_new_error(finding: &Finding) -> bool {
    if !is_wanted() || finding.severity != Severity::Error {
        return false;
    }
    TRAP.get().asked.lock().insert(cause(finding))
}

/// Stops if the command has shown an error of this process since it was last asked.
pub fn stop_if_shown() {
    if !debugger::is_attached() {
        return outbox::send_json(&Message::NoDebugger);
    }
    // Without an answer, a needless stop is better than a missed one.
    let is_shown = outbox::ask(&Message::ShouldStop).unwrap_or(true);
    if is_shown && !TRAP.get().has_stopped.swap(true, Ordering::Relaxed) {
        debugger::stop();
    }
}
