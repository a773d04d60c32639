//! Expressions. Each is lowered for its effects, even if its value is not followed.

use super::conditions::is_condition;
use super::places::Lvalue;
use super::vectors::{Components, shape};
use super::{Lowering, MAX_NODES, is_followed};
use crate::proof::skeleton::{Instruction, Integer, Operand, Operation, Operator};
use crate::syntax::{Form, Kind, Node, Qualified};

fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "<<" => Operator::ShiftLeft,
        ">>" => Operator::ShiftRight,
        "&" => Operator::And,
        "|" => Operator::Or,
        "^" => Operator::Xor,
        _ => return None,
    })
}

impl<'a> Lowering<'a> {
    pub fn value(&mut self, node: &'a Node) -> Option<Operand> {
        self.nodes += 1;
        (self.nodes <= MAX_NODES).then_some(())?;
        // A function that is inlined again must not find what its last copy left.
        self.components.remove(&node.id);
        self.note_layout(node.ty.pointee().unwrap_or(&node.ty));
        Some(match &node.kind {
            _ if is_condition(node) => self.truth(node)?,
            &Kind::Constant(Some(value)) if node.ty.is_integer() => Operand::Constant(value),
            Kind::Paren => {
                let value = self.value(node.operand())?;
                self.combine_components(node, None, &[value]);
                value
            }
            Kind::Load => {
                let place = self.place(node.operand())?;
                let components = (self.take_components(node.operand()))
                    .or_else(|| self.read_components(&place))
                    .or_else(|| self.compute_components(&node.ty, |ty, _| Operation::Any(ty)));
                self.give_components(node, components);
                self.read(&place)
            }
            Kind::Address | Kind::Decay => self.address(node.operand())?,
            Kind::Cast => {
                let value = self.value(node.operand())?;
                self.combine_components(node, None, &[value]);
                self.convert(value, &node.operand().ty, &node.ty)
            }
            Kind::Assign => {
                let (value, place) = (self.value(node.right())?, self.place(node.left())?);
                self.access(&place);
                let vector = self.take_components(node.right());
                self.assign(&place, value, vector);
                value
            }
            Kind::Update(_) | Kind::Step(_) => self.update(node)?,
            Kind::Unary(symbol) => {
                let value = self.value(node.operand())?;
                let from = match symbol.as_str() {
                    "+" => return Some(value),
                    "-" => Operand::Constant(0),
                    "~" => Operand::Constant(-1),
                    _ => Operand::Unknown,
                };
                self.arithmetic(Operator::Subtract, &node.ty, from, value)
            }
            Kind::Binary(symbol) => {
                let (left, right) = (self.value(node.left())?, self.value(node.right())?);
                self.combine_components(node, operator(symbol), &[left, right]);
                let (left, right) = ((left, &*node.left().ty), (right, &*node.right().ty));
                match operator(symbol) {
                    Some(operator) => self.binary(operator, left, right),
                    None if symbol == "," => right.0,
                    None => Operand::Unknown,
                }
            }
            // With a vector for its condition, both arms are evaluated.
            Kind::Conditional if node.condition().ty.is_scalar() => {
                let slot = self.new_slot();
                self.choose(node.condition(), node.arms(), |it, arm| {
                    let value = it.value(arm)?;
                    it.emit(Instruction::Store(slot, value));
                    Some(())
                })?;
                self.compute(Operation::Load(slot))
            }
            Kind::Call(_) | Kind::Builtin(_) | Kind::Asm(_) => self.call(node)?,
            Kind::Block => {
                self.statement(node)?;
                Operand::Unknown
            }
            // It may be `a ?: b`, which does not always evaluate both.
            Kind::Other if !node.is_list && node.children().len() > 1 => return None,
            _ => {
                let values = node.children().map(|it| self.value(it));
                let values: Vec<_> = values.collect::<Option<_>>()?;
                self.combine_components(node, None, &values);
                self.any(&node.ty)
            }
        })
    }

    /// A value of which only the type is known.
    pub fn any(&mut self, ty: &Qualified) -> Operand {
        Integer::of(ty).map_or(Operand::Unknown, |ty| self.compute(Operation::Any(ty)))
    }

    pub fn widen(&mut self, value: Operand, ty: &Qualified) -> Operand {
        match (Integer::of(ty), value) {
            (Some(_), Operand::Constant(known)) if ty.holds(known) => value,
            (Some(ty), _) => self.compute(Operation::Widen(ty, value)),
            (None, _) => Operand::Unknown,
        }
    }

    pub fn convert(&mut self, value: Operand, from: &Qualified, to: &Qualified) -> Operand {
        match (Integer::of(from), Integer::of(to)) {
            (Some(source), Some(target)) if source == target => value,
            (Some(source), Some(target)) if source.bits < target.bits => self.widen(value, from),
            (Some(_), Some(target)) => self.compute(Operation::Narrow(target, value)),
            (None, Some(_)) => self.any(to),
            _ if to.pointee().is_none() => Operand::Unknown,
            _ if from.pointee().is_some() || value == Operand::Constant(0) => value,
            _ => Operand::Unknown,
        }
    }

    pub fn arithmetic(
        &mut self,
        operator: Operator,
        ty: &Qualified,
        left: Operand,
        right: Operand,
    ) -> Operand {
        let operation = |ty| Operation::Binary(operator, ty, left, right);
        Integer::of(ty).map_or(Operand::Unknown, |ty| self.compute(operation(ty)))
    }

    /// A pointer that is moved by `count` times so many bytes.
    pub fn offset(&mut self, pointer: Operand, count: Operand, bytes: i128) -> Operand {
        let operation = |operator, a, b| Operation::Binary(operator, Integer::LONG, a, b);
        let distance = match count {
            // The size of `void`, or of an incomplete type.
            _ if bytes == 0 => return Operand::Unknown,
            Operand::Constant(0) => return pointer,
            _ => self.compute(operation(
                Operator::Multiply,
                count,
                Operand::Constant(bytes),
            )),
        };
        self.compute(operation(Operator::Add, pointer, distance))
    }

    /// Of operands that C has converted already. The result has the type of the left one, or of
    /// the one that is a pointer.
    fn binary(
        &mut self,
        operator: Operator,
        left: (Operand, &Qualified),
        right: (Operand, &Qualified),
    ) -> Operand {
        let (pointer, element, count) = match (left.1.pointee(), right.1.pointee()) {
            (None, None) => return self.arithmetic(operator, left.1, left.0, right.0),
            (Some(element), None) => (left.0, element, right),
            (None, Some(element)) => (right.0, element, left),
            (Some(_), Some(_)) => return Operand::Unknown,
        };
        let sign = if operator == Operator::Add { 1 } else { -1 };
        let count = self.widen(count.0, count.1);
        self.offset(pointer, count, sign * i128::from(element.bytes))
    }

    /// `a += b`, `a++` and their like.
    fn update(&mut self, node: &'a Node) -> Option<Operand> {
        let target = &node.targets()[0];
        let int = Qualified::new("int", Form::Number(crate::Number::Signed), 4);
        let (operator, right) = match &node.kind {
            Kind::Update(it) => (
                operator(it)?,
                (self.value(node.right())?, &*node.right().ty),
            ),
            Kind::Step(true) => (Operator::Add, (Operand::Constant(1), &int)),
            _ => (Operator::Subtract, (Operand::Constant(1), &int)),
        };
        let place = self.place(target)?;
        let old = self.read(&place);
        let new = if !is_followed(&target.ty) || target.ty.name == "bool" || !right.1.is_integer() {
            self.any(&target.ty)
        } else if target.ty.pointee().is_some() {
            self.binary(operator, (old, &target.ty), right)
        } else {
            // Clang has converted the right side to the common type, except in a shift.
            let promoted = if target.ty.bytes < 4 {
                &int
            } else {
                &target.ty
            };
            let common = match (&node.kind, operator) {
                (Kind::Step(_), _) | (_, Operator::ShiftLeft | Operator::ShiftRight) => promoted,
                _ => right.1,
            };
            let left = self.convert(old, &target.ty, common);
            let result = self.arithmetic(operator, common, left, right.0);
            self.convert(result, common, &target.ty)
        };
        let vector = self.updated_components(node, &place, operator, right.0);
        self.assign(&place, new, vector);
        let is_postfix = matches!(node.kind, Kind::Step(_)) && node.span.start == target.span.start;
        Some(if is_postfix { old } else { new })
    }

    /// What `a += b` and its like store, if `a` is a vector. `right` is the value of `b`.
    fn updated_components(
        &mut self,
        node: &Node,
        place: &Lvalue,
        operator: Operator,
        right: Operand,
    ) -> Components {
        let ty = shape(&node.ty)
            .filter(|_| matches!(node.kind, Kind::Update(_)))?
            .0;
        let right = self.operand_components(node.right(), right, ty)?;
        let old = self.read_components(place)?;
        self.operate(operator, ty, [&old, &right])
    }
}
