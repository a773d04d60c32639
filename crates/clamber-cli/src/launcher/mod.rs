//! What `check`, `run`, `profile`, `capture` and `compare` share: starting a command with the layer in it.

mod attachment;
mod child;
mod interrupts;
mod loader;
mod pool;
mod program;
mod selection;
mod substitute;
mod watch;

pub use attachment::{Attachment, Tool};
pub use child::{Child, Ending, Event, keep_statuses};
pub use pool::{Pool, Server};
pub use program::Program;
pub use selection::Launches;
pub use watch::{Observer, Watch};
