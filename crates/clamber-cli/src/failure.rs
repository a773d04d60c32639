//! The ways a command can end early, and the exit status of each.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use crate::terminal;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The arguments or the files are at fault.
    Input(String),
    /// The driver, the device or the disk is.
    System(String),
    /// Another program cannot be started or watched. The status is one that few programs use.
    #[cfg(target_os = "linux")]
    Launch(String),
    /// The reader of standard output closed the pipe.
    ClosedPipe,
}

impl Failure {
    pub fn writing(destination: impl Display, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::System(format!("cannot write to {destination}: {error}")),
        }
    }

    pub fn report(self) -> ExitCode {
        // Status 1 is kept for a command whose answer is "no".
        let (status, message) = match self {
            Self::Input(message) => (2, message),
            Self::System(message) => (3, message),
            #[cfg(target_os = "linux")]
            Self::Launch(message) => (125, message),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        terminal::error(message);
        ExitCode::from(status)
    }
}

impl From<clamber_formats::Error> for Failure {
    fn from(error: clamber_formats::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<clamber::Error> for Failure {
    fn from(error: clamber::Error) -> Self {
        match error {
            clamber::Error::UnknownDevice { .. } => Self::Input(error.to_string()),
            _ => Self::System(error.to_string()),
        }
    }
}

impl From<clamber::KnnError> for Failure {
    fn from(error: clamber::KnnError) -> Self {
        use clamber::KnnError::{AnswerTooLarge, Device};
        match error {
            Device(error) => error.into(),
            AnswerTooLarge { .. } => Self::System(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<clamber::GraphError> for Failure {
    fn from(error: clamber::GraphError) -> Self {
        match error {
            clamber::GraphError::Device(error) => error.into(),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<clamber::evolve::EvolveError> for Failure {
    fn from(error: clamber::evolve::EvolveError) -> Self {
        match error {
            clamber::evolve::EvolveError::Device(error) => error.into(),
            _ => Self::Input(error.to_string()),
        }
    }
}
