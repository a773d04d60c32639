//! What a search found.

mod c;
mod infix;
mod latex;
mod stored;
mod symbols;
mod sympy;

use crate::error::Result;
use crate::{Formula, Loss};

/// A formula of the front, with its scores in double precision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The formula.
    pub formula: Formula,
    /// On the rows that it was fitted to.
    pub train: Score,
    /// On the rows that chose the best entry, if there are any.
    pub validation: Option<Score>,
    /// On the rows used for neither, if there are any.
    pub test: Option<Score>,
    /// On the whole table.
    pub all: Score,
}

/// How well a formula predicts some rows, by their weights.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The mean loss, in the target's units. Finite.
    pub loss: f64,
    /// R², unless the target is the same in all these rows. Finite.
    pub r2: Option<f64>,
}

/// A language that a formula can be [exported](Model::export) in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notation {
    /// An expression over the [symbols](Model::symbols) with exact constants, for SymPy or for
    /// Python with NumPy's functions.
    Sympy,
    /// An expression for math mode with `amsmath`, over the columns' names.
    Latex,
    /// The C99 function `predict`, which takes a `double` for each of the formula's
    /// [columns](Formula::columns).
    C,
    /// That function in OpenCL C, and the kernel `predict_rows`. It takes an array for each of those
    /// columns, one for the predictions, and the number of rows as a `ulong`.
    OpenCl,
}

/// The front of size against error.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    target: String,
    columns: Vec<String>,
    symbols: Vec<String>,
    loss: Loss,
    front: Vec<Entry>,
    best: usize,
}

impl Model {
    /// `front` is not empty and ascends in size; `best` is an index into it.
    pub(crate) fn new(
        target: &str,
        columns: &[String],
        loss: Loss,
        front: Vec<Entry>,
        best: usize,
    ) -> Self {
        Self {
            target: target.to_owned(),
            columns: columns.to_vec(),
            symbols: symbols::symbols(columns),
            loss,
            front,
            best,
        }
    }

    /// The entries, from the smallest. Each has a lower training loss than those before.
    pub fn front(&self) -> &[Entry] {
        &self.front
    }

    /// The entry that the validation rows chose.
    pub fn best(&self) -> &Entry {
        &self.front[self.best]
    }

    /// Where the [best](Self::best) entry is in the [front](Self::front).
    pub fn best_index(&self) -> usize {
        self.best
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The names of the input columns, in the order that formulas number them.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// What each column is called in SymPy text: its name if Python and SymPy can take that for a
    /// variable, else an identifier made from it, as `Flow_rate_m3_s` from `Flow rate (m3/s)`.
    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    /// What the scores' losses measure.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// The best entry's value on each of `rows` rows. The columns are in the order of
    /// [`columns`](Self::columns); those that the formula does not read may be empty.
    pub fn predict(&self, columns: &[impl AsRef<[f64]> + Sync], rows: usize) -> Result<Vec<f64>> {
        self.best().formula.evaluate(columns, rows)
    }

    /// Writes a formula over this model's columns. A column that the model lacks is named by its
    /// number.
    pub fn export(&self, formula: &Formula, notation: Notation) -> String {
        match notation {
            Notation::Sympy => sympy::write(formula, &self.symbols, infix::EXACT),
            Notation::Latex => latex::write(formula, &self.columns),
            Notation::C => c::write_c(self, formula),
            Notation::OpenCl => c::write_opencl(self, formula),
        }
    }
}
