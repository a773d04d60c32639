//! What OpenCL's built-in functions do to memory and to the work-group.

use serde::{Deserialize, Serialize};

use crate::model::Mode;
use crate::syntax::{Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Builtin {
    /// Its result depends on its arguments alone, or is the same throughout a group.
    Plain,
    /// Its result differs between the work-items of a group, as an id does.
    WorkItemId,
    /// The number of groups or of work-items.
    GridSize,
    /// The id or the size of the sub-group.
    SubGroupId,
    Barrier,
    SubGroupBarrier,
    Fence,
    /// Takes values from other work-items, as `work_group_reduce_add` and `sub_group_shuffle` do.
    /// `is_uniform` says that all who make the call get one result.
    Collective {
        scope: ExecutionScope,
        is_uniform: bool,
    },
    /// One of Intel's block reads and writes, through its first argument or of an image.
    Block(Mode),
    /// Works on what its first argument points to.
    Atomic(Atomic),
    /// `vload` or `vstore`: so many elements, from the last argument plus the one before it times
    /// `stride`. The aligned forms need that address to be a multiple of `stride` elements.
    Vector {
        mode: Mode,
        elements: u64,
        stride: u64,
        is_aligned: bool,
    },
    /// Reads or writes one element through its last argument.
    Indirect(Mode),
    AsyncCopy,
    Wait,
    /// True if it writes.
    Image(bool),
    /// Unknown, so that it might do anything with a pointer.
    Foreign,
}

/// Which work-items make a call together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ExecutionScope {
    #[default]
    WorkItem,
    /// Those of a sub-group that come to it.
    ActiveLanes,
    SubGroup,
    WorkGroup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Atomic {
    /// Leaves the value as it is.
    Load,
    /// Sets it, as in taking or releasing a lock.
    Swap,
    CompareSwap,
    /// Such as `atomic_add` or `atomic_min`.
    Arithmetic,
}

/// The arguments of an atomic function, or one value for each of them.
pub(crate) struct AtomicArguments<'a, T> {
    pub pointer: &'a T,
    /// For a compare-and-swap, the expected value or a pointer to it.
    pub operand: Option<&'a T>,
    /// What a compare-and-swap stores.
    pub desired: Option<&'a T>,
    /// All but the pointer.
    pub rest: &'a [T],
}

impl<'a, T> AtomicArguments<'a, T> {
    pub fn of(arguments: &'a [T]) -> Self {
        let (pointer, rest) = arguments.split_first().expect("an atomic takes a pointer");
        Self {
            pointer,
            operand: rest.first(),
            desired: rest.get(1),
            rest,
        }
    }
}

/// The arguments of `async_work_group_copy` and of its strided form.
pub(crate) struct CopyArguments<'a> {
    pub target: &'a Node,
    pub source: &'a Node,
    pub count: &'a Node,
    pub stride: Option<&'a Node>,
    pub event: &'a Node,
}

impl<'a> CopyArguments<'a> {
    pub fn of(call: &'a Node) -> Self {
        let [target, source, count, stride @ .., event] = call.arguments() else {
            unreachable!("a copy takes four or five arguments")
        };
        Self {
            target,
            source,
            count,
            stride: stride.first(),
            event,
        }
    }
}

const PLAIN_WITH_POINTERS: [&str; 11] = [
    "printf",
    "prefetch",
    "__builtin_prefetch",
    "__builtin_assume_aligned",
    "to_global",
    "to_local",
    "to_private",
    "__to_global",
    "__to_local",
    "__to_private",
    "get_fence",
];

impl Builtin {
    /// Of a call to `name`.
    pub fn of(name: &str, arguments: &[Node]) -> Self {
        let starts = |start| name.starts_with(start);
        match name {
            "get_global_id" | "get_local_id" => Self::WorkItemId,
            "get_global_linear_id" | "get_local_linear_id" => Self::WorkItemId,
            "get_num_groups" | "get_global_size" => Self::GridSize,
            "get_sub_group_id" | "get_sub_group_size" => Self::SubGroupId,
            "barrier" | "work_group_barrier" => Self::Barrier,
            "sub_group_barrier" => Self::SubGroupBarrier,
            "mem_fence" | "read_mem_fence" | "write_mem_fence" => Self::Fence,
            "atomic_work_item_fence" => Self::Fence,
            "async_work_group_copy" | "async_work_group_strided_copy" => Self::AsyncCopy,
            "wait_group_events" => Self::Wait,
            "fract" | "modf" | "sincos" | "frexp" | "remquo" | "lgamma_r" => {
                Self::Indirect(Mode::Write)
            }
            "__builtin_nontemporal_store" => Self::Indirect(Mode::Write),
            "__builtin_nontemporal_load" => Self::Indirect(Mode::Read),
            "__builtin_readcyclecounter" => Self::Foreign,
            _ if starts("work_group_") => Self::Collective {
                scope: ExecutionScope::WorkGroup,
                is_uniform: !name.contains("_scan_"),
            },
            _ if starts("get_sub_group_") => Self::WorkItemId,
            _ if starts("sub_group_") || starts("intel_sub_group_") => sub_group(name, arguments),
            _ if starts("read_image") => Self::Image(false),
            _ if starts("write_image") => Self::Image(true),
            _ if (starts("atomic_") || starts("atom_")) && !arguments.is_empty() => {
                Self::Atomic(Atomic::of(name, arguments))
            }
            _ if starts("vload") => vector(name, Mode::Read),
            _ if starts("vstore") => vector(name, Mode::Write),
            _ if PLAIN_WITH_POINTERS.contains(&name) => Self::Plain,
            _ if arguments.iter().any(|it| it.ty.pointee().is_some()) => Self::Foreign,
            _ => Self::Plain,
        }
    }

    /// Of a node, if it calls one.
    pub fn called_by(node: &Node) -> Option<Self> {
        match &node.kind {
            Kind::Builtin(name) => Some(Self::of(name, node.arguments())),
            _ => None,
        }
    }

    pub fn scope(self) -> ExecutionScope {
        match self {
            Self::Barrier | Self::AsyncCopy | Self::Wait => ExecutionScope::WorkGroup,
            Self::SubGroupBarrier | Self::Block(_) => ExecutionScope::SubGroup,
            Self::Collective { scope, .. } => scope,
            _ => ExecutionScope::WorkItem,
        }
    }
}

impl Atomic {
    fn of(name: &str, arguments: &[Node]) -> Self {
        let has = |parts: &[&str]| name.split('_').any(|part| parts.contains(&part));
        let AtomicArguments {
            operand, desired, ..
        } = AtomicArguments::of(arguments);
        let is_unsigned = operand.is_some_and(|it| it.ty.is_unsigned());
        let [operand, desired] = [operand, desired].map(|it| it.and_then(Node::constant));
        let zero_is_neutral = has(&["add", "sub", "or", "xor"]) || (has(&["max"]) && is_unsigned);
        let adds_nothing = zero_is_neutral && operand == Some(0);
        let swaps_nothing = has(&["cmpxchg"]) && operand.is_some() && operand == desired;
        if has(&["load"]) || adds_nothing || swaps_nothing {
            Self::Load
        } else if has(&["cmpxchg", "compare"]) {
            Self::CompareSwap
        } else if has(&["xchg", "exchange", "store", "init", "flag", "or", "and"]) {
            Self::Swap
        } else {
            Self::Arithmetic
        }
    }

    pub fn mode(self, name: &str) -> Mode {
        let sets = |part| matches!(part, "xchg" | "exchange" | "store" | "clear");
        match self {
            _ if name == "atomic_init" => Mode::Write,
            Self::Load => Mode::AtomicRead,
            Self::Swap if name.split('_').any(sets) => Mode::AtomicWrite,
            _ => Mode::AtomicUpdate,
        }
    }
}

/// A function of `cl_khr_subgroups`, of its companions or of Intel's extensions. Only those of the
/// first, and Intel's block functions, need the whole sub-group.
fn sub_group(name: &str, arguments: &[Node]) -> Builtin {
    let (_, operation) = name.split_once("sub_group_").unwrap_or_default();
    let starts = |starts: &[&str]| starts.iter().any(|it| operation.starts_with(it));
    let (scope, is_uniform) = match operation {
        "all" | "any" | "broadcast" => (ExecutionScope::SubGroup, true),
        _ if starts(&["reduce_"]) => (ExecutionScope::SubGroup, true),
        _ if starts(&["scan_"]) => (ExecutionScope::SubGroup, false),
        _ if starts(&["block_read", "media_block_read"]) => return Builtin::Block(Mode::Read),
        _ if starts(&["block_write", "media_block_write"]) => return Builtin::Block(Mode::Write),
        _ if starts(&["block_prefetch"]) => return Builtin::Plain,
        _ if arguments.iter().any(|it| it.ty.pointee().is_some()) => return Builtin::Foreign,
        // These only look at the bits of a ballot.
        _ if starts(&["ballot_", "inverse_ballot"]) => return Builtin::WorkItemId,
        _ => (
            ExecutionScope::ActiveLanes,
            starts(&["ballot", "broadcast_", "non_uniform_"]) && !operation.contains("_scan_"),
        ),
    };
    Builtin::Collective { scope, is_uniform }
}

fn vector(name: &str, mode: Mode) -> Builtin {
    let digits: String = name.chars().filter(char::is_ascii_digit).collect();
    let elements: u64 = digits.parse().unwrap_or(1);
    let is_aligned = name.starts_with("vloada") || name.starts_with("vstorea");
    let stride = if is_aligned {
        elements.next_power_of_two()
    } else {
        elements
    };
    Builtin::Vector {
        mode,
        elements,
        stride,
        is_aligned,
    }
}
