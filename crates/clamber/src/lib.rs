//! OpenCL with typed buffers, checked launches and tuned algorithms.

#[doc(hidden)]
pub use clamber_runtime::__derive;
pub use clamber_runtime::{
    Argument, Buffer, Counters, Device, DeviceInfo, DeviceKind, DriverError, Element, Error,
    Extent, Kernel, KernelTime, Launch, Local, Program, Result, Source, WorkSize, devices, vector,
};
