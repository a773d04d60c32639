//! Data races: which of them count, and who the two sides are.

use clamber_report::{Check, Finding, Kind, Location, SAME_MEMORY};

use super::names::WorkItem;
use super::{Explainer, headers};
use crate::analysis::ExecutionScope;
use crate::ids::{RegionId, SiteId};
use crate::model::{FenceFlag, Mode, Region, Site};
use crate::record::Fault;
use crate::{Space, layout};

/// The two sides of a race. The later one noticed it.
pub(super) struct Race<'a> {
    pub region: &'a Region,
    /// What a barrier needs in order to cover it.
    pub flag: FenceFlag,
    pub later: &'a Site,
    pub earlier: &'a Site,
    pub is_within_group: bool,
    /// Whether they are in different sub-groups of one group, in a kernel that synchronises those.
    pub is_across_sub_groups: bool,
}

impl Race<'_> {
    pub fn either(&self, test: impl Fn(&Site, &Site) -> bool) -> bool {
        test(self.later, self.earlier) || test(self.earlier, self.later)
    }

    /// Whether both sides hold one lock.
    pub fn is_under_lock(&self) -> bool {
        !self
            .earlier
            .idioms
            .locks
            .is_disjoint(&self.later.idioms.locks)
    }

    /// Whether `CLAMBER_CRITICAL` would order it, were the data volatile.
    fn is_stale(&self) -> bool {
        self.is_idiom() && self.is_under_lock() && self.either(|it, _| it.idioms.may_be_stale)
    }

    /// Whether two atomics would not race, were their scope the device.
    fn is_scope_too_narrow(&self) -> bool {
        self.either(|one, other| one.narrow_scope.is_some() && other.mode().is_atomic())
    }

    /// Whether it is a release and an acquire made of fences and atomics, as in a lock.
    fn is_idiom(&self) -> bool {
        if self.is_scope_too_narrow() {
            return false;
        }
        let earlier = &self.earlier.idioms;
        let releases = if self.is_within_group {
            &earlier.releases_to_group
        } else {
            &earlier.releases_to_others
        };
        !releases.is_disjoint(&self.later.idioms.guards)
            || self.either(|one, other| one.mode().is_atomic() && other.idioms.is_reset)
    }
}

impl Site {
    /// The kinds of access that a shadow word may record it as.
    fn used_as(&self) -> u32 {
        match self.mode() {
            _ if self.narrow_scope.is_some() => {
                layout::AS_ATOMIC | layout::AS_READ | layout::AS_WRITE
            }
            Mode::Read | Mode::AtomicRead => layout::AS_READ,
            // A compare-and-swap that fails only reads.
            Mode::AtomicUpdate => layout::AS_ATOMIC | layout::AS_READ,
            Mode::AtomicWrite => layout::AS_ATOMIC,
            _ => layout::AS_WRITE,
        }
    }
}

impl Explainer<'_> {
    /// The sides of a fault that is a race, and who made the earlier access.
    pub(super) fn sides<'a>(
        &'a self,
        fault: &Fault,
        later: &'a Site,
    ) -> Option<(Race<'a>, String)> {
        let id = RegionId::from(fault.detail as usize % (1 << layout::KEY_BITS));
        let (region, earlier) = (self.region(id)?, self.earlier(fault, id, later)?);
        let me = self.reporter(fault);
        let (other, is_within_group) = self.other(fault, region, earlier, me);
        let race = Race {
            region,
            flag: match region.space {
                Space::Local => FenceFlag::Local,
                _ if self.plan.options[id] & layout::NEEDS_IMAGE_FENCE != 0 => FenceFlag::Image,
                _ => FenceFlag::Global,
            },
            later,
            earlier,
            is_within_group,
            is_across_sub_groups: (fault.detail >> layout::KEY_BITS) & layout::ACROSS_SUB_GROUPS
                != 0,
        };
        Some((race, other))
    }

    /// For a race that one change to a lock or its data would mend, the data's name. All such races
    /// on it have one cause.
    pub fn locked_data(&self, fault: &Fault) -> Option<&str> {
        if ![layout::RACE, layout::SAME_VALUE].contains(&fault.kind) {
            return None;
        }
        let (race, _) = self.sides(fault, self.site(fault.site)?)?;
        let is_at_fault = race.is_stale() || (race.is_under_lock() && !race.is_idiom());
        is_at_fault.then_some(&race.region.name)
    }

    pub fn race(&self, fault: &Fault, later: &Site) -> Option<Finding> {
        let (race, other) = self.sides(fault, later)?;
        let (region, earlier, me) = (race.region, race.earlier, self.reporter(fault));
        let (is_idiom, is_stale) = (race.is_idiom(), race.is_stale());
        let is_excused = is_idiom && !is_stale && !self.kernel.settings.strict;
        if is_excused || !race.either(|it, _| it.mode().writes()) {
            return None;
        }
        let is_same = fault.kind == layout::SAME_VALUE && earlier.mode() == Mode::Write;
        let is_pretest = !race.is_scope_too_narrow()
            && race.either(|one, other| {
                (one.idioms.is_pretest || one.idioms.is_speculative) && other.mode().is_atomic()
            });

        let mut names = vec![region.name_at(later)];
        let alias = self.alias(&race);
        names.extend(alias.map(|it| it.name_at(earlier)));
        names.sort();
        let names = names.join(" and ");
        let barrier = self.partial_barrier(&race).filter(|_| !is_same);
        let is_widened = race.either(|it, _| it.is_widening);
        let (message, help) = if is_widened {
            let help = "NVIDIA's compiler rewrites the whole vector for a store to some of its \
                        components, and so loses a store to the others: store each through a pointer \
                        to the component's type, as in `((global float *)v)[4 * i + 1]`";
            (
                format!("work-items store to different components of one vector in {names}"),
                help.into(),
            )
        } else if race.is_scope_too_narrow() {
            let scopes = [earlier, later]
                .into_iter()
                .filter_map(|it| it.narrow_scope);
            let sharers = match scopes.min() {
                _ if !race.is_within_group => "work-groups",
                Some(ExecutionScope::SubGroup) => "sub-groups",
                _ => "work-items",
            };
            let scope = match region.space {
                Space::Local => "memory_scope_work_group",
                _ => "memory_scope_device",
            };
            (
                format!("{sharers} share {names} through atomics of too narrow a scope"),
                format!(
                    "an atomic is atomic only within its scope: give all that use this memory \
                     `{scope}`"
                ),
            )
        } else if is_stale {
            (
                format!("{names} is shared under `CLAMBER_CRITICAL`, but is not volatile"),
                headers::for_stale(&region.name),
            )
        } else if is_same {
            let harmless = "this is harmless on today's devices; to be exact, let one work-item \
                            store it, or use `atomic_xchg`";
            let purpose = || {
                self.for_purpose(&race)
                    .filter(|_| !(is_idiom && race.is_under_lock()))
            };
            let help = self.unused_dimensions(&race).or_else(purpose);
            (
                format!("work-items store the same value in {names}"),
                help.unwrap_or(harmless.into()),
            )
        } else if is_pretest && !is_idiom {
            (
                format!("{names} is read while others change it atomically"),
                headers::for_pretest(),
            )
        } else if is_idiom {
            let help = "OpenCL 1.2 does not promise that a fence and an atomic order this, and on \
                        NVIDIA `mem_fence` covers only the work-group; check that the data is \
                        volatile, and that both sides use the same lock or counter";
            (
                format!("{names} is shared through atomics, without a barrier"),
                help.into(),
            )
        } else {
            (
                format!("data race on {names}"),
                self.how_to_order(&race, barrier.is_some(), alias.is_some()),
            )
        };
        let is_harmless_here = is_widened && !self.kernel.device.widens_component_stores;
        let mut finding = Finding::error(Kind::DataRace, message, help)
            .warning_if(is_same || is_idiom || is_pretest || is_harmless_here);
        let mine = format!("{} {} here", later.actor(me), later.verb());
        let theirs = format!("{} {} here", earlier.actor(&other), earlier.verb());
        if later.location == earlier.location {
            let label = match later.verb() == earlier.verb() {
                true => format!("{mine}, as does {}", earlier.actor(&other)),
                false => format!("{mine}, and {theirs}"),
            };
            finding = finding.at(later.location.labelled(label));
        } else {
            finding = finding
                .at(later.location.labelled(mine))
                .at(earlier.location.labelled(theirs));
        }
        let unfenced = match race.flag {
            FenceFlag::Image => "this barrier does not fence images".into(),
            _ => format!("this barrier does not fence {} memory", region.space.name()),
        };
        finding
            .locations
            .extend(barrier.map(|it| it.labelled(&unfenced)));
        let place = if race.is_across_sub_groups {
            format!("they are in different sub-groups of {}", me.group_name())
        } else if race.is_within_group {
            format!("both are in {}", me.group_name())
        } else {
            "they are in different work-groups".into()
        };
        let element = self.object_at(region, fault.first);
        let usage = match is_widened {
            true => format!("one stores {element}, and the other may write its old value back"),
            false => format!("both use {element}"),
        };
        let space = region.space.name();
        (finding.notes).push(format!("{usage}, in {space} memory; {place}"));
        finding
            .notes
            .extend(alias.map(|_| format!("{names} {SAME_MEMORY}")));
        Some(finding)
    }

    /// The site of the earlier access. A shadow word has room for two sites and three kinds of
    /// access. If it has lost the site that matters, this is the nearest site of the right kind.
    fn earlier(&self, fault: &Fault, region: RegionId, later: &Site) -> Option<&Site> {
        let (named, conflict) = (
            self.site(fault.other_site())?,
            fault.detail >> layout::KEY_BITS,
        );
        let is_named = fault.other_site() != SiteId::NONE && conflict & named.used_as() != 0;
        if is_named || named.idioms.is_speculative {
            return Some(named);
        }
        let fits = |it: &&Site| {
            it.regions.contains(&region) && conflict & it.used_as() != 0 && !it.is_widening
        };
        let sites = self.model.sites.iter().filter(fits);
        sites
            .min_by_key(|it| it.time.distance(later.time))
            .or(Some(named))
    }

    /// Who made the earlier access, and whether they are of the same group as `me`. The shadow word
    /// names the first work-item to use it since a barrier, which is not always that one.
    fn other(
        &self,
        fault: &Fault,
        region: &Region,
        earlier: &Site,
        me: WorkItem,
    ) -> (String, bool) {
        let (word, tag) = (fault.second as u32, fault.second >> self.kernel.tag_at());
        let named = match region.space {
            Space::Local => self.member(fault, me.group, tag % (1 << layout::ITEM_BITS)),
            _ => self.work_item(fault, tag % (1 << self.plan.id_bits)),
        };
        let has_other_groups = word & layout::MANY_GROUPS != 0
            && self.model.synchronises
            && region.space != Space::Local;
        match named.group == me.group {
            true if has_other_groups => ("a work-item of another group".into(), false),
            is_same_group if named != me && word & earlier.used_as() != 0 => {
                (named.to_string(), is_same_group)
            }
            true => ("another work-item".into(), true),
            false => (format!("a work-item of {}", named.group_name()), false),
        }
    }

    /// The other name under which the earlier access reached the same allocation.
    fn alias(&self, race: &Race) -> Option<&Region> {
        let root = |region| Some(self.plan.launch.buffer(region)?.root);
        let mut regions = race
            .earlier
            .regions
            .iter()
            .filter_map(|&it| self.region(it));
        if regions.clone().any(|it| std::ptr::eq(it, race.region)) {
            return None;
        }
        regions.find(|it| root(it).is_some() && root(it) == root(race.region))
    }

    /// A barrier that would have ordered the two sides, had it the right flag.
    fn partial_barrier(&self, race: &Race) -> Option<&Location> {
        let (one, other) = (race.earlier.time, race.later.time);
        let mut barriers = self.model.partial_barriers.iter();
        let found = barriers
            .find(|it| it.0 == race.flag && (one.min(other)..one.max(other)).contains(&it.1));
        found.filter(|_| race.is_within_group).map(|it| &it.2)
    }

    pub fn copy_not_awaited(&self, fault: &Fault, site: &Site) -> Finding {
        let message = "the kernel ends before a copy is known to have finished";
        let help = "call `wait_group_events` with the copy's event before the kernel returns";
        let label = format!("{} never waits for this", self.reporter(fault).group_name());
        Finding::error(Kind::DataRace, message, help).at(site.location.labelled(label))
    }

    /// An access to what an asynchronous copy is still using.
    pub fn early_use(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (region, copy) = (
            self.region(RegionId::from(fault.detail as usize))?,
            self.site(fault.other_site())?,
        );
        let element = self.object_at(region, fault.first);
        let finding = Finding::error(
            Kind::DataRace,
            format!("data race on `{}` with an unfinished copy", region.name),
            "call `wait_group_events` with the copy's event before this access",
        );
        let label = format!(
            "{} {} {element}",
            site.actor(self.reporter(fault)),
            site.verb()
        );
        let theirs = format!("this copy {} it, and has not been waited for", copy.verb());
        let finding = finding
            .at(site.location.labelled(label))
            .at(copy.location.labelled(theirs));
        self.has(Check::Races).then_some(finding)
    }
}
