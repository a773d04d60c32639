//! Lvalues: their addresses, and their reads and writes.

use std::sync::Arc;

use super::vectors::Components;
use super::{Home, Lowering};
use crate::Space;
use crate::analysis::Place;
use crate::ids::{AccessId, InstanceId, RegionId};
use crate::proof::skeleton::{Access, Instruction, Integer, Operand, Operation};
use crate::syntax::{Form, Kind, Node, Qualified};

/// An lvalue that has been evaluated.
pub(super) struct Lvalue<'a> {
    node: &'a Node,
    pub place: Place<'a>,
    /// Where the place's object is.
    pointer: Operand,
}

/// The alignment of a type that is made of numbers, each at the next multiple of its size.
fn natural_alignment(ty: &Qualified) -> Option<u64> {
    let (mut end, mut alignment) = (0u64, 1);
    match &ty.element().form {
        Form::Number(_) | Form::Vector(..) if ty.element().name != "bool" => {
            return Some(ty.element().bytes);
        }
        Form::Record(record) => {
            for (_, offset, field) in &record.fields {
                let own = natural_alignment(field)?;
                (record.is_union || *offset == end.next_multiple_of(own)).then_some(())?;
                (end, alignment) = (end.max(offset + field.bytes), alignment.max(own));
            }
        }
        _ => return None,
    }
    let Qualified {
        bytes,
        alignment: given,
        ..
    } = *ty.element();
    (given == alignment && bytes == end.next_multiple_of(alignment)).then_some(alignment)
}

impl<'a> Lowering<'a> {
    pub fn place(&mut self, node: &'a Node) -> Option<Lvalue<'a>> {
        let place = Place::of(node);
        let pointer = match place.object.kind {
            Kind::Components { .. } => self.value(place.object.operand())?,
            _ => self.address(place.object)?,
        };
        Some(Lvalue {
            node,
            place,
            pointer,
        })
    }

    pub fn address(&mut self, lvalue: &'a Node) -> Option<Operand> {
        let start = match (lvalue.pointer(), lvalue.whole(), &lvalue.kind) {
            (Some(pointer), ..) if pointer.ty.pointee().is_some() => self.value(pointer)?,
            (_, Some(whole), _) => self.address(whole)?,
            (.., Kind::Variable(variable)) => match self.region_of.get(variable) {
                Some(&region) => self.compute(Operation::Address(region)),
                None => Operand::Unknown,
            },
            _ => return self.value(lvalue).map(|_| Operand::Unknown),
        };
        Some(match lvalue.kind {
            Kind::Subscript => {
                let index = self.value(lvalue.index())?;
                let index = self.widen(index, &lvalue.index().ty);
                self.indices.insert(lvalue.id, index);
                self.offset(start, index, lvalue.ty.bytes.into())
            }
            Kind::Member { .. } => {
                self.note_layout(&lvalue.operand().ty);
                let offset = self.field_offset(lvalue).map(|it| it.into());
                self.offset(start, offset.map_or(Operand::Unknown, Operand::Constant), 1)
            }
            Kind::Components { .. } => Operand::Unknown,
            _ => start,
        })
    }

    /// Only the driver can confirm a struct's layout, unless OpenCL C leaves it no choice.
    pub fn note_layout(&mut self, ty: &Qualified) {
        if let Form::Record(record) = &ty.element().form
            && self.records.insert(Arc::as_ptr(record))
        {
            self.skeleton.needs_device |= natural_alignment(ty).is_none();
        }
    }

    fn field_offset(&self, member: &Node) -> Option<u64> {
        let whole = &member.operand().ty;
        let Form::Record(record) = &whole.pointee().unwrap_or(whole).form else {
            return None;
        };
        // The step into a member that has no name is not in the text.
        (record.fields.iter().all(|it| !it.0.is_empty())).then_some(())?;
        let code = &self.units[self.analysis.function(self.frame.instance).unit]
            .text
            .code;
        let name = clamber_clc::tokens(&code[member.span.clone()]).last()?;
        Some(record.fields.iter().find(|it| it.0 == name)?.1)
    }

    fn home(&self, lvalue: &Lvalue) -> Option<Home> {
        match lvalue.node.without_parens().kind {
            Kind::Variable(variable) => self.frame.homes.get(&variable).copied(),
            _ => None,
        }
    }

    /// Makes an lvalue's access, and gives what it held.
    pub fn read(&mut self, lvalue: &Lvalue) -> Operand {
        self.access(lvalue);
        if let Some(Home { value, slot, flag }) = self.home(lvalue) {
            flag.inspect(|&it| self.emit(Instruction::RequireFlag(it)));
            return slot.map_or(value, |it| self.compute(Operation::Load(it)));
        }
        if let Some(&[component]) = self.read_components(lvalue).as_deref() {
            return component;
        }
        let (place, ty) = (&lvalue.place, &lvalue.node.ty);
        let (Kind::Variable(id), Some(integer)) = (&place.root.kind, Integer::of(ty)) else {
            return self.any(ty);
        };
        let variable = &self.analysis.tree.variables[*id];
        let parameters = &self.analysis.function(InstanceId::KERNEL).parameters;
        let argument = parameters.iter().position(|it| it == id);
        match (argument.filter(|_| variable.is_fixed()), variable.value) {
            (Some(index), _) => {
                let component = place.components.as_ref().and_then(|it| it.first().copied());
                let component = Operand::Constant(component.unwrap_or(0).into());
                let pointer = self.offset(lvalue.pointer, component, ty.bytes.into());
                self.compute(Operation::Argument(index, pointer, integer))
            }
            (_, Some(value)) => Operand::Constant(value),
            _ => self.any(ty),
        }
    }

    /// Gives a variable a value, or components if it is a vector. What is stored in
    /// memory is not followed.
    pub fn assign(&mut self, lvalue: &Lvalue, value: Operand, vector: Components) {
        self.assign_components(lvalue, value, vector);
        if let Some(Home { slot, flag, .. }) = self.home(lvalue) {
            flag.inspect(|&it| self.emit(Instruction::SetFlag(it, true)));
            slot.inspect(|&it| self.emit(Instruction::Store(it, value)));
        }
    }

    /// Makes an lvalue's access to memory, if it has one.
    pub fn access(&mut self, lvalue: &Lvalue) {
        let Some(id) = self.analysis.access(self.frame.instance, lvalue.node) else {
            return;
        };
        let (access, place) = (&self.analysis.accesses[id], &lvalue.place);
        let is_plain =
            |&it: &RegionId| self.regions[it].space == Space::Private && !self.regions[it].has_map;
        let is_inside = access.is_direct && place.is_inside && place.dimensions.is_empty();
        if is_inside && access.regions.iter().all(is_plain) {
            self.is_lowered[id] = true;
            return;
        }
        if let Some(((_, count), chosen)) = place.vector().zip(place.components.as_ref())
            && chosen.iter().any(|&it| it >= count)
        {
            return;
        }
        let meant = (place.component_ranges()).unwrap_or_else(|| vec![(0, place.object.ty.bytes)]);
        let widened = self.checks.widened_ranges(self.analysis, access);
        for (number, &(start, bytes)) in meant.iter().chain(&widened).enumerate() {
            let index = |node: &Node| self.indices.get(&node.id).copied();
            let subscripts = place.dimensions.iter();
            let subscripts = subscripts.map(|it| (index(it.0).unwrap_or(Operand::Unknown), it.1));
            let mut access = Access {
                start,
                bytes,
                alignment: place.alignment,
                subscripts: subscripts.collect(),
                ..self.new_access(id, lvalue.pointer, &place.object.ty)
            };
            if number >= meant.len() {
                (access.reads, access.writes) = (false, false);
                // Any component may be among the others of a subscript.
                if place.indexed_vector().is_some() {
                    let own = index(place.object).unwrap_or(Operand::Unknown);
                    access.pointer = self.offset(lvalue.pointer, own, -i128::from(bytes));
                    (access.start, access.bytes) = (0, start + bytes);
                }
            }
            self.add_access(id, access);
        }
    }

    /// An access to all of the object that a pointer leads to.
    pub fn new_access(&self, id: AccessId, pointer: Operand, object: &Qualified) -> Access {
        let access = &self.analysis.accesses[id];
        Access {
            pointer,
            regions: access.regions.clone(),
            start: 0,
            bytes: object.bytes,
            alignment: object.alignment,
            subscripts: Vec::new(),
            reads: access.mode.reads(),
            writes: access.mode.writes(),
            is_atomic: access.mode.is_atomic() && access.narrow_scope.is_none(),
            may_fail: false,
        }
    }

    pub fn add_access(&mut self, id: AccessId, access: Access) {
        self.is_lowered[id] = true;
        self.emit(Instruction::Access(Box::new(access)));
    }
}
