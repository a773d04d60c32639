//! What a checked process tells the launcher: one line of JSON each, sent as it happens.

use serde::{Deserialize, Serialize};

use crate::{Filter, Finding};

/// One report from a checked process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    /// The layer is in a process.
    Attached,
    /// A fault. Those that agree in all but count, labels and notes have one cause.
    Finding(Finding),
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
    /// A launch ran without some checks, or without any.
    Unchecked {
        /// The kernel's name.
        kernel: String,
        /// What was not checked, and why.
        reason: String,
    },
}

impl Message {
    /// The environment variable that says where to send messages.
    pub const DESTINATION: &str = "CLAMBER_CHECK_MESSAGES";
}
