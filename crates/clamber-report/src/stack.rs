//! The host's call stacks.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Location;

/// How many frames of a stack are shown as text.
const SHOWN: usize = 8;

/// One function of the host, at the point where it calls the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Its name, demangled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Its source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// For native code, the executable or shared library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// An address within the call's instruction, as `addr2line` takes it for that module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// When the module's file was last changed, until the frame has been looked up in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified: Option<SystemTime>,
    /// Whether it belongs to the system, a wrapper of OpenCL or an installed package.
    pub library: bool,
}

/// The host's functions that led to one OpenCL call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// What the call did, as in "launched here". May be empty.
    pub label: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

/// The label of the call in which the source of a pending write was found to have changed.
pub const CHANGED_BY_HERE: &str = "the memory had changed by here";

/// Ends the note of a finding in which two arguments are aliases.
pub const SAME_MEMORY: &str = "are the same memory in this launch";

/// What a call of the host is to a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Its main place.
    Main,
    /// A further place. A call from another line would be another finding.
    Cause,
    /// Where its first occurrence came from. Suppressions do not look at this place.
    Example,
}

/// A call of the host, on its way to becoming a place and a stack of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostCall {
    /// What it is to the finding.
    pub role: Role,
    /// The user's own line, once that is known.
    pub place: Option<Location>,
    /// How it came about.
    pub stack: Stack,
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(function) = &self.function {
            write!(formatter, "{function} at ")?;
        }
        match (&self.file, self.line, &self.module, self.offset) {
            (Some(file), Some(line), ..) => write!(formatter, "{file}:{line}"),
            (.., Some(module), Some(offset)) => write!(formatter, "{module}+{offset:#x}"),
            _ => write!(formatter, "an unknown place"),
        }
    }
}

impl Stack {
    /// The user's own frames, or all if none is.
    pub(crate) fn own_frames(&self) -> impl Iterator<Item = &Frame> {
        let has_own = self.frames.iter().any(|frame| !frame.library);
        (self.frames.iter()).filter(move |frame| !(has_own && frame.library))
    }

    /// A note that lists its frames, unless one of `places` says as much.
    pub(crate) fn note(&self, places: &[Location]) -> Option<String> {
        let frames = Vec::from_iter(self.own_frames());
        let is_placed = |frame: &Frame| {
            let mut places = places.iter();
            places.any(|it| (Some(&it.file), Some(it.line)) == (frame.file.as_ref(), frame.line))
        };
        if frames.len() <= 1 && frames.iter().all(|frame| is_placed(frame)) {
            return None;
        }
        let action = self.label.strip_suffix(" here").unwrap_or(&self.label);
        let mut note = format!("{} from", if action.is_empty() { "called" } else { action });
        let separator = if frames.len() == 1 { " " } else { "\n  " };
        for frame in frames.iter().take(SHOWN) {
            note += &format!("{separator}{frame}");
        }
        if frames.len() > SHOWN {
            note += &format!("{separator}and {} more", frames.len() - SHOWN);
        }
        if frames.iter().all(|frame| frame.line.is_none()) {
            note += "\nbuild the host with `-g` to see its lines";
        }
        Some(note)
    }
}
