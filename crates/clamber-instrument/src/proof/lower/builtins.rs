//! Calls. An access that a builtin makes and this file does not know stays out of the skeleton,
//! and then nothing is proved of its regions.

use super::Lowering;
use super::vectors::shape;
use crate::analysis::{Atomic, Builtin};
use crate::model::FenceFlag;
use crate::proof::skeleton::{Access, Instruction, Integer, Operand, Operation, Operator, Query};
use crate::syntax::{Kind, Node, Qualified};

/// The builtins that do not evaluate their arguments.
const UNEVALUATED: [&str; 5] = [
    "__builtin_assume",
    "__builtin_classify_type",
    "__builtin_constant_p",
    "__builtin_dynamic_object_size",
    "__builtin_object_size",
];

pub(super) fn query(name: &str) -> Option<Query> {
    Some(match name {
        "get_global_id" => Query::GlobalId,
        "get_local_id" => Query::LocalId,
        "get_group_id" => Query::GroupId,
        "get_global_size" => Query::GlobalSize,
        "get_local_size" | "get_enqueued_local_size" => Query::LocalSize,
        "get_num_groups" => Query::Groups,
        "get_global_offset" => Query::Offset,
        _ => return None,
    })
}

impl<'a> Lowering<'a> {
    pub fn call(&mut self, call: &'a Node) -> Option<Operand> {
        let (analysis, instance) = (self.analysis, self.frame.instance);
        if matches!(&call.kind, Kind::Builtin(name) if UNEVALUATED.contains(&name.as_str())) {
            return Some(Operand::Unknown);
        }
        let arguments = call.arguments().iter().map(|it| self.value(it));
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        let builtin = Builtin::called_by(call).unwrap_or(Builtin::Foreign);
        let may_diverge = analysis.is_divergent_call(instance, call);
        if may_diverge && builtin != Builtin::Barrier {
            self.emit(Instruction::DivergentCall);
        }
        if let Some(callee) = analysis.calls.callee(instance, call) {
            let vectors = call.arguments().iter().map(|it| self.take_components(it));
            let arguments = arguments.into_iter().zip(vectors).collect();
            let (value, components) =
                self.inline(callee, arguments, shape(&call.ty).map_or(0, |it| it.1))?;
            self.give_components(call, components);
            return Some(value);
        }
        match builtin {
            Builtin::Plain | Builtin::WorkItemId | Builtin::GridSize => {
                let Kind::Builtin(name) = &call.kind else {
                    return Some(Operand::Unknown);
                };
                let components = self.map_components(name, call, &arguments);
                self.give_components(call, components);
                let first = call.arguments().first().map(|it| &*it.ty);
                return self.function(name, &call.ty, first, &arguments);
            }
            Builtin::Fence | Builtin::SubGroupId => {}
            Builtin::Barrier => {
                let flags = call.first_argument().constant();
                self.skeleton.needs_device |= flags.is_none() || arguments.len() > 1;
                self.emit(Instruction::Barrier {
                    fences_local: flags.is_some_and(|it| it & FenceFlag::Local as i128 != 0),
                    may_diverge,
                });
            }
            Builtin::Atomic(atomic) => {
                self.through(call.first_argument(), arguments[0], |access| {
                    access.may_fail = atomic == Atomic::CompareSwap;
                });
            }
            Builtin::Indirect(_) => {
                self.through(call.arguments().last()?, *arguments.last()?, |_| {})
            }
            Builtin::Vector {
                elements,
                stride,
                is_aligned,
                ..
            } => {
                let ([.., index, pointer], &[.., count, start]) =
                    (call.arguments(), &arguments[..])
                else {
                    return None;
                };
                let count = self.widen(count, &index.ty);
                let at = self.offset(start, count, (stride * pointer.ty.pointee()?.bytes).into());
                self.through(pointer, at, |access| {
                    access.bytes *= elements;
                    access.alignment *= if is_aligned { stride } else { 1 };
                });
            }
            Builtin::Foreign => {
                (self.skeleton.needs_device, self.skeleton.has_foreign_code) = (true, true);
                for output in call.targets() {
                    let (place, value) = (self.place(output)?, self.any(&output.ty));
                    self.assign(&place, value, None);
                }
            }
            _ => self.skeleton.needs_device = true,
        }
        Some(self.any(&call.ty))
    }

    /// Makes the access of a builtin's pointer argument, whose value is `at`.
    fn through(&mut self, pointer: &Node, at: Operand, adjust: impl FnOnce(&mut Access)) {
        let id = self.analysis.access(self.frame.instance, pointer);
        if let Some((id, object)) = id.zip(pointer.ty.pointee()) {
            let mut access = self.new_access(id, at, object);
            adjust(&mut access);
            self.add_access(id, access);
        }
    }

    /// The value of a builtin that has no effect, given the types of its result and its first argument.
    pub fn function(
        &mut self,
        name: &str,
        ty: &Qualified,
        first: Option<&Qualified>,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let Some(integer) = Integer::of(ty) else {
            return Some(Operand::Unknown);
        };
        Some(match (name, arguments, query(name)) {
            (_, &[dimension], Some(query)) => self.compute(Operation::Query(query, dimension)),
            ("get_global_linear_id", ..) => self.linear_id(Query::GlobalId, Query::GlobalSize),
            ("get_local_linear_id", ..) => self.linear_id(Query::LocalId, Query::LocalSize),
            ("min", &[a, b], _) => self.arithmetic(Operator::Min, ty, a, b),
            ("max", &[a, b], _) => self.arithmetic(Operator::Max, ty, a, b),
            ("clamp", &[value, low, high], _) => {
                // Drivers differ in which bound wins if the two are out of order.
                let raised = self.arithmetic(Operator::Max, ty, value, low);
                let clamped = self.arithmetic(Operator::Min, ty, raised, high);
                self.compute(Operation::IfOrdered(integer, [low, high, clamped]))
            }
            ("abs", &[value], _) => {
                let value = self.widen(value, first?);
                let zero = Operand::Constant(0);
                let binary = |operator, a, b| Operation::Binary(operator, Integer::LONG, a, b);
                let negated = self.compute(binary(Operator::Subtract, zero, value));
                self.compute(binary(Operator::Max, value, negated))
            }
            ("mul24" | "mad24", [a, b, addend @ ..], _) => {
                // Drivers differ on factors that have more bits, and those become unknown here.
                let fitting = Integer::signed(if integer.is_signed { 24 } else { 25 });
                let [a, b] = [*a, *b].map(|factor| {
                    let factor = self.widen(factor, ty);
                    self.compute(Operation::Widen(fitting, factor))
                });
                let product = self.arithmetic(Operator::Multiply, ty, a, b);
                let add = |sum, &it| self.arithmetic(Operator::Add, ty, sum, it);
                addend.iter().fold(product, add)
            }
            ("__builtin_expect", &[value, _], _) => value,
            (_, &[value], _) if name.strip_prefix("convert_") == Some(&ty.name) => {
                self.convert(value, first?, ty)
            }
            _ => self.any(ty),
        })
    }

    fn linear_id(&mut self, id: Query, size: Query) -> Operand {
        let binary = |operator, a, b| Operation::Binary(operator, Integer::LONG, a, b);
        let mut linear = Operand::Constant(0);
        for dimension in (0..3).rev().map(Operand::Constant) {
            let [mut own, size] =
                [id, size].map(|it| self.compute(Operation::Query(it, dimension)));
            if id == Query::GlobalId {
                let offset = self.compute(Operation::Query(Query::Offset, dimension));
                own = self.compute(binary(Operator::Subtract, own, offset));
            }
            linear = self.compute(binary(Operator::Multiply, linear, size));
            linear = self.compute(binary(Operator::Add, linear, own));
        }
        linear
    }
}
