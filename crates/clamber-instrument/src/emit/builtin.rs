//! Calls to the builtins that use memory or order it.

use super::hook::{PointerUse, UseKind};
use super::memory_checks::{address, mode_bits};
use super::{Body, CORE};
use crate::Space;
use crate::analysis::{Atomic, AtomicArguments, Builtin, CopyArguments};
use crate::ids::AccessId;
use crate::model::{Mode, Role};
use crate::syntax::{Kind, Node};

impl<'a> Body<'a, '_> {
    pub fn builtin(&mut self, call: &'a Node) -> String {
        let Kind::Builtin(name) = &call.kind else {
            unreachable!("it is a builtin")
        };
        let arguments = call.arguments();
        let follows_copies = self.writer.checks.memory || self.writer.checks.barriers;
        match Builtin::of(name, arguments) {
            Builtin::Barrier => {
                let given = call.first_argument();
                let (id, mut flags) = (call.id, self.expression(given));
                if given.constant().is_none() {
                    flags = self.required_uniform(call, name, flags);
                }
                self.substitutes.insert(given.id, format!("_ck_flags{id}"));
                return format!(
                    "({{ const cl_mem_fence_flags _ck_flags{id} = {flags}; {}; _ck_spacer(); \
                     _ck_passed_barrier({CORE}, _ck_flags{id}); }})",
                    self.spliced(call)
                );
            }
            Builtin::Collective if self.writer.checks.predicates_all && call.ty.bytes > 0 => {
                let (id, original, text) = (call.id, self.original(call), self.spliced(call));
                return format!(
                    "({{ __typeof__({original}) _ck_result{id} = {text}; \
                     _ck_spacer(); _ck_result{id}; }})"
                );
            }
            // The mask changes nothing, but shows the compiler that a subscript is in range.
            Builtin::WorkItemId if name == "get_local_id" => {
                if let Some(dimension @ 0..3) = call.first_argument().constant() {
                    return format!("(get_local_id({dimension}) & _CK_LOCAL_MASK{dimension})");
                }
            }
            Builtin::AsyncCopy if follows_copies => return self.copy(call),
            Builtin::Wait if follows_copies => return self.wait(call, name),
            Builtin::AsyncCopy => {}
            Builtin::Image(writes) => return self.pixel(call, name, writes),
            Builtin::Atomic(Atomic::CompareSwap) if self.tracks_stores(call.first_argument()) => {
                return self.compare_swap(call);
            }
            Builtin::Vector {
                elements, stride, ..
            } => {
                if let [.., offset, pointer] = arguments
                    && let Some(access) = self.instrumented(pointer)
                {
                    let step = format!(" + (size_t)({}) * {stride}", self.expression(offset));
                    self.substitutes.insert(offset.id, "0".into());
                    let is_aligned = name.starts_with("vloada") || name.starts_with("vstorea");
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
        self.pointer(PointerUse {
            access,
            ty: format!("__typeof__(({}) + 0)", self.original(pointer)),
            pointer: format!("({base}){step}"),
            object,
            objects: elements,
            ranges: vec![(0, Some(object.bytes * elements))],
            alignment: object.alignment * aligned,
            lead: 0,
            kind,
            is_in_bounds: false,
            has_padding: false,
            stored: None,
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

    /// `value`, with a check that the whole group passes the same value to the builtin `name`.
    fn required_uniform(&mut self, call: &Node, name: &str, value: String) -> String {
        if !self.writer.checks.barriers {
            return value;
        }
        self.writer.votes = true;
        let site = self.site_at(call, &call.span, "arguments", Role::Control, name);
        format!("_ck_require_uniform({CORE}, {value}, {site}, {site})")
    }

    fn wait(&mut self, call: &'a Node, name: &str) -> String {
        self.writer.has_copies = true;
        let [count, events] = call.arguments() else {
            unreachable!("it takes a count and a list")
        };
        let (id, count, events) = (call.id, self.expression(count), self.expression(events));
        let agreement = self.required_uniform(call, name, format!("_ck_digest{id}"));
        format!(
            "({{ const int _ck_count{id} = {count}; const uint *_ck_events{id} = {events}; \
             ulong _ck_digest{id} = 0; \
             for (int _ck_i = 0; _ck_i < _ck_count{id}; _ck_i++) {{ \
             _ck_digest{id} = _ck_digest{id} * 65599 + _ck_events{id}[_ck_i] + 1; \
             _ck_end_copies(_ck->core.copies, _ck_events{id}[_ck_i]); }} (void){agreement}; }})"
        )
    }

    /// Replaces an asynchronous copy with a loop that divides the elements among the work-items.
    /// The barriers around it do not order the user's accesses.
    fn copy(&mut self, call: &'a Node) -> String {
        self.writer.has_copies = true;
        let (id, given) = (call.id, CopyArguments::of(call));
        let count = self.expression(given.count);
        let stride = given.stride.map_or("1".into(), |it| self.expression(it));
        let event = self.expression(given.event);
        let (mut start, mut elements, mut end) = (String::new(), Vec::new(), String::new());
        let mut digest = format!("(ulong)_ck_count{id} * 65599 + _ck_stride{id}");
        for pointer in [given.target, given.source] {
            let Some(object) = pointer.ty.pointee() else {
                continue;
            };
            let (name, space) = (
                format!("_ck_side{}", pointer.id),
                object.space.unwrap_or(Space::Global),
            );
            let ty = format!("__typeof__(({}) + 0)", self.original(pointer));
            let stride = if space == Space::Local {
                "1".into()
            } else {
                format!("_ck_stride{id}")
            };
            start += &format!("{ty} {name} = {}; ", self.expression(pointer));
            digest = format!(
                "({digest}) * 0x9E3779B97F4A7C15UL + {}",
                address(space, &name)
            );
            let mut element = format!("{name} + _ck_i * {stride}");
            if let Some(access) = self.instrumented(pointer) {
                self.substitutes.insert(pointer.id, name.clone());
                let base = self.base(pointer, access);
                element = self.pointer(PointerUse {
                    access,
                    ty,
                    pointer: format!("({base}) + _ck_i * {stride}"),
                    object,
                    objects: 1,
                    ranges: vec![(0, Some(object.bytes))],
                    alignment: object.alignment,
                    lead: 0,
                    kind: UseKind::AsyncCopy,
                    is_in_bounds: false,
                    has_padding: true,
                    stored: None,
                });
                end += &format!(
                    "_ck_begin_copy(_ck->core.copies, _ck_event{id}, {}, {stride}, _ck_count{id}, {}, {}, {}, {}); ",
                    address(space, &name),
                    object.bytes,
                    self.writer.sites.of_access(access),
                    mode_bits(self.analysis, self.writer.checks, access),
                    space == Space::Local,
                );
            }
            elements.push(format!("*({element})"));
        }
        let mut agreement = String::new();
        let access = self.analysis.access(self.instance, given.target);
        if self.writer.checks.barriers && access.is_some_and(|it| self.analysis.varies(it)) {
            self.writer.votes = true;
            let site = self.site(call, "arguments", Role::Copy(Mode::Write));
            agreement = format!("_ck_require_uniform({CORE}, {digest}, {site}, {site}); ");
        }
        let barrier = "_ck_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        format!(
            "({{ {start}const size_t _ck_count{id} = {count}, _ck_stride{id} = {stride}; \
             uint _ck_event{id} = {event}; if (!_ck_event{id}) _ck_event{id} = ++_ck->core.copies->events; \
             {agreement}{barrier} for (size_t _ck_i = _ck->core.local_id; _ck_i < _ck_count{id}; _ck_i += _ck->core.local_size) \
             {}; {barrier} {end}_ck_event{id}; }})",
            elements.join(" = ")
        )
    }
}
