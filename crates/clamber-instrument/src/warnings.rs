//! Clang's diagnostics, at the lines that the user wrote.

use clamber_clc::tokens;
use clamber_report::{Finding, Kind, Location};

use crate::source::Text;

/// The warnings that point at real faults, each with its fix. Old code relies on some that clang
/// now makes errors.
pub(crate) const WANTED: [(&str, &str); 11] = [
    (
        "incompatible-pointer-types",
        "make the two types agree; a cast would only hide that the bytes are read as the wrong type",
    ),
    ("implicit-int", "declare the type"),
    (
        "int-conversion",
        "dereference the pointer, or take the address, as was meant",
    ),
    ("return-type", "return a value on every path"),
    (
        "return-stack-address",
        "return the value, or let the caller pass the storage",
    ),
    ("division-by-zero", "correct the divisor"),
    (
        "unsequenced",
        "change the variable in a statement of its own",
    ),
    ("sizeof-array-argument", "pass the length as a parameter"),
    (
        "tautological-constant-out-of-range-compare",
        "give the variable a type that can hold the constant",
    ),
    (
        "array-bounds",
        "correct the index, or make the array longer",
    ),
    (
        "uninitialized",
        "give the variable a value where it is declared",
    ),
];

/// The place and the text of a line of the log, if it has this severity.
fn diagnostic<'a>(line: &'a str, severity: &str, text: &Text) -> Option<(Location, &'a str)> {
    let (place, message) = line.strip_prefix("<stdin>:")?.split_once(severity)?;
    let mut numbers = place.split(':').map(|number| number.parse().ok());
    let start = text.offset(numbers.next()??, numbers.next()??)?;
    let length = tokens(text.code.get(start..)?).next().map_or(0, str::len);
    Some((text.locate(&(start..start + length)), message))
}

pub(crate) fn first_error(log: &str, text: &Text) -> Option<String> {
    let line = log
        .lines()
        .find(|line| line.contains("error: ") && !line.contains("warning: "))?;
    Some(match diagnostic(line, "error: ", text) {
        Some((place, message)) => format!("{}:{}: {message}", place.file, place.line),
        None => line.to_owned(),
    })
}

/// `with_guesses` adds the faults that a run finds for itself, and more surely.
pub(crate) fn findings(log: &str, text: &Text, with_guesses: bool) -> Vec<Finding> {
    let finding = |line| {
        let (place, message) = diagnostic(line, "warning: ", text)?;
        let (message, flags) = message.rsplit_once(" [-W")?;
        let (name, help) = WANTED.iter().find(|wanted| flags.contains(wanted.0))?;
        let kind = match *name {
            "array-bounds" => with_guesses.then_some(Kind::OutOfBounds)?,
            "uninitialized" => with_guesses.then_some(Kind::UninitializedRead)?,
            _ => Kind::CompilerWarning,
        };
        let finding = Finding::error(kind, plainly(message), *help);
        Some(finding.warning_if(true).at(place))
    };
    log.lines().filter_map(finding).collect()
}

/// A message without what clang adds to each type.
fn plainly(message: &str) -> String {
    let mut parts = message.split(" (aka '");
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.map(|part| part.split_once("')").map_or(part, |it| it.1));
    let message = rest.fold(first, |all, part| all + part);
    message
        .replace("*__private", "*")
        .replace("__private ", "")
        .replace('\'', "`")
}
