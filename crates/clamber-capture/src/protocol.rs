//! What passes between a command and the processes whose launches it captures.

use std::ffi::OsString;

use clamber_report::{HostCall, Message, Selection};
use serde::{Deserialize, Serialize};

use crate::Launch;

/// What captures are for, which decides the launches that are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// They are kept: each kernel's first, unless there is a count.
    Keep,
    /// All are run again, and then most are deleted.
    Compare,
    /// Those in which the checker finds something new are kept.
    Check,
}

/// What a captured process needs to know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// What the captures are for.
    pub purpose: Purpose,
    /// The directory of the [`Spool`](crate::Spool).
    pub spool: OsString,
    /// The most bytes that it may hold.
    pub limit: u64,
    /// The launches to take, unless the checker chooses them.
    pub selection: Selection,
}

impl Settings {
    /// What that [variable](Self::variable) is set to.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("settings have only strings as keys")
    }

    /// The environment variable that holds them as JSON, for one of the layer's tools.
    pub fn variable(tool: &str) -> String {
        format!("CLAMBER_{}_SPOOL", tool.to_uppercase())
    }
}

/// A launch whose files are in the spool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Staged {
    /// The name of its folder there.
    pub folder: String,
    /// What goes in `launch.json`.
    pub launch: Launch,
    /// The same for launches of one kernel from one source with the same options.
    pub identity: String,
    /// The call that made it.
    pub call: HostCall,
    /// The script or the executable of its process.
    pub program: Option<String>,
}

/// One report from a captured process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// A launch's input is saved, and its kernel is about to run.
    Started(Staged),
    /// A launch has ended, and its output is saved, unless it has failed.
    Ended(Staged),
    /// The launch in this folder will not be saved after all.
    Abandoned(String),
    /// The process waits until the command has dealt with all that was sent before.
    Drain,
}

impl From<Event> for Message {
    fn from(event: Event) -> Self {
        Self::Capture(serde_json::to_value(event).unwrap_or_default())
    }
}
