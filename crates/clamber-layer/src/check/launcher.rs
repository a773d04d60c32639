//! What the launcher asked for, and the way back to it.

use std::sync::LazyLock;

use clamber_intercept::outbox;
use clamber_report::{Check, Finding, Kind, Message, Settings};

use super::origin;
use crate::interpreter::host_line;

static SETTINGS: LazyLock<Option<Settings>> =
    LazyLock::new(|| serde_json::from_str(&std::env::var(Settings::VARIABLE).ok()?).ok());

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
    for mut message in messages {
        if let Message::Finding(finding) = &mut message {
            finding.origin = origin::of(finding.kernel.as_deref());
        }
        outbox::send_json(&message);
    }
}

/// Whether a check is on.
pub fn wants(check: Check) -> bool {
    settings().has(check)
}

/// Sends a finding about the call that this thread is in, with the line that made the call.
///
/// No lock may be held, since finding that line runs the interpreter.
pub fn report_here(mut finding: Finding) {
    if let Some(line) = host_line() {
        // A call that failed is wrong where it was made, unless the fault is in what it built.
        let in_source = finding.kernel.is_none() || finding.kind != Kind::ApiError;
        let place = if in_source {
            finding.locations.len()
        } else {
            0
        };
        finding.locations.insert(place, line);
    }
    send([Message::Finding(finding)]);
}

/// Says that a launch ran without some checks, or without any.
pub fn unchecked(kernel: &str, reason: impl Into<String>) -> Message {
    let (kernel, reason) = (kernel.to_owned(), reason.into());
    match origin::is_own(&kernel) {
        true => Message::Excused { kernel, reason },
        false => Message::Unchecked { kernel, reason },
    }
}
