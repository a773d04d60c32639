//! One walk through a kernel in the order of the program, noting what happens and what it depends
//! on. This file follows the statements, and `expressions.rs` and `effects.rs` what is in them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use typed_index_collections::{TiSlice, TiVec};

use super::expressions::Exact;
use super::graph::{Graph, Intervals, Role};
use super::pointers::{Cell, Pointers};
use super::{
    Atomic, AtomicArguments, Builtin, Calls, ExecutionScope, NodeInstance, Region, Sampler,
};
use crate::Space;
use crate::ids::{AccessId, FactId, InstanceId, IntervalId, LabelId, RegionId, VariableId};
use crate::model::{FenceFlag, Mode};
use crate::syntax::{Kind, Node, Tree};

/// One use of memory.
pub(crate) struct Access<'a> {
    pub instance: InstanceId,
    /// An lvalue, or a builtin's pointer argument.
    pub node: &'a Node,
    /// What a finding points at.
    pub shown: &'a Node,
    pub mode: Mode,
    /// The regions that it may reach. Empty if that is not known.
    pub regions: Vec<RegionId>,
    /// Whether it names its variable, rather than going through a pointer.
    pub is_direct: bool,
    /// Whether its pointer is never seen to be given an address.
    pub is_null: bool,
    pub is_volatile: bool,
    /// For an atomic, its scope if that is narrower than its memory is shared.
    pub narrow_scope: Option<ExecutionScope>,
    /// Whether it needs more alignment than its pointer's type gives.
    pub is_overaligned: bool,
    pub granule: u64,
    /// Set if it stays within element `get_global_id(0)` of its buffer, for elements of this size.
    pub own_element: Option<u64>,
    /// Whether it reads local memory that nothing can write between the same two barriers.
    pub is_in_read_only_interval: bool,
    pub atomic: Option<Atomic>,
    /// What a read of an image goes through, if anything.
    pub sampler: Option<Sampler>,
    /// The value that it reads, and so also its place in the program's order.
    pub fact: FactId,
    pub(super) address: FactId,
    pub(super) control: FactId,
    /// What a write stores.
    pub(super) stored: Vec<FactId>,
    /// What a compare-and-swap expects to find.
    pub(super) expected: Vec<FactId>,
    pub(super) interval: IntervalId,
}

/// A barrier or a memory fence.
pub(crate) struct Fence<'a> {
    pub instance: InstanceId,
    pub call: &'a Node,
    pub time: FactId,
    pub is_barrier: bool,
    /// `None` if they are not constant.
    pub flags: Option<i128>,
}

impl Fence<'_> {
    pub fn may_have(&self, flag: FenceFlag) -> bool {
        self.flags.is_none_or(|flags| flags & flag as i128 != 0)
    }
}

pub(super) struct TracedLoop<'a> {
    pub instance: InstanceId,
    pub node: &'a Node,
    pub time_range: Range<FactId>,
    /// What decides whether it is left.
    pub exits: Vec<FactId>,
}

#[derive(Default)]
pub(super) struct Trace<'a> {
    pub graph: Graph,
    pub accesses: TiVec<AccessId, Access<'a>>,
    pub fences: Vec<Fence<'a>>,
    pub loops: Vec<TracedLoop<'a>>,
    pub unchecked: Vec<(InstanceId, &'a Node, &'static str)>,
    pub opaque_regions: Vec<RegionId>,
    pub uses_sub_groups: bool,
    pub syncs_sub_groups: bool,
    /// The decision that governs each call that the active lanes of a sub-group make together.
    pub exchanges: Vec<FactId>,
    pub controls: HashMap<NodeInstance, FactId>,
    written: HashSet<RegionId>,
}

impl Trace<'_> {
    /// The most barriers on global memory or images that a work-item can count, unless one of them
    /// is in a loop.
    pub fn global_barriers(&self) -> Option<u64> {
        let is_counted = |it: &&Fence| {
            (it.is_barrier || Builtin::called_by(it.call) == Some(Builtin::SubGroupBarrier))
                && (it.may_have(FenceFlag::Global) || it.may_have(FenceFlag::Image))
        };
        let times = BTreeSet::from_iter(self.fences.iter().filter(is_counted).map(|it| it.time));
        let repeats = |it: &TracedLoop| times.range(it.time_range.clone()).next().is_some();
        // A sub-group can take over another's count at each barrier of the group.
        let power = 1 + u32::from(self.syncs_sub_groups);
        (!self.loops.iter().any(repeats)).then(|| (times.len() as u64).pow(power))
    }
}

impl Access<'_> {
    /// The address space of its regions, or the generic one if they are in several.
    pub fn space(&self, regions: &TiSlice<RegionId, Region>) -> Space {
        let spaces = self.regions.iter().map(|&region| regions[region].space);
        let common = |one, other| if one == other { one } else { Space::Generic };
        spaces.reduce(common).unwrap_or(Space::Private)
    }

    /// Whether it is atomic to any other work-item.
    pub fn is_atomic(&self) -> bool {
        self.mode.is_atomic() && self.narrow_scope != Some(ExecutionScope::WorkItem)
    }

    /// Whether other work-items could see what it does.
    pub fn is_shared(&self, regions: &TiSlice<RegionId, Region>) -> bool {
        let is_shared = |&it: &RegionId| matches!(regions[it].space, Space::Global | Space::Local);
        self.regions.iter().any(is_shared)
    }

    /// The value that an exchange or a compare-and-swap stores.
    pub fn swapped_in(&self) -> Option<&Node> {
        let arguments = || AtomicArguments::of(self.shown.arguments());
        match self.atomic? {
            Atomic::Swap => arguments().operand,
            Atomic::CompareSwap => arguments().desired,
            _ => None,
        }
    }

    pub fn may_alias(&self, other: &Self) -> bool {
        self.regions
            .iter()
            .any(|region| other.regions.contains(region))
    }
}

impl Trace<'_> {
    pub fn is_written(&self, regions: &[RegionId]) -> bool {
        regions.iter().any(|region| self.written.contains(region))
    }

    /// An exchange is how OpenCL 1.2 stores atomically. It reads as well only if its result decides
    /// another access, or is stored in global or local memory.
    fn note_exchanges_that_read(&mut self) {
        if !self.accesses.iter().any(|it| it.mode == Mode::AtomicWrite) {
            return;
        }
        let facts = self.graph.facts.iter();
        let shared = facts.filter(|it| it.cell.is_some() && it.role == Role::Uniform);
        let mut ends: Vec<_> = shared.flat_map(|it| it.data.iter().copied()).collect();
        ends.extend(self.accesses.iter().flat_map(|it| [it.address, it.control]));
        let used = self.graph.slice(&ends, &self.graph.always(), true);
        for access in &mut self.accesses {
            if access.mode == Mode::AtomicWrite && used.contains(&access.fact) {
                access.mode = Mode::AtomicUpdate;
            }
        }
    }
}

/// A loop or a switch that is being walked.
struct Enclosing {
    is_loop: bool,
    control: FactId,
    /// The interval at its start.
    entry: IntervalId,
    exits: Vec<FactId>,
    /// The intervals at its `break`s and its `continue`s.
    breaks: Vec<IntervalId>,
    continues: Vec<IntervalId>,
}

/// A function that is being walked.
#[derive(Default)]
pub(super) struct Frame {
    pub instance: InstanceId,
    pub has_labels: bool,
    entry: FactId,
    enclosing: Vec<Enclosing>,
    /// The decisions behind each `return` and `goto` so far.
    departures: Vec<FactId>,
    returns: Vec<IntervalId>,
    labels: HashMap<LabelId, IntervalId>,
    /// The labels so far, each with the first fact after it.
    passed_labels: HashMap<LabelId, FactId>,
}

impl Frame {
    pub fn is_in_loop(&self) -> bool {
        self.enclosing.iter().any(|it| it.is_loop)
    }

    pub fn is_in_switch(&self) -> bool {
        self.enclosing.iter().any(|it| !it.is_loop)
    }
}

pub(super) struct Walker<'a, 'b> {
    pub tree: &'a Tree,
    pub calls: &'b Calls,
    pub pointers: &'b Pointers,
    pub trace: Trace<'a>,
    pub frame: Frame,
    /// The decision that controls the current statement.
    pub control: FactId,
    pub intervals: Intervals,
    pub interval: IntervalId,
    pub exact: HashMap<(InstanceId, VariableId), Exact>,
    pub walked: HashSet<InstanceId>,
    /// The fact for the current version of each cell.
    pub cells: HashMap<Cell, FactId>,
}

pub(super) fn follow<'a>(tree: &'a Tree, calls: &Calls, pointers: &Pointers) -> Trace<'a> {
    let mut walker = Walker {
        tree,
        calls,
        pointers,
        trace: Trace::default(),
        frame: Frame::default(),
        control: FactId::START,
        intervals: Intervals::default(),
        interval: IntervalId::default(),
        exact: HashMap::new(),
        walked: HashSet::new(),
        cells: HashMap::new(),
    };
    walker.control = walker.trace.graph.add(Role::Plain, Vec::new(), Vec::new());
    walker.interval = walker.intervals.begin();
    walker.name_arguments();
    walker.function(InstanceId::KERNEL, walker.control);

    let Walker {
        mut trace,
        mut intervals,
        ..
    } = walker;
    trace.note_exchanges_that_read();
    let mut busy = HashSet::new();
    for access in trace.accesses.iter().filter(|access| access.mode.writes()) {
        let interval = intervals.find(access.interval);
        busy.extend(access.regions.iter().map(|&region| (region, interval)));
        trace.written.extend(&access.regions);
    }
    trace.written.extend(&trace.opaque_regions);
    for access in &mut trace.accesses {
        let interval = intervals.find(access.interval);
        access.is_in_read_only_interval = access.regions.iter().all(|&region| {
            pointers.regions[region].space == Space::Local && !busy.contains(&(region, interval))
        });
    }
    trace
}

impl<'a> Walker<'a, '_> {
    /// The fact for all that a cell ever holds.
    pub fn cell(&mut self, cell: Cell) -> FactId {
        *self.cells.entry(cell).or_insert_with(|| {
            let is_shared = matches!(cell, Cell::Region(region)
                if self.pointers.regions[region].space != Space::Private);
            let role = if is_shared {
                Role::Uniform
            } else {
                Role::Plain
            };
            let fact = self.trace.graph.add(role, Vec::new(), Vec::new());
            self.trace.graph.facts[fact].cell = Some(cell);
            fact
        })
    }

    pub fn store(&mut self, cell: Cell, data: Vec<FactId>) {
        let value = self.trace.graph.add(Role::Plain, data, vec![self.control]);
        let cell = self.cell(cell);
        self.trace.graph.facts[cell].data.push(value);
    }

    /// Notes the decision that governs `node`.
    pub fn mark(&mut self, node: &Node) {
        self.trace
            .controls
            .insert((self.frame.instance, node.id), self.control);
    }

    pub fn function(&mut self, instance: InstanceId, control: FactId) {
        let entry = self.trace.graph.add(Role::Plain, Vec::new(), vec![control]);
        let body = self.calls.body(self.tree, instance);
        let caller = std::mem::replace(
            &mut self.frame,
            Frame {
                instance,
                has_labels: body.any(&mut |it| matches!(it.kind, Kind::Label(_))),
                entry,
                ..Frame::default()
            },
        );
        let outer = std::mem::replace(&mut self.control, entry);
        self.statement(body);
        let frame = std::mem::replace(&mut self.frame, caller);
        self.join(frame.returns);
        self.control = outer;
    }

    fn join(&mut self, intervals: impl IntoIterator<Item = IntervalId>) {
        intervals
            .into_iter()
            .for_each(|other| self.intervals.merge(other, self.interval));
    }

    /// Runs `inside` under a new decision, which depends on `data`.
    pub fn decide(&mut self, node: &Node, data: Vec<FactId>, inside: impl FnOnce(&mut Self)) {
        let (outer, departures) = (self.control, self.frame.departures.len());
        self.control = self.trace.graph.add(Role::Plain, data, vec![outer]);
        self.mark(node);
        inside(self);
        // What follows is control-dependent on each `return` and `goto` inside.
        let mut control = self.frame.departures[departures..].to_vec();
        self.control = outer;
        if !control.is_empty() {
            control.push(outer);
            self.control = self.trace.graph.add(Role::Plain, Vec::new(), control);
        }
    }

    /// Walks branches of which one runs, or perhaps none if there is only one.
    pub fn branches(&mut self, branches: &'a [Node], mut walk: impl FnMut(&mut Self, &'a Node)) {
        let (entry, control) = (self.interval, self.control);
        let mut ends = if branches.len() == 1 {
            vec![entry]
        } else {
            Vec::new()
        };
        for branch in branches {
            (self.interval, self.control) = (entry, control);
            walk(self, branch);
            ends.push(self.interval);
        }
        self.join(ends);
    }

    pub fn statement(&mut self, node: &'a Node) {
        match node.kind {
            Kind::Block => self.block(node.statements()),
            Kind::Declarations | Kind::Attributed => {
                node.children().for_each(|child| self.statement(child));
            }
            Kind::Declare(variable) => self.declare(variable, node.value()),
            Kind::If => {
                let data = self.value(node.condition());
                self.decide(node, data, |it| it.branches(node.arms(), Self::statement));
            }
            Kind::For | Kind::While | Kind::Do => {
                let start = node.as_loop().and_then(|it| it.start);
                start.inspect(|it| self.statement(it));
                self.repeat(node);
            }
            Kind::Switch => {
                let data = self.value(node.condition());
                self.decide(node, data, |walker| {
                    walker.enclose(false);
                    walker.statement(node.statement());
                    let switch = walker.frame.enclosing.pop().expect("it was just pushed");
                    walker.join(switch.breaks.into_iter().chain([switch.entry]));
                });
            }
            Kind::Case => {
                let switch = self.frame.enclosing.iter().rfind(|it| !it.is_loop);
                self.join(switch.map(|it| it.entry));
                self.statement(node.statement());
            }
            Kind::Label(label) => {
                self.meet_at(label);
                self.frame
                    .passed_labels
                    .insert(label, self.trace.graph.now());
                self.statement(node.statement());
            }
            Kind::Break | Kind::Continue | Kind::Return | Kind::Goto(_) => self.jump(node),
            _ => drop(self.value(node)),
        }
    }

    fn meet_at(&mut self, label: LabelId) {
        let interval = *self.frame.labels.entry(label).or_insert(self.interval);
        self.join([interval]);
    }

    fn enclose(&mut self, is_loop: bool) {
        self.frame.enclosing.push(Enclosing {
            is_loop,
            control: self.control,
            entry: self.interval,
            exits: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
        });
    }

    /// Walks a loop whose first clause has been walked.
    pub fn repeat(&mut self, node: &'a Node) {
        let parts = node.as_loop().expect("it is a loop");
        let start = self.trace.graph.now();
        self.decide(node, Vec::new(), |walker| {
            let control = walker.control;
            walker.enclose(true);
            let test = |walker: &mut Self| {
                let data = parts.condition.map_or(Vec::new(), |it| walker.value(it));
                walker.trace.graph.facts[control].data.extend(&data);
                (data, walker.interval)
            };
            let first = (node.kind != Kind::Do).then(|| test(walker));
            walker.statement(parts.body);
            let mut done = walker.frame.enclosing.pop().expect("it was just pushed");
            walker.join(done.continues);
            parts
                .step
                .into_iter()
                .for_each(|step| walker.statement(step));
            let (data, exit) = first.unwrap_or_else(|| test(walker));
            walker.join([done.entry]);
            walker.interval = exit;
            walker.join(done.breaks);
            done.exits.extend(data);
            let (instance, time_range) = (walker.frame.instance, start..walker.trace.graph.now());
            walker.trace.loops.push(TracedLoop {
                instance,
                node,
                time_range,
                exits: done.exits,
            });
        });
    }

    fn jump(&mut self, node: &'a Node) {
        self.mark(node);
        match node.kind {
            Kind::Return => {
                let data = node.value().map_or(Vec::new(), |value| self.value(value));
                self.store(Cell::Result(self.frame.instance), data);
                self.frame.returns.push(self.interval);
            }
            Kind::Goto(label) => {
                self.meet_at(label);
                if let Some(&start) = self.frame.passed_labels.get(&label) {
                    self.trace.loops.push(TracedLoop {
                        instance: self.frame.instance,
                        node,
                        time_range: start..self.trace.graph.now(),
                        exits: vec![self.control],
                    });
                    self.trace.graph.facts[self.frame.entry]
                        .control
                        .push(self.control);
                }
            }
            _ => {}
        }
        for enclosing in self.frame.enclosing.iter_mut().rev() {
            self.trace.graph.facts[enclosing.control]
                .control
                .push(self.control);
            if node.kind == Kind::Continue && enclosing.is_loop {
                return enclosing.continues.push(self.interval);
            }
            enclosing.exits.push(self.control);
            if node.kind == Kind::Break {
                return enclosing.breaks.push(self.interval);
            }
        }
        self.frame.departures.push(self.control);
    }
}
