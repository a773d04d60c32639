//! Which memory is filled in an order that atomic operations choose, as a list is by appends.

use std::collections::HashSet;

use super::Access;
use super::pointers::Cell;
use super::trace::Trace;
use crate::ids::{FactId, RegionId};

/// The regions in which the result of an atomic operation decides where a value goes, or what a
/// plain store writes. A histogram is not among them: its bins end the same in any order.
pub(super) fn chosen_by_atomics(trace: &Trace) -> HashSet<RegionId> {
    let (facts, accesses) = (&trace.graph.facts, &trace.accesses);
    if !accesses.iter().any(Access::is_atomic) {
        return HashSet::new();
    }
    let is_result = |&it: &FactId| facts[it].access.is_some_and(|it| accesses[it].is_atomic());
    let cells = facts
        .iter_enumerated()
        .filter_map(|(id, it)| match it.cell {
            Some(Cell::Region(region)) => Some((id, region)),
            _ => None,
        });
    // What an atomic operation stores comes last from what it found, which is no use of its result.
    let updates = cells.clone().flat_map(|(id, _)| &facts[id].data);
    let updates = updates.filter(|&&it| facts[it].data.last().is_some_and(is_result));
    let updates = HashSet::<&FactId>::from_iter(updates);
    let uses = facts.iter_enumerated().filter(|(id, fact)| {
        let data = &fact.data[..fact.data.len() - usize::from(updates.contains(id))];
        data.iter().any(is_result)
    });
    let reached = trace.graph.reached_from(uses.map(|it| it.0).collect(), &[]);
    let places = |it: &&Access| it.mode.writes() && (!it.is_atomic() || reached[it.address]);
    let placed = accesses.iter().filter(places).flat_map(|it| &it.regions);
    let placed = HashSet::<&RegionId>::from_iter(placed);
    let chosen = cells.filter(|(id, region)| reached[*id] && placed.contains(region));
    chosen.map(|it| it.1).collect()
}
