//! The tree of calls under a kernel.

use std::collections::HashMap;

use typed_index_collections::TiVec;

use super::{Builtin, ExecutionScope};
use crate::Error;
use crate::ids::{FunctionId, InstanceId, NodeId};
use crate::source::Span;
use crate::syntax::{Function, Kind, Node, Tree};

/// The most nodes that a kernel may have once every call is expanded.
const MAX_NODES: usize = 8_000_000;

/// Whether a function of this name belongs to the device headers.
pub(crate) fn is_in_headers(name: &str) -> bool {
    name.starts_with("clamber_")
}

/// One copy of a function.
pub(crate) struct Instance {
    pub function: FunctionId,
    /// The instance that each call reaches, by the call's node.
    pub callees: HashMap<NodeId, InstanceId>,
    /// Whether all callers share it, since it takes no pointers and has no side effects.
    pub is_shared: bool,
    /// For a function of the device headers, the user's call that leads to it.
    pub entry: Option<Entry>,
}

/// A call from the user's code into the device headers.
#[derive(Clone)]
pub(crate) struct Entry {
    pub caller: InstanceId,
    pub span: Span,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    scope: ExecutionScope,
    has_effects: bool,
    has_loops: bool,
    nodes: usize,
}

#[derive(Default)]
pub(crate) struct Calls {
    /// The first is [`InstanceId::KERNEL`].
    pub instances: TiVec<InstanceId, Instance>,
    /// Whether the driver needs the whole work-group for every sub-group function, as PoCL does.
    pub joins_sub_groups: bool,
    /// `None` while a function is being examined.
    summaries: HashMap<FunctionId, Option<Summary>>,
    shared: HashMap<FunctionId, InstanceId>,
    nodes: usize,
}

impl Calls {
    pub fn from(tree: &Tree, kernel: FunctionId) -> Result<Self, Error> {
        let mut calls = Self::default();
        calls.examine(tree, kernel)?;
        calls.expand(tree, kernel, None)?;
        Ok(calls)
    }

    fn examine(&mut self, tree: &Tree, function: FunctionId) -> Result<Summary, Error> {
        let name = &tree.functions[function].name;
        if let Some(known) = self.summaries.get(&function) {
            return known.ok_or_else(|| Error::Unsupported(format!("`{name}` is recursive")));
        }
        self.summaries.insert(function, None);
        let mut summary = Summary::default();
        for node in nodes_of(tree, function) {
            summary.nodes += 1;
            summary.has_loops |= is_loop(node);
            match (&node.kind, Builtin::called_by(node)) {
                (Kind::Unsupported(what), _) => {
                    return Err(Error::Unsupported(format!("`{name}` has {what}")));
                }
                (&Kind::Call(declaration), _) => {
                    summary.has_effects |= node.ty.has_pointer();
                    if let Some(callee) = tree.definition(declaration) {
                        let callee = self.examine(tree, callee)?;
                        summary.scope = summary.scope.max(callee.scope);
                        summary.has_effects |= callee.has_effects;
                        summary.has_loops |= callee.has_loops;
                    }
                }
                (Kind::Return, _) => {
                    summary.has_effects |= node.value().is_some_and(|it| it.ty.has_pointer());
                }
                (Kind::Asm(_), _) => summary.has_effects = true,
                (&Kind::Variable(variable), _) => {
                    let ty = &tree.variables[variable].ty;
                    summary.has_effects |= ty.space == Some(crate::Space::Global);
                }
                (_, Some(Builtin::Fence | Builtin::Foreign | Builtin::Image(_))) => {
                    summary.has_effects = true;
                }
                (_, Some(builtin)) => summary.scope = summary.scope.max(builtin.scope()),
                _ => {}
            }
        }
        self.summaries.insert(function, Some(summary));
        Ok(summary)
    }

    fn expand(
        &mut self,
        tree: &Tree,
        function: FunctionId,
        entry: Option<Entry>,
    ) -> Result<InstanceId, Error> {
        if let Some(&instance) = self.shared.get(&function) {
            return Ok(instance);
        }
        let summary = self.summaries[&function].unwrap_or_default();
        self.nodes += summary.nodes;
        if self.nodes > MAX_NODES {
            return Err(Error::Unsupported(format!(
                "with its calls expanded, it is larger than the limit of {MAX_NODES} syntax nodes"
            )));
        }
        let mut parameters = tree.functions[function].parameters.iter();
        let takes_pointer = parameters.any(|&it| tree.variables[it].ty.has_pointer());
        let is_kernel = self.instances.is_empty();
        let cooperates = summary.scope > ExecutionScope::WorkItem;
        let is_shared = !(is_kernel || takes_pointer || cooperates || summary.has_effects);
        let is_in_header = is_in_headers(&tree.functions[function].name);
        let instance = self.instances.push_and_get_key(Instance {
            function,
            callees: HashMap::new(),
            is_shared,
            entry: entry.filter(|_| is_in_header && !is_shared),
        });
        if is_shared {
            self.shared.insert(function, instance);
        }
        for node in nodes_of(tree, function) {
            if let Kind::Call(declaration) = node.kind
                && let Some(callee) = tree.definition(declaration)
            {
                let entry = self.instances[instance].entry.clone().unwrap_or(Entry {
                    caller: instance,
                    span: node.span.clone(),
                });
                let callee = self.expand(tree, callee, Some(entry))?;
                self.instances[instance].callees.insert(node.id, callee);
            }
        }
        Ok(instance)
    }

    /// The instance that `call` reaches, unless its function has no definition.
    pub fn callee(&self, instance: InstanceId, call: &Node) -> Option<InstanceId> {
        self.instances[instance].callees.get(&call.id).copied()
    }

    /// The widest scope of the calls in an instance, at any depth.
    pub fn widest_scope(&self, instance: InstanceId) -> ExecutionScope {
        let summary = self.summaries[&self.instances[instance].function];
        summary.unwrap_or_default().scope
    }

    /// Whether a loop may be anywhere in `node`, or in what it calls.
    pub fn has_loop(&self, instance: InstanceId, node: &Node) -> bool {
        let summary = |callee: InstanceId| self.summaries[&self.instances[callee].function];
        node.any(&mut |it| {
            let callee = self.callee(instance, it).and_then(summary);
            is_loop(it) || callee.is_some_and(|it| it.has_loops)
        })
    }

    pub fn function<'a>(&self, tree: &'a Tree, instance: InstanceId) -> &'a Function {
        &tree.functions[self.instances[instance].function]
    }

    pub fn body<'a>(&self, tree: &'a Tree, instance: InstanceId) -> &'a Node {
        let body = self.function(tree, instance).body.as_ref();
        body.expect("instances are of definitions")
    }
}

/// A `goto` counts, since it may jump backwards.
fn is_loop(node: &Node) -> bool {
    matches!(
        node.kind,
        Kind::For | Kind::While | Kind::Do | Kind::Goto(_)
    )
}

fn nodes_of(tree: &Tree, function: FunctionId) -> Vec<&Node> {
    let mut nodes = Vec::new();
    if let Some(body) = &tree.functions[function].body {
        body.each(&mut |node| nodes.push(node));
    }
    nodes
}
