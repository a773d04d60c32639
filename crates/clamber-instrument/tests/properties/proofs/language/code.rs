//! Code for a stack machine, which can stop a work-item at a barrier and take up another.
//!
//! Nothing recurses, so each variable has one place, and its number serves as its address.

use std::ops::Range;

use super::{Space, Type, Word};

/// An index into [`Code::labels`].
pub type Label = usize;

#[derive(Default)]
pub struct Code {
    pub steps: Vec<Step>,
    /// Where each label is among the steps.
    pub labels: Vec<usize>,
    pub variables: Vec<Variable>,
    /// The steps of each loop.
    pub loops: Vec<Range<usize>>,
    /// Where the kernel starts, with its arguments on the stack.
    pub entry: usize,
}

pub struct Variable {
    pub name: Word,
    pub space: Space,
    pub ty: Type,
}

/// How memory is used through a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub ty: Type,
    pub bytes: usize,
    pub alignment: usize,
}

#[derive(Clone, Debug)]
pub enum Step {
    Push(i128),
    Pop,
    Duplicate,
    Swap,
    /// Pushes a pointer to a variable.
    Address(usize),
    /// Leaves a variable without a value.
    Unset(usize),
    /// Fills a variable with zeros.
    Clear(usize),
    Load(Shape),
    /// The load of an update, such as `+=`.
    LoadToUpdate(Shape),
    /// Takes a pointer and a value, and leaves the value.
    Store(Shape),
    /// Takes a pointer and an operand, and leaves the old value.
    Atomic(Word, Shape),
    /// Takes a pointer and a count of elements of so many bytes. A count outside the length, if
    /// there is one, makes a pointer that may not be used.
    Offset {
        bytes: i128,
        length: Option<usize>,
    },
    /// Lets a pointer be used again, since only accesses are held to an array's length.
    Release,
    /// Leaves the part of a value that starts at this byte.
    Extract(usize, Type),
    Convert(Type, Type),
    /// Makes a vector of so many numbers.
    Pack(Type, usize),
    /// An operator on two vectors of so many integers.
    ByLane(Word, Type, usize),
    /// Takes such a vector, and leaves how many of its integers are negative.
    CountNegative(Type, usize),
    /// An operator or a function of two numbers, which are converted to a third type first.
    Binary(Word, [Type; 3]),
    /// Takes two pointers, and leaves how many elements of so many bytes the first is ahead.
    Distance(i128),
    /// `get_global_id` or the like.
    WorkItem(Word),
    Barrier,
    Jump(Label),
    JumpIfZero(Label),
    /// The label of each value, and of the rest.
    Switch(Vec<(i128, Label)>, Label),
    EnterLoop(usize),
    NextTurn(usize),
    Call(usize),
    Return,
    /// C does not say what happens here.
    Undefined,
}

impl Shape {
    pub fn of(ty: Type) -> Self {
        Self {
            ty,
            bytes: ty.bytes(),
            alignment: ty.alignment(),
        }
    }
}
