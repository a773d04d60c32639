//! Joins small units into one, and shares out the result.
//!
//! Each member's file-scope names are given a prefix by macros, so its text stays as it is, with
//! its lines and columns. Its file names get the same prefix, which marks its messages.

mod outline;

use std::collections::BTreeSet;

use clamber_driver::Signature;

use crate::{File, Unit};
pub(crate) use outline::Outline;

/// Followed by a member's position and `_`.
const PREFIX: &str = "clamber_m";

/// The name of the text that is put around a member.
const WRAPPING: &str = "<merging>";

fn prefix(member: usize) -> String {
    format!("{PREFIX}{member}_")
}

/// The member whose prefix begins `text`.
fn owner(text: &str) -> Option<usize> {
    text.strip_prefix(PREFIX)?.split_once('_')?.0.parse().ok()
}

/// One unit with the code of all `members`, which must agree in options and extensions.
pub(crate) fn join(members: &[(&Unit, &Outline)]) -> Unit {
    let (mut guards, mut files, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for (position, (unit, outline)) in members.iter().enumerate() {
        let prefix = prefix(position);
        let wrapping = |text| File {
            name: format!("{prefix}{WRAPPING}"),
            text,
        };
        let (mut guard, mut before, mut check) = (String::new(), String::new(), String::new());
        // This is an error if the member ends in the middle of a declaration.
        let mut after = format!("typedef int {prefix};\n");
        for name in outline.declared.iter().chain(&outline.macros) {
            // A macro of the driver's could not be given back to the members that follow.
            guard += &format!("#ifdef {name}\n#error\n#endif\n");
            after += &format!("#undef {name}\n");
        }
        for name in &outline.declared {
            before += &format!("#define {name} {prefix}{name}\n");
            // Renaming would hide a clash with something built in, so this brings it out.
            check += &format!("extern constant int {name};\n");
        }
        guards.push(wrapping(guard));
        files.push(wrapping(before));
        files.extend(unit.files.iter().map(|file| File {
            name: format!("{prefix}{}", file.name),
            text: file.text.clone(),
        }));
        files.push(wrapping(after));
        checks.push(wrapping(check));
    }
    Unit {
        files: [guards, files, checks].concat(),
        options: members[0].0.options.clone(),
        ..Unit::default()
    }
}

/// What one member would have got from a build of its own.
#[derive(Clone, Default)]
pub(crate) struct Share {
    pub signatures: Vec<Signature>,
    pub log: String,
    /// Whether it got a message that only merging can have caused.
    pub is_spoiled: bool,
}

/// Shares out a build that succeeded. `None` if a kernel or a message belongs to no member.
pub(crate) fn divide(members: usize, signatures: &[Signature], log: &str) -> Option<Vec<Share>> {
    let mut shares = vec![Share::default(); members];
    for signature in signatures {
        let member = owner(&signature.symbol)?;
        let prefix = prefix(member);
        let mut signature = signature.clone();
        let parameters = signature.parameters.iter_mut();
        let names = parameters.flat_map(|it| [&mut it.name, &mut it.type_name]);
        for name in names.chain([&mut signature.name]) {
            *name = name.replace(&prefix, "");
        }
        shares.get_mut(member)?.signatures.push(signature);
    }
    let (mut member, mut is_wrapping) = (None, false);
    for line in log.lines().filter(|line| !line.is_empty()) {
        let is_excerpt = line.starts_with(|first: char| first == ' ' || first.is_ascii_digit());
        let is_note = !is_excerpt && line.contains(": note: ");
        if !is_excerpt {
            member = if is_note { member } else { owner(line) };
            is_wrapping = line.contains(WRAPPING);
        }
        let share = shares.get_mut(member?)?;
        if !is_wrapping {
            let separator = if share.log.is_empty() { "" } else { "\n" };
            share.log += &format!("{separator}{}", line.replace(&prefix(member?), ""));
        }
        // A note there only says that a name came from a macro.
        share.is_spoiled |= is_wrapping && !is_excerpt && !is_note;
    }
    Some(shares)
}

/// The members that a failed build's log blames, by the place of an error or by a name in it.
pub(crate) fn suspects(log: &str) -> BTreeSet<usize> {
    let is_harmless = |line: &str| line.contains(": warning: ") || line.contains(": note: ");
    (log.lines().filter(|line| !is_harmless(line)))
        .filter_map(|line| owner(&line[line.find(PREFIX)?..]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "clamber_m1_a.cl:2:1: warning: unused 'clamber_m1_f'\n    2 | f\n      | ^\n\
                       clamber_m1_<merging>:1:9: note: expanded from macro 'f'\n    1 | #define\n\
                       clamber_m2_<merging>:1:1: warning: odd\n";

    #[test]
    fn messages_go_to_their_member_without_the_prefix() {
        let shares = divide(3, &[], LOG).unwrap();
        let shares = shares.iter().map(|it| (it.log.as_str(), it.is_spoiled));
        let log = "a.cl:2:1: warning: unused 'f'\n    2 | f\n      | ^";
        let expected = [("", false), (log, false), ("", true)];
        assert_eq!(Vec::from_iter(shares), expected);
        assert!(divide(3, &[], &format!("{LOG}ptxas info: 12 registers")).is_none());
    }

    #[test]
    fn errors_name_suspects_and_warnings_do_not() {
        let errors = "clamber_m7_a.cl:1:1: error: no\nptxas error: 'clamber_m10_k' is too large";
        assert_eq!(suspects(&format!("{LOG}{errors}")), [7, 10].into());
    }
}
