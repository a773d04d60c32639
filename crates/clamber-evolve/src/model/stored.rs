//! The model file. Its types are apart from the public ones, which may change while it may not.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::symbols::is_symbol;
use super::{Entry, Model, Notation, Score};
use crate::error::{EvolveError, Result};
use crate::{Formula, Loss};

const FORMAT: &str = "clamber-model";
const VERSION: u64 = 1;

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
            format: FORMAT.to_owned(),
            version: VERSION,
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
        let text = text.trim_start_matches('\u{feff}');
        check_header(text).map_err(EvolveError::Stored)?;
        let damaged = |problem| EvolveError::Stored(format!("the model is damaged: {problem}"));
        let stored: StoredModel =
            serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        stored.check().map_err(damaged)?;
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

/// Comes first, since another format or version need not have the other fields.
fn check_header(text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        return Err("this is not a model: it is empty".to_owned());
    }
    let json: Value = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => format!("the model is cut short: {error}"),
        false => format!("this is not a model, or a damaged one: it is not JSON: {error}"),
    })?;
    match (json["format"].as_str(), json["version"].as_u64()) {
        (Some(FORMAT), Some(VERSION)) => Ok(()),
        (Some(FORMAT), Some(version)) if version > VERSION => Err(format!(
            "the model has version {version}, from a later release of Clamber; \
             this one reads version {VERSION}"
        )),
        (Some(FORMAT), _) => Err("the model is damaged: it has no valid `version`".to_owned()),
        (Some(other), _) => Err(format!(
            "this is not a model: its format is {other:?}, not {FORMAT:?}"
        )),
        (None, _) => Err(format!(
            "this is not a model: it lacks \"format\": {FORMAT:?}; \
             a checkpoint or a search's report cannot stand in for one"
        )),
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
