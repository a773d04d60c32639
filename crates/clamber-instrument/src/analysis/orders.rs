//! Which memory is filled in an order that atomic operations choose.
//!
//! The result of a counter is a ticket. An append uses one for where a value goes, and a ranking for
//! the value. A work queue uses the same one for both, and ends the same in any order.

use std::collections::{BTreeSet, HashSet};

use super::graph::Fact;
use super::pointers::Cell;
use super::{Access, Analysis, Atomic};
use crate::ids::{AccessId, FactId, RegionId};

/// How atomic operations choose the order of a region's values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    /// The result of this one says where each goes.
    Placed(AccessId),
    /// The values are tickets.
    Ranked,
}

impl Analysis<'_> {
    fn atomic_at(&self, fact: FactId) -> Option<(AccessId, &Access<'_>)> {
        let id = self.graph.facts[fact].access?;
        self.accesses[id]
            .is_atomic()
            .then(|| (id, &self.accesses[id]))
    }

    /// The atomic operations of a kind from whose results some facts come. The search passes through
    /// the decisions that `follows` allows.
    fn results_behind(
        &self,
        facts: &[FactId],
        kind: Atomic,
        follows: impl Fn(&FactId) -> bool,
    ) -> BTreeSet<AccessId> {
        let (mut found, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), facts.to_vec());
        while let Some(id) = pending.pop() {
            let Fact {
                data,
                control,
                cell,
                ..
            } = &self.graph.facts[id];
            if !seen.insert(id) {
            } else if let Some((id, access)) = self.atomic_at(id) {
                found.extend((access.atomic == Some(kind)).then_some(id));
            } else if let Some(Cell::Region(_)) = cell {
                // What an atomic operation stores comes last from what it found. That is no use of
                // its result, and neither is a later read of the total.
                let is_update = |&&it: &&FactId| {
                    let last = self.graph.facts[it].data.last();
                    last.is_some_and(|&it| self.atomic_at(it).is_some())
                };
                pending.extend(data.iter().filter(|it| !is_update(it)));
            } else {
                pending.extend(data.iter().chain(control.iter().filter(|it| follows(it))));
            }
        }
        found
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
        let tickets = |facts| self.results_behind(facts, Atomic::Arithmetic, |_| false);
        let address = [write.address];
        let mut places = tickets(&address);
        // A hash table's slot is the one at which a loop of compare-and-swaps ends.
        places.extend(self.results_behind(&address, Atomic::CompareSwap, |_| true));
        // A test that a list has room leads to the write, and does not choose its value.
        let guards = self.guards(write);
        let values =
            self.results_behind(&write.stored, Atomic::Arithmetic, |it| !guards.contains(it));
        let placed = places
            .difference(&values)
            .next()
            .map(|&it| Order::Placed(it));
        placed.or_else(|| (!tickets(&write.stored).is_subset(&places)).then_some(Order::Ranked))
    }

    /// `None` if no atomic operation is seen to choose it.
    pub fn order(&self, region: RegionId) -> Option<Order> {
        self.accesses.iter().find(|it| it.is_atomic())?;
        let writes = self.accesses_to(region).filter(|it| it.mode.writes());
        writes.filter_map(|it| self.order_of(it)).min()
    }
}
