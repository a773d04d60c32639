//! Counted loops, which are known to end and so need no watchdog.
//!
//! Such a loop has a test that every iteration must pass, and a counter that every iteration moves
//! towards failing it.

use std::collections::HashMap;

use super::Builtin;
use crate::Space;
use crate::ids::VariableId;
use crate::syntax::{Kind, Node, Qualified, Tree};

/// Whether a loop steps a counter towards a loop-invariant bound. `declarations` has each
/// variable's, and `is_read_only` tells whether an lvalue is in memory that the kernel does not write.
pub(super) fn is_counted(
    tree: &Tree,
    declarations: &HashMap<VariableId, &Node>,
    node: &Node,
    is_read_only: &dyn Fn(&Node) -> bool,
) -> bool {
    let Some(parts) = node.as_loop() else {
        return false;
    };
    if parts.condition.and_then(Node::constant) == Some(0) {
        return true;
    }
    let mut iteration = Iteration {
        has_labels: parts.body.any(&mut |it| matches!(it.kind, Kind::Label(_))),
        ..Iteration::default()
    };
    parts.condition.inspect(|it| iteration.test(it, true));
    parts.step.inspect(|it| iteration.evaluate(it));
    iteration.run(parts.body);
    let start = parts.start.map_or(node.span.start, |it| it.span.end);
    let prover = Prover {
        tree,
        declarations,
        node,
        repeated: start..node.span.end,
        steps: &iteration.steps,
        is_read_only,
    };
    iteration
        .tests
        .iter()
        .any(|&(test, holds)| prover.fails(test, holds))
}

/// What happens in every iteration that is followed by another.
#[derive(Default)]
struct Iteration<'a> {
    /// Each condition, and whether it held.
    tests: Vec<(&'a Node, bool)>,
    steps: Vec<Step<'a>>,
    has_labels: bool,
}

impl<'a> Iteration<'a> {
    /// Returns whether every such iteration gets past the statement.
    fn run(&mut self, statement: &'a Node) -> bool {
        match statement.kind {
            Kind::Block => return statement.children().all(|it| self.run(it)),
            Kind::If if self.leaves(statement.then()) => {
                self.test(statement.condition(), false);
                return statement.otherwise().is_none_or(|it| self.run(it));
            }
            Kind::If if statement.otherwise().is_some_and(|it| self.leaves(it)) => {
                self.test(statement.condition(), true);
                return self.run(statement.then());
            }
            _ => self.evaluate(statement),
        }
        !self.can_skip(statement)
    }

    /// Whether a statement can start the next iteration early, or jump within this one.
    fn can_skip(&self, node: &Node) -> bool {
        match node.kind {
            Kind::Continue => true,
            Kind::Goto(_) => self.has_labels,
            _ if node.as_loop().is_some() && !self.has_labels => false,
            _ => node.children().any(|it| self.can_skip(it)),
        }
    }

    /// Whether a statement always ends the loop.
    fn leaves(&self, statement: &Node) -> bool {
        !self.can_skip(statement)
            && match statement.kind {
                Kind::Block => statement.children().any(|it| self.leaves(it)),
                _ => matches!(statement.kind, Kind::Break | Kind::Return | Kind::Goto(_)),
            }
    }

    fn test(&mut self, condition: &'a Node, holds: bool) {
        let condition = condition.without_parens();
        match &condition.kind {
            Kind::Unary(operator) if operator == "!" => self.test(condition.operand(), !holds),
            Kind::Binary(operator) if operator == if holds { "&&" } else { "||" } => {
                condition.children().for_each(|part| self.test(part, holds));
            }
            _ => {
                self.tests.push((condition, holds));
                self.evaluate(condition);
            }
        }
    }

    /// Notes the steps in the parts of a node that are evaluated unconditionally.
    fn evaluate(&mut self, node: &'a Node) {
        self.steps.extend(Step::of(node));
        let certain = match &node.kind {
            Kind::If | Kind::Switch | Kind::Conditional => 1,
            Kind::Binary(operator) if operator == "&&" || operator == "||" => 1,
            Kind::Block | Kind::For | Kind::While | Kind::Do => 0,
            _ => node.children().len(),
        };
        node.children()
            .take(certain)
            .for_each(|it| self.evaluate(it));
    }
}

/// `i++`, `i += 2` or `i = i + 2`, and their like.
#[derive(Clone, Copy)]
struct Step<'a> {
    counter: VariableId,
    operator: &'a str,
    /// None stands for 1.
    amount: Option<&'a Node>,
}

impl<'a> Step<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        let Kind::Variable(counter) = node.targets().first()?.without_parens().kind else {
            return None;
        };
        let (operator, amount) = match &node.kind {
            Kind::Step(up) => (if *up { "+" } else { "-" }, None),
            Kind::Update(operator) => (operator.as_str(), Some(node.right())),
            Kind::Assign => {
                let value = node.right().bare();
                let Kind::Binary(operator) = &value.kind else {
                    return None;
                };
                let (left, right) = (value.left(), value.right());
                let amount = match (left.variable(), right.variable()) {
                    (Some(it), _) if it == counter => right,
                    (_, Some(it)) if it == counter && operator == "+" => left,
                    _ => return None,
                };
                (operator.as_str(), Some(amount))
            }
            _ => return None,
        };
        Some(Self {
            counter,
            operator,
            amount: amount
                .filter(|it| operator != "+" && operator != "-" || it.constant() != Some(1)),
        })
    }
}

struct Prover<'a> {
    tree: &'a Tree,
    declarations: &'a HashMap<VariableId, &'a Node>,
    node: &'a Node,
    /// The loop's text, less what runs only once.
    repeated: std::ops::Range<usize>,
    steps: &'a [Step<'a>],
    is_read_only: &'a dyn Fn(&Node) -> bool,
}

impl Prover<'_> {
    /// Whether a test is sure to differ from `holds` eventually.
    fn fails(&self, test: &Node, holds: bool) -> bool {
        // Each comparison, its negation, and the same with its sides exchanged.
        const COMPARISONS: [[&str; 3]; 6] = [
            ["<", ">=", ">"],
            ["<=", ">", ">="],
            [">", "<=", "<"],
            [">=", "<", "<="],
            ["==", "!=", "=="],
            ["!=", "==", "!="],
        ];
        let row = |operator: &str| COMPARISONS.iter().find(|it| it[0] == operator);
        let comparison = match &test.kind {
            Kind::Binary(operator) => row(operator).and_then(|it| row(it[usize::from(!holds)])),
            _ => None,
        };
        match comparison {
            Some([operator, _, exchanged]) => {
                let (left, right) = (test.left(), test.right());
                self.passes(left, operator, Some(right))
                    || self.passes(right, exchanged, Some(left))
            }
            None => holds && self.passes(test, "!=", None),
        }
    }

    /// Whether `tested` is a counter that gets past a bound, which is 0 if there is none.
    fn passes(&self, tested: &Node, operator: &str, bound: Option<&Node>) -> bool {
        let Some(counter) = self.counter(tested, operator) else {
            return false;
        };
        let mut all = Vec::new();
        self.node.each(&mut |it| {
            let is_repeated = self.repeated.contains(&it.span.start);
            all.extend(Step::of(it).filter(|step| is_repeated && step.counter == counter));
        });
        let ty = &self.tree.variables[counter].ty;
        let advances = |step: &Step| self.advances(step, ty, tested, operator, bound);
        // Two steps in one iteration could jump over a bound that has to be met exactly.
        (operator != "!=" || all.len() == 1)
            && self.changes(counter) == Some(all.len())
            && self.steps.iter().any(|it| it.counter == counter)
            && all.iter().all(advances)
            && bound.is_none_or(|it| self.is_invariant(it))
            && is_reachable(ty, tested, bound)
    }

    /// The variable that an operand follows: `i`, `++i`, `i--`, or `i + 4` below a bound.
    fn counter(&self, tested: &Node, operator: &str) -> Option<VariableId> {
        let tested = tested.bare();
        match &tested.kind {
            Kind::Binary(sign) if sign == "+" && operator.starts_with('<') => {
                let is_offset = self.is_invariant(tested.right());
                tested.left().variable().filter(|_| is_offset)
            }
            _ => tested.variable().or(Step::of(tested).map(|it| it.counter)),
        }
    }

    /// Whether a step takes the counter nearer to failing `tested operator bound`.
    fn advances(
        &self,
        step: &Step,
        ty: &Qualified,
        tested: &Node,
        operator: &str,
        bound: Option<&Node>,
    ) -> bool {
        let limit = bound.map_or(Some(0), Node::constant);
        // An unsigned counter wraps around before it passes the end of its range.
        let has_room = !tested.ty.is_unsigned() && !ty.is_unsigned();
        let stays_above_zero = limit.is_some_and(|limit| limit >= i128::from(operator == ">="));
        let scales = |least| step.amount.and_then(Node::constant) >= Some(least);
        match (operator, step.operator, step.amount) {
            ("<=", ..) if !has_room && limit.is_none() => false,
            ("<" | "<=", "+", None) | (">", "-", None) | ("!=", "+" | "-", None) => true,
            ("<" | "<=", "+", Some(amount)) => self.is_positive(amount) && ty.bytes >= 4,
            (">=", "-", None) => has_room || stays_above_zero,
            (">" | ">=", "-", Some(amount)) => has_room && self.is_positive(amount),
            (">" | ">=", ">>", _) => stays_above_zero && scales(1),
            (">" | ">=", "/", _) => stays_above_zero && scales(2),
            ("!=", ">>", _) => limit == Some(0) && ty.is_unsigned() && scales(1),
            ("!=", "/", _) => limit == Some(0) && scales(2),
            _ => false,
        }
    }

    /// How many places in the loop change a variable, if that can be told.
    fn changes(&self, variable: VariableId) -> Option<usize> {
        let variable = &self.tree.variables[variable];
        let within = variable.changes.iter();
        let within = within.filter(|&at| self.repeated.contains(at));
        // One that is declared in the loop starts afresh in each iteration.
        let is_plain = !variable.is_pointed_to
            && variable.ty.space != Some(Space::Local)
            && (variable.ty.space == Some(Space::Constant)
                || !self.repeated.contains(&variable.name_span.start));
        is_plain.then(|| within.count())
    }

    fn is_invariant(&self, bound: &Node) -> bool {
        !bound.any(&mut |node| match node.kind {
            Kind::Variable(variable) => self.changes(variable) != Some(0),
            Kind::Load if node.operand().root().pointer().is_some() => {
                !(self.is_read_only)(node.operand())
            }
            Kind::Step(_) | Kind::Update(_) | Kind::Assign | Kind::Call(_) | Kind::Asm(_) => true,
            _ => Builtin::called_by(node).is_some_and(|it| {
                use Builtin::*;
                !matches!(it, Plain | WorkItemId | SubGroupId | GridSize)
            }),
        })
    }

    fn is_positive(&self, amount: &Node) -> bool {
        let amount = amount.bare();
        match (&amount.kind, amount.variable()) {
            (Kind::Builtin(name), _) => {
                ["get_global_size", "get_local_size", "get_num_groups"].contains(&name.as_str())
                    || name.ends_with("_sub_group_size")
                    || name.ends_with("_num_sub_groups")
            }
            (Kind::Binary(operator), _) if operator == "*" => {
                amount.children().all(|factor| self.is_positive(factor))
            }
            (_, Some(variable)) if self.tree.variables[variable].is_fixed() => {
                self.declarations.get(&variable).is_some_and(|node| {
                    node.span.end < amount.span.start
                        && node.value().is_some_and(|value| self.is_positive(value))
                })
            }
            _ => amount.constant().is_some_and(|amount| amount > 0),
        }
    }
}

/// Whether a counter of type `ty` can get as far as the bound.
fn is_reachable(ty: &Qualified, tested: &Node, bound: Option<&Node>) -> bool {
    if ty.pointee().is_some() {
        return bound.is_some_and(|it| it.ty.pointee().is_some());
    }
    let Some(bound) = bound else {
        return ty.is_integer();
    };
    let fits = match bound.constant() {
        Some(limit) => ty.holds(limit + 1),
        // A bound such as `n - 1` may have wrapped around to one that would take years to reach.
        None if tested.ty.bytes == 8 => {
            !bound.any(&mut |it| it.kind == Kind::Binary("-".into()))
                && (ty.bytes == 8 || (ty.bytes == 4 && Builtin::called_by(bound.bare()).is_some()))
        }
        None => ty.bytes >= 4,
    };
    ty.is_integer() && tested.ty.is_integer() && fits
}
