//! Lets Ctrl-C through while the GIL is released.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Taking the GIL from a busy thread costs up to 5 ms, so it is taken no more often than this.
pub const INTERVAL: Duration = Duration::from_millis(100);

pub struct Signals {
    checked: Instant,
}

impl Signals {
    pub fn new() -> Self {
        let checked = Instant::now();
        Self { checked }
    }

    /// Now and then runs Python's signal handlers, and fails with what they raise.
    pub fn check(&mut self) -> PyResult<()> {
        if self.checked.elapsed() < INTERVAL {
            return Ok(());
        }
        self.checked = Instant::now();
        Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))
    }
}
