//! Turns each of the program's calls into a [`Request`], and then brings the records up to date.
//!
//! Decoders are unsafe because they take the program's pointers. Each requires that it is given
//! the arguments of the current call, and assumes of them only what OpenCL demands of the program.

#![allow(clippy::missing_safety_doc)]

mod builds;
mod command;
mod events;
mod extensions;
mod handles;
mod host;
mod kernels;
mod memory;
mod queries;
mod queues;
mod shared;
mod table;
mod transfers;

pub use builds::{Build, Step};
pub use command::{Command, Launch, Work};
pub use events::{EventCallback, WaitList};
pub use handles::{Given, Handles, Usage};
pub use host::{HostBytes, PendingRead};
pub use memory::{NewMemory, Source};
pub use queries::Query;
pub use shared::{
    Deallocator, Free, FreeCallback, FreeList, NewShared, Quarantined, SharedWork, Span,
};
pub use table::install;
pub use transfers::{Host, Place};

use crate::call::Interceptor;
use crate::{Request, Tool};

/// A call as tool `T` sees it.
type Call<'a, T> = crate::call::Call<'a, <T as Interceptor>::State>;

fn tell<T: Tool>(call: &Call<T>, request: Request<T>) -> Option<()> {
    T::handle(call, request)
}
