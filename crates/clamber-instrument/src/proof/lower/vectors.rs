//! Short vectors of integers, such as a pixel's coordinates. Each component is followed as a scalar.

use super::Lowering;
use super::places::Lvalue;
use crate::analysis::Place;
use crate::ids::{SlotId, VariableId};
use crate::proof::skeleton::{Instruction, Integer, Operand, Operation, Operator};
use crate::syntax::{Form, Kind, Node, Qualified};

const MAX_COMPONENTS: u64 = 4;

/// The value of each component, unless nothing is known of any.
pub(super) type Components = Option<Vec<Operand>>;

/// The type and the number of the components, if they are followed.
pub(super) fn shape(ty: &Qualified) -> Option<(Integer, usize)> {
    match &ty.form {
        Form::Vector(component, count) if *count <= MAX_COMPONENTS => {
            Some((Integer::of(component)?, *count as usize))
        }
        _ => None,
    }
}

/// The type of a vector's components. A scalar's is its own.
fn component(ty: &Qualified) -> &Qualified {
    match &ty.form {
        Form::Vector(component, _) => component,
        _ => ty,
    }
}

impl Lowering<'_> {
    /// Those of an expression that has just been evaluated.
    pub fn take_components(&mut self, node: &Node) -> Components {
        self.components.remove(&node.id)
    }

    pub fn give_components(&mut self, node: &Node, components: Components) {
        self.components.extend(components.map(|it| (node.id, it)));
    }

    /// Makes each component of a type from its number.
    pub fn compute_components(
        &mut self,
        ty: &Qualified,
        operation: impl Fn(Integer, usize) -> Operation,
    ) -> Components {
        let (ty, count) = shape(ty)?;
        Some(
            (0..count)
                .map(|it| self.compute(operation(ty, it)))
                .collect(),
        )
    }

    /// Gives the components of a variable slots, unless a pointer could change them.
    pub fn bind_vector(&mut self, id: VariableId, initializer: Components) {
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

    pub fn store_components(&mut self, slots: &[SlotId], values: Components) {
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
    pub fn read_components(&mut self, lvalue: &Lvalue) -> Components {
        let slots = self.slots_of(&lvalue.place)?.1?.into_iter();
        Some(slots.map(|it| self.compute(Operation::Load(it))).collect())
    }

    /// Follows a store of a scalar, or else of a vector.
    pub fn assign_components(&mut self, lvalue: &Lvalue, scalar: Operand, vector: Components) {
        match self.slots_of(&lvalue.place) {
            Some((_, Some(slots))) if slots.len() == 1 => {
                self.emit(Instruction::Store(slots[0], scalar))
            }
            Some((_, Some(slots))) => self.store_components(&slots, vector),
            Some((all, None)) => self.store_components(&Vec::from(all), None),
            None => {}
        }
    }

    /// The components of an operand whose own have the type `ty`. A scalar is one component.
    pub fn operand_components(&mut self, node: &Node, value: Operand, ty: Integer) -> Components {
        match shape(&node.ty) {
            Some(own) => self.take_components(node).filter(|_| own.0 == ty),
            // A `bool` that is spread over a vector becomes -1.
            None if node.kind == Kind::Cast && node.operand().ty.name == "bool" => None,
            None => (Integer::of(&node.ty) == Some(ty)).then(|| vec![value]),
        }
    }

    /// Applies an operator to each pair of components. The right side may be one for all.
    pub fn operate(
        &mut self,
        operator: Operator,
        ty: Integer,
        sides: [&[Operand]; 2],
    ) -> Components {
        let pairs = sides[0].iter().zip(sides[1].iter().cycle());
        let result = |(&a, &b)| self.compute(Operation::Binary(operator, ty, a, b));
        (ty.bits >= 32).then(|| pairs.map(result).collect())
    }

    /// Notes the components of a vector expression, from the values of its children.
    pub fn combine_components(
        &mut self,
        node: &Node,
        operator: Option<Operator>,
        values: &[Operand],
    ) -> Option<()> {
        let (ty, count) = shape(&node.ty)?;
        let children = node.children().zip(values);
        let parts = children.map(|(child, &value)| self.operand_components(child, value, ty));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        let all = match (operator, &parts[..]) {
            (Some(operator), [left, right]) => self.operate(operator, ty, [left, right])?,
            (None, [one]) if node.kind == Kind::Cast && one.len() == 1 => one.repeat(count),
            (None, _) if node.is_list || matches!(node.kind, Kind::Cast | Kind::Paren) => {
                parts.concat()
            }
            _ => return None,
        };
        self.give_components(node, (all.len() == count).then_some(all));
        Some(())
    }

    /// The components of the result of a builtin that has no effect.
    pub fn map_components(&mut self, name: &str, call: &Node, values: &[Operand]) -> Components {
        let count = shape(&call.ty)?.1;
        let spread = |(node, &value): (&Node, _)| match node.ty.is_scalar() {
            true => vec![value; count],
            false => (self.take_components(node).filter(|it| it.len() == count))
                .unwrap_or(vec![Operand::Unknown; count]),
        };
        let arguments = Vec::from_iter(call.arguments().iter().zip(values).map(spread));
        // The name of a conversion ends in the number of components.
        let name = (name
            .starts_with("convert_")
            .then(|| name.strip_suffix(char::is_numeric)))
        .flatten()
        .unwrap_or(name);
        let types = [&call.ty, &call.arguments().first()?.ty].map(|it| component(it));
        let result = |index: usize| {
            let arguments = Vec::from_iter(arguments.iter().map(|it| it[index]));
            self.function(name, types[0], Some(types[1]), &arguments)
        };
        (0..count).map(result).collect()
    }
}
