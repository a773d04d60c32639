//! What the launcher asked for, and the way back to it.

pub mod trap;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use clamber_build::service;
use clamber_intercept::outbox;
use clamber_report::{Check, Finding, Kind, Message, Role, Settings};

use super::origin;
use crate::call_site::{self, CallSite};
use crate::capture::Recorder;
use crate::supply;

static SETTINGS: LazyLock<Option<Settings>> =
    LazyLock::new(|| serde_json::from_str(&std::env::var(Settings::VARIABLE).ok()?).ok());

/// The launcher's workers, if it has any.
pub fn pool() -> Option<&'static service::Settings> {
    static POOL: LazyLock<Option<service::Settings>> = LazyLock::new(|| supply::pool_of("check"));
    POOL.as_ref()
}

/// What saves launches, under `--capture`.
pub fn recorder() -> Option<&'static Recorder> {
    static RECORDER: LazyLock<Option<Recorder>> = LazyLock::new(|| Recorder::of("check"));
    RECORDER.as_ref()
}

/// A hash that the findings of one cause share.
pub fn cause(finding: &Finding) -> u64 {
    let mut hasher = DefaultHasher::new();
    (finding.kind, &finding.kernel, &finding.message).hash(&mut hasher);
    for place in finding.all_places() {
        (&place.file, place.line, place.column).hash(&mut hasher);
    }
    for call in (finding.context.calls.iter()).filter(|call| call.role != Role::Example) {
        call.stack.frames.hash(&mut hasher);
    }
    hasher.finish()
}

/// Whether this process runs under `clamber check`.
pub fn has_settings() -> bool {
    SETTINGS.is_some()
}

/// What the user asked for.
pub fn settings() -> &'static Settings {
    static DEFAULT: LazyLock<Settings> = LazyLock::new(Settings::default);
    SETTINGS.as_ref().unwrap_or_else(|| &DEFAULT)
}

pub fn send(messages: impl IntoIterator<Item = Message>) {
    let mut may_stop = false;
    for mut message in messages {
        if let Message::Finding(finding) = &mut message {
            finding.context.program = call_site::program();
            origin::texts::attach_latest(finding);
            may_stop |= trap::is_new_error(finding);
        }
        outbox::send_json(&message);
    }
    if may_stop {
        trap::stop_if_shown();
    }
}

/// Whether a check is on.
pub fn wants(check: Check) -> bool {
    // Each launch asks dozens of times.
    static BITS: LazyLock<u32> =
        LazyLock::new(|| settings().checks.iter().map(|&it| 1 << it as u32).sum());
    *BITS & (1 << check as u32) != 0
}

/// Sends a finding about the call that this thread is in, with that call's stack.
///
/// No lock may be held, as for [`CallSite::here`].
pub fn report_here(finding: Finding) {
    // A call that failed is wrong where it was made, unless the fault is in what it built.
    let (role, label) = match finding.kind {
        Kind::ApiError if finding.kernel.is_some() => (Role::Main, ""),
        Kind::UseAfterRelease => (Role::Main, "in this call"),
        _ => (Role::Cause, ""),
    };
    let call = CallSite::here().stack(role, label);
    send([Message::Finding(finding.called_from(call))]);
}

/// Says that a launch ran without some checks, or without any.
pub fn unchecked(kernel: &str, reason: impl Into<String>) -> Message {
    let (kernel, reason) = (kernel.to_owned(), reason.into());
    match origin::is_own(&kernel) {
        true => Message::Excused { kernel, reason },
        false => Message::Unchecked {
            kernel,
            reason,
            text: None,
        },
    }
}
