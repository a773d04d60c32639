//! The protocol between a tool's pool of workers and its layer.
//!
//! Each connection to the socket carries one [`Request`] and its [`Reply`], framed by [`crate::wire`].

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Compiled, Job, Target, WorkerError};

/// A job, and where it is to be done.
pub type Request = (Target, Job);

/// What came of a [`Request`].
pub type Reply = Result<Compiled, WorkerError>;

/// What the launcher tells each process of its command.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// The launcher's private directory.
    pub directory: PathBuf,
    /// The most builds that it does at once.
    pub workers: usize,
    /// Whether the user has limited the time of a build.
    pub has_timeout: bool,
    /// Whether it wants an [`Event`] for each build.
    pub counts_builds: bool,
}

/// What a process tells the launcher, as JSON.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Event {
    /// It has loaded the layer.
    Attached,
    /// A build came from the cache.
    Cached,
    /// A worker did a build.
    Compiled,
    /// The driver did a build in the process itself.
    Native,
    /// A build's worker crashed or was stopped.
    Lost,
}

impl Settings {
    /// The environment variable that holds a tool's, as JSON. Nested tools each have a pool.
    pub fn variable(tool: &str) -> String {
        format!("CLAMBER_{}_POOL", tool.to_uppercase())
    }

    /// Calls `open` with a path to the socket that is short enough for a socket's address.
    pub fn with_socket<T>(&self, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.directory.join("socket");
        if path.as_os_str().len() < 100 {
            return open(&path);
        }
        let directory = File::open(&self.directory)?;
        open(format!("/proc/self/fd/{}/socket", directory.as_raw_fd()).as_ref())
    }
}
