//! Which memory is filled in an order that atomic operations choose.
//!
//! The result of a counter is a ticket. An append uses one for where a value goes, and a ranking for
//! the value. A work queue uses the same one for both, and ends the same in any order.
//!
//! Any order is right only in one list with one counter. Where there are several, as in buckets or a
//! hash table, a value in the wrong one would look like another order too.

use std::collections::{BTreeSet, HashSet};

use super::pointers::Cell;
use super::purposes::are_alike;
use super::{Access, Analysis, Atomic};
use crate::Space;
use crate::ids::{AccessId, FactId, RegionId};
use crate::syntax::{Kind, Node};

/// How atomic operations choose the order of a region's values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    /// The result of this one says where each goes.
    Placed(AccessId),
    /// The values are the results of this one.
    Ranked(AccessId),
}

/// What some facts are computed from.
#[derive(Default)]
struct Origins {
    /// The atomic operations that gave tickets.
    tickets: BTreeSet<AccessId>,
    /// The values from global memory that differ between work-items.
    data: BTreeSet<FactId>,
}

impl Analysis<'_> {
    fn atomic_at(&self, fact: FactId) -> Option<(AccessId, &Access<'_>)> {
        let id = self.graph.facts[fact].access?;
        self.accesses[id]
            .is_atomic()
            .then(|| (id, &self.accesses[id]))
    }

    /// The search passes through the decisions that `follows` allows.
    fn origins(&self, facts: &[FactId], follows: impl Fn(&FactId) -> bool) -> Origins {
        let (mut found, mut seen, mut pending) =
            (Origins::default(), HashSet::new(), facts.to_vec());
        while let Some(id) = pending.pop() {
            let fact = &self.graph.facts[id];
            if !seen.insert(id) {
                continue;
            }
            if let Some((id, access)) = self.atomic_at(id) {
                found
                    .tickets
                    .extend((access.atomic == Some(Atomic::Arithmetic)).then_some(id));
            } else if let Some(Cell::Region(_)) = fact.cell {
                // What an atomic operation stores comes last from what it found. That is no use of
                // its result, and neither is a later read of the total.
                let is_update = |&&it: &&FactId| {
                    let last = self.graph.facts[it].data.last();
                    last.is_some_and(|&it| self.atomic_at(it).is_some())
                };
                pending.extend(fact.data.iter().filter(|it| !is_update(it)));
            } else {
                let space = fact.access.map(|it| self.accesses[it].space(&self.regions));
                if matches!(space, Some(Space::Global | Space::Constant)) && self.varying[id] {
                    found.data.insert(id);
                }
                pending.extend(
                    fact.data
                        .iter()
                        .chain(fact.control.iter().filter(|it| follows(it))),
                );
            }
        }
        found
    }

    /// Whether an atomic operation is on the same counter for all work-items of all groups.
    fn is_on_one_counter(&self, atomic: AccessId) -> bool {
        let access = &self.accesses[atomic];
        // A group's id is the same throughout the group, so it is looked for in the source.
        let mut is_index = |it: &Node| match it.kind {
            Kind::Variable(_) => it.ty.pointee().is_none(),
            ref other => matches!(other, Kind::Builtin(_) | Kind::Call(_)),
        };
        access.space(&self.regions) == Space::Global
            && !self.varies(atomic)
            && !access.node.any(&mut is_index)
    }

    /// The decisions that lead to an access.
    fn guards(&self, access: &Access) -> HashSet<FactId> {
        let (mut guards, mut pending) = (HashSet::new(), vec![access.control]);
        while let Some(id) = pending.pop() {
            if guards.insert(id) {
                pending.extend(&self.graph.facts[id].control);
            }
        }
        guards
    }

    fn order_of(&self, write: &Access) -> Option<Order> {
        let place = self.origins(&[write.address], |_| false);
        // A test that a list has room leads to the write, and does not choose its value.
        let guards = self.guards(write);
        let value = self.origins(&write.stored, |it| !guards.contains(it));
        let rank = self.origins(&write.stored, |_| false);
        let counter = |one: &Origins, other: &Origins| {
            let mut only_in_one = one.tickets.difference(&other.tickets).copied();
            only_in_one.find(|&it| self.is_on_one_counter(it))
        };
        match counter(&place, &value) {
            Some(atomic) => {
                // Data may choose who takes a ticket, but no part of the buffer.
                let takers = place.tickets.iter().map(|&it| self.accesses[it].control);
                let choosers = self.origins(&Vec::from_iter(takers), |_| true).data;
                place
                    .data
                    .is_subset(&choosers)
                    .then_some(Order::Placed(atomic))
            }
            None => counter(&rank, &place).map(Order::Ranked),
        }
    }

    /// `None` unless one counter is seen to choose it.
    pub fn order(&self, region: RegionId) -> Option<Order> {
        self.accesses.iter().find(|it| it.is_atomic())?;
        let writes = self.accesses_to(region).filter(|it| it.mode.writes());
        let orders = BTreeSet::from_iter(writes.filter_map(|it| self.order_of(it)));
        let counter = |&(Order::Placed(it) | Order::Ranked(it)): &Order| &self.accesses[it];
        let first = counter(orders.first()?);
        let is_same = |it: &Access| it.regions == first.regions && are_alike(it.node, first.node);
        orders
            .first()
            .copied()
            .filter(|_| orders.iter().map(counter).all(is_same))
    }
}
