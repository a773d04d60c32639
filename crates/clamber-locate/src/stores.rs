//! The host's line that changed the source of a pending write, or made two arguments aliases.
//!
//! The layer sees only OpenCL's calls, so this reads the lines near a call for a store to a
//! variable that the call names.

use clamber_report::{CHANGED_BY_HERE, Finding, HostCall, Location, Role, SAME_MEMORY, Stack};

use crate::{Base, files};

/// How many lines before the second call, and after the first, may be in one loop with them.
const LOOP_LINES: u32 = 20;

/// Functions that change or free an argument, or the object that they are called on.
const MUTATORS: [&str; 12] = [
    "assign", "copyto", "delete", "fill", "fill_n", "fread", "free", "generate", "iota", "memcpy",
    "memmove", "memset",
];

/// Adds the likely line to a finding whose calls have their places.
pub fn add_suspect(finding: &mut Finding, base: &Base) -> Option<()> {
    let [write, noticed] = &finding.context.calls[..] else {
        return None;
    };
    (noticed.stack.label == CHANGED_BY_HERE).then_some(())?;
    let (write, noticed) = (write.place.as_ref()?, noticed.place.as_ref());
    let text = files::read(&base.0.join(&write.file)).unwrap_or_default();
    let noticed = noticed.filter(|it| it.file == write.file).map(|it| it.line);
    let (number, line) = suspect(&text, write.line, noticed.unwrap_or(write.line))?;
    let place = Location::of_line(&write.file, number, line).labelled("perhaps changed here");
    finding.context.calls.insert(
        1,
        HostCall {
            role: Role::Example,
            place: Some(place),
            stack: Stack::default(),
        },
    );
    Some(())
}

/// Adds the assignment that gave a launch one object under two names, if it is just before it.
pub fn add_aliasing(finding: &mut Finding, base: &Base) -> Option<()> {
    finding.notes.iter().find(|it| it.ends_with(SAME_MEMORY))?;
    let launch = finding.context.calls.first()?.place.as_ref()?;
    let text = files::read(&base.0.join(&launch.file)).unwrap_or_default();
    let (number, line) = aliasing(&text, launch.line)?;
    let place = Location::of_line(&launch.file, number, line).labelled("perhaps made aliases here");
    finding.context.calls.push(HostCall {
        role: Role::Example,
        place: Some(place),
        stack: Stack::default(),
    });
    Some(())
}

/// The last assignment of one of a call's variables to another, unless a later one undoes it.
fn aliasing(text: &str, launch: u32) -> Option<(u32, &str)> {
    let lines = Vec::from_iter(text.lines().take(launch as usize).zip(1..));
    let ((call, _), before) = lines.split_last()?;
    let mut unchanged = Vec::from_iter(names(call).map(|it| it.1));
    for &(line, number) in before.iter().rev().take(LOOP_LINES as usize) {
        let Some((target, value)) = line.split_once('=') else {
            continue;
        };
        let value = value.split([';', '#']).next().unwrap_or(value);
        if [target, value]
            .iter()
            .all(|it| unchanged.contains(&it.trim()))
        {
            return Some((number, line));
        }
        unchanged.retain(|name| names(target).all(|it| it.1 != *name));
    }
    None
}

fn suspect(text: &str, write: u32, noticed: u32) -> Option<(u32, &str)> {
    let lines = Vec::from_iter(text.lines());
    let line = |number: u32| Some((number, *lines.get(number.checked_sub(1)? as usize)?));
    let call = line(write)?.1;
    let numbers = match write < noticed {
        true => Vec::from_iter(write + 1..noticed),
        false => {
            let before = (noticed.saturating_sub(LOOP_LINES)..noticed).rev();
            before.chain(write + 1..=write + LOOP_LINES).collect()
        }
    };
    let mut candidates = numbers.into_iter().filter_map(line);
    candidates.find(|(_, line)| changes(line, call))
}

/// Each name in some code, with the text before and after it.
fn names(code: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
    let names = words.filter(|it| it.starts_with(|it: char| !it.is_ascii_digit()));
    names.map(move |name| {
        let start = name.as_ptr().addr() - code.as_ptr().addr();
        (
            code[..start].trim_end(),
            name,
            code[start + name.len()..].trim_start(),
        )
    })
}

/// Whether some code begins by assigning to what is before it, after any subscripts and fields.
fn assigns(rest: &str) -> bool {
    let mut depth = 0;
    let is_past_target = |it: char| {
        depth += i32::from(it == '[') - i32::from(it == ']');
        depth == 0 && !it.is_alphanumeric() && !"]._".contains(it)
    };
    let operator = rest
        .find(is_past_target)
        .map_or("", |at| rest[at..].trim_start());
    let plain = operator
        .strip_prefix(['+', '-', '*', '/', '|', '&', '^'])
        .unwrap_or(operator);
    ["++", "--"].iter().any(|it| operator.starts_with(it))
        || plain.starts_with('=') && !plain.starts_with("==")
}

/// Whether a line changes the contents of a variable that a call is given.
fn changes(line: &str, call: &str) -> bool {
    let line = line.split('#').next().and_then(|it| it.split("//").next());
    let line = line.unwrap_or_default();
    let has_mutator = names(line).any(|(_, name, _)| MUTATORS.contains(&name));
    names(call).any(|(before_given, given, _)| {
        names(line).any(|(before, name, after)| {
            let is_contents = after.starts_with(['[', '.'])
                || before.ends_with('*')
                || before_given.ends_with('&')
                || before.is_empty() && !after.starts_with('=');
            let is_first_operand =
                before.ends_with('(') || before.ends_with("delete[]") || after.starts_with('.');
            name == given && (is_contents && assigns(after) || has_mutator && is_first_operand)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_of_the_contents_counts() {
        let call = "sent = write(q, b, 4 * i, host, &count);";
        let changing = [
            "host[:] = 2  # again",
            "for (k = 0; k < n; k++) host[at[k]].x += 1;",
            "*host = 0;",
            "host *= 2",
            "count = i;",
            "memset(host, 0, n);",
            "host.fill(0)",
        ];
        let harmless = [
            "for (i = 0; i < n; i++) {",
            "host = next",
            "sum += host[i];",
            "if (host[0] == 1) x = 2;",
            "memcpy(copy, host, n);",
            "// host[0] = 1;",
        ];
        for line in changing.into_iter().chain(harmless) {
            assert_eq!(changes(line, call), changing.contains(&line), "{line}");
        }
    }

    #[test]
    fn an_alias_is_an_assignment_between_arguments_that_still_holds() {
        let text = "b = a  # in place\nn = 4\nrun(a, b)\nb = new()\nrun(a, b)\nc = a;\nrun(a, b)";
        assert_eq!(aliasing(text, 3), Some((1, "b = a  # in place")));
        assert_eq!([5, 7].map(|launch| aliasing(text, launch)), [None; 2]);
    }

    #[test]
    fn in_a_loop_the_change_may_come_before_the_write() {
        let text = "v[0] = 0;\nwhile (more) {\nv[0]++;\nwrite(v);\n}\nv[1] = 1;\nfinish();";
        assert_eq!(suspect(text, 4, 4), Some((3, "v[0]++;")));
        assert_eq!(suspect(text, 4, 7), Some((6, "v[1] = 1;")));
        assert_eq!(suspect(text, 9, 7), None);
    }
}
