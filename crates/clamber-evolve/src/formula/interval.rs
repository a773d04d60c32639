//! Whether a formula is safe between the rows that it has seen.

use super::{Node, Operator};

/// The lowest and the highest value.
pub(crate) type Interval = [f64; 2];

/// Whether the formula is sure to be defined and finite wherever each column is within its bounds.
pub(crate) fn is_bounded(nodes: &[Node], bounds: &[Interval]) -> bool {
    let mut stack = Vec::<Interval>::with_capacity(nodes.len());
    nodes.iter().all(|node| {
        let first = stack.len() - node.arity();
        let interval = match *node {
            Node::Constant(value) => Some([value; 2]),
            Node::Variable { column } => Some(bounds[column as usize]),
            Node::Apply(operator) => image(operator, stack[first], stack[stack.len() - 1]),
        };
        stack.truncate(first);
        stack.extend(interval);
        interval.is_some()
    })
}

fn image(operator: Operator, a: Interval, b: Interval) -> Option<Interval> {
    use Operator::*;
    let has_zero = |x: Interval| x[0] <= 0.0 && x[1] >= 0.0;
    // Away from zero, each of the other operators is monotonic in each operand.
    let middle = match operator {
        Sin | Cos => return Some([-1.0, 1.0]),
        Div if has_zero(b) => return None,
        Pow if a[0] < 0.0 && b[0] != b[1] => return None,
        Pow | Square | Abs if has_zero(a) => 0.0,
        _ => a[0],
    };
    let mut image = [f64::INFINITY, f64::NEG_INFINITY];
    for (a, b) in [a[0], middle, a[1]]
        .into_iter()
        .flat_map(|a| b.map(|b| (a, b)))
    {
        let value = Some(operator.of(a, b)).filter(|value| value.is_finite())?;
        image = [image[0].min(value), image[1].max(value)];
    }
    Some(image)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula::{random, value_at};

    #[test]
    fn a_bounded_formula_is_finite_throughout_its_box() {
        let mut random = fastrand::Rng::with_seed(2);
        let bounds = [[0.5, 2.0], [-1.0, 1.0], [0.0, 4.0]];
        let mut bounded = 0;
        for case in 0..5000 {
            let nodes = random::tree(&mut random, 2 + case % 12, Operator::ALL, 3);
            if is_bounded(&nodes, &bounds) {
                bounded += 1;
                for _ in 0..30 {
                    let row = bounds
                        .map(|[low, high]| low + (high - low) * f64::from(random.u8(..=8)) / 8.0);
                    assert!(value_at(&nodes, &row).is_finite(), "{nodes:?} at {row:?}");
                }
            }
        }
        assert!((2000..4500).contains(&bounded), "{bounded}");
    }
}
