//! A launch in a folder: its format, how it is written and read, and how two of its results
//! differ. It calls no driver.
//!
//! A captured process puts files in a [`Spool`] and sends an [`Event`]. The command moves what it
//! wants to keep into a [`Store`]. [`Capture`] opens the result, and trusts none of it.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod addresses;
mod columns;
mod criteria;
mod difference;
mod element;
pub mod export;
mod folder;
mod image;
mod launch;
mod npy;
mod protocol;
mod records;
mod scale;
mod sources;
mod spool;
mod store;
mod tolerance;

pub use addresses::Addresses;
pub use criteria::Criteria;
pub use difference::{Comparison, Difference, Example};
pub use element::{Element, Field, Number, Scalar};
pub use folder::{Capture, Error};
pub use image::{Constant, Image, Sampler};
pub use launch::{
    Access, Argument, Contents, Device, File, Launch, Memory, Program, Range, Unit, Value, View,
};
pub use npy::header as npy_header;
pub use protocol::{Event, Purpose, Settings, Staged};
pub use sources::{Definition, HEADER_DIRECTORY, Sources, Text, without_paths};
pub use spool::{Spool, Stage};
pub use store::Store;
pub use tolerance::Tolerance;
