//! The model file. Its types are apart from the public ones, which may change while it may not.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::symbols::is_symbol;
use super::{Entry, Model, Notation, Score};
use crate::error::Result;
use crate::format::Format;
use crate::{Formula, Loss};

const FORMAT: Format = Format {
    noun: "model",
    name: "clamber-model",
    version: 1,
};

#[derive(Serialize, Deserialize)]
struct StoredModel {
    format: String,
    version: u64,
    target: String,
    columns: Vec<String>,
    symbols: Vec<String>,
    loss: Loss,
    best: usize,
    front: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    /// For people and other programs. `nodes` is what is read.
    #[serde(skip_deserializing)]
    formula: String,
    nodes: Formula,
    train: StoredScore,
    validation: Option<StoredScore>,
    test: Option<StoredScore>,
    all: StoredScore,
}

#[derive(Serialize, Deserialize)]
struct StoredScore {
    loss: f64,
    r2: Option<f64>,
}

impl Model {
    /// The model as versioned JSON, from which [`from_json`](Self::from_json) restores every bit.
    pub fn to_json(&self) -> String {
        let score = |Score { loss, r2 }| StoredScore { loss, r2 };
        let entry = |entry: &Entry| StoredEntry {
            formula: self.export(&entry.formula, Notation::Sympy),
            nodes: entry.formula.clone(),
            train: score(entry.train),
            validation: entry.validation.map(score),
            test: entry.test.map(score),
            all: score(entry.all),
        };
        let stored = StoredModel {
            format: FORMAT.name.to_owned(),
            version: FORMAT.version,
            target: self.target.clone(),
            columns: self.columns.clone(),
            symbols: self.symbols.clone(),
            loss: self.loss,
            best: self.best,
            front: self.front.iter().map(entry).collect(),
        };
        serde_json::to_string_pretty(&stored).expect("every key is a string") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Self> {
        let stored: StoredModel = FORMAT.read(text)?;
        stored.check().map_err(|problem| FORMAT.damaged(problem))?;
        let score = |StoredScore { loss, r2 }| Score { loss, r2 };
        let entry = |entry: StoredEntry| Entry {
            formula: entry.nodes,
            train: score(entry.train),
            validation: entry.validation.map(score),
            test: entry.test.map(score),
            all: score(entry.all),
        };
        Ok(Self {
            target: stored.target,
            columns: stored.columns,
            symbols: stored.symbols,
            loss: stored.loss,
            front: stored.front.into_iter().map(entry).collect(),
            best: stored.best,
        })
    }
}

impl StoredModel {
    fn check(&self) -> Result<(), String> {
        let (columns, symbols) = (self.columns.len(), self.symbols.len());
        if symbols != columns {
            return Err(format!("it has {symbols} symbols for {columns} columns"));
        }
        // Symbols are written into code, so one that is more than a name must not get through.
        if let Some(symbol) = self.symbols.iter().find(|symbol| !is_symbol(symbol)) {
            return Err(format!("{symbol:?} cannot be a symbol"));
        }
        for (what, names) in [("columns", &self.columns), ("symbols", &self.symbols)] {
            let mut seen = HashSet::new();
            if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
                return Err(format!("two {what} are called {name:?}"));
            }
        }
        let (best, entries) = (self.best, self.front.len());
        if best >= entries {
            return Err(format!(
                "the best entry is number {best}, from 0, in a front of {entries}"
            ));
        }
        if !self.front.is_sorted_by_key(|entry| entry.nodes.size()) {
            return Err("its entries do not ascend in size".to_owned());
        }
        for (index, entry) in self.front.iter().enumerate() {
            if let Some(column) = entry.nodes.columns().pop().filter(|&last| last >= columns) {
                return Err(format!(
                    "entry {index} reads column {column}, from 0, of {columns} columns"
                ));
            }
        }
        Ok(())
    }
}
