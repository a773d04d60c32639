//! The pragmas that outlast preprocessing: the macros in them, and the state that they set.

use clamber_clc::{directive, is_name, tokens};
use serde::{Deserialize, Serialize};

use crate::Error;

/// What follows `#pragma` in a line.
pub(crate) fn pragma(line: &str) -> Option<&str> {
    Some(directive(line)?.strip_prefix("pragma")?.trim_start())
}

/// Whether a line is a pragma whose macros the compiler expands, and that has a name in it.
fn may_have_macros(line: &str) -> bool {
    let words: Vec<_> = tokens(pragma(line).unwrap_or_default()).collect();
    match &words[..] {
        ["unroll" | "unroll_and_jam" | "pack", rest @ ..] | ["clang", "loop", rest @ ..] => {
            (rest.iter()).any(|word| is_name(word) && !["push", "pop"].contains(word))
        }
        _ => false,
    }
}

/// `clang -E` leaves `N` as it is in `#pragma unroll N`. With Microsoft's extensions it expands the
/// macros of all pragmas, which is too many. `preprocess` is such a run, given the arguments for it.
pub(super) fn with_macros_expanded(
    output: String,
    preprocess: impl FnOnce(&[&str]) -> Result<String, Error>,
) -> Result<String, Error> {
    if !output.lines().any(may_have_macros) {
        return Ok(output);
    }
    let expanded = preprocess(&["-Xclang", "-fms-extensions"])?;
    let keyword = |line| tokens(pragma(line)?).next();
    let is_alike = |line: &&str| {
        let keyword = tokens(pragma(line).unwrap_or_default()).next();
        matches!(
            keyword,
            Some("unroll" | "unroll_and_jam" | "pack" | "clang")
        )
    };
    let mut twins = expanded.lines().filter(is_alike);
    let mut text = String::with_capacity(output.len());
    for line in output.lines() {
        text += match is_alike(&line).then(|| twins.next()) {
            _ if !may_have_macros(line) => line,
            Some(Some(other)) if keyword(other) == keyword(line) => other,
            _ => {
                let reason = format!("the macros in `{line}` cannot be expanded");
                return Err(Error::Unsupported(reason));
            }
        };
        text.push('\n');
    }
    Ok(text)
}

/// `output` without the pragmas that disable `half`. They only forbid, and the checked copies of all
/// functions come after the last of them.
pub(super) fn without_disabling(output: &str) -> String {
    let disables = |line: &str| {
        let words: Vec<_> = tokens(pragma(line).unwrap_or_default()).collect();
        matches!(
            words[..],
            ["OPENCL", "EXTENSION", "cl_khr_fp16" | "all", ":", "disable"]
        )
    };
    let lines = output.split_inclusive('\n');
    lines
        .map(|line| if disables(line) { "\n" } else { line })
        .collect()
}

/// The limit on alignment that `#pragma pack` sets, at each place in some code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Packing(Vec<(usize, Option<u64>)>);

impl Packing {
    pub fn of(code: &str) -> Self {
        let (mut changes, mut current) = (Vec::new(), None);
        let mut stack: Vec<(Option<&str>, Option<u64>)> = Vec::new();
        for line in code.lines() {
            let words: Vec<_> = tokens(pragma(line).unwrap_or_default()).collect();
            let ["pack", "(", operands @ .., ")"] = &words[..] else {
                continue;
            };
            let label = operands.iter().skip(1).copied().find(|it| is_name(it));
            let bytes = operands.iter().find(|it| it.starts_with(char::is_numeric));
            let bytes = bytes.map(|it| it.trim_end_matches(char::is_alphabetic));
            let bytes = bytes.map(|it| it.trim_start_matches("0x").parse::<u64>());
            let bytes = match bytes {
                None => None,
                Some(Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16))) => Some(bytes),
                Some(_) => continue,
            };
            match operands.first() {
                None => current = None,
                Some(&"push") => stack.push((label, current)),
                Some(&"pop") => {
                    let is_meant = |entry: &(_, _)| label.is_none() || entry.0 == label;
                    if let Some(at) = stack.iter().rposition(is_meant) {
                        current = stack[at].1;
                        stack.truncate(at);
                    }
                }
                Some(_) => {}
            }
            if let Some(bytes) = bytes {
                current = Some(bytes).filter(|&bytes| bytes > 0);
            }
            changes.push((super::position(code, line), current));
        }
        Self(changes)
    }

    pub fn at(&self, offset: usize) -> Option<u64> {
        let before = self.0.partition_point(|change| change.0 < offset);
        self.0[..before].last()?.1
    }

    /// A pragma that restores the state at `offset`, or nothing if the code never changes it.
    pub fn pragma(&self, offset: usize) -> String {
        match self.at(offset) {
            _ if self.0.is_empty() => String::new(),
            Some(bytes) => format!("#pragma pack({bytes})\n"),
            None => "#pragma pack()\n".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_is_a_stack_with_labels() {
        let steps = [
            ("push, 2", Some(2)),
            ("push, outer, 1", Some(1)),
            ("push", Some(1)),
            ("4", Some(4)),
            ("3", Some(4)),
            ("pop, absent", Some(4)),
            ("pop, outer", Some(2)),
            ("", None),
            ("push, 8", Some(8)),
            ("pop", None),
        ];
        let mut code = String::new();
        for (operands, bytes) in steps {
            code += &format!("#pragma pack({operands})\n");
            assert_eq!(Packing::of(&code).at(code.len()), bytes, "{code}");
        }
    }
}
