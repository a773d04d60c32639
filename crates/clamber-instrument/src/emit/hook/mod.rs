//! What a tool emits at each memory access.
//!
//! The rewriter reduces each load, store, atomic, `vload` and `vstore` to a pointer and the bytes
//! that are used through it, and asks an [`AccessHook`] for the expression that replaces the pointer.
//! That expression can reach the tool's state through `_ck`, which every rewritten function has.

use super::sites::Sites;
use crate::analysis::NodeInstance;
use crate::ids::{AccessId, SiteId, VariableId};
use crate::syntax::Qualified;

/// The code that a tool adds to memory accesses. Only the first two methods are required.
pub(super) trait AccessHook {
    /// Whether an access goes through [`Self::at_access`].
    fn instruments(&self, access: AccessId) -> bool;

    /// An expression that evaluates `usage.pointer` exactly once, and yields the pointer to use.
    fn at_access(&mut self, usage: PointerUse, sites: &mut Sites) -> String;

    /// Replaces `text`, the pointer from which an access starts, such as `p` in `p[i].x`. The result
    /// becomes part of [`PointerUse::pointer`]. `original` is the user's text, for `__typeof__`.
    fn at_base(&mut self, _access: AccessId, _original: &str, text: String) -> String {
        text
    }

    /// A condition that is evaluated before a pixel is read or written. If it is false, a read
    /// gives zeros and a write is left out.
    fn at_pixel(&mut self, _usage: PixelUse, _sites: &mut Sites) -> String {
        "true".into()
    }

    /// The alignment to declare a private variable with, if more than its own.
    fn alignment_of(&self, _variable: VariableId) -> Option<u64> {
        None
    }

    /// Whether indices that may exceed an array's declared length go through [`Self::at_subscript`].
    /// An access with such an index then goes through [`Self::at_access`] in any case.
    fn instruments_subscripts(&self) -> bool {
        false
    }

    /// Replaces an index. The result becomes part of [`PointerUse::pointer`].
    fn at_subscript(&mut self, subscript: Subscript) -> String {
        subscript.value
    }

    /// Whether the tool must know what an access stores. An assignment then evaluates its value first
    /// and comes with [`PointerUse::stored`], and a compare-and-swap comes as two uses.
    fn tracks_stores(&self, _access: AccessId) -> bool {
        false
    }

    /// An expression to evaluate as soon as a node has given its value.
    fn after_value(&self, _node: NodeInstance) -> Option<&str> {
        None
    }

    /// An expression to evaluate when a variable comes into scope. Any declarations that it needs
    /// are added to `top`, the start of the function.
    fn at_declaration(&mut self, _variable: VariableId, _top: &mut String) -> Option<String> {
        None
    }
}

/// A pointer that is about to be read or written through.
pub(super) struct PointerUse<'a> {
    /// The analysis has its mode, its address space and the regions that it may reach.
    pub access: AccessId,
    pub kind: UseKind,
    /// The pointer's type, and the expression that yields it, in OpenCL C.
    pub ty: String,
    pub pointer: String,
    /// What it points to, and how many of those in a row.
    pub object: &'a Qualified,
    pub objects: u64,
    /// The offset and the size of each range of bytes that is used. `v.xz` has two. A size of `None`
    /// is `sizeof *pointer`.
    pub ranges: Vec<(u64, Option<u64>)>,
    /// The alignment that the original access assumes, of the address that is `lead` bytes before
    /// the pointer. A component of a vector has a lead, and so has an element of a block.
    pub alignment: u64,
    pub lead: String,
    /// Whether it is known to be in bounds if its subscripts are.
    pub is_in_bounds: bool,
    /// Whether some of the bytes may be padding.
    pub has_padding: bool,
    pub stored: Option<StoredValue<'a>>,
}

impl<'a> PointerUse<'a> {
    /// A plain use of all of one object.
    pub fn new(access: AccessId, ty: String, pointer: String, object: &'a Qualified) -> Self {
        Self {
            access,
            kind: UseKind::Plain,
            ty,
            pointer,
            object,
            objects: 1,
            ranges: vec![(0, Some(object.bytes))],
            alignment: object.alignment,
            lead: "0".into(),
            is_in_bounds: false,
            has_padding: false,
            stored: None,
        }
    }
}

/// A pixel that is about to be read or written.
pub(super) struct PixelUse<'a> {
    pub access: AccessId,
    /// One expression for each dimension, and a last for the layer if the image `has_layers`.
    pub coordinates: Vec<String>,
    pub are_floats: bool,
    pub has_layers: bool,
    /// The sampler's value as an integer.
    pub sampler: Option<String>,
    /// What the function takes the channels to hold, as [`layout`](crate::layout) numbers it.
    pub channels: u32,
    /// The private variable that holds what a write stores.
    pub stored: Option<&'a str>,
    /// For a block read or write, the bytes that each work-item has in a row, and the rows. The
    /// first coordinate then counts bytes.
    pub block: Option<(u64, u64)>,
}

/// Which part of an access a [`PointerUse`] is.
#[derive(Clone, Copy)]
pub(super) enum UseKind {
    /// All of it.
    Plain,
    /// The read of a compare-and-swap.
    Comparison,
    /// The write of a compare-and-swap, which is evaluated only after it has succeeded.
    Swap,
    /// One element of an asynchronous copy. The hook sees those only if the checks of memory or of
    /// barriers are on, which replace the copy with a loop.
    AsyncCopy,
}

/// The private variable that holds what an assignment is about to store.
#[derive(Clone, Copy)]
pub(super) struct StoredValue<'a> {
    pub name: &'a str,
    /// An expression for its size.
    pub bytes: &'a str,
}

/// An index into an array or a vector of known length.
pub(super) struct Subscript {
    pub access: AccessId,
    pub site: SiteId,
    /// The index, in OpenCL C.
    pub value: String,
    pub length: u64,
}

#[cfg(test)]
mod tests;
