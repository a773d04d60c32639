//! A kernel cut down to what decides its addresses: integers, pointers, branches and barriers.
//!
//! Calls are inlined, and every jump goes forwards. Only a [`Loop`] repeats.

use serde::{Deserialize, Serialize};

use super::affine::Interval;
use crate::ids::{MarkId, RegionId, SlotId, ValueId};
use crate::syntax::Qualified;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Skeleton {
    pub code: Vec<Instruction>,
    /// How many of each kind of id it has.
    pub values: usize,
    pub slots: usize,
    pub marks: usize,
    pub flags: usize,
    /// The arguments by value on which it depends.
    pub arguments: Vec<usize>,
    /// Whether it reads a local id or a group's id.
    pub uses_groups: bool,
    /// The regions with an access that is left out of it.
    pub hidden: Vec<RegionId>,
    /// The sets of regions between which the device chooses for one access.
    pub rivals: Vec<Vec<RegionId>>,
    /// Whether there is something to check that is left out of it.
    pub needs_device: bool,
    /// Whether it runs code that is not known, and so might not go on after it.
    pub has_foreign_code: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Instruction {
    /// A value has one definition, which comes before its uses on every path.
    Let(ValueId, Operation),
    /// A slot holds a variable that changes.
    Store(SlotId, Operand),
    /// Says whether the scalar variable with this flag has been given a value.
    SetFlag(usize, bool),
    RequireFlag(usize),
    /// A private variable comes into scope with nothing set.
    Declare(RegionId),
    Access(Box<Access>),
    Barrier {
        fences_local: bool,
        may_diverge: bool,
    },
    /// A call that the checks leave out if only part of the group makes it.
    DivergentCall,
    Jump(MarkId),
    /// Jumps if the test's result is the one given.
    Branch(Test, bool, MarkId),
    /// Where a watchdog may leave its loop.
    Poll(MarkId),
    Label(MarkId),
    /// All who pass a `Save` come to its `Restore`, so there the conditions between are forgotten.
    Save(MarkId),
    Restore(MarkId),
    Loop(Box<Loop>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Loop {
    /// The label just after it.
    pub exit: MarkId,
    pub body: Vec<Instruction>,
    /// The slots that one iteration may change for the next.
    pub carried: Vec<SlotId>,
    pub has_barrier: bool,
    pub has_watchdog: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Access {
    pub pointer: Operand,
    /// Those that it may reach.
    pub regions: Vec<RegionId>,
    /// The bytes that it uses, from the pointer, which must have the `alignment`.
    pub start: u64,
    pub bytes: u64,
    pub alignment: u64,
    /// Each index whose type gives it a length.
    pub subscripts: Vec<(Operand, u64)>,
    /// With neither, it races as a read does and counts for nothing else.
    pub reads: bool,
    pub writes: bool,
    /// Whether it is atomic to all who share the memory.
    pub is_atomic: bool,
    /// Whether it may turn out not to write, as a compare-and-swap may.
    pub may_fail: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Operand {
    Constant(i128),
    Value(ValueId),
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Operation {
    Load(SlotId),
    /// Part of an argument by value. The operand points to it, or is 0 for a scalar.
    Argument(usize, Operand, Integer),
    /// What an argument points to, or where a variable is.
    Address(RegionId),
    Query(Query, Operand),
    /// Any value of a type, such as one read from memory.
    Any(Integer),
    /// The value that an operand of this type has, ready for a wider one.
    Widen(Integer, Operand),
    /// A conversion to this type, of a value that is no narrower.
    Narrow(Integer, Operand),
    Binary(Operator, Integer, Operand, Operand),
    /// The third operand, if the first is surely no greater than the second.
    IfOrdered(Integer, [Operand; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    Groups,
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Min,
    Max,
}

/// `left < right`, or else `left == right`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    pub is_less: bool,
    pub ty: Integer,
    pub left: Operand,
    pub right: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    /// Also the type in which pointers are offset and compared.
    pub const LONG: Self = Self::signed(64);

    pub const fn signed(bits: u32) -> Self {
        Self {
            bits,
            is_signed: true,
        }
    }

    pub fn of(ty: &Qualified) -> Option<Self> {
        (ty.is_integer() && ty.bytes <= 8).then_some(Self {
            bits: 8 * ty.bytes as u32,
            is_signed: !ty.is_unsigned(),
        })
    }

    pub(super) fn range(self) -> Interval {
        let low = -i128::from(self.is_signed) << (self.bits - 1);
        Interval::new(low, low + (1 << self.bits) - 1)
    }

    /// The value of this type that has the same low bits.
    pub fn wrap(self, value: i128) -> i128 {
        let low = self.range().low;
        (value.wrapping_sub(low) & ((1 << self.bits) - 1)) + low
    }
}

impl Operation {
    pub fn operands(&self) -> Vec<Operand> {
        match *self {
            Self::IfOrdered(_, operands) => operands.into(),
            Self::Binary(_, _, left, right) => vec![left, right],
            Self::Argument(_, it, _)
            | Self::Query(_, it)
            | Self::Widen(_, it)
            | Self::Narrow(_, it) => vec![it],
            Self::Load(_) | Self::Address(_) | Self::Any(_) => Vec::new(),
        }
    }
}

/// Calls `visit` on each instruction, inside loops too.
pub(super) fn each<'a>(code: &'a [Instruction], visit: &mut impl FnMut(&'a Instruction)) {
    for instruction in code {
        visit(instruction);
        if let Instruction::Loop(inner) = instruction {
            each(&inner.body, visit);
        }
    }
}
