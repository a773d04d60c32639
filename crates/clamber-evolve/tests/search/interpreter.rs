use clamber_evolve::Operator::{self, *};
use clamber_evolve::{Data, Evaluator, EvolveError, Formula, Interpreter, Loss, internal};
use fastrand::Rng;

use crate::{DEVICE, Table, engines};

/// More than a GPU holds in registers.
const WIDTH: usize = 7;

/// A formula with its values, which are worked out here as it is put together.
#[derive(Clone)]
struct Known {
    formula: Formula,
    values: Vec<f64>,
}

impl Known {
    fn leaf(random: &mut Rng, table: &Table) -> Self {
        let (column, constant) = (
            random.usize(..WIDTH + 2),
            0.25 * f64::from(random.u8(2..12)),
        );
        let (formula, values) = match table.columns.get(column) {
            Some(values) => (Formula::variable(column as u32), values.clone()),
            None => (
                Formula::constant(constant),
                vec![constant; table.target.len()],
            ),
        };
        Self { formula, values }
    }

    /// `None` unless the values stay where single precision can follow them.
    fn apply(operator: Operator, a: &Self, b: &Self) -> Option<Self> {
        let pairs = a.values.iter().zip(&b.values);
        let values = Vec::from_iter(pairs.map(|(&a, &b)| match operator {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div if b.abs() > 0.2 => a / b,
            Pow if a > 0.2 => a.powf(b),
            Sin => a.sin(),
            Cos => a.cos(),
            Exp => a.exp(),
            Log if a > 0.2 => a.ln(),
            Sqrt if a > 0.2 => a.sqrt(),
            Square => a * a,
            Tanh => a.tanh(),
            Abs => a.abs(),
            _ => f64::NAN,
        }));
        let operands = [a.formula.clone(), b.formula.clone()];
        let formula = Formula::apply(operator, &operands[..operator.arity()]).ok()?;
        (values.iter().all(|value| value.abs() < 30.0)).then_some(Self { formula, values })
    }

    /// A bushy tree needs a place on the stack for each level.
    fn grow(random: &mut Rng, table: &Table, levels: u32, is_bushy: bool) -> Self {
        if levels == 0 || (!is_bushy && random.u8(..4) == 0) {
            return Self::leaf(random, table);
        }
        let [a, b] = [(); 2].map(|()| Self::grow(random, table, levels - 1, is_bushy));
        let choices = &Operator::ALL[..if is_bushy { 5 } else { Operator::ALL.len() }];
        let mut attempts = (0..20).map(|_| choices[random.usize(..choices.len())]);
        attempts
            .find_map(|operator| Self::apply(operator, &a, &b))
            .unwrap_or(a)
    }

    fn loss(&self, table: &Table, loss: Loss, is_scaled: bool) -> f64 {
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            table.mean(|r| Some(of(self.values[r], table.target[r])))
        };
        let (f0, y0) = (mean(&|f, _| f), mean(&|_, y| y));
        let variance = mean(&|f, _| (f - f0).powi(2));
        let slope = if variance < 1e-20 {
            0.0
        } else {
            mean(&|f, y| (f - f0) * (y - y0)) / variance
        };
        let error = |f: f64, y: f64| {
            if is_scaled {
                slope * (f - f0) + y0 - y
            } else {
                f - y
            }
        };
        mean(&|f, y| {
            error(f, y)
                .abs()
                .powi(if loss == Loss::Squared { 2 } else { 1 })
        })
    }
}

#[test]
fn losses_match_the_host() {
    let mut random = Rng::with_seed(5);
    for rows in [1, 33, 512, 2500] {
        let mut table = Table::new(rows, WIDTH, |x, noise| x[0] * x[1] - x[6] + noise);
        (table.weights.iter_mut().skip(1)).for_each(|weight| *weight = random.u8(..4).into());
        let grow =
            |case: u32| Known::grow(&mut random, &table, 1 + case % 8, case.is_multiple_of(3));
        let known = Vec::from_iter((0..100).map(grow));
        let formulas = Vec::from_iter(known.iter().map(|known| known.formula.clone()));
        assert!(formulas.iter().any(|formula| formula.size() > 200));
        for (engine, loss) in engines()
            .iter()
            .flat_map(|e| [(e, Loss::Squared), (e, Loss::Absolute)])
        {
            for is_scaled in [false, true] {
                let interpreter = internal::interpreter(engine, &table.data(), loss).unwrap();
                let losses = interpreter
                    .linear_scaling(is_scaled)
                    .evaluate(&formulas)
                    .unwrap();
                for (known, found) in known.iter().zip(losses) {
                    let spread = known
                        .values
                        .iter()
                        .map(|v| (v - known.values[0]).abs())
                        .fold(0.0, f64::max);
                    let expected = known.loss(&table, loss, is_scaled);
                    // A line would magnify the rounding of a formula that hardly varies.
                    let is_flat = is_scaled && spread < 0.01 && known.formula.size() > 1;
                    let is_close = (found - expected).abs() <= 1e-3 * (expected + 0.01);
                    assert!(
                        is_close || is_flat,
                        "{found}, not {expected}: {:?}",
                        known.formula
                    );
                }
            }
        }
    }
}

/// The error of `operator` on one row, as a share of the exact value or of `least`.
fn error_at(
    engine: &clamber_algorithms::Engine,
    operator: Operator,
    [a, b]: [f32; 2],
    least: f64,
) -> f64 {
    let formula =
        Formula::apply(operator, &[0, 1].map(Formula::variable)[..operator.arity()]).unwrap();
    let exact = formula.evaluate(&[[a.into()], [b.into()]], 1).unwrap()[0];
    let target = if exact.is_finite() { exact } else { 0.0 };
    let data = Data::new("y", [target])
        .column("a", [a.into()])
        .column("b", [b.into()]);
    let mut interpreter = internal::interpreter(engine, &data, Loss::Absolute).unwrap();
    let loss = interpreter.evaluate(&[formula]).unwrap()[0];
    assert_eq!(
        loss.is_finite(),
        exact.is_finite(),
        "{operator} of {a} and {b}"
    );
    if exact.is_finite() {
        loss / exact.abs().max(least)
    } else {
        0.0
    }
}

#[test]
fn functions_are_accurate_and_unprotected() {
    let sizes = [
        0.0, 1e-9, 1e-3, 0.31, 0.32, 0.7, 1.0, 1.01, 1.57, 3.0, 9.5, 33.3, 80.0,
    ];
    let values = Vec::from_iter(sizes.iter().flat_map(|&size| [size, -size]));
    for engine in engines() {
        for (operator, least) in [
            (Sin, 0.1),
            (Cos, 0.1),
            (Exp, 0.0),
            (Log, 0.0),
            (Sqrt, 0.0),
            (Tanh, 0.0),
        ] {
            for &a in &values {
                let error = error_at(&engine, operator, [a, 0.0], f64::max(least, 1e-30));
                assert!(error < 2e-6, "{operator} of {a} is off by {error}");
            }
        }
        for a in [0.0, 0.3, 1.0, -1.0, 7.0, -2.5] {
            for (operator, b) in [0.0, 1.0, 2.0, 3.0, -1.0, -4.0, 0.5, -1.5]
                .iter()
                .flat_map(|&b| [(Pow, b), (Div, b)])
            {
                let error = error_at(&engine, operator, [a, b], 1e-30);
                assert!(error < 3e-6, "{operator} of {a} and {b} is off by {error}");
            }
        }
    }
}

#[test]
fn a_large_mean_does_not_swamp_the_line() {
    let table = Table::new(5000, 1, |x, _| 3.0 * x[0] + 1e9);
    let far = Formula::apply(Add, &[Formula::variable(0), Formula::constant(2000.0)]).unwrap();
    for engine in engines() {
        let interpreter = internal::interpreter(&engine, &table.data(), Loss::Squared).unwrap();
        let losses = interpreter
            .linear_scaling(true)
            .evaluate(std::slice::from_ref(&far))
            .unwrap();
        assert!(losses[0] < 1e-4, "{losses:?}");
    }
}

#[test]
fn one_undefined_row_spoils_only_its_formula() {
    let mut table = Table::new(3001, 2, |x, _| x[0]);
    table.columns[1][3000] = -1.0;
    let formulas = [1, 0].map(|column| Formula::apply(Sqrt, &[Formula::variable(column)]).unwrap());
    for (engine, is_scaled) in engines().iter().flat_map(|e| [(e, false), (e, true)]) {
        let interpreter = internal::interpreter(engine, &table.data(), Loss::Squared).unwrap();
        let losses = interpreter
            .linear_scaling(is_scaled)
            .evaluate(&formulas)
            .unwrap();
        assert!(losses[0] == f64::INFINITY && losses[1] < 5.0, "{losses:?}");
    }
}

#[test]
fn a_population_may_be_empty_or_huge_but_must_suit_the_table() {
    let data = Data::new("y", [0.0, 0.0]).column("x", [1.0, 2.0]);
    let mut interpreter = Interpreter::new(&DEVICE, &data, Loss::Absolute).unwrap();
    assert!(interpreter.evaluate(&[]).unwrap().is_empty());
    let constants = Vec::from_iter((0..70_000).map(f64::from));
    let formulas = Vec::from_iter(constants.iter().copied().map(Formula::constant));
    assert!(interpreter.evaluate(&formulas).unwrap() == constants);
    let error = interpreter.evaluate(&[Formula::variable(1)]).unwrap_err();
    assert!(matches!(error, EvolveError::Formula(text) if text.contains("column 1")));
}
