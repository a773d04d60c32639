//! Classifies loops by what ends them, which decides how a hang is detected.

use std::collections::{BTreeSet, HashMap, HashSet};

use typed_index_collections::TiSlice;

use super::counted::is_counted;
use super::graph::Role;
use super::pointers::Cell;
use super::trace::{Trace, TracedLoop};
use super::{Access, Atomic, Calls, NodeInstance, Region};
use crate::Space;
use crate::ids::{AccessId, FactId, RegionId, VariableId};
use crate::syntax::{Form, Kind, Node, Tree};

/// Past this many changing variables, a loop is not taken for a wait.
const MAX_WAIT_CELLS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) enum LoopKind {
    /// It steps a counter to a bound, and so is known to end.
    Counted,
    /// Its exit depends only on these variables, so long as those regions do not change. If their
    /// values ever repeat, it will never end.
    Deterministic {
        state: Vec<VariableId>,
        regions: Vec<RegionId>,
    },
    /// It repeats until another work-item changes what these accesses read.
    SpinWait { wait: Wait, polls: Vec<AccessId> },
    /// Its end cannot be predicted, so only a timeout can stop it.
    Unpredictable { reads_atomic: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    /// For a lock that is released after the loop: safe for one work-item of a group at a time.
    Lock,
    /// For a flag from another work-item, which is not guaranteed to be scheduled meanwhile.
    Signal,
    /// For a work-item that is known to have started, or for something else.
    Other,
}

pub(super) fn classify(
    tree: &Tree,
    calls: &Calls,
    regions: &TiSlice<RegionId, Region>,
    trace: &Trace,
) -> HashMap<NodeInstance, LoopKind> {
    let is_read_only = |access: &&Access| {
        !(access.regions.is_empty() || access.is_volatile || trace.is_written(&access.regions))
    };
    let read_only = trace.accesses.iter().filter(is_read_only);
    let read_only: HashSet<_> = read_only.map(|it| (it.instance, it.node.id)).collect();
    let mut declarations = HashMap::new();
    for instance in calls.instances.keys() {
        calls.body(tree, instance).each(&mut |node| {
            if let Kind::Declare(variable) = node.kind {
                declarations.insert(variable, node);
            }
        });
    }
    let loop_kind = |traced: &TracedLoop| {
        let is_read_only = |lvalue: &Node| read_only.contains(&(traced.instance, lvalue.id));
        if is_counted(tree, &declarations, traced.node, &is_read_only) {
            return LoopKind::Counted;
        }
        let slice = trace.graph.slice(&traced.exits, &traced.time_range, true);
        let classifier = Classifier {
            tree,
            regions,
            trace,
            traced,
            slice,
        };
        let is_poll = |&index: &AccessId| {
            let access = &trace.accesses[index];
            access.is_shared(regions)
                && (access.is_volatile
                    || access.mode.is_atomic()
                    || trace.is_written(&access.regions))
        };
        let polls: Vec<_> = classifier
            .reads(&classifier.slice)
            .filter(is_poll)
            .collect();
        if polls.is_empty() {
            classifier
                .deterministic()
                .unwrap_or(LoopKind::Unpredictable {
                    reads_atomic: false,
                })
        } else if !calls.has_collective(traced.instance, traced.node)
            && classifier.only_waits(&polls)
        {
            LoopKind::SpinWait {
                wait: classifier.wait(&polls),
                polls,
            }
        } else {
            let is_atomic = |&poll: &AccessId| trace.accesses[poll].mode.is_atomic();
            LoopKind::Unpredictable {
                reads_atomic: polls.iter().any(is_atomic),
            }
        }
    };
    trace
        .loops
        .iter()
        .map(|it| ((it.instance, it.node.id), loop_kind(it)))
        .collect()
}

struct Classifier<'a> {
    tree: &'a Tree,
    regions: &'a TiSlice<RegionId, Region>,
    trace: &'a Trace<'a>,
    traced: &'a TracedLoop<'a>,
    /// The backward slice of its exit conditions, within the loop.
    slice: BTreeSet<FactId>,
}

impl Classifier<'_> {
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
                .any(|value| self.traced.time_range.contains(value));
            Some((index, fact.cell.filter(|_| is_assigned)?))
        })
    }

    fn deterministic(&self) -> Option<LoopKind> {
        if self.slice.iter().any(|&fact| {
            matches!(
                self.trace.graph.facts[fact].role,
                Role::Opaque | Role::Exchanged
            )
        }) {
            return None;
        }
        let parts = self.traced.node.as_loop()?;
        let mut state = Vec::new();
        for (_, cell) in self.changing() {
            match cell {
                Cell::Variable(instance, index) if instance == self.traced.instance => {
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
        Some(LoopKind::Deterministic {
            state,
            regions: regions.into_iter().copied().collect(),
        })
    }

    /// Whether every iteration tests the same condition, and none changes its outcome.
    fn only_waits(&self, polls: &[AccessId]) -> bool {
        let Trace {
            graph, accesses, ..
        } = self.trace;
        let time_range = &self.traced.time_range;
        let changing: Vec<_> = self.changing().map(|(fact, _)| fact).collect();
        let feeds_itself = |&cell: &FactId| {
            graph
                .slice(&graph.facts[cell].data, time_range, false)
                .contains(&cell)
        };
        let retries = |poll: &Access| {
            poll.atomic == Some(Atomic::Arithmetic)
                || (self.reads(&graph.slice(&poll.expected, time_range, false)))
                    .any(|read| accesses[read].is_shared(self.regions))
        };
        let releases = |(index, access): (AccessId, &Access)| {
            time_range.contains(&access.fact)
                && access.mode.writes()
                && !(polls.contains(&index) && access.mode.is_atomic())
                && polls.iter().any(|&poll| accesses[poll].may_alias(access))
        };
        changing.len() <= MAX_WAIT_CELLS
            && !(self.slice.iter()).any(|&it| graph.facts[it].role == Role::Exchanged)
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
                    it.time_range.contains(&access.fact)
                        && graph
                            .slice(&it.exits, &it.time_range, true)
                            .contains(&access.fact)
                })
        };
        let has_ticket = |facts: &BTreeSet<FactId>| {
            self.reads(facts)
                .any(|read| self.is_ticket(&accesses[read]))
        };
        let addresses: Vec<_> = polls.iter().map(|poll| poll.address).collect();
        let inputs = graph.slice(&self.traced.exits, &graph.always(), false);
        let counts_groups = inputs
            .iter()
            .any(|&fact| graph.facts[fact].role == Role::GridSize);
        let is_deliberate = polls
            .iter()
            .any(|poll| poll.is_volatile || poll.mode.is_atomic());
        let mut on_same = accesses
            .iter()
            .filter(|it| polls.iter().any(|poll| poll.may_alias(it)));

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

    /// Whether it takes a ticket from an atomic counter before the loop.
    fn is_ticket(&self, access: &Access) -> bool {
        access.atomic == Some(Atomic::Arithmetic) && access.fact < self.traced.time_range.start
    }

    /// Whether an address comes from a ticket, as in a chained scan. The ticket may have passed
    /// through local memory.
    fn follows_ticket(&self, addresses: &[FactId]) -> bool {
        let accesses = self.trace.accesses.iter();
        let tickets = accesses.filter(|it| self.is_ticket(it)).map(|it| it.fact);
        let reached = self.trace.graph.reached_from(tickets.collect(), &[]);
        addresses.iter().any(|&address| reached[address])
    }
}
