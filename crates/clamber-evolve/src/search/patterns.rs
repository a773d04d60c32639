//! The mutation and crossover operators. Each replaces a subtree by a pattern.
//!
//! Many patterns start out changing nothing, as `s + 0 * t` does. The fit then finds whether the
//! new part helps, from the parent's own optimum.

use crate::Operator::{self, *};
use Piece::*;

/// A step of a pattern, in postfix order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    /// The subtree that is being replaced.
    Old,
    /// One of its operands.
    Operand,
    /// Its operands under another operator, or another variable.
    Sibling,
    /// A copy of it with other variables.
    Renamed,
    /// A copy of it with other constants.
    Perturbed,
    /// A subtree of another parent.
    Donated,
    /// That, a variable or a small random tree.
    New,
    /// A constant that changes nothing yet, or without fitting changes little.
    Zero,
    One,
    /// A constant of about 1.
    Any,
    /// A value of the old subtree.
    Value,
    /// A constant that brings what has just been written to about 1, or to about the old value.
    Inverse,
    Ratio,
    /// A constant of the size of what has just been written.
    Like,
    /// Any operator with one operand, or with two.
    Function,
    Binary,
    Op(Operator),
}

/// The patterns, each with how often it is tried.
const PATTERNS: &[(u32, &[Piece])] = &[
    // Crossover, and new subtrees.
    (10, &[Donated]),
    (4, &[New]),
    (8, &[New, Ratio, Op(Mul)]),
    // Changes in place.
    (8, &[Sibling]),
    (3, &[Perturbed]),
    // Pruning.
    (8, &[Operand]),
    (4, &[Operand, Ratio, Op(Mul)]),
    (4, &[Value]),
    // Neutral growth, which starts with the parent's values.
    (14, &[Old, Zero, New, Op(Mul), Op(Add)]),
    (3, &[Old, Zero, Op(Add)]),
    (3, &[One, Old, Op(Mul)]),
    (2, &[Old, One, Op(Pow)]),
    (3, &[Old, New, Zero, Op(Pow), Op(Mul)]),
    (2, &[Old, Zero, New, Op(Mul), Op(Exp), Op(Mul)]),
    (3, &[Old, One, Zero, New, Op(Mul), Op(Add), Op(Mul)]),
    (3, &[Old, One, Zero, New, Op(Mul), Op(Add), Op(Div)]),
    // Growth that changes the values at once.
    (10, &[Old, New, Binary]),
    (2, &[New, Old, Binary]),
    (2, &[Old, New, Like, Op(Add), Op(Mul)]),
    (2, &[Old, New, Like, Op(Add), Op(Div)]),
    (2, &[Old, Like, Binary]),
    (2, &[Old, Renamed, Binary]),
    (4, &[Old, Function]),
    (3, &[Old, Inverse, Op(Mul), Function]),
    (1, &[Old, Inverse, Op(Mul), Any, Op(Add), Function]),
    (2, &[Old, Inverse, Op(Mul), Function, Ratio, Op(Mul)]),
];

/// The patterns and operators that a search may use, each as often as it should be drawn.
pub(super) struct VariationSet {
    pub patterns: Vec<&'static [Piece]>,
    pub functions: Vec<Operator>,
    pub binaries: Vec<Operator>,
}

impl VariationSet {
    pub fn new(operators: &[Operator]) -> Self {
        let of_arity = |arity| {
            let operators = operators
                .iter()
                .filter(|operator| operator.arity() == arity);
            let weight = |operator| match operator {
                Mul | Div => 4,
                Add | Sub | Square => 3,
                Pow | Abs => 1,
                _ => 2,
            };
            Vec::from_iter(operators.flat_map(|&operator| vec![operator; weight(operator)]))
        };
        let (functions, binaries) = (of_arity(1), of_arity(2));
        let is_allowed = |piece: &Piece| match piece {
            Op(operator) => operators.contains(operator),
            Function => !functions.is_empty(),
            Binary => !binaries.is_empty(),
            _ => true,
        };
        let allowed = PATTERNS
            .iter()
            .filter(|(_, pattern)| pattern.iter().all(is_allowed));
        Self {
            patterns: (allowed.flat_map(|&(weight, pattern)| vec![pattern; weight as usize]))
                .collect(),
            functions,
            binaries,
        }
    }
}
