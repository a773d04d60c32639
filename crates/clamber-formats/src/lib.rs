//! Point clouds, graphs and tables from files, and NumPy archives to files.
//!
//! This crate is internal to Clamber and its interface may change in any release.
//!
//! No reader trusts a header: memory grows with the bytes that arrive, never with the counts that
//! a file declares. Every reader makes one pass, so pipes and gzip work as plain files do.

mod columns;
mod error;
mod graph;
mod input;
mod npz;
mod points;
mod signature;
mod table;

pub use columns::Columns;
pub use error::{Error, Result, quoted};
pub use graph::{GraphFile, GraphFormat, GraphOptions, Vertices};
pub use input::shown_name;
pub use npz::{NpyElement, NpzWriter, SpooledArray};
pub use points::{Coordinates, PointFile, Points};
pub use signature::is_format_extension;
pub use table::{
    Cell, Column, Dataset, Decimal, NumericTable, Selection, Separator, TableOptions, trim_spaces,
};
