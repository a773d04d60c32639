//! The options that leave launches out on purpose.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// The launches that the user wants a tool to look at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Patterns of the kernels. None means all.
    pub kernels: Vec<String>,
    /// Patterns of kernels to leave alone.
    pub excluded_kernels: Vec<String>,
    /// How many of a process's launches of those kernels to pass over.
    pub launch_skip: u64,
    /// How many to take after that.
    pub launch_count: Option<u64>,
}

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

impl Selection {
    /// Its patterns of wanted kernels that match none of `launched`.
    pub fn idle_patterns<'a>(
        &self,
        launched: impl Iterator<Item = &'a str> + Clone,
    ) -> impl Iterator<Item = &String> {
        let is_idle = move |pattern: &&String| {
            let matcher = WildMatch::new(pattern);
            !launched.clone().any(|kernel| matcher.matches(kernel))
        };
        self.kernels.iter().filter(is_idle)
    }

    /// Why a launch is left out, if it is. `seen` counts the launches of wanted kernels.
    pub fn filter(&self, kernel: &str, seen: &AtomicU64) -> Option<Filter> {
        let matches = |all: &[String]| all.iter().any(|it| WildMatch::new(it).matches(kernel));
        if matches(&self.excluded_kernels) {
            return Some(Filter::Excluded);
        }
        if !self.kernels.is_empty() && !matches(&self.kernels) {
            return Some(Filter::NotChosen);
        }
        match seen
            .fetch_add(1, Ordering::Relaxed)
            .checked_sub(self.launch_skip)
        {
            None => Some(Filter::Skipped),
            Some(index) if self.launch_count.is_some_and(|count| index >= count) => {
                Some(Filter::PastCount)
            }
            Some(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skip_and_count_apply_to_the_chosen_kernels_only() {
        let selection = Selection {
            kernels: vec!["scan_*".into()],
            excluded_kernels: vec!["*_last".into()],
            launch_skip: 1,
            launch_count: Some(2),
        };
        let seen = AtomicU64::new(0);
        let launches = "sum scan_a scan_last scan_b sum scan_c scan_d".split(' ');
        let chosen = launches.filter(|kernel| selection.filter(kernel, &seen).is_none());
        assert_eq!(Vec::from_iter(chosen), ["scan_b", "scan_c"]);
    }
}
