//! OpenCL C as text: a lexer, a parser of build options and a scanner of function definitions.
//!
//! Nothing here preprocesses a source or calls a driver. Whatever depends on meaning is asked of a
//! compiler.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod lexer;
mod options;
mod scanner;

pub use lexer::{
    directive, directives, included_name, is_name, line_directive, line_start, lines,
    logical_lines, plain_logical_lines, position, tokens, without_comments,
};
pub use options::{BuildOption, Flag, check_options, parse_options, parse_well_formed_options};
pub use scanner::{Directive, Function, Scanner, is_attribute};
