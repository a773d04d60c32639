//! What helps to place and to show a finding, and is in no report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Finding, Frame, HostCall, Location};

/// The private part of a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The script or the executable of its process.
    pub program: Option<String>,
    /// The number in its process of the launch that it comes from.
    pub launch: Option<u64>,
    /// The host's calls, until a [`Collector`](crate::Collector) makes them places and stacks.
    pub calls: Vec<HostCall>,
    /// The id of a [`SourceText`] for each name among its places that is no file's.
    pub texts: BTreeMap<String, String>,
    /// Its places under other names, by which suppression files may know them.
    pub aliases: Vec<Location>,
    /// Each place that was found in a file or saved in one, with a place that it had in the source
    /// as the driver got it. Suppression files may know it by either.
    pub moved: Vec<(Location, Location)>,
    /// The lines around its places in sources that the user has never seen as a file.
    pub excerpts: Vec<Excerpt>,
    /// If it stands for several faults, the finding that each would be alone. Suppressions apply to
    /// these one by one.
    pub parts: Vec<Finding>,
}

impl Context {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Consecutive lines of a source that was only in memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The `file` of the places in it.
    pub file: String,
    /// A name that the sources of a generator share, so that their faults can be one finding.
    pub family: String,
    /// The number of the first line.
    pub first: u32,
    /// Empty where they are too long to show.
    pub lines: Vec<String>,
}

impl Excerpt {
    pub(crate) fn holds(&self, place: &Location) -> bool {
        let index = place.line.wrapping_sub(self.first) as usize;
        self.file == place.file && index < self.lines.len()
    }
}

/// A source or a header that a program has built from memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceText {
    /// A hash of the text.
    pub id: String,
    /// All of it.
    pub text: String,
    /// The script or the executable that built it.
    pub program: Option<String>,
    /// The stack of the call that built it.
    pub built_from: Vec<Frame>,
    /// The files of the Python modules that were loaded by then.
    pub modules: Vec<String>,
}
