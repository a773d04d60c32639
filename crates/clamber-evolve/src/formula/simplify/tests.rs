use fastrand::Rng;

use super::*;
use crate::formula::{random, subtree_start, value_at};
use crate::{Formula, Operator::*};

/// Columns 0 and 1 are positive, and 2 is of either sign.
const IS_POSITIVE: [bool; 3] = [true, true, false];

fn simplifier(operators: &[Operator]) -> Simplifier<'_> {
    Simplifier {
        operators,
        is_positive: &IS_POSITIVE,
    }
}

/// The value, unless some step of it is undefined, extreme or what is left of a cancellation.
fn sound_value(nodes: &[Node], row: &[f64]) -> Option<f64> {
    let steps =
        (0..nodes.len()).map(|root| value_at(&nodes[subtree_start(nodes, root)..=root], row));
    let mut steps = steps.map(f64::abs);
    (steps.all(|size| size == 0.0 || (1e-4..1e4).contains(&size))).then(|| value_at(nodes, row))
}

#[test]
fn values_and_operators_are_kept_and_size_never_grows() {
    let mut random = Rng::with_seed(1);
    let sets: [&[Operator]; 5] = [
        Operator::ALL,
        &[Add, Sub, Mul, Div],
        &[Add, Mul],
        &[Mul, Div, Sub, Pow, Sqrt, Square, Abs],
        &[Mul, Div, Add, Exp, Log, Sqrt, Square],
    ];
    let (mut compared, mut shortened) = (0, 0);
    for case in 0..40_000 {
        let operators = sets[case % sets.len()];
        let nodes = random::tree(&mut random, 2 + case % 23, operators, 3);
        let (whole, (inner, factor, term)) = (
            simplifier(operators).simplify(&nodes),
            simplifier(operators).simplify_within_line(&nodes),
        );
        shortened += usize::from(whole.len() < nodes.len());
        for (simple, factor, term) in [(whole, 1.0, 0.0), (inner, factor, term)] {
            assert!(Formula::try_from(simple.clone()).is_ok() && simple.len() <= nodes.len());
            let is_foreign = |node: &Node| matches!(node, Node::Apply(o) if !operators.contains(o));
            assert!(
                !simple.iter().any(is_foreign),
                "{nodes:?} became {simple:?}"
            );
            let row = [0.2, 0.2, -1.5].map(|least| least + 3.0 * random.f64());
            if let Some(expected) = sound_value(&nodes, &row) {
                let found = factor * value_at(&simple, &row) + term;
                let is_same = (found - expected).abs() <= 1e-6 * (1.0 + expected.abs());
                assert!(
                    is_same,
                    "{nodes:?} is {expected}, {simple:?} is {found} at {row:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(
        compared > 40_000 && shortened > 15_000,
        "{compared}, {shortened}"
    );
}

#[test]
fn like_terms_and_factors_meet() {
    let node = |word: &str| match ("xyz".find(word), word.parse()) {
        (Some(column), _) => Node::Variable {
            column: column as u32,
        },
        (_, Ok(value)) => Node::Constant(value),
        _ => Node::Apply(word.parse().unwrap()),
    };
    let names = ["x", "y", "z"].map(String::from);
    for (postfix, expected) in [
        ("x y * x /", "y"),
        ("x 2 * x 3 * + y - y +", "5.0*x"),
        ("z z *", "z**2"),
        ("x square y * sqrt", "x*sqrt(y)"),
        ("z square sqrt", "sqrt(z**2)"),
        ("x abs z abs +", "x + abs(z)"),
        ("x z * y z * +", "z*(x + y)"),
        ("2 x * 2 y * -", "2.0*(x - y)"),
        ("z exp log x log exp *", "x*z"),
        ("x 0 y * + 1 pow", "x"),
        ("0 z - cos", "cos(z)"),
        ("x -1 y * +", "x - y"),
        ("-1 z * x y - *", "z*(y - x)"),
    ] {
        let nodes =
            simplifier(Operator::ALL).simplify(&Vec::from_iter(postfix.split(' ').map(node)));
        assert_eq!(Formula { nodes }.display(&names, 17), expected, "{postfix}");
    }
}
