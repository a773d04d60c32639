//! Calls to the builtins that use memory or order it.

use super::guard::{Use, address};
use super::{Body, CORE};
use crate::analysis::Builtin;
use crate::model::Role;
use crate::syntax::{Kind, Node};
use crate::{Space, layout};

impl<'a> Body<'a, '_> {
    pub fn builtin(&mut self, call: &'a Node) -> String {
        let Kind::Builtin(name) = &call.kind else {
            unreachable!("it is a builtin")
        };
        let arguments = &call.children;
        match Builtin::of(name, arguments) {
            Builtin::Barrier => {
                let (id, flags) = (call.id, self.expression(&arguments[0]));
                self.substitutes
                    .insert(arguments[0].id, format!("_ck_flags{id}"));
                return format!(
                    "({{ const cl_mem_fence_flags _ck_flags{id} = {flags}; {}; \
                     _ck_passed_barrier({CORE}, _ck_flags{id}); }})",
                    self.spliced(call)
                );
            }
            // The mask changes nothing, but shows the compiler that a subscript is in range.
            Builtin::Identity if name == "get_local_id" => {
                if let Some(dimension @ 0..3) = arguments[0].constant() {
                    return format!("(get_local_id({dimension}) & _CK_LOCAL_MASK{dimension})");
                }
            }
            Builtin::AsyncCopy if self.writer.checks.memory => return self.copy(call),
            Builtin::Wait if self.writer.checks.memory => {
                let (id, count) = (call.id, self.expression(&arguments[0]));
                let events = self.expression(&arguments[1]);
                self.writer.has_copies = true;
                return format!(
                    "({{ const int _ck_count{id} = {count}; const uint *_ck_events{id} = {events}; \
                     for (int _ck_i = 0; _ck_i < _ck_count{id}; _ck_i++) \
                     _ck_end_copies(_ck->core.copies, _ck_events{id}[_ck_i]); }})"
                );
            }
            Builtin::Vector {
                elements, stride, ..
            } => {
                if let [.., offset, pointer] = &arguments[..]
                    && let Some(access) = self.watched(pointer)
                {
                    let step = format!(" + (size_t)({}) * {stride}", self.expression(offset));
                    self.substitutes.insert(offset.id, "0".into());
                    self.substitute_pointer(pointer, access, &step, elements);
                }
            }
            _ => {
                for pointer in arguments.iter().filter(|it| it.ty.pointee().is_some()) {
                    if let Some(access) = self.watched(pointer) {
                        self.substitute_pointer(pointer, access, "", 1);
                    }
                }
            }
        }
        self.spliced(call)
    }

    fn substitute_pointer(&mut self, pointer: &'a Node, access: usize, step: &str, elements: u64) {
        let Some(object) = pointer.ty.pointee() else {
            return;
        };
        let base = self.remembering_base(pointer, access);
        let text = self.checked(Use {
            access,
            ty: format!("__typeof__(({}) + 0)", self.original(pointer)),
            pointer: format!("({base}){step}"),
            object,
            objects: elements,
            pieces: vec![(0, (object.bytes * elements).to_string())],
            mode: 0,
            digest: "0",
        });
        self.substitutes.insert(pointer.id, text);
    }

    /// The group shares out the elements, between two barriers that do not count as the user's.
    fn copy(&mut self, call: &'a Node) -> String {
        self.writer.has_copies = true;
        let (id, given) = (call.id, &call.children);
        let count = self.expression(&given[2]);
        let stride = if given.len() > 4 {
            self.expression(&given[3])
        } else {
            "1".into()
        };
        let event = self.expression(&given[given.len() - 1]);
        let (mut start, mut elements, mut end) = (String::new(), Vec::new(), String::new());
        let mut digest = format!("(ulong)_ck_count{id} * 65599 + _ck_stride{id}");
        for pointer in &given[..2] {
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
            if let Some(access) = self.watched(pointer) {
                self.substitutes.insert(pointer.id, name.clone());
                let base = self.remembering_base(pointer, access);
                element = self.checked(Use {
                    access,
                    ty,
                    pointer: format!("({base}) + _ck_i * {stride}"),
                    object,
                    objects: 1,
                    pieces: vec![(0, object.bytes.to_string())],
                    mode: layout::COPY | layout::PADDED,
                    digest: "0",
                });
                end += &format!(
                    "_ck_begin_copy(_ck->core.copies, _ck_event{id}, {}, {stride}, _ck_count{id}, {}, {}, {}, {}); ",
                    address(space, &name),
                    object.bytes,
                    self.writer.access_site(access),
                    self.mode(access),
                    space == Space::Local,
                );
            }
            elements.push(format!("*({element})"));
        }
        let mut agreement = String::new();
        let access = self.analysis.access(self.instance, &given[0]);
        if self.writer.checks.barriers && access.is_some_and(|it| self.analysis.varies(it)) {
            self.writer.votes = true;
            let site = self.site(call, "collective", Role::Control);
            agreement = format!("_ck_agree({CORE}, {digest}, {site}, {site}); ");
        }
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        format!(
            "({{ {start}const size_t _ck_count{id} = {count}, _ck_stride{id} = {stride}; \
             uint _ck_event{id} = {event}; if (!_ck_event{id}) _ck_event{id} = ++_ck->core.copies->events; \
             {agreement}{barrier} for (size_t _ck_i = _ck->core.local_id; _ck_i < _ck_count{id}; _ck_i += _ck->core.local_size) \
             {}; {barrier} {end}_ck_event{id}; }})",
            elements.join(" = ")
        )
    }
}
