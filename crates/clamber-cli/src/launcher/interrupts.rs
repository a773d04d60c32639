//! Distinguishes a command that is stuck on its device from one that is slow to stop.
//!
//! Python, for one, does not act on Ctrl-C while it waits for a kernel.

use std::io;
use std::time::{Duration, Instant};

use super::Child;

/// How long a command may outlive a request to stop before it is taken to be stuck.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Interrupts {
    asked_to_stop: Option<Instant>,
    may_kill: bool,
}

impl Interrupts {
    /// Takes a request to stop. It kills a command that was found stuck and `is_busy` still.
    pub fn receive(&mut self, child: &mut Child, is_busy: bool) -> io::Result<()> {
        if self.may_kill && is_busy {
            return child.kill();
        }
        self.asked_to_stop.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Once for each request that the command has outlived: whether the next one will kill it.
    pub fn outlived(&mut self, is_busy: impl FnOnce() -> bool) -> Option<bool> {
        self.asked_to_stop.take_if(|at| at.elapsed() > GRACE)?;
        self.may_kill = is_busy();
        Some(self.may_kill)
    }
}
