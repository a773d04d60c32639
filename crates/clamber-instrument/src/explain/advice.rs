//! What would order the two sides of a data race.

use super::race::Race;
use super::{Explainer, headers};
use crate::Space;
use crate::model::{Mode, Role, Site};

impl Explainer<'_> {
    /// Whether both sides are parts of `x += y`, or of `x = f(x)`.
    fn is_shared_update(&self, race: &Race) -> bool {
        let has_match = |site: &Site, mode| {
            let mut sites = self.model.sites.iter();
            sites.any(|it| {
                it.role == Role::Access(mode)
                    && it.subject == site.subject
                    && it.regions == site.regions
            })
        };
        let updates = |site: &Site| match site.role {
            Role::Access(Mode::Update) => true,
            Role::Access(Mode::Write) => has_match(site, Mode::Read),
            _ => false,
        };
        race.either(|one, other| {
            updates(one) && (other.mode().writes() || other.subject == one.subject)
        })
    }

    /// The advice for two sides that seem meant as a lock's data, a flag, or a search for the best.
    pub fn for_purpose(&self, race: &Race) -> Option<String> {
        let is_on_flag = race.region.space == Space::Global
            && race.either(|one, other| {
                one.idioms.sets_flag && (other.idioms.sets_flag || other.idioms.polls_flag)
            });
        let (earlier, later) = (race.earlier, race.later);
        if race.is_under_lock() {
            Some(headers::for_locked(&race.region.name))
        } else if is_on_flag {
            Some(headers::for_flag())
        } else if earlier.idioms.is_argmin
            && later.idioms.is_argmin
            && earlier.subject == later.subject
        {
            Some(headers::for_argmin(race.region.space))
        } else {
            None
        }
    }

    /// The advice for a kernel that was written for one dimension, if it was launched in more.
    pub fn unused_dimensions(&self, race: &Race) -> Option<String> {
        let launch = &self.plan.launch;
        (race.region.own_element.is_some() && launch.global[1..] != [1, 1]).then(|| {
            format!(
                "the launch has {} dimensions, but the index is `get_global_id(0)` alone: launch in \
                 one dimension, or work the others into the index",
                launch.dimensions
            )
        })
    }

    /// `has_barrier` says that one with the wrong flags stands between the sides, and `has_alias`
    /// that they use different arguments.
    pub fn how_to_order(&self, race: &Race, has_barrier: bool, has_alias: bool) -> String {
        let (name, is_local) = (&race.region.name, race.region.space == Space::Local);
        let flag = race.flag.name();
        let (earlier, later) = (race.earlier, race.later);
        let modes = [earlier.mode(), later.mode()];
        let shares_signal = !later.idioms.guards.is_disjoint(&earlier.idioms.guards);
        let could_use_barrier = race.is_within_group && (self.model.synchronises || is_local);
        let is_one_line = earlier.location.line == later.location.line;
        if has_barrier {
            format!("add `{flag}` to the barrier's flags")
        } else if has_alias {
            "pass separate buffers, so that the kernel does not write what it still has to read"
                .into()
        } else if let Some(advice) = self.unused_dimensions(race) {
            advice
        } else if let Some(advice) = self.for_purpose(race) {
            advice
        } else if shares_signal && earlier.idioms.releases_to_group.is_empty() {
            headers::for_unfenced(flag)
        } else if self.is_shared_update(race) {
            headers::for_update(&race.region.element, race.region.space)
        } else if modes == [Mode::Write; 2] {
            headers::for_stores(name, race.region.space)
        } else if race.is_across_sub_groups {
            format!(
                "put `barrier({flag})` between the two accesses: `sub_group_barrier` orders only \
                 the work-items of one sub-group"
            )
        } else if race.is_within_group && self.model.syncs_sub_groups {
            format!(
                "put `sub_group_barrier({flag})` between the two accesses, or `barrier({flag})` if \
                 other sub-groups share the data; in a loop, also between one turn and the next"
            )
        } else if could_use_barrier && is_one_line {
            format!(
                "read into a private variable, call `barrier({flag})` outside any condition on the \
                 work-item, and only then write"
            )
        } else if could_use_barrier {
            format!(
                "put `barrier({flag})` between the two accesses; in a loop, also between one turn \
                 and the next"
            )
        } else if modes.iter().any(|mode| mode.is_atomic()) {
            headers::for_test_then_change(&race.region.element, race.region.space)
        } else {
            "write to a second buffer, or move the later step into a kernel of its own; a barrier \
             would order only the work-items of one group"
                .into()
        }
    }
}
