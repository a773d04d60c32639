//! Individuals that are OpenCL C.
