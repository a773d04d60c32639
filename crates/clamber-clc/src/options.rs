//! The options of `clBuildProgram`.
//!
//! Quotes are read as a shell reads them. Drivers differ in that, so the reading of an option that
//! [is quoted](BuildOption::is_quoted) is a guess.

use std::ops::Range;

use crate::position;

/// The kinds of option that take an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// `-D`
    Define,
    /// `-U`
    Undefine,
    /// `-I`
    IncludeDir,
    /// `-include`
    Include,
}

const FLAGS: [(&str, Flag); 4] = [
    ("-D", Flag::Define),
    ("-U", Flag::Undefine),
    ("-I", Flag::IncludeDir),
    ("-include", Flag::Include),
];

/// One option, with its operand.
#[derive(Clone, Debug)]
pub struct BuildOption {
    /// `None` for an option that is a single word, such as `-cl-mad-enable`.
    pub flag: Option<Flag>,
    /// The flag's operand, or else the whole option, without quotes.
    pub value: String,
    /// Where it is in the text, in bytes.
    pub span: Range<usize>,
    /// Whether the value was written with quotes or backslashes.
    pub is_quoted: bool,
}

/// Reads any text as options. An unclosed quote is plain text, and a missing operand is empty.
pub fn parse_options(text: &str) -> impl Iterator<Item = BuildOption> {
    let unquoted = |word: &str| shlex::split(word).map_or_else(|| word.into(), |it| it.join(" "));
    let mut words = words(text);
    std::iter::from_fn(move || {
        let first = words.next()?;
        let (mut last, mut value) = (first, unquoted(first));
        let flag = FLAGS.iter().find(|(name, _)| value.starts_with(name));
        if let Some((name, _)) = flag {
            value.drain(..name.len());
            if value.is_empty()
                && let Some(operand) = words.next()
            {
                (last, value) = (operand, unquoted(operand));
            }
        }
        Some(BuildOption {
            flag: flag.map(|&(_, flag)| flag),
            value,
            span: position(text, first)..position(text, last) + last.len(),
            is_quoted: last.contains(['\'', '"', '\\']),
        })
    })
}

/// [`parse_options`], unless a quote is not closed or an operand is missing.
pub fn parse_well_formed_options(text: &str) -> Option<Vec<BuildOption>> {
    let is_whole = |option: &BuildOption| {
        let lacks_operand = option.flag.is_some() && option.value.is_empty();
        !lacks_operand && shlex::split(&text[option.span.clone()]).is_some()
    };
    let options = parse_options(text).map(|option| Some(option).filter(is_whole));
    options.collect()
}

/// Splits at spaces outside quotes, and leaves the quotes in. An unclosed quote is plain text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (bytes, mut end) = (rest.as_bytes(), 0);
        while let Some(&byte) = bytes.get(end).filter(|it| !it.is_ascii_whitespace()) {
            let closes =
                |&at: &usize| bytes[at] == byte && (byte == b'\'' || bytes[at - 1] != b'\\');
            end = match byte {
                b'\\' => bytes.len().min(end + 2),
                b'\'' | b'"' => (end + 1..bytes.len()).find(closes).unwrap_or(end) + 1,
                _ => end + 1,
            };
        }
        let word;
        (word, rest) = rest.split_at(end);
        Some(word).filter(|word| !word.is_empty())
    })
}

/// Finds the faults that a driver must not be given. It would get `options` joined by spaces.
pub fn check_options(options: &[String]) -> Result<(), String> {
    let has_open_quote = |it: &&String| it.replace("\\\"", "").matches('"').count() % 2 == 1;
    if let Some(option) = options.iter().find(has_open_quote) {
        return Err(format!("a quote is not closed in `{option}`"));
    }
    // PoCL crashes in reading the missing value. It is not given `-w`.
    let words = options.iter().flat_map(|it| it.split_whitespace());
    match words.rev().find(|word| *word != "-w") {
        Some("-I") => Err("the options end in `-I`, without a directory".into()),
        Some("-D") => Err("the options end in `-D`, without a macro".into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_may_be_joined_apart_or_quoted() {
        let text = r#"-D A="1 + 2" -I'a b'  -w -UB -include x.h"#;
        let options = parse_well_formed_options(text).unwrap();
        let found = (options.iter()).map(|it| (it.flag, &*it.value, &text[it.span.clone()]));
        let expected = [
            (Some(Flag::Define), "A=1 + 2", r#"-D A="1 + 2""#),
            (Some(Flag::IncludeDir), "a b", "-I'a b'"),
            (None, "-w", "-w"),
            (Some(Flag::Undefine), "B", "-UB"),
            (Some(Flag::Include), "x.h", "-include x.h"),
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn malformed_options_are_read_only_on_request() {
        for (text, value) in [("-DA=\"", "A=\""), ("-D A='", "A='"), ("-I", "")] {
            assert_eq!(parse_options(text).next().unwrap().value, value);
            assert!(parse_well_formed_options(text).is_none(), "{text}");
        }
    }
}
