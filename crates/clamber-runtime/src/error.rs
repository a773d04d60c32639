//! The runtime's errors.

use std::fmt;

use clamber_report::harmless;

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused or failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// OpenCL is not installed or offers no device, or the chosen device cannot build OpenCL C 1.2.
    #[error("{advice}")]
    #[non_exhaustive]
    NoDevice {
        /// What is missing, and what to install.
        advice: String,
    },
    /// No device matches a selector.
    #[error("no device matches `{selector}`; there are: {}", available.join("; "))]
    #[non_exhaustive]
    UnknownDevice {
        /// What was asked for.
        selector: String,
        /// Each device's index and name.
        available: Vec<String>,
    },
    /// Objects that must share a [`Device`](crate::Device) do not.
    #[error(
        "expected a buffer of {expected}, but this one belongs to a separately opened device, \
         {found}; open one Device and clone it, or upload the data to both"
    )]
    #[non_exhaustive]
    WrongDevice {
        /// The name of the device that does the work.
        expected: String,
        /// The name of the buffer's device.
        found: String,
    },
    /// The device lacks an optional feature.
    #[error("{device} does not support {feature}")]
    #[non_exhaustive]
    Unsupported {
        /// The device's name.
        device: String,
        /// What it lacks.
        feature: &'static str,
    },
    /// Two lengths that must agree do not.
    #[error("{what}: expected a length of {expected}, found {found}")]
    #[non_exhaustive]
    LengthMismatch {
        /// What has the wrong length.
        what: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// More was asked for than there is.
    #[error("{what}: {requested} requested, but only {available} available")]
    #[non_exhaustive]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many were asked for.
        requested: usize,
        /// How many there are.
        available: usize,
    },
    /// A read or write reaches past the end of a buffer.
    #[error("cannot access {count} element(s) at index {offset} of a buffer of length {len}")]
    #[non_exhaustive]
    OutOfBounds {
        /// The first element accessed.
        offset: usize,
        /// How many were accessed.
        count: usize,
        /// The buffer's length.
        len: usize,
    },
    /// A buffer would exceed the device's largest allocation.
    #[error("a buffer of {bytes} bytes is too large for {device}, which allows {limit}")]
    #[non_exhaustive]
    BufferTooLarge {
        /// The device's name.
        device: String,
        /// The size asked for.
        bytes: u128,
        /// The largest size allowed.
        limit: u64,
    },
    /// A source did not compile.
    #[error("cannot build {}:\n{}", harmless(name), harmless(log))]
    #[non_exhaustive]
    Build {
        /// The source's name.
        name: String,
        /// The compiler's messages, with their source lines.
        log: String,
    },
    /// The compiler crashed on a source, or was stopped at a limit of time or memory.
    #[error("cannot build {}: {}", harmless(name), harmless(problem))]
    #[non_exhaustive]
    Compiler {
        /// The source's name.
        name: String,
        /// What happened.
        problem: String,
    },
    /// A program has no kernel of this name.
    #[error("{program} has no kernel `{name}`; its kernels are [{}]", available.join(", "))]
    #[non_exhaustive]
    UnknownKernel {
        /// The source's name.
        program: String,
        /// The name asked for.
        name: String,
        /// The kernels that it has.
        available: Vec<String>,
    },
    /// A launch has too few or too many arguments.
    #[error(
        "kernel `{kernel}` takes {} argument(s) ({}), but was given {found}",
        parameters.len(),
        parameters.join(", ")
    )]
    #[non_exhaustive]
    ArgumentCount {
        /// The kernel's name.
        kernel: String,
        /// The declaration of each parameter.
        parameters: Vec<String>,
        /// How many arguments were given.
        found: usize,
    },
    /// An argument does not suit its parameter.
    #[error("kernel `{kernel}`, argument {index} (`{declaration}`): {problem}")]
    #[non_exhaustive]
    Argument {
        /// The kernel's name.
        kernel: String,
        /// The parameter's position, from 0.
        index: usize,
        /// The parameter's name.
        parameter: String,
        /// The parameter with its type.
        declaration: String,
        /// What is wrong, and the remedy.
        problem: String,
    },
    /// A launch's range, work-group or local memory is not possible.
    #[error("cannot launch kernel `{kernel}`: {problem}")]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// What is wrong, and the remedy.
        problem: String,
    },
    /// A raw handle cannot be adopted.
    #[error("cannot adopt the handle: {problem}")]
    #[non_exhaustive]
    Adoption {
        /// What is wrong with it.
        problem: String,
    },
    /// A call to the driver failed.
    #[error(transparent)]
    Driver(DriverError),
}

/// Gives the message, since `unwrap` and a failing `main` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An OpenCL call that returned an error code.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{function} failed with {code}")]
pub struct DriverError {
    function: &'static str,
    code: clamber_driver::Code,
}

impl DriverError {
    /// The name of the OpenCL function.
    pub fn function(&self) -> &str {
        self.function
    }

    /// The OpenCL error code, such as -5 for `CL_OUT_OF_RESOURCES`.
    pub fn code(&self) -> i32 {
        self.code.0
    }
}

#[doc(hidden)]
impl From<clamber_driver::Error> for Error {
    fn from(error: clamber_driver::Error) -> Self {
        match error {
            clamber_driver::Error::Call { function, code } => {
                Self::Driver(DriverError { function, code })
            }
            missing => Self::NoDevice {
                advice: missing.to_string(),
            },
        }
    }
}
