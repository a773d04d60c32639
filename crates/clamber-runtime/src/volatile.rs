//! The remedy for a driver that [loses stores](clamber_driver::Quirks::loses_struct_stores).

use std::collections::BTreeSet;

use clamber_clc::{is_name, position, tokens, without_comments};

/// The declaration of fields that is being read.
#[derive(Default)]
struct Fields {
    start: Option<usize>,
    /// Whether its latest field is a pointer.
    is_pointer: bool,
}

/// Makes every struct and union that `text` names `volatile`, and each field that it declares.
/// Lines keep their numbers.
///
/// An initialiser's stores are volatile only if the fields are. The whole is volatile too, so that
/// the compiler can tell when a cast of its address drops the qualifier.
pub(crate) fn with_volatile_structs(text: &str) -> String {
    let code = without_comments(text);
    let mut insertions = BTreeSet::new();
    // One for each open bracket, which is `None` unless that holds fields.
    let mut brackets = Vec::<Option<Fields>>::new();
    // The depth of a `struct` or `union` whose fields may yet follow.
    let mut head = None;
    let mut directive_end = 0;
    let mut previous = "";
    for token in tokens(&code) {
        let at = position(&code, token);
        if at < directive_end || token == "\\" {
            continue;
        }
        if let Some(Some(fields)) = brackets.last_mut() {
            match token {
                "#" => directive_end = code[at..].find('\n').map_or(code.len(), |end| at + end),
                "*" => {
                    insertions.insert(at + 1);
                    fields.is_pointer = true;
                }
                "," | ";" => {
                    insertions.extend(fields.start.filter(|_| !fields.is_pointer));
                    fields.start.take_if(|_| token == ";");
                    fields.is_pointer = false;
                }
                _ => fields.start = fields.start.or(Some(at)),
            }
        }
        let in_head = head == Some(brackets.len());
        if matches!(token, "struct" | "union") {
            insertions.insert(at);
            head = Some(brackets.len());
        } else if in_head && !is_name(token) && previous != "__attribute__" {
            head = None;
        }
        match token {
            "(" | "[" | "{" => brackets.push((in_head && token == "{").then(Fields::default)),
            ")" | "]" | "}" => brackets.truncate(brackets.len().saturating_sub(1)),
            _ => {}
        }
        previous = token;
    }
    let mut text = text.to_owned();
    for at in insertions.into_iter().rev() {
        text.insert_str(at, "volatile ");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structs_and_their_fields_become_volatile_and_nothing_else() {
        // Each @ is where the qualifier belongs.
        for marked in [
            "typedef @struct __attribute__((aligned(8))) S { @int a, b[2 * 3]; S *@next; } S; int i;",
            "@struct { @union { @int i; @float f; } u; /* é struct; */ @char c; } s = { 2 * x };",
            "@struct {\n#if A\n @int a;\n#endif\n @int b;\n};",
            "#define M @union { \\\n @T a; \\\n } both = {a};",
            "@struct { __global T *@a, *@b; @int *@c, d; };",
            "@struct S s = {a}; s = (@struct S){b}; { c; }",
            "@struct S f(@struct S s) { int i; return s; }",
            "printf(\"struct { a; }\");",
        ] {
            let found = with_volatile_structs(&marked.replace('@', ""));
            assert_eq!(found, marked.replace('@', "volatile "));
        }
    }
}
