//! Random arithmetic trees, and their losses on the host.

use anyhow::Result;
use clamber_evolve::{Formula, Operator};
use rand::Rng;

pub const OPERATORS: [Operator; 4] = [Operator::Add, Operator::Sub, Operator::Mul, Operator::Div];
pub const VARIABLES: usize = 5;
const LEVELS: u32 = 7;
const LEAF_CHANCE: f64 = 0.2;

/// The inputs, and then the target.
pub type Row = [f64; VARIABLES + 1];

pub enum Tree {
    Variable(usize),
    Constant(f32),
    Operation(Operator, Box<[Tree; 2]>),
}

impl Tree {
    pub fn random(random: &mut impl Rng) -> Self {
        Self::grow(random, LEVELS)
    }

    fn grow(random: &mut impl Rng, levels: u32) -> Self {
        if levels > 1 && !random.random_bool(LEAF_CHANCE) {
            let operands = [(); 2].map(|()| Self::grow(random, levels - 1));
            Self::Operation(OPERATORS[random.random_range(0..4)], operands.into())
        } else if random.random_ratio(2, 3) {
            Self::Variable(random.random_range(0..VARIABLES))
        } else {
            Self::Constant(random.random_range(0.5..4.0))
        }
    }

    pub fn formula(&self) -> Result<Formula> {
        Ok(match self {
            Self::Variable(column) => Formula::variable(*column as u32),
            Self::Constant(value) => Formula::constant((*value).into()),
            Self::Operation(operator, operands) => {
                Formula::apply(*operator, &[operands[0].formula()?, operands[1].formula()?])?
            }
        })
    }

    /// The exact value, and a bound on how far from it single precision may be.
    fn value(&self, row: &Row) -> (f64, f64) {
        let (operator, [(a, da), (b, db)]) = match self {
            Self::Variable(column) => return (row[*column], 0.0),
            Self::Constant(value) => return ((*value).into(), 0.0),
            Self::Operation(operator, operands) => {
                (operator, operands.each_ref().map(|tree| tree.value(row)))
            }
        };
        let (value, error) = match operator {
            Operator::Add => (a + b, da + db),
            Operator::Sub => (a - b, da + db),
            Operator::Mul => (a * b, da * b.abs() + db * a.abs() + da * db),
            _ => (a / b, (da + db * (a / b).abs()) / (b.abs() - db).max(0.0)),
        };
        (value, error + value.abs() * 2.0 * f64::from(f32::EPSILON))
    }

    /// 1 - R² under the best line. `None` if rounding could change that, as it does near a pole.
    pub fn unexplained(&self, rows: &[Row]) -> Option<f64> {
        let (values, errors): (Vec<_>, Vec<_>) = rows.iter().map(|row| self.value(row)).unzip();
        let centred = |values: Vec<f64>| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            Vec::from_iter(values.iter().map(|value| value - mean))
        };
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let (f, y) = (
            centred(values),
            centred(rows.iter().map(|row| row[VARIABLES]).collect()),
        );
        let is_stable = dot(&errors, &errors) < 1e-5 * dot(&f, &f) && dot(&f, &f) < 1e30;
        is_stable.then(|| 1.0 - dot(&f, &y).powi(2) / (dot(&f, &f) * dot(&y, &y)))
    }
}
