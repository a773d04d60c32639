//! What `check`, `run` and `profile` share: starting a command with the layer in it.

mod attachment;
mod child;
mod inbox;
mod interrupts;
mod loader;
mod program;
pub mod python;
mod substitute;

pub use attachment::{Attachment, Tool};
pub use child::{Child, Ending, Event, keep_statuses};
pub use inbox::Inbox;
pub use interrupts::Interrupts;
pub use program::Program;
