//! What a search found, for people and as JSON.

use std::collections::{BTreeMap, BTreeSet};

use clamber::evolve::{Entry, Formula, Loss, Model, Notation, Part, Search};
use clamber_formats::Dataset;
use clap::ValueEnum;
use indicatif::HumanCount;
use serde::Serialize;

use super::limits::Stop;
use crate::terminal;

pub struct Report<'a> {
    pub model: &'a Model,
    pub search: &'a Search,
    pub skipped_rows: usize,
    pub seconds: f64,
    pub stop: Stop,
    pub device: &'a str,
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    target: &'a str,
    /// For each input column, its symbol.
    symbols: BTreeMap<&'a String, &'a String>,
    rows: RowCounts,
    loss: Loss,
    seed: u64,
    generations: u64,
    trees: u64,
    seconds: f64,
    stopped: Stop,
    device: &'a str,
    best: JsonEntry,
    front: Vec<JsonEntry>,
}

#[derive(Serialize)]
struct RowCounts {
    train: usize,
    validation: usize,
    test: usize,
    unused: usize,
    skipped: usize,
}

#[derive(Serialize)]
struct JsonEntry {
    formula: String,
    size: usize,
    train_r2: Option<f64>,
    validation_r2: Option<f64>,
    test_r2: Option<f64>,
    r2: Option<f64>,
    train_loss: f64,
    validation_loss: Option<f64>,
    test_loss: Option<f64>,
    loss: f64,
}

impl Report<'_> {
    fn rows(&self) -> RowCounts {
        let count = |part| self.search.parts().iter().filter(|it| **it == part).count();
        RowCounts {
            train: count(Part::Train),
            validation: count(Part::Validation),
            test: count(Part::Test),
            unused: count(Part::Unused),
            skipped: self.skipped_rows,
        }
    }

    /// How the search went. This varies from run to run, so it is kept out of the text.
    pub fn summary(&self) -> String {
        let progress = self.search.progress();
        format!(
            "{} at generation {}, after {} trees and {:.1} s on {}",
            self.stop.describe(),
            HumanCount(progress.generations),
            HumanCount(progress.trees),
            self.seconds,
            self.device
        )
    }

    pub fn json(&self) -> String {
        let (model, progress) = (self.model, self.search.progress());
        let entry = |entry: &Entry| JsonEntry {
            formula: model.export(&entry.formula, Notation::Sympy),
            size: entry.formula.size(),
            train_r2: entry.train.r2,
            validation_r2: entry.validation.and_then(|score| score.r2),
            test_r2: entry.test.and_then(|score| score.r2),
            r2: entry.all.r2,
            train_loss: entry.train.loss,
            validation_loss: entry.validation.map(|score| score.loss),
            test_loss: entry.test.map(|score| score.loss),
            loss: entry.all.loss,
        };
        let json = Json {
            version: 1,
            target: model.target(),
            symbols: model.columns().iter().zip(model.symbols()).collect(),
            rows: self.rows(),
            loss: model.loss(),
            seed: self.search.settings().get_seed(),
            generations: progress.generations,
            trees: progress.trees,
            seconds: self.seconds,
            stopped: self.stop,
            device: self.device,
            best: entry(model.best()),
            front: model.front().iter().map(entry).collect(),
        };
        serde_json::to_string_pretty(&json).expect("every key is a string") + "\n"
    }

    pub fn text(&self) -> String {
        let model = self.model;
        let line = |mark, [size, loss, train, validation, test, formula]: [&str; 6]| {
            format!(
                "{mark} {size:>4}  {loss:>10}  {train:>9}  {validation:>9}  {test:>9}  {formula}\n"
            )
        };
        let header = [
            "size",
            "train loss",
            "train R²",
            "valid. R²",
            "test R²",
            "formula",
        ];
        let mut text = line(' ', header);
        for (index, entry) in model.front().iter().enumerate() {
            let cells = [
                entry.formula.size().to_string(),
                format!("{:.3e}", entry.train.loss),
                show_r2(entry.train.r2),
                show_r2(entry.validation.and_then(|score| score.r2)),
                show_r2(entry.test.and_then(|score| score.r2)),
                model.export(&entry.formula, Notation::Sympy),
            ];
            let mark = if index == model.best_index() {
                '*'
            } else {
                ' '
            };
            text += &line(mark, cells.each_ref().map(String::as_str));
        }
        let rows = self.rows();
        text += &format!(
            "\nRows: {} to train, {} to validate, {} to test. The best formula (*) for {:?}:\n\n  {}\n",
            HumanCount(rows.train as u64),
            HumanCount(rows.validation as u64),
            HumanCount(rows.test as u64),
            model.target(),
            model.export(&model.best().formula, Notation::Sympy)
        );
        let renamed = renamed(model, model.front());
        if !renamed.is_empty() {
            text += &format!("\nwhere\n  {}\n", renamed.join("\n  "));
        }
        text
    }
}

/// A clause for each column that these entries read under a symbol other than its name.
fn renamed<'a>(model: &Model, entries: impl IntoIterator<Item = &'a Entry>) -> Vec<String> {
    let used = BTreeSet::from_iter(entries.into_iter().flat_map(|it| it.formula.columns()));
    (used.into_iter())
        .map(|column| (&model.symbols()[column], &model.columns()[column]))
        .filter(|(symbol, name)| symbol != name)
        .map(|(symbol, name)| format!("{symbol} is the column {name:?}"))
        .collect()
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Export {
    /// An expression for SymPy or NumPy
    Sympy,
    /// An expression for math mode
    Latex,
    /// A C function
    C,
    /// An OpenCL C function and kernel
    Opencl,
}

impl Export {
    pub fn notation(self) -> Notation {
        match self {
            Self::Sympy => Notation::Sympy,
            Self::Latex => Notation::Latex,
            Self::C => Notation::C,
            Self::Opencl => Notation::OpenCl,
        }
    }

    pub fn write(self, model: &Model, entry: &Entry) -> String {
        // The other notations name the columns themselves.
        if self == Self::Sympy {
            renamed(model, [entry]).into_iter().for_each(terminal::note);
        }
        format!(
            "{}\n",
            model.export(&entry.formula, self.notation()).trim_end()
        )
    }
}

pub fn show_r2(r2: Option<f64>) -> String {
    match r2 {
        None => "-".to_owned(),
        Some(r2) if r2 <= -9.0 => format!("{r2:.1e}"),
        // The best constant's is zero but for rounding, which may give it a sign.
        Some(r2) if r2.abs() < 5e-7 => "0.000000".to_owned(),
        Some(r2) => format!("{r2:.6}"),
    }
}

pub fn part_name(part: Part) -> &'static str {
    match part {
        Part::Train => "train",
        Part::Validation => "validation",
        Part::Test => "test",
        _ => "unused",
    }
}

/// A formula's value on each row of the table that it was found in.
pub fn predictions(formula: &Formula, dataset: &Dataset) -> Vec<f64> {
    let columns = Vec::from_iter(dataset.inputs.iter().map(|column| &column.values));
    let values = formula.evaluate(&columns, dataset.target.values.len());
    values.expect("the search had these columns")
}
