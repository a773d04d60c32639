//! The variables that a program's kernels keep in one buffer: their uses, and their first values.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::Checks;
use crate::analysis::{Analysis, Persistent};
use crate::ids::{UnitId, VariableId};
use crate::syntax::{Kind, Scope, Tree, Variable};
use crate::{Space, Variables};

/// A variable, wherever it is kept. A pointer in constant memory follows its target there.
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

/// What follows a unit's `code` in the program that copies each variable to its place in a buffer of
/// zeros. The first unit has the kernel.
pub(crate) fn initializer(
    tree: &Tree,
    persistent: &Persistent,
    unit: UnitId,
    code: &str,
) -> String {
    let mut statements = HashMap::new();
    let functions = tree.functions.iter().filter(|it| it.unit == unit);
    for body in functions.filter_map(|it| it.body.as_ref()) {
        body.each(&mut |node| {
            for child in node.children() {
                if let Kind::Declare(variable) = child.kind {
                    statements.insert(variable, (node.span.start, &code[node.span.clone()]));
                }
            }
        });
    }
    let mut text =
        "\ntypedef size_t __attribute__((may_alias, aligned(1))) _ck_address;\n".to_owned();
    let mut calls = String::new();
    for (&id, offset) in &persistent.offsets {
        let variable = &tree.variables[id];
        if variable.unit != unit || variable.initializer_span.is_empty() {
            continue;
        }
        // A `static` variable cannot be named from here, so it is declared again. That is not
        // done in the kernel itself, where PoCL would drop its value.
        let mut named = BTreeSet::from([id]);
        tree.add_first_targets(&mut named);
        named.retain(|&it| tree.variables[it].scope != Scope::Program);
        let declarations = BTreeSet::from_iter(named.iter().filter_map(|it| statements.get(it)));
        let declarations = String::from_iter(declarations.iter().map(|it| it.1));
        let _ = writeln!(
            text,
            "static void _ck_copy{id}(__global uchar *_ck_to) {{ {declarations} \
             const volatile __global uchar *_ck_from = (const volatile __global uchar *)&{}; \
             for (size_t _ck_i = 0; _ck_i < {}; _ck_i++) _ck_to[{offset} + _ck_i] = _ck_from[_ck_i]; \
             {} }}",
            variable.name,
            variable.ty.bytes,
            relocation(tree, persistent, id)
        );
        let _ = writeln!(calls, "_ck_copy{id}(_ck_to);");
    }
    let head = |unit| format!("void _ck_copy_unit{unit}(__global uchar *_ck_to)");
    let _ = writeln!(text, "{} {{\n{calls}}}", head(unit));
    if unit == UnitId::FIRST {
        let units = || tree.file_assertions.keys();
        let prototypes = String::from_iter(units().map(|it| head(it) + ";\n"));
        let calls = String::from_iter(units().map(|it| format!("_ck_copy_unit{it}(_ck_to);\n")));
        let name = Variables::KERNEL;
        let _ = writeln!(
            text,
            "{prototypes}__kernel void {name}(__global uchar *_ck_to) {{\n{calls}}}"
        );
    }
    text
}

/// A loop that points each address in the copy of a variable to the copy of its target.
fn relocation(tree: &Tree, persistent: &Persistent, id: VariableId) -> String {
    let (variable, mut moves) = (&tree.variables[id], String::new());
    let targets = BTreeSet::from_iter(&variable.first_targets);
    // The end of one variable can be the start of another, which then counts.
    for comparison in ["==", "<"] {
        for (&target, offset) in targets
            .iter()
            .filter_map(|it| persistent.offsets.get_key_value(it))
        {
            let Variable { name, ty, .. } = &tree.variables[target];
            let _ = write!(
                moves,
                "if (_ck_old - (size_t)&{name} {comparison} {}) \
                 *_ck_new = (size_t)(_ck_to + {offset}) + (_ck_old - (size_t)&{name}); ",
                ty.bytes
            );
        }
    }
    if moves.is_empty() {
        return moves;
    }
    format!(
        "for (size_t _ck_i = 0; _ck_i + sizeof(size_t) <= {}; _ck_i += {}) {{ \
         const size_t _ck_old = *(const volatile __global _ck_address *)(_ck_from + _ck_i); \
         __global _ck_address *_ck_new = (__global _ck_address *)(_ck_to + {} + _ck_i); {moves}}}",
        variable.ty.bytes,
        if variable.ty.is_packed() {
            "1"
        } else {
            "sizeof(size_t)"
        },
        persistent.offsets[&id]
    )
}
