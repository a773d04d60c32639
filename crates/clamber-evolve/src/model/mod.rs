//! What a search found.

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

/// The front of size against error.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    target: String,
    columns: Vec<String>,
    loss: Loss,
    front: Vec<Entry>,
    best: usize,
}

impl Model {
    /// `front` is not empty and ascends in size; `best` is an index into it.
    pub(crate) fn new(target: &str, columns: &[String], loss: Loss, front: Vec<Entry>, best: usize) -> Self {
        Self { target: target.to_owned(), columns: columns.to_vec(), loss, front, best }
    }

    /// The entries, from the smallest. Each has a lower training loss than those before.
    pub fn front(&self) -> &[Entry] { &self.front }

    /// The entry that the validation rows chose.
    pub fn best(&self) -> &Entry { &self.front[self.best] }
}
