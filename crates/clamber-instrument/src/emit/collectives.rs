//! The builtins that a work-group or a sub-group calls together, and its votes.

use super::hook::PointerUse;
use super::memory_checks::address;
use super::{Body, CORE};
use crate::Space;
use crate::analysis::{Builtin, ExecutionScope};
use crate::model::{Role, Storage};
use crate::syntax::{Kind, Node};

/// The start of the names of the device functions for a scope.
pub(super) fn prefix(scope: ExecutionScope) -> &'static str {
    match scope {
        ExecutionScope::WorkGroup => "_ck",
        _ => "_ck_sub_group",
    }
}

/// The device function that notes the passing of a barrier.
pub(super) fn passed(barrier: &Node) -> &'static str {
    match Builtin::called_by(barrier) {
        Some(Builtin::SubGroupBarrier) => "_ck_passed_sub_group_barrier",
        _ => "_ck_passed_barrier",
    }
}

impl<'a> Body<'a, '_> {
    pub fn scope_within(&self, node: &Node) -> ExecutionScope {
        self.analysis.calls.scope_within(self.instance, node)
    }

    /// A vote among those that must go through `node` together.
    pub fn vote(&mut self, node: &Node, yes: &str) -> String {
        if self.analysis.calls.needs_group(self.scope_within(node)) {
            self.writer.votes = true;
            format!("_ck_vote({CORE}, {yes})")
        } else {
            format!("_ck_sub_group_vote({CORE}, {yes})")
        }
    }

    /// `value`, with a check that all who call the builtin `name` together pass the same value.
    pub fn required_uniform(&mut self, call: &Node, name: &str, value: String) -> String {
        if !self.writer.checks.barriers {
            return value;
        }
        let scope = self.analysis.calls.scope(self.instance, call);
        self.writer.votes |= scope == ExecutionScope::WorkGroup;
        let site = self.site_at(call, &call.span, "arguments", Role::Control, name);
        self.writer.sites.all[site].is_of_sub_group = scope < ExecutionScope::WorkGroup;
        let prefix = prefix(scope);
        format!("{prefix}_require_uniform({CORE}, {value}, {site}, {site})")
    }

    pub fn barrier(&mut self, call: &'a Node, name: &str) -> String {
        let given = call.first_argument();
        let (id, mut flags) = (call.id, self.expression(given));
        let mut fences = format!("_ck_flags{id}");
        if given.constant().is_none() {
            flags = self.required_uniform(call, name, flags);
            // Rusticl aborts on flags that are not constant, and to fence more does no harm.
            if !(self.analysis.regions.iter()).any(|it| it.storage == Storage::Image) {
                fences = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE".into();
            }
        }
        self.substitutes.insert(given.id, fences);
        format!(
            "({{ const cl_mem_fence_flags _ck_flags{id} = {flags}; {}; _ck_spacer(); \
             {}({CORE}, _ck_flags{id}); }})",
            self.spliced(call),
            passed(call)
        )
    }

    /// A call that takes values from other work-items.
    pub fn collective(&mut self, call: &'a Node, name: &str) -> String {
        if name.ends_with("_group_broadcast") {
            let ids = call.arguments().iter().skip(1);
            for id in ids.filter(|it| !matches!(it.bare().kind, Kind::Constant(_))) {
                let value = format!("({})", self.expression(id));
                let agreed = self.required_uniform(call, name, value);
                let agreed = format!("(({}){agreed})", id.ty.name);
                self.substitutes.insert(id.id, agreed);
            }
        }
        let (id, original, text) = (call.id, self.original(call), self.spliced(call));
        if !self.writer.checks.predicates_all || call.ty.bytes == 0 {
            return text;
        }
        format!(
            "({{ __typeof__({original}) _ck_result{id} = {text}; _ck_spacer(); _ck_result{id}; }})"
        )
    }

    /// Replaces a block read or write with the accesses that it stands for. Each work-item has the
    /// element at its own lane, and those at multiples of the sub-group's width after that.
    pub fn block_access(&mut self, call: &'a Node, name: &str) -> String {
        let (id, pointer, stored) = (call.id, call.first_argument(), call.arguments().get(1));
        let (Some(access), Some(object)) = (self.instrumented(pointer), pointer.ty.pointee())
        else {
            return self.collective(call, name);
        };
        let values = stored.map_or(&call.ty, |it| &it.ty);
        let (_, count) = values.components();
        let (space, element) = (object.space.unwrap_or(Space::Global), &object.name);
        let ty = format!("__{} {element} *", space.name());
        let (start, given) = (format!("_ck_block{id}"), self.expression(pointer));
        // All go on from the first work-item's pointer, so that one cause makes one finding.
        let low_bits = format!("(uint){}", address(space, &start));
        let agreed = self.required_uniform(call, name, low_bits.clone());
        let first = format!(
            "{ty}{start} = ({ty})({given}); {start} += (int)({agreed} - {low_bits}) / {};",
            object.bytes
        );
        let base = self.hook.at_base(access, &start, start.clone());
        let index = "(get_sub_group_local_id() + _ck_i * get_max_sub_group_size())";
        let place = self.pointer(PointerUse {
            // As `cl_intel_subgroups` and `cl_intel_subgroup_local_block_io` require.
            alignment: match (space, stored) {
                (Space::Global, None) => object.alignment.max(4),
                _ => 16,
            },
            lead: format!("{index} * {}", object.bytes),
            ..PointerUse::new(access, ty, format!("({base}) + {index}"), object)
        });
        let (all, own) = (
            format!("{} _ck_values{id}", values.name),
            format!("((__private {element} *)&_ck_values{id})[_ck_i]"),
        );
        let each = format!("for (uint _ck_i = 0; _ck_i < {count}; _ck_i++)");
        match stored.map(|it| self.expression(it)) {
            Some(value) => format!("({{ {first} {all} = ({value}); {each} *{place} = {own}; }})"),
            None => format!("({{ {first} {all}; {each} {own} = *{place}; _ck_values{id}; }})"),
        }
    }
}
