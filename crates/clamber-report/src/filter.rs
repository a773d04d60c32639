//! The options that leave launches out on purpose.

use serde::{Deserialize, Serialize};

/// Why the user does not want a launch checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    /// `--exclude-kernel` matches it.
    Excluded,
    /// No `--kernel` matches it.
    NotChosen,
    /// `--launch-skip` passes over it.
    Skipped,
    /// It comes after `--launch-count` others.
    PastCount,
}

impl Filter {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Excluded => "it is one of the excluded kernels",
            Self::NotChosen => "it is not one of the chosen kernels",
            Self::Skipped => "it is one of the launches to skip",
            Self::PastCount => "the launch count had been reached",
        }
    }
}
