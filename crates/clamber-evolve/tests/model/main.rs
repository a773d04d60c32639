//! Models: their file, their symbols, and their exports as other programs evaluate them.

mod cases;
mod exports;
mod fuzz;
mod notation;
mod stored;

use clamber_evolve::{Formula, Model};
use serde_json::json;

/// The symbols that columns of these names get.
fn symbols(names: &[String]) -> Vec<String> {
    let symbol = |column| Formula::variable(column as u32).display(names, 17);
    (0..names.len()).map(symbol).collect()
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// A model over these columns, whose one entry is `formula`.
fn model(names: &[String], formula: &Formula) -> Model {
    let score = json!({"loss": 0.1, "r2": 0.9});
    let stored = json!({
        "format": "clamber-model",
        "version": 1,
        "target": "*/ y ??/\n#error\\",
        "columns": names,
        "symbols": symbols(names),
        "loss": "squared",
        "best": 0,
        "front": [{"nodes": formula, "train": score, "all": score}],
    });
    Model::from_json(&stored.to_string()).unwrap()
}

/// A formula from words in postfix order, where `x`, `y` and `z` are the first columns.
fn postfix(words: &str) -> Formula {
    let nodes = words
        .split(' ')
        .map(|word| match (word.parse::<f64>(), "xyz".find(word)) {
            (Ok(value), _) => json!(value),
            (_, Some(column)) => json!({"column": column}),
            _ => json!(word),
        });
    serde_json::from_value(nodes.collect()).unwrap()
}
