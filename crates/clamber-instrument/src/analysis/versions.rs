//! Splits a reused variable into versions, as a simple form of SSA.
//!
//! A statement of a block that assigns a whole variable starts a new version of it, which the rest
//! of the block sees alone. After the block, the variable may hold any of its versions.

use std::collections::BTreeMap;

use super::graph::Role;
use super::pointers::Cell;
use super::trace::Walker;
use crate::ids::{FactId, VariableId};
use crate::syntax::{Kind, Node};

/// For each variable that a block assigns, its fact on entering the block, and then each version's.
type Versions = BTreeMap<VariableId, Vec<FactId>>;

impl<'a> Walker<'a, '_> {
    pub fn block(&mut self, statements: &'a [Node]) {
        // A jump could land after an assignment without having passed it.
        let has_entries = self.frame.has_labels
            || (self.frame.is_in_switch()
                && (statements.iter()).any(|it| it.any(&mut |it| it.kind == Kind::Case)));
        let mut versions = Versions::default();
        for statement in statements {
            match (&statement.kind, statement.as_loop()) {
                _ if has_entries => self.statement(statement),
                (Kind::For, Some(parts)) => {
                    parts
                        .start
                        .inspect(|it| self.assignments(it, &mut versions));
                    self.repeat(statement);
                }
                _ => self.assignments(statement, &mut versions),
            }
        }
        for (variable, mut facts) in versions {
            let cell = Cell::Variable(self.frame.instance, variable);
            facts.push(self.cell(cell));
            if self.frame.is_in_loop() {
                // The next iteration carries these values to the code before the block.
                let outer = facts.remove(0);
                self.trace.graph.facts[outer].data.extend(facts);
                self.cells.insert(cell, outer);
            } else {
                self.start_version(cell, facts);
            }
        }
    }

    /// Walks a statement that is sure to run, starting a version for each variable that it assigns.
    fn assignments(&mut self, node: &'a Node, versions: &mut Versions) {
        if matches!(&node.kind, Kind::Binary(operator) if operator == ",") {
            return node
                .children()
                .for_each(|it| self.assignments(it, versions));
        }
        let target = (node.kind == Kind::Assign).then(|| &node.left().kind);
        let variable = match target {
            Some(&Kind::Variable(variable)) if !self.pointers.region_of.contains_key(&variable) => {
                variable
            }
            _ => return self.statement(node),
        };
        let cell = Cell::Variable(self.frame.instance, variable);
        let (data, before) = (self.value(node.right()), self.cell(cell));
        versions.entry(variable).or_default().push(before);
        self.start_version(cell, Vec::new());
        self.store(cell, data);
    }

    fn start_version(&mut self, cell: Cell, data: Vec<FactId>) {
        let fact = self.trace.graph.add(Role::Plain, data, Vec::new());
        self.trace.graph.facts[fact].cell = Some(cell);
        self.cells.insert(cell, fact);
    }
}
