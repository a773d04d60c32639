//! What plain accesses seem to be for. This chooses the advice for a race, and never the verdict.

use std::collections::HashSet;

use typed_index_collections::TiSlice;

use super::graph::{Fact, Role};
use super::trace::Trace;
use super::{Access, Idioms, Region};
use crate::ids::{AccessId, RegionId};
use crate::model::Mode;
use crate::syntax::{Kind, Node, Tree};

pub(super) fn note(
    tree: &Tree,
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
    idioms: &mut TiSlice<AccessId, Idioms>,
) {
    let (mut flag_stores, mut in_argmin) = (HashSet::new(), HashSet::new());
    for body in tree.functions.iter().filter_map(|it| it.body.as_ref()) {
        body.each(&mut |node| {
            if sets_flag(node) {
                flag_stores.insert(node.left().without_parens().id);
            } else if is_argmin(node) {
                node.each(&mut |part| _ = in_argmin.insert(part.id));
            }
        });
    }
    let moves = trace.graph.computed_from(can_differ);
    let is_fixed = |it: &Access| it.is_shared(regions) && !moves[it.address];
    let mut flags = HashSet::<RegionId>::new();
    for (idiom, access) in idioms.iter_mut().zip(&trace.accesses) {
        idiom.is_argmin = in_argmin.contains(&access.node.id);
        idiom.sets_flag =
            flag_stores.contains(&access.node.without_parens().id) && is_fixed(access);
        flags.extend(access.regions.iter().filter(|_| idiom.sets_flag));
    }
    for (idiom, access) in idioms.iter_mut().zip(&trace.accesses) {
        let is_on_flag = access.regions.iter().any(|it| flags.contains(it));
        idiom.polls_flag = access.mode == Mode::Read && is_on_flag && is_fixed(access);
    }
}

fn sets_flag(node: &Node) -> bool {
    node.kind == Kind::Assign
        && node.ty.is_integer()
        && node.right().constant().is_some_and(|it| it != 0)
}

/// Whether it is a work-item's id or the like, a value from memory, or a variable that changes.
fn can_differ(fact: &Fact) -> bool {
    let changes = fact.cell.is_some() && fact.data.len() > 1;
    fact.role != Role::Plain || fact.access.is_some() || changes
}

/// Whether it is an `if` that compares two values, assigns one to the other, and stores more besides.
fn is_argmin(node: &Node) -> bool {
    if node.kind != Kind::If {
        return false;
    }
    let branch = node.then().children();
    let stores: Vec<_> = branch.filter(|it| it.kind == Kind::Assign).collect();
    let mut is_kept = |test: &Node| {
        let is_pair = |store: &Node, target: &Node, value: &Node| {
            are_alike(store.left(), target) && are_alike(store.right(), value)
        };
        matches!(&test.kind, Kind::Binary(it) if ["<", "<=", ">", ">="].contains(&&**it))
            && stores.iter().any(|it| {
                is_pair(it, test.left(), test.right()) || is_pair(it, test.right(), test.left())
            })
    };
    stores.len() == 2 && node.condition().any(&mut is_kept)
}

/// Whether two expressions are written the same way, brackets and casts aside.
pub(super) fn are_alike(one: &Node, other: &Node) -> bool {
    let (one, other) = (one.bare(), other.bare());
    match (&one.kind, &other.kind) {
        (Kind::Load, _) => are_alike(one.operand(), other),
        (_, Kind::Load) => are_alike(one, other.operand()),
        _ => {
            one.kind == other.kind
                && one.children().len() == other.children().len()
                && std::iter::zip(one.children(), other.children()).all(|(a, b)| are_alike(a, b))
        }
    }
}
