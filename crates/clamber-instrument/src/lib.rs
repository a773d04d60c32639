//! OpenCL C in, checked OpenCL C out. It knows no driver.
//!
//! | Step | Module |
//! |---|---|
//! | Preprocess as the driver would | `source` |
//! | Read clang's syntax tree | `syntax` |
//! | Find what a kernel's pointers, branches and loops can do | `analysis` |
//! | Write the kernel again, around the checks in `device/` | `emit` |
//! | Prove that some checks cannot fail in one launch | `proof` |
//! | Fit the checks to one launch | `plan` |
//! | Turn the recorded faults into findings | `record`, `explain` |
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod analysis;
mod arithmetic;
mod emit;
mod explain;
mod ids;
mod interface;
mod layout;
mod lint;
mod model;
mod plan;
mod printf;
mod program;
mod proof;
mod record;
mod sections;
mod signature;
mod source;
mod store;
mod syntax;
mod warnings;

pub use interface::*;
pub use lint::{Linted, lint};
pub use plan::{Epoch, Plan, ShadowAge, ShadowUse, Variant};
pub use program::{Kernel, Program};
pub use proof::Proved;
pub use signature::{Declared, Signature};
pub use source::{Bundle, Clang, bundle};
