//! All that outlives the rewriting of a kernel. It is what the cache keeps.

use std::collections::BTreeSet;

use clamber_report::Location;
use serde::{Deserialize, Serialize};
use typed_index_collections::TiVec;

use crate::analysis::{ExecutionScope, Idioms};
use crate::arithmetic::Operation;
use crate::ids::{CallId, FactId, RegionId, SiteId, UnitId};
use crate::proof::Skeleton;
use crate::{Layout, Parameter, Space};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    pub name: String,
    pub parameters: Vec<Parameter>,

    pub units: TiVec<UnitId, RewrittenUnit>,
    /// The first is [`SiteId::NONE`].
    pub sites: TiVec<SiteId, Site>,
    pub calls: TiVec<CallId, Call>,
    pub regions: TiVec<RegionId, Region>,
    /// The barriers that lack a flag: which, the time and the place.
    pub partial_barriers: Vec<(FenceFlag, FactId, Location)>,
    /// Whether images need a fence of their own, as they do from OpenCL C 2.0.
    pub has_image_fence: bool,
    /// `CLAMBER_GROUP_SIZE`, with a call that relies on it.
    pub stated_group: Option<(u64, Location)>,
    /// What is never checked, and why.
    pub gaps: Vec<String>,
    pub site_bits: u32,
    pub words: usize,
    /// Whether the race check depends on which work-items share a group.
    pub synchronises: bool,
    /// A bound on the count of barriers in a word of global memory, if one is known.
    pub global_barriers: Option<u64>,
    /// Whether the local size could let the compiler drop the check of a subscript.
    pub indexes_local_arrays: bool,
    /// The size of each of the two global sinks.
    pub global_sink: u64,
    /// What the checks need of local memory, shadow aside.
    pub scratch_bytes: u64,
    /// Whether the compiler has the macros of both extensions for 64-bit atomics.
    pub has_long_atomics: bool,
    /// Whether it matters to races which work-items share a sub-group.
    pub syncs_sub_groups: bool,
    pub has_partial_exchange: bool,
    /// What proofs are made from, if it has one.
    pub skeleton: Option<Skeleton>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RewrittenUnit {
    /// What the device code needs to know of the kernel.
    pub macros: String,
    pub text: String,
    pub build_options: String,
}

/// One link in a chain of calls.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    pub location: Location,
    pub callee: String,
    /// The call of the function that this one is in, unless that is the kernel.
    pub parent: Option<CallId>,
}

/// A place at which something is checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Site {
    pub location: Location,
    pub role: Role,
    /// The access, or the array or variable concerned, as the source spells it.
    pub subject: String,
    /// For a call, the barrier inside it.
    pub inner: Option<Location>,
    /// The call of its function, unless several share the site.
    pub call: Option<CallId>,
    /// Whether it is an access whose address depends on what the kernel has read.
    pub is_indirect: bool,
    /// What it computes, if `--numerics` checks that.
    pub operation: Option<Operation>,
    /// For a collective call, whether `clamber_stopped` affects which work-items reach it.
    pub follows_stop_flag: bool,
    /// Whether it is a collective call, or its access, that needs only a sub-group.
    pub is_of_sub_group: bool,
    /// Whether it stands for the rest of a vector, part of which the site before it stores.
    pub is_widening: bool,
    pub idioms: Idioms,
    /// For an atomic, its scope if that is narrower than its memory is shared.
    pub narrow_scope: Option<ExecutionScope>,
    /// Its place in the order of the program.
    pub time: FactId,
    /// The regions that an access may reach.
    pub regions: BTreeSet<RegionId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    Access(Mode),
    Copy(Mode),
    /// A loop that waits for a lock.
    Lock,
    /// A loop that waits for anything else.
    Wait,
    /// A loop whose exit depends on an atomic.
    Retry,
    /// A `return`, `break`, `continue` or `goto`.
    Jump,
    /// Any other loop, a condition or a collective call.
    #[default]
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Mode {
    Read,
    Write,
    Update,
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
}

/// The flags of a barrier or a fence, with their values in clang's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FenceFlag {
    Local = 1,
    Global = 2,
    Image = 4,
}

/// Where a region's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Storage {
    /// In a buffer argument, or wherever the compiler puts the variable.
    Ordinary,
    Image,
    /// In any allocation of shared virtual memory.
    Heap,
    /// In the buffer of the variables that outlive a launch.
    Persistent,
}

/// A buffer, an image or a variable.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Region {
    pub name: String,
    pub declared: Location,
    pub space: Space,
    pub storage: Storage,
    pub argument: Option<usize>,
    /// Where its launch parameters start, if it has any.
    pub word: Option<usize>,
    /// The size of a variable.
    pub bytes: u64,
    pub element: Layout,
    /// The lengths of a variable's dimensions.
    pub lengths: Vec<u64>,
    /// That of its type, or of what it points to.
    pub alignment: u64,
    pub granule: u64,
    /// Whether it is a private variable with a map of its initialised granules.
    pub has_map: bool,
    /// Whether accesses are checked against it.
    pub is_checked: bool,
    pub is_reinterpreted: bool,
    /// Whether its type does not assure the alignment of its accesses.
    pub may_be_misaligned: bool,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether any access is not atomic throughout the device.
    pub is_used_plainly: bool,
    pub is_written_plainly: bool,
    /// Whether any atomic may read it without writing.
    pub is_read_atomically: bool,
    /// Whether it may be given a struct that has an unset field.
    pub takes_unset_fields: bool,
    /// Whether unchecked code may use it.
    pub is_opaque: bool,
    /// Set if each work-item keeps to element `get_global_id(0)`, for elements of this size.
    pub own_element: Option<u64>,
}

impl Mode {
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    pub fn is_atomic(self) -> bool {
        matches!(
            self,
            Self::AtomicRead | Self::AtomicWrite | Self::AtomicUpdate
        )
    }
}

impl FenceFlag {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "CLK_LOCAL_MEM_FENCE",
            Self::Global => "CLK_GLOBAL_MEM_FENCE",
            Self::Image => "CLK_IMAGE_MEM_FENCE",
        }
    }
}

impl Site {
    pub fn mode(&self) -> Mode {
        match self.role {
            Role::Access(mode) | Role::Copy(mode) => mode,
            _ => Mode::Read,
        }
    }
}

impl Region {
    pub fn is_used(&self) -> bool {
        self.is_read || self.is_written
    }
}

impl Space {
    /// As OpenCL C spells it, without underscores.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Private => "private",
            Self::Generic => "generic",
        }
    }
}
