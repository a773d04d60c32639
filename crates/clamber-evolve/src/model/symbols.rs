//! The identifiers that stand for columns in a formula's text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfkc};

/// One symbol for each name, all different. A name that can be its own symbol is.
pub(super) fn symbols(names: &[String]) -> Vec<String> {
    let mut taken = HashSet::with_capacity(names.len());
    let mut keep = |name| is_symbol(name) && taken.insert(Cow::from(name));
    let kept = Vec::from_iter(names.iter().map(|name| keep(name)));
    // Counting on from a stem's last number keeps thousands of alike names linear.
    let mut numbers = HashMap::new();
    let symbol = |(column, name): (usize, &String)| {
        if kept[column] {
            return name.clone();
        }
        let stem = stem(name, column);
        let mut symbol = stem.clone();
        while !taken.insert(symbol.clone().into()) {
            let number = numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            symbol = format!("{}_{number}", stem.trim_end_matches('_'));
        }
        symbol
    };
    names.iter().enumerate().map(symbol).collect()
}

/// The symbol of a column, or an unused one if it is past the last.
pub(super) fn symbol_of(symbols: &[String], column: usize) -> String {
    symbols.get(column).cloned().unwrap_or_else(|| {
        let mut symbol = format!("column_{column}");
        while symbols.contains(&symbol) {
            symbol.push('_');
        }
        symbol
    })
}

/// Python looks an identifier up by its NFKC form, so a name in another form would not be found.
pub(super) fn is_symbol(name: &str) -> bool {
    name.starts_with(|first| first == '_' || is_xid_start(first))
        && name.chars().all(|c| c == '_' || is_letter_or_digit(c))
        && is_nfkc(name)
        && !is_reserved(name)
}

/// Before Python 3.12, the tokenizer that SymPy uses ends a name at a mark or a middle dot.
fn is_letter_or_digit(c: char) -> bool {
    c.is_alphanumeric() && is_xid_continue(c) && (c.is_ascii() || !is_combining_mark(c))
}

fn is_reserved(name: &str) -> bool {
    const PYTHON: &[&str] = &[
        "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class",
        "continue", "def", "del", "elif", "else", "except", "finally", "for", "from", "global",
        "if", "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return",
        "try", "while", "with", "yield",
    ];
    const INTERPRETER: &[&str] = &["__builtins__", "__debug__"];
    const FUNCTIONS: &[&str] = &["abs", "cos", "exp", "log", "sin", "sqrt", "tanh"];
    // `sympify` rewrites numbers and unknown names as calls of these.
    const PARSER: &[&str] = &["Float", "Integer", "Symbol"];
    let lists = [PYTHON, INTERPRETER, FUNCTIONS, PARSER];
    lists.iter().any(|list| list.contains(&name))
}

/// The words of a name, joined by underscores.
fn stem(name: &str, column: usize) -> String {
    let plain = if name.is_ascii() {
        name.to_owned()
    } else {
        let unmarked = name.nfkc().filter(|&c| !is_combining_mark(c));
        // Letters may compose once the marks between them are gone.
        String::from_iter(unmarked.nfkc())
    };
    let words = plain.split(|c| !is_letter_or_digit(c));
    let stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    if stem.is_empty() {
        format!("column_{column}")
    } else if !stem.starts_with(is_xid_start) {
        format!("x_{stem}")
    } else if is_reserved(&stem) {
        stem + "_"
    } else {
        stem
    }
}
