//! What can go wrong when talking to a driver.

use std::fmt;

/// The result of a call into OpenCL.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const HOW_TO_INSTALL: &str = if cfg!(target_os = "linux") {
    "Install your GPU vendor's OpenCL driver or, to run on the CPU, PoCL:\n  \
     Debian, Ubuntu: sudo apt install ocl-icd-libopencl1 pocl-opencl-icd\n  \
     Fedora:         sudo dnf install ocl-icd pocl\n  \
     Arch:           sudo pacman -S ocl-icd pocl"
} else {
    "Install your GPU vendor's driver or, to run on the CPU, PoCL or Intel's OpenCL CPU runtime."
};

/// A failure to reach OpenCL, or of one call.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The loader library is missing, or older than OpenCL 1.2.
    #[error("cannot load OpenCL ({0}).\n{HOW_TO_INSTALL}")]
    NoLoader(String),
    /// No installed driver offers a device.
    #[error("no OpenCL device was found.\n{HOW_TO_INSTALL}")]
    NoDevice,
    /// The process is a fork of one that had loaded OpenCL.
    #[error("OpenCL cannot be used in a fork of a process that had used it; start a new program")]
    Forked,
    /// A call returned an error code.
    #[error("{function} failed with {code}")]
    Call {
        /// The OpenCL function.
        function: &'static str,
        /// What it returned.
        code: Code,
    },
}

impl Error {
    /// Whether the call might succeed once memory has been freed.
    pub fn is_out_of_memory(&self) -> bool {
        use opencl_sys::*;
        matches!(
            self,
            Self::Call {
                code: Code(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY
                ),
                ..
            }
        )
    }
}

/// An OpenCL error code, displayed by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i32);

macro_rules! code_names {
    ($($name:ident)*) => {
        fn name(code: i32) -> &'static str {
            match code {
                $(opencl_sys::$name => stringify!($name),)*
                _ => "a vendor's own error code",
            }
        }
    };
}

code_names! {
    CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
    CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
    CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
    CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
    CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    CL_COMPILE_PROGRAM_FAILURE CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE
    CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE
    CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
    CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE
    CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX
    CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION
    CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET
    CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_GL_OBJECT
    CL_INVALID_BUFFER_SIZE CL_INVALID_MIP_LEVEL CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY
    CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS
    CL_INVALID_DEVICE_PARTITION_COUNT CL_INVALID_PIPE_SIZE CL_INVALID_DEVICE_QUEUE
    CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", name(self.0), self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_shown_by_name_and_number() {
        assert_eq!(Code(-54).to_string(), "CL_INVALID_WORK_GROUP_SIZE (-54)");
        assert_eq!(Code(-9999).to_string(), "a vendor's own error code (-9999)");
    }
}
