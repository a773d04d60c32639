//! What stands for a missing value, in every command.

use super::number::plain_number;

/// As R, pandas, NumPy, SAS, databases and people spell them.
const WORDS: [&str; 14] = [
    "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "?", ".", "NaT",
];

/// What a spreadsheet writes for a failed formula.
pub(super) const SPREADSHEET_ERRORS: [&str; 9] = [
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!",
];

/// The usual words, and those that the user has listed.
#[derive(Clone)]
pub(crate) struct Missing {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(listed: &[String]) -> Self {
        let words = Vec::from_iter(listed.iter().map(|word| word.trim().to_owned()));
        let numbers = words.iter().filter_map(|it| plain_number(it.as_bytes()));
        Self {
            numbers: numbers.collect(),
            words,
        }
    }

    /// Whether a field is empty, or spelt as the user has listed it.
    #[inline]
    pub fn is_listed(&self, field: &[u8]) -> bool {
        field.is_empty() || self.words.iter().any(|word| word.as_bytes() == field)
    }

    /// The numbers that the user has listed.
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// Whether a field that stands among numbers is missing. There, letter case does not count.
    pub fn includes(&self, field: &[u8]) -> bool {
        self.is_listed(field)
            || usual().any(|word| field.eq_ignore_ascii_case(word))
            || matches!(field, [b'#', .., b'!' | b'?'])
            || plain_number(field).is_some_and(|it| !it.is_finite() || self.numbers.contains(&it))
    }
}

/// Whether a name is one of the usual words, letter for letter. `Na` and `Nan` are not.
#[inline]
pub(crate) fn is_missing_word(name: &[u8]) -> bool {
    name.len() < 8 && usual().any(|word| name == word)
}

fn usual() -> impl Iterator<Item = &'static [u8]> {
    WORDS
        .iter()
        .chain(&SPREADSHEET_ERRORS)
        .map(|it| it.as_bytes())
}
