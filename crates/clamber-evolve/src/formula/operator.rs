//! The functions that formulas are made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::EvolveError;

/// A function of one or two numbers. None is protected: each gives what NumPy gives, NaN and
/// infinity included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operator {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`
    Div,
    /// `a` to the power of `b`
    Pow,
    /// The sine, of radians
    Sin,
    /// The cosine, of radians
    Cos,
    /// e to the power of `a`
    Exp,
    /// The natural logarithm
    Log,
    /// The square root
    Sqrt,
    /// `a * a`
    Square,
    /// The hyperbolic tangent
    Tanh,
    /// The absolute value
    Abs,
}

use Operator::*;

impl Operator {
    /// Every operator.
    pub const ALL: &[Self] = &[
        Add, Sub, Mul, Div, Pow, Sin, Cos, Exp, Log, Sqrt, Square, Tanh, Abs,
    ];

    /// How many operands it takes.
    pub fn arity(self) -> usize {
        match self {
            Add | Sub | Mul | Div | Pow => 2,
            _ => 1,
        }
    }

    /// Its word, then any other spellings.
    fn spellings(self) -> &'static [&'static str] {
        match self {
            Add => &["add", "+"],
            Sub => &["sub", "-"],
            Mul => &["mul", "*"],
            Div => &["div", "/"],
            Pow => &["pow", "^", "**"],
            Sin => &["sin"],
            Cos => &["cos"],
            Exp => &["exp"],
            Log => &["log", "ln"],
            Sqrt => &["sqrt"],
            Square => &["square"],
            Tanh => &["tanh"],
            Abs => &["abs"],
        }
    }

    /// Its value. An operator with one operand ignores `b`.
    #[inline(always)]
    pub(crate) fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Pow => a.powf(b),
            Sin => a.sin(),
            Cos => a.cos(),
            Exp => a.exp(),
            Log => a.ln(),
            Sqrt => a.sqrt(),
            Square => a * a,
            Tanh => a.tanh(),
            Abs => a.abs(),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.spellings()[0])
    }
}

/// Takes a word such as `mul` or `sin`, in any case, or one of `+ - * / ^`.
impl FromStr for Operator {
    type Err = EvolveError;

    fn from_str(text: &str) -> Result<Self, EvolveError> {
        let word = text.trim().to_lowercase();
        let found = (Self::ALL.iter()).find(|operator| operator.spellings().contains(&&*word));
        found.copied().ok_or_else(|| {
            let known = Vec::from_iter(Self::ALL.iter().map(Self::to_string)).join(", ");
            EvolveError::Setting(format!("no operator is called `{text}`; there are {known}"))
        })
    }
}
