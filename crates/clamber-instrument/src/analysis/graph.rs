//! The program dependence graph. Its nodes, called facts, are values and branch decisions, and its
//! edges are data and control dependences.

use std::collections::BTreeSet;
use std::ops::Range;

use typed_index_collections::{TiVec, ti_vec};

use super::pointers::Cell;
use crate::ids::{AccessId, FactId, IntervalId};

/// Except for cells, the order of the facts is the order of the program.
#[derive(Default)]
pub(super) struct Graph {
    pub facts: TiVec<FactId, Fact>,
}

pub(super) struct Fact {
    pub role: Role,
    /// The facts that it is computed from.
    pub data: Vec<FactId>,
    /// The decisions that lead to it.
    pub control: Vec<FactId>,
    /// Set if it stands for all the values ever stored in a cell.
    pub cell: Option<Cell>,
    /// Set if it is the value that an access reads.
    pub access: Option<AccessId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// A work-item's id.
    WorkItemId,
    GridSize,
    /// The result of code that cannot be analysed.
    Opaque,
    /// The same for a whole group, whatever it depends on.
    Uniform,
    /// The same for a whole sub-group, whatever it depends on, but not for the group.
    PerSubGroup,
    /// It takes in the private values of other work-items.
    Exchanged,
}

impl Graph {
    pub fn add(&mut self, role: Role, data: Vec<FactId>, control: Vec<FactId>) -> FactId {
        self.facts.push_and_get_key(Fact {
            role,
            data,
            control,
            cell: None,
            access: None,
        })
    }

    pub fn now(&self) -> FactId {
        self.facts.next_key()
    }

    pub fn with_role(&self, roles: &[Role]) -> Vec<FactId> {
        self.facts
            .keys()
            .filter(|&fact| roles.contains(&self.facts[fact].role))
            .collect()
    }

    /// Marks all that depends on `sources`, other than through a fact with one of the `barred` roles.
    pub fn reached_from(&self, sources: Vec<FactId>, barred: &[Role]) -> TiVec<FactId, bool> {
        self.reached_along(sources, |fact| match barred.contains(&fact.role) {
            true => [&[], &[]],
            false => [&fact.data, &fact.control],
        })
    }

    /// Marks the facts whose [slice](Self::slice), without control, has one that passes `test`.
    pub fn computed_from(&self, test: impl Fn(&Fact) -> bool) -> TiVec<FactId, bool> {
        let counts = |fact: &Fact| fact.cell.is_none() || fact.role != Role::Uniform;
        let sources = self.facts.iter_enumerated();
        let sources = sources.filter(|(_, fact)| counts(fact) && test(fact));
        self.reached_along(sources.map(|it| it.0).collect(), |fact| {
            [if counts(fact) { &fact.data } else { &[] }, &[]]
        })
    }

    fn reached_along(
        &self,
        mut sources: Vec<FactId>,
        inputs: impl Fn(&Fact) -> [&[FactId]; 2],
    ) -> TiVec<FactId, bool> {
        let mut dependents: TiVec<FactId, _> = ti_vec![Vec::new(); self.facts.len()];
        for (index, fact) in self.facts.iter_enumerated() {
            (inputs(fact).into_iter().flatten()).for_each(|&on| dependents[on].push(index));
        }
        let mut reached = ti_vec![false; self.facts.len()];
        while let Some(fact) = sources.pop() {
            if !std::mem::replace(&mut reached[fact], true) {
                sources.append(&mut dependents[fact]);
            }
        }
        reached
    }

    /// The backward slice: `ends`, and all that they depend on among cells and the facts of
    /// `time_range`. What other work-items store in shared memory is left out.
    pub fn slice(
        &self,
        ends: &[FactId],
        time_range: &Range<FactId>,
        with_control: bool,
    ) -> BTreeSet<FactId> {
        let mut slice = BTreeSet::new();
        let mut pending = ends.to_vec();
        while let Some(index) = pending.pop() {
            let fact = &self.facts[index];
            let counts = match fact.cell {
                Some(_) => fact.role != Role::Uniform,
                None => time_range.contains(&index),
            };
            if counts && slice.insert(index) {
                pending.extend(&fact.data);
                pending.extend(fact.control.iter().filter(|_| with_control));
            }
        }
        slice
    }

    pub fn always(&self) -> Range<FactId> {
        FactId::START..self.now()
    }
}

/// Barrier intervals, as a union-find. Code that can run between the same two barriers is in one set.
#[derive(Default)]
pub(super) struct Intervals {
    parents: TiVec<IntervalId, IntervalId>,
}

impl Intervals {
    pub fn begin(&mut self) -> IntervalId {
        self.parents.push_and_get_key(self.parents.next_key())
    }

    pub fn find(&mut self, mut interval: IntervalId) -> IntervalId {
        while self.parents[interval] != interval {
            self.parents[interval] = self.parents[self.parents[interval]];
            interval = self.parents[interval];
        }
        interval
    }

    pub fn merge(&mut self, one: IntervalId, other: IntervalId) {
        let (one, other) = (self.find(one), self.find(other));
        self.parents[one] = other;
    }
}
