//! What the user asked of `clamber check`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Selection;

/// A group of checks that can be turned on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// Out-of-bounds accesses. The other checks of memory turn it on.
    Bounds,
    /// Data races.
    Races,
    /// Barrier divergence.
    Barriers,
    /// Spin locks and endless loops.
    Hangs,
    /// Reads of uninitialised local and private memory.
    Uninitialized,
    /// Reads of uninitialised global memory. Off by default.
    UninitializedGlobal,
    /// Use of buffers against their flags or while mapped.
    Access,
    /// Commands that race.
    Commands,
    /// Host types that differ from the kernel's.
    Host,
    /// Failed calls.
    Api,
    /// Dangerous compiler warnings.
    Warnings,
    /// Objects that are never released.
    Leaks,
    /// NaNs, infinities and undefined arithmetic. Off by default.
    Numerics,
}

impl Check {
    /// Every check.
    pub const ALL: [Self; 13] = [
        Self::Bounds,
        Self::Races,
        Self::Barriers,
        Self::Hangs,
        Self::Uninitialized,
        Self::UninitializedGlobal,
        Self::Access,
        Self::Commands,
        Self::Host,
        Self::Api,
        Self::Warnings,
        Self::Leaks,
        Self::Numerics,
    ];

    /// Its name in `--checks`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bounds => "bounds",
            Self::Races => "races",
            Self::Barriers => "barriers",
            Self::Hangs => "hangs",
            Self::Uninitialized => "uninitialized",
            Self::UninitializedGlobal => "uninitialized-global",
            Self::Access => "access",
            Self::Commands => "commands",
            Self::Host => "host",
            Self::Api => "api",
            Self::Warnings => "warnings",
            Self::Leaks => "leaks",
            Self::Numerics => "numerics",
        }
    }
}

/// The options that a checked process needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// What to look for.
    pub checks: BTreeSet<Check>,
    /// Whether to report established idioms too.
    pub strict: bool,
    /// Which launches to check.
    #[serde(flatten)]
    pub selection: Selection,
    /// Seconds that a work-item may stay in a loop whose end cannot be foreseen. 0 is for ever.
    /// With none, a loop is stopped only if it is proved endless or only waits.
    pub loop_timeout: Option<f64>,
    /// Whether to stop under a debugger at the first error.
    pub trap: bool,
    /// Whether to run every check on the device, even one that the host can prove needless.
    pub no_proofs: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let mut checks = BTreeSet::from(Check::ALL);
        checks.remove(&Check::UninitializedGlobal);
        checks.remove(&Check::Numerics);
        Self {
            checks,
            strict: false,
            selection: Selection::default(),
            loop_timeout: None,
            trap: false,
            no_proofs: false,
        }
    }
}

impl Settings {
    /// The environment variable that holds them, as JSON.
    pub const VARIABLE: &str = "CLAMBER_CHECK_SETTINGS";

    /// The one that names a directory for each rewritten source and its build log.
    pub const DUMP_VARIABLE: &str = "CLAMBER_CHECK_DUMP";

    /// Whether a check is on.
    pub fn has(&self, check: Check) -> bool {
        self.checks.contains(&check)
    }

    /// Whether any check of memory is on. Each of them checks bounds too.
    pub fn checks_memory(&self) -> bool {
        use Check::*;
        let of_memory = [Bounds, Races, Uninitialized, UninitializedGlobal, Access];
        of_memory.into_iter().any(|check| self.has(check))
    }
}
