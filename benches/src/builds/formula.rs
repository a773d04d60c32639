//! Random one-expression kernels, and the values that they must give.

use std::fmt;

use anyhow::{Result, ensure};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// Each kernel is launched over this many rows of four inputs, in groups of [`GROUP`].
pub const ROWS: usize = 256;
pub const GROUP: usize = 64;

const DEPTH: u32 = 5;

/// The relative error of one operation: OpenCL allows a division 2.5 units in the last place.
const ROUNDING: f64 = 3.0 * f32::EPSILON as f64;

pub enum Formula {
    Input(usize),
    Constant(f32),
    Operation(char, Box<[Formula; 2]>),
}

pub fn inputs() -> Vec<f32> {
    let mut random = StdRng::seed_from_u64(0);
    (0..4 * ROWS)
        .map(|_| random.random_range(1.0..2.0))
        .collect()
}

impl Formula {
    pub fn numbered(seed: u64, number: usize) -> Self {
        let seed = seed.wrapping_add(number as u64);
        Self::grow(&mut StdRng::seed_from_u64(seed), DEPTH)
    }

    fn grow(random: &mut StdRng, depth: u32) -> Self {
        if depth > 0 && (depth > 3 || random.random_bool(0.8)) {
            let operands = [(); 2].map(|()| Self::grow(random, depth - 1));
            Self::Operation(b"+-*/"[random.random_range(0..4)].into(), operands.into())
        } else if random.random_ratio(2, 3) {
            Self::Input(random.random_range(0..4))
        } else {
            Self::Constant(random.random_range(0.5..8.0))
        }
    }

    /// Every kernel has the same name. The comment makes the text unique.
    pub fn source(&self, seed: u64, number: usize) -> String {
        format!(
            "// {seed} {number}
kernel void evaluate(global const float* in, global float* out) {{
    size_t i = get_global_id(0);
    float x0 = in[4 * i], x1 = in[4 * i + 1], x2 = in[4 * i + 2], x3 = in[4 * i + 3];
    out[i] = {self};
}}"
        )
    }

    /// The exact value, and how far from it single precision may be.
    fn value(&self, row: &[f32]) -> (f64, f64) {
        let (operator, operands) = match self {
            Self::Input(index) => return (row[*index].into(), 0.0),
            Self::Constant(value) => return ((*value).into(), 0.0),
            Self::Operation(operator, operands) => (operator, operands),
        };
        let [(a, da), (b, db)] = operands.each_ref().map(|it| it.value(row));
        let (value, error) = match operator {
            '+' => (a + b, da + db),
            '-' => (a - b, da + db),
            '*' => (a * b, a.abs() * db + b.abs() * da + da * db),
            _ => (a / b, (da + (a / b).abs() * db) / (b.abs() - db).max(0.0)),
        };
        (value, error + (value.abs() + error) * ROUNDING)
    }

    /// Rows at which the formula may divide by zero have no bound, and pass.
    pub fn check(&self, inputs: &[f32], outputs: &[f32]) -> Result<()> {
        for (row, &found) in inputs.chunks(4).zip(outputs).step_by(17) {
            let (value, error) = self.value(row);
            let is_close = (f64::from(found) - value).abs() <= error;
            ensure!(
                is_close || !error.is_finite(),
                "{self} gave {found}, not {value}"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(formatter, "x{index}"),
            Self::Constant(value) => write!(formatter, "{value:?}f"),
            Self::Operation(operator, it) => write!(formatter, "({} {operator} {})", it[0], it[1]),
        }
    }
}
