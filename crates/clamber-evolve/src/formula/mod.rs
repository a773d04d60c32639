//! Expression trees, and their exact values.

mod interval;
mod operator;
#[cfg(test)]
pub(crate) mod random;
mod simplify;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{EvolveError, Result};
pub(crate) use interval::{Interval, is_bounded};
pub use operator::Operator;
pub(crate) use simplify::Simplifier;

/// The most nodes in a formula, which also bounds the depth of every recursion over one.
pub(crate) const MAX_NODES: usize = 1000;

/// Rows that are evaluated together, so that their values stay in the cache.
const BLOCK: usize = 512;

/// A step of a formula in postfix order. Stored as `2.5`, `{"column": 0}` or `"add"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a step of a formula must be a number, a column or a known operator"
)]
pub(crate) enum Node {
    Constant(f64),
    Variable { column: u32 },
    Apply(Operator),
}

impl Node {
    pub fn arity(self) -> usize {
        match self {
            Self::Apply(operator) => operator.arity(),
            _ => 0,
        }
    }
}

/// Where the subtree whose root is `nodes[root]` begins.
pub(crate) fn subtree_start(nodes: &[Node], root: usize) -> usize {
    let (mut start, mut missing) = (root, nodes[root].arity());
    while missing > 0 {
        start -= 1;
        missing = missing + nodes[start].arity() - 1;
    }
    start
}

/// The operands of a tree's root. The second is empty unless there are two.
pub(crate) fn operands(nodes: &[Node]) -> (&[Node], &[Node]) {
    let root = nodes.len() - 1;
    match nodes[root].arity() {
        2 => nodes[..root].split_at(subtree_start(nodes, root - 1)),
        _ => (&nodes[..root], &[]),
    }
}

/// A tree's value on one row.
pub(crate) fn value_at(nodes: &[Node], row: &[f64]) -> f64 {
    fn take(nodes: &mut std::slice::Iter<Node>, row: &[f64]) -> f64 {
        match *nodes.next_back().expect("a whole tree") {
            Node::Constant(value) => value,
            Node::Variable { column } => row[column as usize],
            Node::Apply(operator) => {
                let b = if operator.arity() == 2 {
                    take(nodes, row)
                } else {
                    0.0
                };
                operator.of(take(nodes, row), b)
            }
        }
    }
    take(&mut nodes.iter(), row)
}

/// Whether the constant at `leaf` is for fitting. A whole exponent is part of the formula's shape:
/// any change would leave it undefined for a negative base. Exponents start from 0 and 1.
pub(crate) fn is_adjustable(nodes: &[Node], leaf: usize) -> bool {
    let is_shape = |value: f64| value == f64::from(value as i32) && value != 0.0 && value != 1.0;
    match nodes[leaf..] {
        [Node::Constant(value), Node::Apply(Operator::Pow), ..] => !is_shape(value),
        [Node::Constant(_), ..] => true,
        _ => false,
    }
}

/// An expression over numbered columns. With serde it takes the form of `nodes` in a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Node>", into = "Vec<Node>")]
pub struct Formula {
    /// One whole tree, in postfix order.
    pub(crate) nodes: Vec<Node>,
}

impl Formula {
    /// A number.
    pub fn constant(value: f64) -> Self {
        let nodes = vec![Node::Constant(value)];
        Self { nodes }
    }

    /// The value of a column, counted from 0.
    pub fn variable(column: u32) -> Self {
        let nodes = vec![Node::Variable { column }];
        Self { nodes }
    }

    /// An operator on its operands. Fails if their number is wrong, if a constant is not finite,
    /// or past 1,000 nodes.
    pub fn apply(operator: Operator, operands: &[Self]) -> Result<Self> {
        if operands.len() != operator.arity() {
            let (wanted, given) = (operator.arity(), operands.len());
            return Err(EvolveError::Formula(format!(
                "`{operator}` takes {wanted} operand(s), not {given}"
            )));
        }
        let nodes = operands.iter().flat_map(|operand| &operand.nodes).copied();
        Vec::from_iter(nodes.chain([Node::Apply(operator)])).try_into()
    }

    /// The number of operators, variables and constants.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The columns that it reads, in ascending order.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::from_iter(self.nodes.iter().filter_map(|node| match node {
            Node::Variable { column } => Some(*column as usize),
            _ => None,
        }));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Its value on each of `rows` rows, in double precision on the host. Columns that it does not
    /// read may be empty.
    pub fn evaluate<C: AsRef<[f64]> + Sync>(&self, columns: &[C], rows: usize) -> Result<Vec<f64>> {
        for column in self.columns() {
            let found = columns
                .get(column)
                .map_or(0, |values| values.as_ref().len());
            if found != rows {
                return Err(EvolveError::Data(format!(
                    "the formula reads column {column}, which has {found} values for {rows} rows"
                )));
            }
        }
        Ok(self.values(columns, rows))
    }

    /// As [`evaluate`](Self::evaluate), for columns that are known to be whole.
    pub(crate) fn values<C: AsRef<[f64]> + Sync>(&self, columns: &[C], rows: usize) -> Vec<f64> {
        let mut values = vec![0.0; rows];
        let blocks = values.par_chunks_mut(BLOCK).enumerate().with_min_len(8);
        blocks.for_each_init(Vec::new, |stack, (block, values)| {
            let len = values.len();
            stack.clear();
            for node in &self.nodes {
                match *node {
                    Node::Constant(value) => stack.resize(stack.len() + len, value),
                    Node::Variable { column } => {
                        let column = columns[column as usize].as_ref();
                        stack.extend_from_slice(&column[block * BLOCK..][..len]);
                    }
                    Node::Apply(operator) => {
                        let first = stack.len() - operator.arity() * len;
                        let (a, b) = stack[first..].split_at_mut(len);
                        for (row, a) in a.iter_mut().enumerate() {
                            *a = operator.of(*a, b.get(row).copied().unwrap_or(0.0));
                        }
                        stack.truncate(first + len);
                    }
                }
            }
            values.copy_from_slice(stack);
        });
        values
    }
}

impl TryFrom<Vec<Node>> for Formula {
    type Error = EvolveError;

    fn try_from(nodes: Vec<Node>) -> Result<Self> {
        let depth = (nodes.iter()).try_fold(0usize, |depth, node| {
            Some(depth.checked_sub(node.arity())? + 1)
        });
        let is_infinite = |node: &Node| matches!(node, Node::Constant(value) if !value.is_finite());
        let problem = if nodes.len() > MAX_NODES {
            format!("has {} nodes; the limit is {MAX_NODES}", nodes.len())
        } else if depth != Some(1) {
            "has operators and operands that do not make one expression".to_owned()
        } else if nodes.iter().any(is_infinite) {
            "has a constant that is not finite".to_owned()
        } else {
            return Ok(Self { nodes });
        };
        Err(EvolveError::Formula(format!("a formula {problem}")))
    }
}

impl From<Formula> for Vec<Node> {
    fn from(formula: Formula) -> Self {
        formula.nodes
    }
}
