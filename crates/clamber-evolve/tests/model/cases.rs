//! Random formulas over awkward names, and the check of another program's values for them.

use clamber_evolve::Operator::{self, *};
use clamber_evolve::{Formula, Model, Notation};
use fastrand::Rng;

use crate::{model, strings};

/// Not a multiple of any work-group's size.
pub const ROWS: usize = 37;

/// IEEE 754 fixes every bit of their results.
const EXACT_OPERATORS: &[Operator] = &[Add, Sub, Mul, Div, Sqrt, Square, Abs];

#[rustfmt::skip]
const NAMES: &[&str] = &[
    // SymPy and Python
    "x", "E", "I", "N", "S", "pi", "gamma", "Abs", "max", "_", "lambda", "lambda_", "None", "sin",
    "abs", "Symbol", "Float", "Integer", "__builtins__", "__debug__", "match", "x2", "x²", "θ",
    "Größe", "Gro\u{308}ße", "µ", "μ", "ﬁ", "温度", "तापमान", "a·b", "٣", "", " ", "%", "2nd", "1e5",
    "Flow rate (m3/s)", "a b", "a-b", "a_b", "'); exit(1) #",
    // C and OpenCL C
    "double", "kernel", "float4", "M_PI", "NAN", "linux", "fabs", "pow", "predict", "predictions",
    "row", "rows", "t0", "x0", "*/ oops /*", "what??/", "ends\\", "two\n#error lines", "\"\0\r",
    "\u{202e}turned",
];

pub struct Case {
    pub formula: Formula,
    is_exact: bool,
    /// The rows where a few units of rounding in any step cannot change the value much.
    stable: Vec<bool>,
}

pub struct Cases {
    pub model: Model,
    pub columns: Vec<Vec<f64>>,
    pub cases: Vec<Case>,
}

impl Cases {
    /// One formula for each name, and `count` random ones, of which half have exact operators only.
    pub fn new(seed: u64, count: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut table = |value: &mut dyn FnMut(&mut Rng, usize, usize) -> f64| {
            let column = |at| Vec::from_iter((0..ROWS).map(|row| value(&mut random, at, row)));
            Vec::from_iter((0..NAMES.len()).map(column))
        };
        let columns = table(&mut |random, _, _| random.f64() * 4.0 - 1.0);
        let nudged = table(&mut |random, at, row| columns[at][row] * (1.0 + 1e-12 * random.f64()));
        let mut grower = Grower {
            random,
            columns: &columns,
            nudged: &nudged,
        };
        let mut cases = Vec::from_iter((0..NAMES.len() as u32).map(|column| {
            let operands = [Formula::constant(1.5), Formula::variable(column)];
            grower.case(Formula::apply(Sub, &operands).unwrap(), true, &[])
        }));
        for operators in [EXACT_OPERATORS, Operator::ALL] {
            cases.extend((0..count / 2).map(|index| grower.grow(operators, 1 + index % 5)));
        }
        Self {
            model: model(&strings(NAMES), &Formula::constant(0.0)),
            columns,
            cases,
        }
    }

    pub fn export(&self, notation: Notation) -> Vec<String> {
        let export = |case: &Case| self.model.export(&case.formula, notation);
        self.cases.iter().map(export).collect()
    }

    /// `found` has each case's rows in turn. A program that `keeps_order` of the operations must
    /// match every bit where the operators are exact.
    pub fn check(&self, notation: Notation, found: &[f64], keeps_order: bool) {
        assert_eq!(found.len(), self.cases.len() * ROWS);
        let mut compared = 0;
        for (case, found) in self.cases.iter().zip(found.chunks(ROWS)) {
            let expected = case.formula.evaluate(&self.columns, ROWS).unwrap();
            for (row, (&found, expected)) in found.iter().zip(expected).enumerate() {
                let agrees = if keeps_order && case.is_exact {
                    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan()
                } else if case.stable[row] {
                    (found - expected).abs() <= 1e-7 * (1.0 + expected.abs())
                } else {
                    continue;
                };
                let text = || self.model.export(&case.formula, notation);
                assert!(
                    agrees,
                    "{found}, not {expected}, in row {row} of {}",
                    text()
                );
                compared += 1;
            }
        }
        assert!(compared > found.len() * 2 / 3, "only {compared} compared");
    }
}

struct Grower<'a> {
    random: Rng,
    columns: &'a [Vec<f64>],
    nudged: &'a [Vec<f64>],
}

impl Grower<'_> {
    fn grow(&mut self, operators: &[Operator], depth: usize) -> Case {
        if depth == 0 || self.random.f64() < 0.1 {
            let sign = if self.random.bool() { 1.0 } else { -1.0 };
            let leaf = match self.random.u8(..12) {
                0 => Formula::constant(sign * f64::from(self.random.u8(..4))),
                1 => Formula::constant(sign * 10f64.powi(self.random.i32(-20..20)) / 3.0),
                2..5 => Formula::constant(sign * 3.0 * self.random.f64()),
                _ => Formula::variable(self.random.u32(..NAMES.len() as u32)),
            };
            return self.case(leaf, true, &[]);
        }
        loop {
            let operator = operators[self.random.usize(..operators.len())];
            let grow = |_| self.grow(operators, depth - 1);
            let operands = Vec::from_iter((0..operator.arity()).map(grow));
            let formulas = Vec::from_iter(operands.iter().map(|case| case.formula.clone()));
            let formula = Formula::apply(operator, &formulas).unwrap();
            // Python raises an error for a part such as `1.0/0.0`, which no row could use.
            let values = formula.evaluate(self.columns, ROWS).unwrap();
            if values.iter().any(|value| value.is_finite()) {
                return self.case(formula, EXACT_OPERATORS.contains(&operator), &operands);
            }
        }
    }

    fn case(&self, formula: Formula, is_exact: bool, operands: &[Case]) -> Case {
        let [values, nudged] =
            [self.columns, self.nudged].map(|columns| formula.evaluate(columns, ROWS).unwrap());
        let is_stable = |row: usize| {
            let size = values[row].abs();
            (1e-4..100.0).contains(&size)
                && (values[row] - nudged[row]).abs() < 1e-9 * size
                && operands.iter().all(|operand| operand.stable[row])
        };
        Case {
            is_exact: is_exact && operands.iter().all(|operand| operand.is_exact),
            stable: (0..ROWS).map(is_stable).collect(),
            formula,
        }
    }
}
