//! What can be known of a kernel before it runs.
//!
//! OpenCL C has no recursion, so every call is followed into a copy of its function, as if it were
//! inlined. Each fact below holds for one such instance.

mod assigned;
mod builtins;
mod calls;
mod collectives;
mod counted;
mod effects;
mod expressions;
mod graph;
mod idioms;
mod images;
mod locks;
mod loops;
mod orders;
mod place;
mod pointers;
mod purposes;
mod trace;
mod variables;
mod versions;

use std::collections::{HashMap, HashSet};

pub(crate) use builtins::{Atomic, AtomicArguments, Builtin, CopyArguments, ExecutionScope};
pub(crate) use calls::{Calls, is_in_headers};
pub(crate) use idioms::Idioms;
pub(crate) use images::{ImageArguments, Sampler};
pub(crate) use loops::{LoopKind, Wait};
pub(crate) use orders::Order;
pub(crate) use place::Place;
pub(crate) use pointers::Region;
pub(crate) use trace::{Access, Fence};
pub(crate) use variables::Persistent;

use typed_index_collections::{TiSlice, TiVec};

use crate::ids::{AccessId, FactId, FunctionId, InstanceId, NodeId, RegionId, VariableId};
use crate::model::Storage;
use crate::syntax::{Function, Node, Tree, Variable};
use crate::{Error, Space};
use graph::{Graph, Role};

/// The function of `clamber/stop.h` that polls the flag for one work-item.
const STOPPED: &str = "clamber_stopped";

/// A node of the tree in one instance of its function.
pub(crate) type NodeInstance = (InstanceId, NodeId);

pub(crate) struct Analysis<'a> {
    pub tree: &'a Tree,
    pub calls: Calls,
    pub regions: TiVec<RegionId, Region>,
    /// In the order of the program.
    pub accesses: TiVec<AccessId, Access<'a>>,
    pub idioms: TiVec<AccessId, Idioms>,
    pub fences: Vec<Fence<'a>>,
    /// See [`Model::global_barriers`](crate::model::Model::global_barriers).
    pub global_barriers: Option<u64>,
    /// The accesses that cannot be checked, each with its instance and a description.
    pub unchecked: Vec<(InstanceId, &'a Node, &'static str)>,
    /// Whether it uses sub-groups at all, and whether through a barrier or an atomic of their scope.
    pub uses_sub_groups: bool,
    pub syncs_sub_groups: bool,
    /// Whether only part of a sub-group might come to a function that allows that.
    pub has_partial_exchange: bool,
    /// Whether a pointer is ever read from anything but a plain variable.
    pub loads_pointers: bool,
    pub persistent: Persistent,
    pub loop_kinds: HashMap<NodeInstance, LoopKind>,
    /// The private variables that are surely written before they are read.
    pub definitely_assigned: HashSet<VariableId>,
    graph: Graph,
    access_at: HashMap<NodeInstance, AccessId>,
    controls: HashMap<NodeInstance, FactId>,
    varying: TiVec<FactId, bool>,
    varying_in_sub_group: TiVec<FactId, bool>,
    by_id: TiVec<FactId, bool>,
    by_stop_flag: TiVec<FactId, bool>,
    by_memory: TiVec<FactId, bool>,
}

impl<'a> Analysis<'a> {
    pub fn of(tree: &'a Tree, kernel: FunctionId) -> Result<Self, Error> {
        Self::on_device(tree, kernel, false)
    }

    /// See [`Calls::joins_sub_groups`].
    pub fn on_device(
        tree: &'a Tree,
        kernel: FunctionId,
        joins_sub_groups: bool,
    ) -> Result<Self, Error> {
        let mut calls = Calls::from(tree, kernel)?;
        calls.joins_sub_groups = joins_sub_groups;
        let persistent = Persistent::of(tree);
        let pointers = pointers::solve(tree, &calls, &persistent)?;
        let mut trace = trace::follow(tree, &calls, &pointers);
        let mut regions = pointers.regions;
        for (index, access) in trace.accesses.iter_enumerated() {
            access
                .regions
                .iter()
                .for_each(|&region| regions[region].accesses.push(index));
        }
        for &region in &trace.opaque_regions {
            regions[region].is_opaque = true;
        }

        let may_vary = |access: &Access| match access.space(&regions) {
            Space::Local => !access.is_in_read_only_interval,
            Space::Global => access.is_volatile || trace.is_written(&access.regions),
            Space::Generic => true,
            _ => false,
        };
        let unsettled = trace.accesses.iter().filter(|&access| may_vary(access));
        let mut sources: Vec<_> = unsettled.map(|access| access.fact).collect();
        sources.extend(trace.graph.with_role(&[Role::WorkItemId, Role::Opaque]));
        let varying_in_sub_group =
            (trace.graph).reached_from(sources.clone(), &[Role::Uniform, Role::PerSubGroup]);
        sources.extend(trace.graph.with_role(&[Role::PerSubGroup]));
        let varying = trace.graph.reached_from(sources, &[Role::Uniform]);
        let identities = (trace.graph).with_role(&[Role::WorkItemId, Role::PerSubGroup]);
        let by_id = trace.graph.reached_from(identities, &[Role::Uniform]);
        let polls = calls.instances.iter();
        let polls = polls.filter(|it| tree.functions[it.function].name == STOPPED);
        let loaders: HashSet<_> = polls.flat_map(|it| it.callees.values()).collect();
        let answers = trace
            .accesses
            .iter()
            .filter(|it| loaders.contains(&it.instance));
        let answers = answers.map(|it| it.fact).collect();
        let by_stop_flag = trace.graph.reached_from(answers, &[Role::Uniform]);
        let reads = trace.accesses.iter().filter(|it| it.mode.reads());
        let by_memory = (trace.graph).reached_from(reads.map(|it| it.fact).collect(), &[]);

        let loop_kinds = loops::classify(tree, &calls, &regions, &trace);
        let mut idioms = idioms::recognise(&regions, &trace, &loop_kinds);
        purposes::note(tree, &regions, &trace, &mut idioms);
        locks::note(&calls, &regions, &trace, &mut idioms);
        let accesses = std::mem::take(&mut trace.accesses);
        let nodes = accesses
            .iter()
            .map(|access| (access.instance, access.node.id));
        let functions = HashSet::<_>::from_iter(calls.instances.iter().map(|it| it.function));
        let bodies = functions.iter().flat_map(|&it| &tree.functions[it].body);
        let assigned = bodies.flat_map(|body| assigned::variables(tree, body));
        Ok(Self {
            tree,
            definitely_assigned: assigned.collect(),
            access_at: nodes.zip(accesses.keys()).collect(),
            accesses,
            idioms,
            global_barriers: trace.global_barriers(),
            fences: trace.fences,
            unchecked: trace.unchecked,
            uses_sub_groups: trace.uses_sub_groups,
            syncs_sub_groups: trace.syncs_sub_groups,
            has_partial_exchange: (trace.exchanges.iter()).any(|&it| varying_in_sub_group[it]),
            loads_pointers: pointers.loads_pointers,
            persistent,
            controls: trace.controls,
            graph: trace.graph,
            calls,
            regions,
            loop_kinds,
            varying,
            varying_in_sub_group,
            by_id,
            by_stop_flag,
            by_memory,
        })
    }

    /// Whether it matters to races which work-items share a group.
    pub fn depends_on_groups(&self) -> bool {
        self.calls.synchronises(InstanceId::KERNEL)
            || self.accesses.iter().any(|it| it.narrow_scope.is_some())
    }

    /// Whether the kernel uses a variable that outlives the launch and can change.
    pub fn has_persistent_variables(&self) -> bool {
        (self.regions.iter()).any(|it| it.storage == Storage::Persistent)
    }

    pub fn function(&self, instance: InstanceId) -> &'a Function {
        self.calls.function(self.tree, instance)
    }

    pub fn body(&self, instance: InstanceId) -> &'a Node {
        self.calls.body(self.tree, instance)
    }

    /// The variable that a region is, or the kernel's parameter that points to it.
    pub fn variable(&self, region: RegionId) -> &'a Variable {
        &self.tree.variables[self.regions[region].variable]
    }

    /// The access made through an lvalue, or through a builtin's pointer argument.
    pub fn access(&self, instance: InstanceId, node: &Node) -> Option<AccessId> {
        self.access_at.get(&(instance, node.id)).copied()
    }

    /// Whether the decision that governs `node` is among the `marked` facts.
    fn is_governed(
        &self,
        instance: InstanceId,
        node: &Node,
        marked: &TiSlice<FactId, bool>,
    ) -> bool {
        let control = self.controls.get(&(instance, node.id));
        control.is_some_and(|&fact| marked[fact])
    }

    /// Whether only part of a group might run a jump, a collective call, or the inside of a
    /// branch or loop.
    pub fn diverges(&self, instance: InstanceId, node: &Node) -> bool {
        self.is_governed(instance, node, &self.varying)
    }

    /// Whether `node` is a collective call, and only some of those that must make it might.
    pub fn is_divergent_call(&self, instance: InstanceId, node: &Node) -> bool {
        let varying = match self.calls.needs_group(self.calls.scope(instance, node)) {
            true => &self.varying,
            false => &self.varying_in_sub_group,
        };
        self.calls.is_collective(instance, node) && self.is_governed(instance, node, varying)
    }

    /// Like [`Self::diverges`], but only where work-item ids are the cause. A call that needs only
    /// a sub-group never counts, since a test of the local id may well select whole sub-groups.
    pub fn diverges_by_id(&self, instance: InstanceId, node: &Node) -> bool {
        self.is_governed(instance, node, &self.by_id)
            && self.calls.scope(instance, node) != ExecutionScope::SubGroup
    }

    /// Like [`Self::diverges`], but only where `clamber_stopped` is a cause.
    pub fn diverges_by_stop_flag(&self, instance: InstanceId, node: &Node) -> bool {
        self.is_governed(instance, node, &self.by_stop_flag)
    }

    /// Whether all work-items make this access, and at one address.
    pub fn is_uniform(&self, access: &Access) -> bool {
        !self.varying[access.control] && !self.varying[access.address]
    }

    /// Whether the work-items of a group might make an access at different addresses.
    pub fn varies(&self, access: AccessId) -> bool {
        self.varying[self.accesses[access].address]
    }

    /// Whether an access's address depends on what the kernel has read.
    pub fn is_indirect(&self, access: &Access) -> bool {
        self.by_memory[access.address]
    }

    /// The accesses that may reach a region.
    pub fn accesses_to(&self, region: RegionId) -> impl Iterator<Item = &Access<'a>> + Clone {
        self.regions[region]
            .accesses
            .iter()
            .map(|&index| &self.accesses[index])
    }
}
