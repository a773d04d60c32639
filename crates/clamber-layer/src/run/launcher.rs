//! What the `clamber run` process asked for, and the way back to it.

use std::sync::LazyLock;

use clamber_build::service::{Event, Settings};
use clamber_intercept::outbox;

use crate::supply;

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| supply::pool_of("run"));

pub fn pool() -> Option<&'static Settings> {
    SETTINGS.as_ref()
}

/// Whether this process runs under `clamber run`.
pub fn has_settings() -> bool {
    SETTINGS.is_some()
}

/// How many builds the launcher does at once.
pub fn workers() -> usize {
    SETTINGS.as_ref().map_or(1, |it| it.workers.max(1))
}

pub fn attach() {
    outbox::send_json(&Event::Attached);
}

/// Says how a build was done, if the user wants to know.
pub fn count(event: Event) {
    if SETTINGS.as_ref().is_some_and(|it| it.counts_builds) {
        outbox::send_json(&event);
    }
}
