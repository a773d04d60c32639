//! Asynchronous copies, and the waits for them. `device/copies.cl` keeps those that are pending.

use super::hook::{PointerUse, UseKind};
use super::memory_checks::{address, mode_bits};
use super::{Body, CORE};
use crate::Space;
use crate::analysis::{Builtin, CopyArguments};
use crate::ids::{AccessId, RegionId};
use crate::model::{Mode, Role};
use crate::syntax::Node;

impl<'a> Body<'a, '_> {
    pub fn follows_copies(&self) -> bool {
        self.writer.checks.memory || self.writer.checks.barriers
    }

    /// Whether the kernel has a copy or a wait that the checks replace.
    pub fn numbers_events(&self) -> bool {
        let mut uses_event = |it: &Node| {
            matches!(
                Builtin::called_by(it),
                Some(Builtin::AsyncCopy | Builtin::Wait)
            )
        };
        let mut instances = self.analysis.calls.instances.keys();
        self.follows_copies() && instances.any(|it| self.analysis.body(it).any(&mut uses_event))
    }

    pub fn wait(&mut self, call: &'a Node, name: &str) -> String {
        self.writer.has_copies = true;
        let [count, list] = call.arguments() else {
            unreachable!("it takes a count and a list")
        };
        let (id, count, events) = (call.id, self.expression(count), self.expression(list));
        let (ty, mut bounds) = ("const __private size_t *", String::new());
        if let (Some(access), Some(object)) = (self.instrumented(list), list.ty.pointee()) {
            let start = format!("_ck_events{id}");
            let base = self.hook.at_base(access, &start, start.clone());
            let checked = self.pointer(PointerUse {
                ranges: vec![(0, None)],
                ..PointerUse::new(access, ty.into(), format!("({base}) + _ck_i"), object)
            });
            bounds = format!(
                "for (int _ck_i = 0; _ck_i < _ck_count{id}; _ck_i++) \
                 if ({checked} != {start} + _ck_i) {{ {start} = 0; break; }}"
            );
        }
        let site = self.site_at(call, &call.span, "events", Role::Control, name);
        let agreement = self.required_uniform(call, name, format!("_ck_digest{id}"));
        format!(
            "({{ const int _ck_count{id} = {count}; {ty}_ck_events{id} = ({ty})({events}); {bounds} \
             const ulong _ck_digest{id} = _ck_wait({CORE}, _ck_events{id}, _ck_count{id}, {site}); \
             (void){agreement}; }})"
        )
    }

    /// A condition that holds unless a side of a copy only reads a buffer that nothing writes.
    fn may_race(&self, access: AccessId) -> String {
        let (regions, access) = (&self.analysis.regions, &self.analysis.accesses[access]);
        let is_buffer =
            |&it: &RegionId| regions[it].argument.is_some() && regions[it].space == Space::Global;
        if access.mode.writes() || !access.regions.iter().all(is_buffer) {
            return "true".into();
        }
        let options = access.regions.iter().map(|it| format!(" | _CK_R{it}"));
        format!("(0{}) & _CK_MAY_BE_WRITTEN", options.collect::<String>())
    }

    /// Replaces an asynchronous copy with a loop that divides the elements among the work-items.
    /// The barriers around it do not order the user's accesses.
    pub fn copy(&mut self, call: &'a Node) -> String {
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
                    kind: UseKind::AsyncCopy,
                    has_padding: true,
                    ..PointerUse::new(access, ty, format!("({base}) + _ck_i * {stride}"), object)
                });
                end += &format!(
                    "if ({}) _ck_begin_copy({CORE}, _ck_event{id}, {}, {stride}, _ck_count{id}, {}, {}, {}, {}); ",
                    self.may_race(access),
                    address(space, &name),
                    object.bytes,
                    self.writer.sites.of_access(access),
                    mode_bits(self.analysis, self.writer.checks, access),
                    space == Space::Local,
                );
            }
            elements.push(format!("*({element})"));
        }
        if self.instrumented(given.target).is_none() {
            // Its event is pending all the same.
            end += &format!("_ck_begin_copy({CORE}, _ck_event{id}, 0, 0, 0, 0, 0, 0, 0); ");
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
             {}; {barrier} {end}(size_t)_ck_event{id}; }})",
            elements.join(" = ")
        )
    }
}
