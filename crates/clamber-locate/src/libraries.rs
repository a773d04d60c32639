//! Tells the user's own frames from those of the system, of wrappers and of installed packages.

use clamber_report::Frame;

const SYSTEM_MODULES: [&str; 5] = [
    "/lib/",
    "/lib64/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/local/lib/",
];

/// How the names of the runtimes of C, C++ and Python and of Clamber's library begin, wherever they are.
const MODULE_NAMES: [&str; 6] = [
    "ld-linux",
    "libpython",
    "libc.so",
    "libclamber.",
    "libpthread",
    "libstdc++",
];

const SYSTEM_SOURCES: [&str; 6] = [
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/usr/local/lib/",
    "/rustc/",
    "/rust/deps/",
];

/// Parts of the paths of sources that may be anywhere.
const SOURCES: [&str; 23] = [
    "/CL/",
    "/boost/compute/",
    "/cl.hpp",
    "/cl2.hpp",
    "/include/c++/",
    "/opencl.hpp",
    "/include/viennacl/",
    "/include/vexcl/",
    "/git/checkouts/",
    "/registry/src/",
    "/lib/rustlib/",
    "/clamber/src/lib.rs",
    "/clamber-algorithms/src/",
    "/clamber-build/src/",
    "/clamber-driver/src/",
    "/clamber-evolve/src/",
    "/clamber-runtime/src/",
    "/clamber-python/src/",
    "/dist-packages/",
    "/site-packages/",
    "/lib/python3",
    "/lib64/python3",
    "<frozen ",
];

/// How the names of functions begin, for frames that have no source file.
const FUNCTIONS: [&str; 19] = [
    "__libc_start",
    "__rust_",
    "alloc::",
    "boost::compute::",
    "cl3::",
    "cl::",
    "clamber::",
    "clamber_algorithms::",
    "clamber_build::",
    "clamber_driver::",
    "clamber_evolve::",
    "clamber_runtime::",
    "core::ops::",
    "core::ptr::",
    "ocl::standard::",
    "ocl_core::",
    "opencl3::",
    "std::",
    "viennacl::",
];

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub fn is_library_module(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_system = starts_with_any(path, &SYSTEM_MODULES) || starts_with_any(name, &MODULE_NAMES);
    let is_python = name.starts_with("python3") || path.contains("/lib/python3");
    (is_system && name.contains(".so")) || is_python
}

/// Its paths must be whole.
pub fn is_library(frame: &Frame) -> bool {
    let is_source = |file: &str| {
        starts_with_any(file, &SYSTEM_SOURCES) || SOURCES.iter().any(|part| file.contains(part))
    };
    let function = frame.function.as_deref().unwrap_or_default();
    frame.module.as_deref().is_some_and(is_library_module)
        || match &frame.file {
            Some(file) => is_source(file),
            None => {
                function == "_start"
                    || starts_with_any(function.trim_start_matches('<'), &FUNCTIONS)
            }
        }
}
