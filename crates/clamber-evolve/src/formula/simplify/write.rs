//! From the normal form back to a tree, in few nodes.

use super::normal::{Base, Product, Sum};
use crate::formula::Node;
use crate::formula::Operator::{self, *};

/// The highest power that is written as a repeated product, when there is no other way.
const MOST_REPEATS: f64 = 8.0;

type Tree = Vec<Node>;

/// `None` if it would take another operator, or a constant that is not finite.
pub(super) fn tree(sum: &Sum, operators: &[Operator]) -> Option<Tree> {
    let nodes = Writer { operators }.sum(sum);
    let is_allowed = |node: &Node| match node {
        Node::Constant(value) => value.is_finite(),
        Node::Variable { .. } => true,
        Node::Apply(operator) => operators.contains(operator),
    };
    nodes.iter().all(is_allowed).then_some(nodes)
}

fn number(value: f64) -> Tree {
    vec![Node::Constant(value)]
}

fn apply(mut a: Tree, operator: Operator, b: Tree) -> Tree {
    a.extend(b);
    a.push(Node::Apply(operator));
    a
}

fn join(a: Option<Tree>, operator: Operator, b: Tree) -> Option<Tree> {
    Some(match a {
        Some(a) => apply(a, operator, b),
        None => b,
    })
}

/// Gathers the entries whose numbers are equal but for their signs, with the positive ones first.
fn by_magnitude<T>(entries: &[(T, f64)]) -> Vec<Vec<&(T, f64)>> {
    let mut groups = Vec::<Vec<&(T, f64)>>::new();
    for entry in entries {
        match (groups.iter_mut()).find(|group| group[0].1.abs() == entry.1.abs()) {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    for group in &mut groups {
        group.sort_by_key(|entry| entry.1 < 0.0);
    }
    groups
}

struct Writer<'a> {
    operators: &'a [Operator],
}

impl Writer<'_> {
    fn has(&self, operator: Operator) -> bool {
        self.operators.contains(&operator)
    }

    fn sum(&self, sum: &Sum) -> Tree {
        let mut groups = by_magnitude(&sum.terms);
        // A term with a coefficient of -1 costs nothing extra once there is something before it.
        groups.sort_by_key(|group| (group[0].1 < 0.0, group[0].1 == -1.0));
        let leads = groups.first().is_none_or(|group| group[0].1 < 0.0);
        let mut tree = (leads && sum.constant != 0.0).then(|| number(sum.constant));
        for group in groups {
            let coefficient = group[0].1;
            let is_subtracted = coefficient < 0.0 && tree.is_some() && self.has(Sub);
            let (operator, written) = if is_subtracted {
                (Sub, -coefficient)
            } else {
                (Add, coefficient)
            };
            let mut terms = self.product(&group[0].0, if group.len() == 1 { written } else { 1.0 });
            for (product, other) in &group[1..] {
                let operator = if *other == coefficient { Add } else { Sub };
                terms = apply(terms, operator, self.product(product, 1.0));
            }
            if group.len() > 1 && written != 1.0 {
                terms = apply(number(written), Mul, terms);
            }
            tree = join(tree, operator, terms);
        }
        match tree {
            Some(tree) if leads || sum.constant == 0.0 => tree,
            Some(tree) if sum.constant < 0.0 && self.has(Sub) => {
                apply(tree, Sub, number(-sum.constant))
            }
            Some(tree) => apply(tree, Add, number(sum.constant)),
            None => number(0.0),
        }
    }

    fn product(&self, product: &Product, coefficient: f64) -> Tree {
        // A difference is negated by swapping its operands, which adds no node.
        let is_difference = |factor: &(Base, f64)| matches!(factor, (Base::Group(sum), 1.0 | -1.0) if sum.is_difference());
        if coefficient == -1.0
            && let Some(at) = product.iter().position(is_difference)
            && let Base::Group(sum) = &product[at].0
        {
            let mut turned = product.clone();
            turned[at].0 = Base::Group(sum.clone().scaled(-1.0));
            return self.product(&turned, 1.0);
        }
        let (mut above, mut below) = ((coefficient != 1.0).then(|| number(coefficient)), None);
        for group in by_magnitude(product) {
            let exponent = group[0].1;
            if exponent.abs() == 1.0 {
                for (base, exponent) in group {
                    let side = if *exponent > 0.0 {
                        &mut above
                    } else {
                        &mut below
                    };
                    *side = join(side.take(), Mul, self.base(base));
                }
                continue;
            }
            let mut base = self.base(&group[0].0);
            for (other, other_exponent) in &group[1..] {
                let operator = if *other_exponent == exponent {
                    Mul
                } else {
                    Div
                };
                base = apply(base, operator, self.base(other));
            }
            let is_plain = [-0.5, -2.0].contains(&exponent) && self.has(Div);
            if exponent < 0.0 && (is_plain || !self.has(Pow)) {
                below = join(below, Mul, self.power(base, -exponent));
            } else {
                above = join(above, Mul, self.power(base, exponent));
            }
        }
        let above = above.unwrap_or_else(|| number(1.0));
        match below {
            Some(below) => apply(above, Div, below),
            None => above,
        }
    }

    fn power(&self, base: Tree, exponent: f64) -> Tree {
        let is_repeat =
            exponent > 1.0 && exponent <= MOST_REPEATS && (2.0 * exponent).fract() == 0.0;
        match exponent {
            1.0 => base,
            2.0 if self.has(Square) => apply(base, Square, Vec::new()),
            0.5 if self.has(Sqrt) => apply(base, Sqrt, Vec::new()),
            // Repeating a long base could take more memory than there is.
            _ if self.has(Pow) || !is_repeat || base.len() > 64 => {
                apply(base, Pow, number(exponent))
            }
            _ if exponent % 2.0 == 0.0 && self.has(Square) => {
                self.power(self.power(base, exponent / 2.0), 2.0)
            }
            _ => apply(self.power(base.clone(), exponent - 1.0), Mul, base),
        }
    }

    fn base(&self, base: &Base) -> Tree {
        match base {
            Base::Column(column) => vec![Node::Variable { column: *column }],
            Base::Group(sum) => self.sum(sum),
            Base::Apply(operator, operands) => {
                let second = operands.get(1).map(|sum| self.sum(sum));
                apply(
                    self.sum(&operands[0]),
                    *operator,
                    second.unwrap_or_default(),
                )
            }
        }
    }
}
