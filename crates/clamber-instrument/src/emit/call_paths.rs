//! Which chains of calls get sites of their own, so that a finding can show the chain.
//!
//! Sites of its own cost a function a further copy. Large kernels have thousands of chains, so the
//! chains nearest the kernel are told apart until a budget is spent. The rest share one set of
//! sites for each function, and their findings show no chain.

use std::collections::{HashMap, HashSet, VecDeque};

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::Checks;
use super::access::is_uninitialized_scalar;
use crate::analysis::Analysis;
use crate::ids::{AccessId, CallId, FunctionId, InstanceId, NodeId, UnitId};
use crate::model::Call;
use crate::source::Unit;
use crate::syntax::{Kind, Node};

/// The most syntax nodes that further copies may add to a kernel.
const MAX_COPIED_NODES: usize = 10_000;

/// A chain of calls, by its last. `None` stands for the kernel, and for all chains that are not
/// told apart.
pub(super) type Path = Option<CallId>;

pub(super) struct CallPaths {
    pub calls: TiVec<CallId, Call>,
    /// By the caller's path and the call's node.
    ids: HashMap<(Path, NodeId), CallId>,
}

impl CallPaths {
    /// None is told apart.
    pub fn merged() -> Self {
        Self {
            calls: TiVec::new(),
            ids: HashMap::new(),
        }
    }

    /// The `shadowed` accesses may get up to `spare_sites` more sites.
    pub fn choose(
        analysis: &Analysis,
        units: &TiSlice<UnitId, Unit>,
        checks: Checks,
        shadowed: &[AccessId],
        mut spare_sites: usize,
    ) -> Self {
        let instances = &analysis.calls.instances;
        let mut sites: TiVec<InstanceId, usize> = ti_vec![0; instances.len()];
        for &access in shadowed {
            let access = &analysis.accesses[access];
            sites[access.instance] += checks.site_count(analysis, access);
        }
        let mut functions = Functions::default();
        functions.survey(analysis, checks, InstanceId::KERNEL);
        let (mut paths, mut spare_nodes) = (Self::merged(), MAX_COPIED_NODES);
        let mut pending = VecDeque::from([(InstanceId::KERNEL, None, false)]);
        while let Some((caller, parent, is_caller_repeated)) = pending.pop_front() {
            let text = &units[analysis.function(caller).unit].text;
            for call in &functions.0[&instances[caller].function].calls {
                let callee = instances[caller].callees[&call.id];
                let function = &functions.0[&instances[callee].function];
                let is_repeated = is_caller_repeated || function.callers > 1;
                let fits = function.nodes <= spare_nodes && sites[callee] <= spare_sites;
                if !function.may_have_sites || (is_repeated && !fits) {
                    continue;
                }
                if is_repeated {
                    spare_nodes -= function.nodes;
                    spare_sites -= sites[callee];
                }
                let id = paths.calls.push_and_get_key(Call {
                    location: text.locate(&call.span),
                    callee: analysis.function(callee).name.clone(),
                    parent,
                });
                paths.ids.insert((parent, call.id), id);
                pending.push_back((callee, Some(id), is_repeated));
            }
        }
        paths
    }

    /// The path of the function that `call` reaches from `caller`.
    pub fn enter(&self, caller: Path, call: NodeId) -> Path {
        self.ids.get(&(caller, call)).copied()
    }

    /// The paths that lead to each instance.
    pub fn of_instances(&self, analysis: &Analysis) -> TiVec<InstanceId, Vec<Path>> {
        let instances = &analysis.calls.instances;
        let mut paths: TiVec<InstanceId, Vec<Path>> = ti_vec![Vec::new(); instances.len()];
        let (mut pending, mut seen) = (vec![(InstanceId::KERNEL, None)], HashSet::new());
        while let Some((instance, path)) = pending.pop() {
            if seen.insert((instance, path)) {
                paths[instance].push(path);
                let callees = instances[instance].callees.iter();
                pending.extend(callees.map(|(&call, &callee)| (callee, self.enter(path, call))));
            }
        }
        paths.iter_mut().for_each(|it| it.sort());
        paths
    }
}

#[derive(Default)]
struct Function<'a> {
    nodes: usize,
    /// Its calls of functions that have definitions.
    calls: Vec<&'a Node>,
    /// How many calls of it there are in the source.
    callers: usize,
    /// Whether anything may be checked in it, or in what it calls.
    may_have_sites: bool,
}

#[derive(Default)]
struct Functions<'a>(HashMap<FunctionId, Function<'a>>);

impl<'a> Functions<'a> {
    fn survey(
        &mut self,
        analysis: &Analysis<'a>,
        checks: Checks,
        instance: InstanceId,
    ) -> &mut Function<'a> {
        let id = analysis.calls.instances[instance].function;
        if !self.0.contains_key(&id) {
            let mut function = Function {
                may_have_sites: checks.numerics || !analysis.calls.instances[instance].is_shared,
                ..Function::default()
            };
            analysis.body(instance).each(&mut |node| {
                function.nodes += 1;
                function.may_have_sites |= match node.kind {
                    Kind::Declare(it) => is_uninitialized_scalar(&analysis.tree.variables[it]),
                    _ => {
                        analysis.access(instance, node).is_some()
                            || analysis.loop_kinds.contains_key(&(instance, node.id))
                    }
                };
                if let Some(callee) = analysis.calls.callee(instance, node) {
                    let callee = self.survey(analysis, checks, callee);
                    callee.callers += 1;
                    function.may_have_sites |= callee.may_have_sites;
                    function.calls.push(node);
                }
            });
            self.0.insert(id, function);
        }
        self.0.entry(id).or_default()
    }
}
