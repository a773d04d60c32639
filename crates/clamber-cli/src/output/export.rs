//! Tells what `predict --export` wrote from the user's own code and text.

use std::collections::BTreeSet;

use clamber::evolve::{Formula, Model, Notation, Operator};

/// Whether `text` is exported C or OpenCL C, or a formula in the columns of `model`.
pub fn is_export(text: &str, model: &Model) -> bool {
    match text.split_once('\n') {
        Some((line, "")) => is_formula(line, model),
        _ => is_code(text),
    }
}

/// Code that has been added shows in the lines that are not indented.
fn is_code(text: &str) -> bool {
    const FUNCTION: [&str; 3] = ["// Predicts ", "double predict(", "{"];
    const C: [&[&str]; 3] = [&["#include <math.h>"], &FUNCTION, &["}"]];
    const OPENCL: [&[&str]; 4] = [
        &["#pragma OPENCL EXTENSION"],
        &FUNCTION,
        &["#pragma OPENCL FP_CONTRACT", "}"],
        &["__kernel void predict_rows(", "{", "}"],
    ];
    let is_outer =
        |line: &&str| !line.is_empty() && !line.trim_start_matches('/').starts_with("  ");
    let outer = Vec::from_iter(text.lines().filter(is_outer));
    [C.concat(), OPENCL.concat()].iter().any(|starts| {
        let mut pairs = outer.iter().zip(starts);
        outer.len() == starts.len() && pairs.all(|(line, start)| line.starts_with(start))
    })
}

/// An expression carries no mark of its origin. So it must be one of the model's, or name one of
/// its columns and hold nothing that a formula in them could not.
fn is_formula(line: &str, model: &Model) -> bool {
    let columns = Vec::from_iter((0..model.columns().len() as u32).map(Formula::variable));
    let number = Formula::constant(1.5e-30);
    let operations = Vec::from_iter(Operator::ALL.iter().filter_map(|&operator| {
        Formula::apply(operator, &vec![number.clone(); operator.arity()]).ok()
    }));
    [Notation::Sympy, Notation::Latex].iter().any(|&notation| {
        let export = |formula: &Formula| model.export(formula, notation);
        let vocabulary =
            |formulas: &[Formula]| tokens(&Vec::from_iter(formulas.iter().map(export)).join(" "));
        let (found, names) = (tokens(line), vocabulary(&columns));
        let is_in_columns =
            !found.is_disjoint(&names) && (&found - &names).is_subset(&vocabulary(&operations));
        is_in_columns || (model.front().iter()).any(|it| export(&it.formula).trim_end() == line)
    })
}

/// The runs of letters, and each other character that is neither a digit nor a space.
fn tokens(text: &str) -> BTreeSet<String> {
    let words = text.split(|it: char| !it.is_alphabetic());
    let signs = text.matches(|it: char| !it.is_alphanumeric() && it != ' ');
    let tokens = words.filter(|word| !word.is_empty()).chain(signs);
    tokens.map(str::to_owned).collect()
}
