//! What each loop is waiting for.

use std::collections::{BTreeSet, HashMap, HashSet};

use typed_index_collections::TiSlice;

use super::counted::is_counted;
use super::graph::Role;
use super::pointers::Cell;
use super::trace::{Looping, Trace};
use super::{Access, Atomic, Calls, Region, Spot};
use crate::Space;
use crate::ids::{AccessId, FactId, RegionId, VariableId};
use crate::syntax::{Form, Node, Tree};

/// Past this many changing variables, a loop is not taken for a wait.
const MAX_WAIT_CELLS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) enum Course {
    /// It plainly ends.
    Counted,
    /// Its exit depends only on these variables, so long as those regions do not change. If their
    /// values ever come round again, it will never end.
    Determined {
        state: Vec<VariableId>,
        regions: Vec<RegionId>,
    },
    /// It repeats until another work-item changes what these accesses find.
    Waiting { wait: Wait, polls: Vec<AccessId> },
    /// Only time can tell. True if atomics decide.
    Open(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    /// For a lock that is released after the loop: safe for one work-item of a group at a time.
    Lock,
    /// For a work-item that need never be scheduled.
    Signal,
    /// For one that is known to have started, or for something else.
    Other,
}

pub(super) fn classify(
    tree: &Tree,
    calls: &Calls,
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
) -> HashMap<Spot, Course> {
    let is_read_only = |access: &&Access| {
        !(access.regions.is_empty() || access.is_volatile || trace.is_written(&access.regions))
    };
    let read_only = trace.accesses.iter().filter(is_read_only);
    let read_only: HashSet<_> = read_only.map(|it| (it.instance, it.node.id)).collect();
    let course = |looping: &Looping| {
        let is_read_only = |lvalue: &Node| read_only.contains(&(looping.instance, lvalue.id));
        let body = calls.body(tree, looping.instance);
        if is_counted(tree, body, looping.node, &is_read_only) {
            return Course::Counted;
        }
        let slice = trace.graph.slice(&looping.exits, &looping.period, true);
        let judge = Judge {
            tree,
            regions,
            trace,
            looping,
            slice,
        };
        let is_poll = |&index: &AccessId| {
            let access = &trace.accesses[index];
            access.is_shared(regions)
                && (access.is_volatile
                    || access.mode.is_atomic()
                    || trace.is_written(&access.regions))
        };
        let polls: Vec<_> = judge.reads(&judge.slice).filter(is_poll).collect();
        if polls.is_empty() {
            judge.determined().unwrap_or(Course::Open(false))
        } else if !calls.has_collective(looping.instance, looping.node) && judge.only_waits(&polls)
        {
            Course::Waiting {
                wait: judge.wait(&polls),
                polls,
            }
        } else {
            Course::Open(
                polls
                    .iter()
                    .any(|&poll| trace.accesses[poll].mode.is_atomic()),
            )
        }
    };
    trace
        .loops
        .iter()
        .map(|it| ((it.instance, it.node.id), course(it)))
        .collect()
}

struct Judge<'a> {
    tree: &'a Tree,
    regions: &'a TiSlice<RegionId, Region>,
    trace: &'a Trace<'a>,
    looping: &'a Looping<'a>,
    /// All within the loop that its exit depends on.
    slice: BTreeSet<FactId>,
}

impl Judge<'_> {
    fn reads(&self, facts: &BTreeSet<FactId>) -> impl Iterator<Item = AccessId> {
        facts
            .iter()
            .filter_map(|&fact| self.trace.graph.facts[fact].access)
    }

    /// The cells of the slice that the loop assigns.
    fn changing(&self) -> impl Iterator<Item = (FactId, Cell)> {
        self.slice.iter().filter_map(|&index| {
            let fact = &self.trace.graph.facts[index];
            let is_assigned = fact
                .data
                .iter()
                .any(|value| self.looping.period.contains(value));
            Some((index, fact.cell.filter(|_| is_assigned)?))
        })
    }

    fn determined(&self) -> Option<Course> {
        if self
            .slice
            .iter()
            .any(|&fact| self.trace.graph.facts[fact].role == Role::Opaque)
        {
            return None;
        }
        let parts = self.looping.node.as_loop()?;
        let mut state = Vec::new();
        for (_, cell) in self.changing() {
            match cell {
                Cell::Variable(instance, index) if instance == self.looping.instance => {
                    let variable = &self.tree.variables[index];
                    if !parts.body.span.contains(&variable.name_span.start) {
                        let is_small = variable.ty.is_scalar()
                            || matches!(variable.ty.form, Form::Vector(_, 2 | 4));
                        state.push(is_small.then_some(index)?);
                    }
                }
                Cell::Region(_) => return None,
                // A callee's variables start afresh with each call.
                _ => {}
            }
        }
        let read = self
            .reads(&self.slice)
            .flat_map(|it| &self.trace.accesses[it].regions);
        let regions: BTreeSet<_> = read
            .filter(|&&it| self.regions[it].space == Space::Global)
            .collect();
        Some(Course::Determined {
            state,
            regions: regions.into_iter().copied().collect(),
        })
    }

    /// Whether every turn of the loop asks the same question, and none changes the answer.
    fn only_waits(&self, polls: &[AccessId]) -> bool {
        let Trace {
            graph, accesses, ..
        } = self.trace;
        let period = &self.looping.period;
        let changing: Vec<_> = self.changing().map(|(fact, _)| fact).collect();
        let feeds_itself = |&cell: &FactId| {
            graph
                .slice(&graph.facts[cell].data, period, false)
                .contains(&cell)
        };
        let retries = |poll: &Access| {
            poll.atomic == Some(Atomic::Advance)
                || (self.reads(&graph.slice(&poll.expected, period, false)))
                    .any(|read| accesses[read].is_shared(self.regions))
        };
        let releases = |(index, access): (AccessId, &Access)| {
            period.contains(&access.fact)
                && access.mode.writes()
                && !(polls.contains(&index) && access.mode.is_atomic())
                && polls.iter().any(|&poll| accesses[poll].meets(access))
        };
        changing.len() <= MAX_WAIT_CELLS
            && !changing.iter().any(feeds_itself)
            && !polls.iter().any(|&poll| retries(&accesses[poll]))
            && !accesses.iter_enumerated().any(releases)
    }

    fn wait(&self, polls: &[AccessId]) -> Wait {
        let Trace {
            graph,
            accesses,
            loops,
            ..
        } = self.trace;
        let polls: Vec<_> = polls.iter().map(|&poll| &accesses[poll]).collect();
        let acquires = |access: &Access| {
            matches!(access.atomic, Some(Atomic::Swap | Atomic::CompareSwap))
                && loops.iter().any(|it| {
                    it.period.contains(&access.fact)
                        && graph
                            .slice(&it.exits, &it.period, true)
                            .contains(&access.fact)
                })
        };
        let has_ticket = |facts: &BTreeSet<FactId>| {
            self.reads(facts)
                .any(|read| self.is_ticket(&accesses[read]))
        };
        let addresses: Vec<_> = polls.iter().map(|poll| poll.address).collect();
        let inputs = graph.slice(&self.looping.exits, &graph.always(), false);
        let counts_groups = inputs
            .iter()
            .any(|&fact| graph.facts[fact].role == Role::GridSize);
        let is_deliberate = polls
            .iter()
            .any(|poll| poll.is_volatile || poll.mode.is_atomic());
        let mut on_same = accesses
            .iter()
            .filter(|it| polls.iter().any(|poll| poll.meets(it)));

        if on_same.clone().any(acquires) {
            Wait::Lock
        } else if self.follows_ticket(&addresses) {
            Wait::Other
        } else if has_ticket(&inputs) && !counts_groups {
            Wait::Lock
        } else if is_deliberate && on_same.any(|access| access.mode.writes()) {
            Wait::Signal
        } else {
            Wait::Other
        }
    }

    /// Whether it draws a number before the loop.
    fn is_ticket(&self, access: &Access) -> bool {
        access.atomic == Some(Atomic::Advance) && access.fact < self.looping.period.start
    }

    /// Whether an address comes from a number that was drawn on arrival, as in a chained scan. Such
    /// a number may have passed through local memory.
    fn follows_ticket(&self, addresses: &[FactId]) -> bool {
        let accesses = self.trace.accesses.iter();
        let tickets = accesses.filter(|it| self.is_ticket(it)).map(|it| it.fact);
        let reached = self.trace.graph.reached_from(tickets.collect(), &[]);
        addresses.iter().any(|&address| reached[address])
    }
}
