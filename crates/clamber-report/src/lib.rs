//! Findings as data, and what passes between `clamber check` and the program that it watches.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod collector;
mod context;
mod encoding;
mod filter;
mod finding;
mod message;
mod report;
mod sarif;
mod settings;
mod stack;
mod summary;
mod suppressions;
mod text;
pub mod units;

pub use collector::Collector;
pub use context::{Context, Excerpt, SourceText};
pub use encoding::decode;
pub use filter::{Filter, Selection};
pub use finding::{Finding, Kind, Location, Severity};
pub use message::Message;
pub use report::{Report, Unchecked};
pub use settings::{Check, Settings};
pub use stack::{CHANGED_BY_HERE, Frame, HostCall, Role, SAME_MEMORY, Stack};
pub use summary::counted;
pub use suppressions::{SuppressionError, Suppressions};
pub use text::{Style, harmless};
