//! Shorter formulas with the same values.
//!
//! A tree is brought to a normal form, in which like terms and like factors meet, and is then
//! written out again. The result may be defined where the original was not, as `x / x` is at 0.

mod normal;
#[cfg(test)]
mod tests;
mod write;

use super::{Node, Operator};
use normal::Sum;

/// What a simplification may use and assume.
#[derive(Clone, Copy)]
pub(crate) struct Simplifier<'a> {
    pub operators: &'a [Operator],
    /// Whether each column is always above zero.
    pub is_positive: &'a [bool],
}

impl Simplifier<'_> {
    /// A tree that is no longer than `nodes`.
    pub fn simplify(self, nodes: &[Node]) -> Vec<Node> {
        let shorter = self.rewrite(Sum::of(nodes, self.is_positive), nodes.len());
        shorter.unwrap_or_else(|| nodes.to_vec())
    }

    /// As [`simplify`](Self::simplify), but for the factor and the term that it returns.
    pub fn simplify_within_line(self, nodes: &[Node]) -> (Vec<Node>, f64, f64) {
        let mut sum = Sum::of(nodes, self.is_positive);
        let term = std::mem::take(&mut sum.constant);
        let factor = sum.take_factor();
        match self.rewrite(sum, nodes.len()) {
            Some(shorter) if (factor + term).is_finite() => (shorter, factor, term),
            _ => (nodes.to_vec(), 1.0, 0.0),
        }
    }

    fn rewrite(self, sum: Sum, most: usize) -> Option<Vec<Node>> {
        write::tree(&sum, self.operators).filter(|nodes| nodes.len() <= most)
    }
}
