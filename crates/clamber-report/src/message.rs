//! What a checked process tells the launcher: as JSON, when it happens.

use serde::{Deserialize, Serialize};

use crate::{Filter, Finding, SourceText, Unchecked};

/// One report from a checked process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    /// The layer is in a process.
    Attached,
    /// A fault. Those that agree in all but count, labels and notes have one cause.
    Finding(Finding),
    /// A text that later findings are in.
    Source(SourceText),
    /// News of a launch that is being captured, in the form that `clamber-capture` gives it.
    Capture(serde_json::Value),
    /// Under `--trap`, a process that has sent an error waits to hear whether it was shown.
    ShouldStop,
    /// Under `--trap`, a process that has sent an error has no debugger to stop in.
    NoDebugger,
    /// The most device memory that a process has so far held at once.
    PeakMemory {
        /// How much.
        bytes: u64,
    },
    /// A launch with checks in it was enqueued.
    Started {
        /// The kernel's name.
        kernel: String,
    },
    /// Such a launch ended, and its findings have been sent.
    Checked {
        /// The kernel's name.
        kernel: String,
    },
    /// Such a launch ended, and its findings cannot be read.
    Failed {
        /// The kernel's name.
        kernel: String,
        /// Why not.
        reason: String,
    },
    /// A launch ran without checks because the user's options leave it out.
    Omitted {
        /// The kernel's name.
        kernel: String,
        /// Which of the options does.
        filter: Filter,
    },
    /// A launch of Clamber's own library ran without some checks. The user cannot mend that.
    Excused {
        /// The kernel's name.
        kernel: String,
        /// What was not checked, and why.
        reason: String,
    },
    /// A launch ran without some checks, or without any.
    Unchecked {
        /// The kernel's name.
        kernel: String,
        /// What was not checked, and why.
        reason: String,
        /// The id of the [`SourceText`] whose lines the reason names, if it does.
        text: Option<String>,
    },
}

impl Message {
    /// A gap that cannot be put down to one kernel.
    pub fn gap(reason: impl Into<String>) -> Self {
        Self::Unchecked {
            kernel: Unchecked::ANY_KERNEL.to_owned(),
            reason: reason.into(),
            text: None,
        }
    }

    /// The message that was sent as `json`, or a gap if that is damaged.
    pub fn decode(json: &[u8]) -> Self {
        let damaged = |_| Self::gap("a message from the program was damaged, and is lost");
        serde_json::from_slice(json).unwrap_or_else(damaged)
    }
}
