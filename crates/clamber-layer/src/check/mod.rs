//! The layer's part in `clamber check`.
//!
//! The program's objects stay the driver's own and answer all of its queries. `hooks` sees each
//! call and keeps a record of those objects in `objects`. `launch` runs a rewritten kernel in
//! place of each of the program's, `ordering` finds commands that race, and `explain` says why a
//! call failed. `binaries` finds the source of a program that was loaded as a binary. Whatever
//! they find goes to the `launcher` at once.

mod binaries;
mod command;
mod explain;
mod hooks;
mod launch;
mod launcher;
mod mismatch;
mod objects;
mod ordering;
mod origin;
mod verdict;

use clamber_report::Message;

use crate::Tool;
pub use verdict::Verdict;

pub const TOOL: Tool = Tool {
    name: "check",
    has_settings: launcher::has_settings,
    install: hooks::install,
    attach: || launcher::send([Message::Attached]),
    deinit: launch::drain,
};
