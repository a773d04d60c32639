//! Calls to the builtins that use memory or order it.

use super::Body;
use super::hook::{PointerUse, UseKind};
use crate::analysis::{Atomic, AtomicArguments, Builtin};
use crate::ids::AccessId;
use crate::syntax::{Kind, Node};

impl<'a> Body<'a, '_> {
    pub fn builtin(&mut self, call: &'a Node) -> String {
        let Kind::Builtin(name) = &call.kind else {
            unreachable!("it is a builtin")
        };
        let arguments = call.arguments();
        let follows_copies = self.follows_copies();
        match Builtin::of(name, arguments) {
            Builtin::Barrier | Builtin::SubGroupBarrier => return self.barrier(call, name),
            Builtin::Collective { .. } => return self.collective(call, name),
            Builtin::Block(mode) if call.first_argument().ty.pointee().is_none() => {
                return self.pixel(call, name, mode.writes());
            }
            Builtin::Block(_) => return self.block_access(call, name),
            // The mask changes nothing, but shows the compiler that a subscript is in range.
            Builtin::WorkItemId if name == "get_local_id" => {
                if let Some(dimension @ 0..3) = call.first_argument().constant() {
                    return format!("(get_local_id({dimension}) & _CK_LOCAL_MASK{dimension})");
                }
            }
            Builtin::AsyncCopy if follows_copies => return self.copy(call),
            Builtin::Wait if follows_copies => return self.wait(call, name),
            Builtin::AsyncCopy | Builtin::Wait => {}
            Builtin::Image(writes) => return self.pixel(call, name, writes),
            Builtin::Atomic(Atomic::CompareSwap) if self.tracks_stores(call.first_argument()) => {
                return self.compare_swap(call);
            }
            Builtin::Vector {
                elements,
                stride,
                is_aligned,
                ..
            } => {
                if let [.., offset, pointer] = arguments
                    && let Some(access) = self.instrumented(pointer)
                {
                    let step = format!(" + (size_t)({}) * {stride}", self.expression(offset));
                    self.substitutes.insert(offset.id, "0".into());
                    let aligned = if is_aligned { stride } else { 1 };
                    let shape = (elements, aligned);
                    let text = self.argument(pointer, access, &step, shape, UseKind::Plain);
                    self.substitutes.insert(pointer.id, text);
                }
            }
            _ => {
                for pointer in arguments.iter().filter(|it| it.ty.pointee().is_some()) {
                    if let Some(access) = self.instrumented(pointer) {
                        self.substitute_pointer(pointer, access);
                    }
                }
            }
        }
        self.spliced(call)
    }

    fn substitute_pointer(&mut self, pointer: &'a Node, access: AccessId) {
        let text = self.argument(pointer, access, "", (1, 1), UseKind::Plain);
        self.substitutes.insert(pointer.id, text);
    }

    /// The new text of a pointer to so many `elements`, which start at `step` after it, and at a
    /// multiple of `aligned` of them.
    fn argument(
        &mut self,
        pointer: &'a Node,
        access: AccessId,
        step: &str,
        (elements, aligned): (u64, u64),
        kind: UseKind,
    ) -> String {
        let Some(object) = pointer.ty.pointee() else {
            return self.expression(pointer);
        };
        let base = self.base(pointer, access);
        let ty = format!("__typeof__(({}) + 0)", self.original(pointer));
        self.pointer(PointerUse {
            kind,
            objects: elements,
            ranges: vec![(0, Some(object.bytes * elements))],
            alignment: object.alignment * aligned,
            ..PointerUse::new(access, ty, format!("({base}){step}"), object)
        })
    }

    /// A compare-and-swap is checked as a read, and then as a write if it has succeeded.
    fn compare_swap(&mut self, call: &'a Node) -> String {
        let AtomicArguments {
            pointer, operand, ..
        } = AtomicArguments::of(call.arguments());
        let (id, expected) = (call.id, operand.expect("it compares with something"));
        let access = self.instrumented(pointer).expect("its stores are tracked");
        let (cell, safe) = (format!("_ck_cell{id}"), format!("_ck_safe{id}"));
        let address = self.expression(pointer);
        let [read, write] = [UseKind::Comparison, UseKind::Swap].map(|kind| {
            self.substitutes.insert(pointer.id, cell.clone());
            self.argument(pointer, access, "", (1, 1), kind)
        });
        self.substitutes.insert(pointer.id, safe.clone());
        let result = format!("__typeof__({})", self.original(call));
        let (mut before, mut success) = (String::new(), format!("_ck_found{id}"));
        // OpenCL C 2.0's takes a pointer to what it expects, and returns whether it found that.
        if expected.ty.pointee().is_none() {
            before = format!(
                "const {result} _ck_expected{id} = {};",
                self.expression(expected)
            );
            success += &format!(" == _ck_expected{id}");
            self.substitutes
                .insert(expected.id, format!("_ck_expected{id}"));
        } else if let Some(access) = self.instrumented(expected) {
            self.substitute_pointer(expected, access);
        }
        format!(
            "({{ __typeof__(({}) + 0) {cell} = {address}, {safe} = {read}; {before} \
             const {result} _ck_found{id} = {}; \
             if ({success} && {safe} == {cell}) (void){write}; _ck_found{id}; }})",
            self.original(pointer),
            self.spliced(call)
        )
    }
}
