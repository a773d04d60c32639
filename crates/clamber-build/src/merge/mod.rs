//! Joins small units into one, and splits the result among them.
//!
//! Each member's file-scope names are given a prefix by macros, so its text stays as it is, with
//! its lines and columns. Its file names get the same prefix, which marks its messages.

mod file_scope;

use std::collections::BTreeSet;

use clamber_driver::Signature;

use crate::{File, Unit};
pub(crate) use file_scope::FileScope;

/// Followed by a member's position and `_`.
const PREFIX: &str = "clamber_m";

/// The name of the text that is put around a member.
const WRAPPER: &str = "<merging>";

fn prefix(member: usize) -> String {
    format!("{PREFIX}{member}_")
}

/// The member whose prefix begins `text`.
fn owner(text: &str) -> Option<usize> {
    text.strip_prefix(PREFIX)?.split_once('_')?.0.parse().ok()
}

/// One unit with the code of all `members`, which must agree in options and extensions.
pub(crate) fn join(members: &[(&Unit, &FileScope)]) -> Unit {
    let (mut guards, mut files, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for (position, (unit, scope)) in members.iter().enumerate() {
        let prefix = prefix(position);
        let wrapper = |text| File {
            name: format!("{prefix}{WRAPPER}"),
            text,
        };
        let (mut guard, mut before, mut check) = (String::new(), String::new(), String::new());
        // This is an error if the member ends in the middle of a declaration.
        let mut after = format!("typedef int {prefix};\n");
        for name in scope.declared.iter().chain(&scope.macros) {
            // A macro of the driver's could not be given back to the members that follow.
            guard += &format!("#ifdef {name}\n#error\n#endif\n");
            after += &format!("#undef {name}\n");
        }
        for name in &scope.declared {
            before += &format!("#define {name} {prefix}{name}\n");
            // Renaming would hide a clash with something built in, so this declares the bare name too.
            check += &format!("extern constant int {name};\n");
        }
        guards.push(wrapper(guard));
        files.push(wrapper(before));
        files.extend(unit.files.iter().map(|file| File {
            name: format!("{prefix}{}", file.name),
            text: file.text.clone(),
        }));
        files.push(wrapper(after));
        checks.push(wrapper(check));
    }
    Unit {
        files: [guards, files, checks].concat(),
        options: members[0].0.options.clone(),
        ..Unit::default()
    }
}

/// What one member would have got from a build of its own.
#[derive(Clone, Default)]
pub(crate) struct MemberOutput {
    pub signatures: Vec<Signature>,
    pub log: String,
    /// Whether it got a message that only merging can have caused.
    pub has_merge_message: bool,
}

/// Splits the kernels and the log of a build that succeeded. `None` if a kernel or a message belongs to no member.
pub(crate) fn split_output(
    members: usize,
    signatures: &[Signature],
    log: &str,
) -> Option<Vec<MemberOutput>> {
    let mut outputs = vec![MemberOutput::default(); members];
    for signature in signatures {
        let member = owner(&signature.symbol)?;
        let prefix = prefix(member);
        let mut signature = signature.clone();
        let parameters = signature.parameters.iter_mut();
        let names = parameters.flat_map(|it| [&mut it.name, &mut it.type_name]);
        for name in names.chain([&mut signature.name]) {
            *name = name.replace(&prefix, "");
        }
        outputs.get_mut(member)?.signatures.push(signature);
    }
    let (mut member, mut is_wrapper) = (None, false);
    for line in log.lines().filter(|line| !line.is_empty()) {
        let is_excerpt = line.starts_with(|first: char| first == ' ' || first.is_ascii_digit());
        let is_note = !is_excerpt && line.contains(": note: ");
        if !is_excerpt {
            member = if is_note { member } else { owner(line) };
            is_wrapper = line.contains(WRAPPER);
        }
        let output = outputs.get_mut(member?)?;
        if !is_wrapper {
            let separator = if output.log.is_empty() { "" } else { "\n" };
            output.log += &format!("{separator}{}", line.replace(&prefix(member?), ""));
        }
        // A note there only says that a name came from a macro.
        output.has_merge_message |= is_wrapper && !is_excerpt && !is_note;
    }
    Some(outputs)
}

/// The members that a failed build's errors point to, by their location or by a name in them.
pub(crate) fn failed_members(log: &str) -> BTreeSet<usize> {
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
        let outputs = split_output(3, &[], LOG).unwrap();
        let outputs = outputs
            .iter()
            .map(|it| (it.log.as_str(), it.has_merge_message));
        let log = "a.cl:2:1: warning: unused 'f'\n    2 | f\n      | ^";
        let expected = [("", false), (log, false), ("", true)];
        assert_eq!(Vec::from_iter(outputs), expected);
        assert!(split_output(3, &[], &format!("{LOG}ptxas info: 12 registers")).is_none());
    }

    #[test]
    fn errors_point_to_members_and_warnings_do_not() {
        let errors = "clamber_m7_a.cl:1:1: error: no\nptxas error: 'clamber_m10_k' is too large";
        assert_eq!(failed_members(&format!("{LOG}{errors}")), [7, 10].into());
    }
}
