//! Drops the values and the variables on which no address and no branch depends.

use std::collections::BTreeSet;

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use crate::ids::{SlotId, ValueId};
use crate::proof::skeleton::{self, Instruction, Operand, Operation, Query, Skeleton};

pub(super) fn prune(skeleton: &mut Skeleton) {
    let mut definitions: TiVec<ValueId, _> = ti_vec![None; skeleton.values];
    let mut stored: TiVec<SlotId, _> = ti_vec![Vec::new(); skeleton.slots];
    let mut needed = Vec::new();
    skeleton::each(&skeleton.code, &mut |instruction| match instruction {
        Instruction::Let(value, operation) => definitions[*value] = Some(operation),
        Instruction::Store(slot, operand) => stored[*slot].push(*operand),
        Instruction::Branch(test, ..) => needed.extend([test.left, test.right]),
        Instruction::Access(access) => {
            needed.push(access.pointer);
            needed.extend(access.subscripts.iter().map(|it| it.0));
        }
        _ => {}
    });

    // What is kept is numbered again, so that a state has no more slots than it needs.
    let mut is_kept: TiVec<ValueId, _> = ti_vec![false; skeleton.values];
    let mut slots: TiVec<SlotId, _> = ti_vec![None; skeleton.slots];
    let (mut count, mut arguments) = (0, BTreeSet::new());
    while let Some(operand) = needed.pop() {
        let Operand::Value(value) = operand else {
            continue;
        };
        let Some(operation) = definitions[value].take() else {
            continue;
        };
        is_kept[value] = true;
        needed.extend(operation.operands());
        match *operation {
            Operation::Load(slot) => {
                slots[slot].get_or_insert_with(|| super::next_id(&mut count));
                needed.append(&mut stored[slot]);
            }
            Operation::Argument(index, ..) => _ = arguments.insert(index),
            Operation::Query(Query::LocalId | Query::GroupId, _) => skeleton.uses_groups = true,
            _ => {}
        }
    }
    (skeleton.slots, skeleton.arguments) = (count, Vec::from_iter(arguments));
    retain(&mut skeleton.code, &is_kept, &slots);
}

fn retain(
    code: &mut Vec<Instruction>,
    is_kept: &TiSlice<ValueId, bool>,
    slots: &TiSlice<SlotId, Option<SlotId>>,
) {
    let renumber = |slot: &mut SlotId| slots[*slot].map(|it| *slot = it).is_some();
    code.retain_mut(|instruction| match instruction {
        Instruction::Let(value, Operation::Load(slot)) => is_kept[*value] && renumber(slot),
        Instruction::Let(value, _) => is_kept[*value],
        Instruction::Store(slot, _) => renumber(slot),
        Instruction::Loop(inner) => {
            retain(&mut inner.body, is_kept, slots);
            inner.carried.retain_mut(renumber);
            true
        }
        _ => true,
    });
}
