//! Random trees for tests.

use fastrand::Rng;

use super::{Node, Operator};

/// A tree of about `size` nodes over `columns` columns. Its few constants recur, so terms cancel.
pub(crate) fn tree(
    random: &mut Rng,
    size: usize,
    operators: &[Operator],
    columns: u32,
) -> Vec<Node> {
    const CONSTANTS: [f64; 9] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, 1.7, -0.3];
    if size <= 1 {
        return vec![match random.u8(..3) {
            0 => Node::Constant(CONSTANTS[random.usize(..CONSTANTS.len())]),
            _ => Node::Variable {
                column: random.u32(..columns),
            },
        }];
    }
    let operator = operators[random.usize(..operators.len())];
    let first = if operator.arity() == 2 {
        random.usize(..size)
    } else {
        size - 1
    };
    let mut nodes = tree(random, first, operators, columns);
    if operator.arity() == 2 {
        nodes.extend(tree(random, size - 1 - first, operators, columns));
    }
    nodes.push(Node::Apply(operator));
    nodes
}
