//! Why a launch has no result.

use std::time::Duration;

use clamber_report::units;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Fault>;

/// Why a launch has no result.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Fault {
    /// The capture is damaged, or the user's options do not fit it.
    #[error("{0}")]
    Input(String),
    /// The driver or the system cannot do what any run would need.
    #[error("{0}")]
    System(String),
    /// With the compiler's messages.
    #[error("it does not build:\n{0}")]
    Build(String),
    /// The driver does not take the launch.
    #[error("it cannot be launched: {0}")]
    Refused(String),
    /// It ended with an error, after which its context may be useless.
    #[error("it failed on the device: {0}")]
    Failed(String),
    /// With how the runner ended.
    #[error("it crashed the driver: {0}")]
    Crashed(String),
    /// With the time after which the runner was killed.
    #[error("it had not ended after {}", units::time(.0.as_secs_f64()))]
    Hung(Duration),
    /// Whoever asked has given up.
    #[error("it was interrupted")]
    Cancelled,
}

impl Fault {
    /// The same in one line.
    pub fn brief(&self) -> String {
        let Self::Build(log) = self else {
            return self.to_string().replace('\n', "; ");
        };
        let first = log
            .lines()
            .find(|it| it.contains("error"))
            .or(log.lines().next());
        format!("it does not build: {}", first.unwrap_or_default().trim())
    }
}

impl From<clamber_capture::Error> for Fault {
    fn from(error: clamber_capture::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<clamber_driver::Error> for Fault {
    fn from(error: clamber_driver::Error) -> Self {
        Self::System(error.to_string())
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::System(error.to_string())
    }
}
