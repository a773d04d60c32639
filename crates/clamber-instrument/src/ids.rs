//! The ids of the things that a kernel is made of. Each indexes only its own kind of table, and is
//! printed as its number in generated code.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub(crate) struct $name(usize);

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A translation unit.
    UnitId;
    /// A function's declaration or definition.
    FunctionId;
    /// A variable or a parameter.
    VariableId;
    /// A label of `goto`, within its unit.
    LabelId;
    /// A node of the syntax tree.
    NodeId;
    /// A function as one chain of calls reaches it.
    InstanceId;
    /// A call as one chain of calls reaches it, if findings can show that chain.
    CallId;
    /// A buffer, or a variable in memory.
    RegionId;
    /// A memory access in one instance.
    AccessId;
    /// A node of the dependence graph. These follow the order of the program.
    FactId;
    /// A barrier interval: code that runs between two barriers.
    IntervalId;
    /// An instrumented place in the source.
    SiteId;
    /// A value that a skeleton computes.
    ValueId;
    /// A variable of a skeleton.
    SlotId;
    /// A label or a scope in a skeleton.
    MarkId;
    /// An unknown number in a proof.
    SymbolId;
}

impl UnitId {
    pub const FIRST: Self = Self(0);
}

impl VariableId {
    /// Stands for all shared virtual memory that is reached through pointers stored in memory.
    pub const HEAP: Self = Self(0);
}

impl InstanceId {
    pub const KERNEL: Self = Self(0);
}

impl RegionId {
    /// Among a pointer's targets, memory of unknown origin. No table has an entry for it.
    pub const UNKNOWN: Self = Self(usize::MAX);
}

impl FactId {
    /// The start of the kernel.
    pub const START: Self = Self(0);
    /// Later than any fact.
    pub const END: Self = Self(usize::MAX);

    /// How far apart two facts are in the order of the program.
    pub fn distance(self, other: Self) -> usize {
        self.0.abs_diff(other.0)
    }
}

impl SiteId {
    /// In a fault, the absence of a site.
    pub const NONE: Self = Self(0);
}
