//! Short vectors of integers, such as a pixel's coordinates. Each component is followed as a scalar.

use super::Lowering;
use super::places::Lvalue;
use crate::analysis::Place;
use crate::ids::{SlotId, VariableId};
use crate::proof::skeleton::{Instruction, Integer, Operand, Operation, Operator};
use crate::syntax::{Form, Kind, Node, Qualified};

const MAX_COMPONENTS: u64 = 4;

/// The type and the number of the components, if they are followed.
fn shape(ty: &Qualified) -> Option<(Integer, usize)> {
    match &ty.form {
        Form::Vector(component, count) if *count <= MAX_COMPONENTS => {
            Some((Integer::of(component)?, *count as usize))
        }
        _ => None,
    }
}

impl Lowering<'_> {
    /// Gives the components of a variable slots, unless a pointer could change them.
    pub fn bind_vector(&mut self, id: VariableId, initializer: Option<&Node>) {
        let variable = &self.analysis.tree.variables[id];
        let is_private = variable
            .ty
            .space
            .is_none_or(|it| it == crate::Space::Private);
        if let Some((_, count)) =
            shape(&variable.ty).filter(|_| is_private && !variable.is_pointed_to)
        {
            let slots = Vec::from_iter((0..count).map(|_| self.new_slot()));
            self.store_components(&slots, initializer);
            self.frame.vectors.insert(id, slots);
        }
    }

    fn store_components(&mut self, slots: &[SlotId], value: Option<&Node>) {
        let values = value.and_then(|it| self.components.remove(&it.id));
        let mut values = values
            .filter(|it| it.len() == slots.len())
            .into_iter()
            .flatten();
        for &slot in slots {
            self.emit(Instruction::Store(
                slot,
                values.next().unwrap_or(Operand::Unknown),
            ));
        }
    }

    /// The slots of the variable that a place is in, and those of them that it means if that is known.
    fn slots_of(&self, place: &Place) -> Option<(&[SlotId], Option<Vec<SlotId>>)> {
        let Kind::Variable(id) = place.root.kind else {
            return None;
        };
        let all = self.frame.vectors.get(&id)?;
        let meant = match &place.components {
            _ if place.object.id != place.root.id => None,
            Some(chosen) => chosen
                .iter()
                .map(|&it| all.get(it as usize).copied())
                .collect(),
            None => Some(all.clone()),
        };
        Some((all, meant))
    }

    /// What a place holds, if it is part of such a variable.
    pub fn read_components(&mut self, lvalue: &Lvalue) -> Option<Vec<Operand>> {
        let slots = self.slots_of(&lvalue.place)?.1?.into_iter();
        Some(slots.map(|it| self.compute(Operation::Load(it))).collect())
    }

    /// Follows a store of a scalar, or else of the vector that `node` has given.
    pub fn assign_components(&mut self, lvalue: &Lvalue, scalar: Operand, node: Option<&Node>) {
        match self.slots_of(&lvalue.place) {
            Some((_, Some(slots))) if slots.len() == 1 => {
                self.emit(Instruction::Store(slots[0], scalar))
            }
            Some((_, Some(slots))) => self.store_components(&slots, node),
            Some((all, None)) => self.store_components(&Vec::from(all), None),
            None => {}
        }
    }

    /// Notes the components of a vector expression, from the values of its children.
    pub fn combine_components(
        &mut self,
        node: &Node,
        operator: Option<Operator>,
        values: &[Operand],
    ) {
        let Some((ty, count)) = shape(&node.ty) else {
            return;
        };
        let of_child = |(child, &value): (&Node, &Operand)| match shape(&child.ty) {
            Some(own) => self.components.remove(&child.id).filter(|_| own.0 == ty),
            // A `bool` that is spread over a vector becomes -1.
            None if child.kind == Kind::Cast && child.operand().ty.name == "bool" => None,
            None => (Integer::of(&child.ty) == Some(ty)).then(|| vec![value]),
        };
        let Some(parts) = node
            .children()
            .zip(values)
            .map(of_child)
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let all = match (operator, &parts[..]) {
            (Some(operator), [left, right]) if ty.bits >= 32 => {
                let pairs = left.iter().zip(right);
                pairs
                    .map(|(&a, &b)| self.compute(Operation::Binary(operator, ty, a, b)))
                    .collect()
            }
            (None, [one]) if node.kind == Kind::Cast && one.len() == 1 => one.repeat(count),
            (None, _) if node.is_list || matches!(node.kind, Kind::Cast | Kind::Paren) => {
                parts.concat()
            }
            _ => return,
        };
        if all.len() == count {
            self.components.insert(node.id, all);
        }
    }
}
