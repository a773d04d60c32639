//! The variables that a program's kernels keep in one buffer: their uses, and their first values.

use std::collections::HashMap;
use std::fmt::Write;

use super::Checks;
use crate::analysis::{Analysis, Persistent};
use crate::ids::VariableId;
use crate::syntax::{Kind, Scope, Tree, Variable};
use crate::{Space, Variables};

/// A variable, wherever it is kept. A pointer that never changes follows its target there.
pub(super) fn text(analysis: &Analysis, checks: Checks, id: VariableId) -> String {
    let (variables, offsets) = (&analysis.tree.variables, &analysis.persistent.offsets);
    let Variable {
        name,
        first_targets,
        ..
    } = &variables[id];
    let target = first_targets.first().filter(|_| variables[id].is_alias());
    match (
        offsets.get(&id),
        target.and_then(|it| offsets.get_key_value(it)),
    ) {
        (Some(offset), _) => format!("(*(__typeof__(&{name}))(_ck->variables + {offset}))"),
        (_, Some((&target, offset))) => format!(
            "((__typeof__({name} + 0))(_ck->variables + {offset} + \
             ((size_t)(__global void *){name} - (size_t)&{})))",
            variables[target].name
        ),
        // PoCL 3 crashes on the constant expressions that checks would make of its address.
        _ if checks.predicates_all && checks.memory && is_cast_local(analysis, id) => {
            format!("(*(&{name} + _ck->core.opaque_zero))")
        }
        _ => name.clone(),
    }
}

fn is_cast_local(analysis: &Analysis, id: VariableId) -> bool {
    analysis.tree.variables[id].ty.space == Some(Space::Local)
        && (analysis.regions.iter()).any(|it| it.variable == id && it.is_reinterpreted)
}

/// A kernel to follow the program's `code`, which copies each variable to its place in a buffer of
/// zeros.
pub(crate) fn initializer(tree: &Tree, persistent: &Persistent, code: &str) -> String {
    let mut statements = HashMap::new();
    for body in tree.functions.iter().filter_map(|it| it.body.as_ref()) {
        body.each(&mut |node| {
            for child in node.children() {
                if let Kind::Declare(variable) = child.kind {
                    statements.insert(variable, &code[node.span.clone()]);
                }
            }
        });
    }
    let (mut text, mut calls) = (String::new(), String::new());
    for (id, offset) in &persistent.offsets {
        let variable = &tree.variables[*id];
        if variable.initializer_span.is_empty() {
            continue;
        }
        // A `static` variable cannot be named from here, so it is declared again. That is not
        // done in the kernel itself, where PoCL would drop its value.
        let declaration = match variable.scope {
            Scope::Program => "",
            _ => statements[id],
        };
        let name = &variable.name;
        let _ = writeln!(
            text,
            "static void _ck_copy{id}(__global uchar *_ck_to) {{ {declaration} \
             for (size_t _ck_i = 0; _ck_i < sizeof {name}; _ck_i++) \
             _ck_to[_ck_i] = ((const volatile __global uchar *)&{name})[_ck_i]; }}"
        );
        let _ = writeln!(calls, "_ck_copy{id}(_ck_to + {offset});");
    }
    let name = Variables::KERNEL;
    format!("\n{text}__kernel void {name}(__global uchar *_ck_to) {{\n{calls}}}\n")
}
