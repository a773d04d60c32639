//! Which expressions may hold an infinity that the source names, such as the start of a maximum.
//!
//! That infinity is deliberate, but a NaN that is made from it is not. Any other infinity either has
//! an origin of its own or came with the input.

use std::collections::HashSet;

use clamber_clc::tokens;

use super::has_floats;
use crate::emit::Writer;
use crate::ids::{InstanceId, NodeId, VariableId};
use crate::syntax::{Kind, Node, Scope};

const NAMES: [&str; 7] = [
    "INFINITY",
    "HUGE_VALF",
    "HUGE_VAL",
    "__builtin_inff",
    "__builtin_inf",
    "__builtin_huge_valf",
    "__builtin_huge_val",
];

/// What such an infinity may reach, whatever the order of the statements.
#[derive(Default)]
pub(in crate::emit) struct Infinities {
    pub nodes: HashSet<NodeId>,
    variables: HashSet<VariableId>,
    results: HashSet<InstanceId>,
}

impl Infinities {
    pub fn of(writer: &Writer) -> Self {
        let mut found = Self::default();
        loop {
            let before = (found.variables.len(), found.results.len());
            for instance in writer.analysis.calls.instances.keys() {
                found.visit(writer, instance, writer.analysis.body(instance));
            }
            if before == (found.variables.len(), found.results.len()) {
                return found;
            }
        }
    }

    /// Follows the moves within `node`, and returns whether its value may have one.
    fn visit(&mut self, writer: &Writer, instance: InstanceId, node: &Node) -> bool {
        let analysis = writer.analysis;
        // The variables that an lvalue is part of, or that a builtin's pointer leads to.
        let holders = |place: &Node| match (analysis.access(instance, place), &place.root().kind) {
            (_, &Kind::Variable(variable)) => vec![variable],
            (Some(access), _) => {
                let regions = analysis.accesses[access].regions.iter();
                regions.map(|&it| analysis.regions[it].variable).collect()
            }
            _ => Vec::new(),
        };
        let is_named = |code: &str| tokens(code).any(|it| NAMES.contains(&it));
        let inner = Vec::from_iter(node.children().map(|it| self.visit(writer, instance, it)));
        let mut has_one = inner.contains(&true);
        match (&node.kind, analysis.calls.callee(instance, node)) {
            (_, Some(callee)) => {
                let parameters = analysis.function(callee).parameters.iter().zip(inner);
                (self.variables).extend(parameters.filter(|it| it.1).map(|it| *it.0));
                has_one = self.results.contains(&callee);
            }
            (Kind::Constant(None), _) => {
                has_one = is_named(&writer.unit_of(instance).text.code[node.span.clone()]);
            }
            (&Kind::Variable(id), _) if analysis.tree.variables[id].scope == Scope::Program => {
                let variable = &analysis.tree.variables[id];
                has_one = is_named(
                    &writer.units[variable.unit].text.code[variable.initializer_span.clone()],
                );
            }
            (Kind::Builtin(name), _) => {
                let places = Vec::from_iter(node.arguments().iter().flat_map(holders));
                if has_one {
                    self.variables.extend(&places);
                }
                has_one |= is_named(name) || places.iter().any(|it| self.variables.contains(it));
            }
            (&Kind::Declare(variable), _) if has_one => _ = self.variables.insert(variable),
            (Kind::Return, _) if has_one => _ = self.results.insert(instance),
            _ if has_one => self
                .variables
                .extend(node.targets().iter().flat_map(holders)),
            _ => {}
        }
        has_one |= holders(node).iter().any(|it| self.variables.contains(it));
        has_one &= has_floats(&node.ty);
        self.nodes.extend(has_one.then_some(node.id));
        has_one
    }
}
