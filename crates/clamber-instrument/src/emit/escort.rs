//! Functions in which only part of a group might come to a barrier.
//!
//! A real divergent barrier can crash the driver, so none must happen. A work-item that leaves the
//! group's path instead sets `_ck_out` to the place where it would rejoin, and escorts the others:
//! it skips their statements, but takes part in their votes and barriers. A barrier with both kinds
//! of work-item at it is a finding. A correct program never has one, and computes what it always did.
//!
//! The same form keeps PoCL right. It copies the code after a conditional barrier once for each edge
//! that leaves the branch, and sends a whole group along the edge that its first work-item took. If
//! those edges are the ends of `if (id == 0)`, as the checks' own branches easily make them, every
//! work-item acts as the leader. So for PoCL the escort is total: every branch and loop around a
//! barrier is escorted, each barrier comes before all that follows it, and nothing is copied.
//!
//! This file has the state and the jumps, and `divergence.rs` the branches and loops.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::Body;
use crate::ids::{InstanceId, LabelId, NodeId};
use crate::model::Role;
use crate::syntax::{Kind, Node};

/// The value of `_ck_out` that never rejoins.
const RETURNED: usize = 1;

#[derive(Default)]
pub(super) struct Escort {
    /// Whether even what the whole group does together is escorted.
    pub is_total: bool,
    /// Whether a jump so far can take a work-item out past the statement that it is in.
    has_jumped: bool,
    /// How many escorted branches and loops surround the present statement.
    depth: usize,
    /// The last number that was used for a place or a label.
    numbers: usize,
    /// The label that ends the present run of statements.
    run_end: usize,
    /// Each enclosing loop or switch: whether it is a loop, and where its `break` rejoins if it is
    /// escorted. A `continue` rejoins at the next number.
    enclosing: Vec<(bool, Option<usize>)>,
    /// The user's labels that stand between runs.
    labels: HashSet<LabelId>,
    /// Where work-items rejoin for each `case` of an escorted switch, by its node.
    pub cases: HashMap<NodeId, usize>,
}

impl<'a> Body<'a, '_> {
    pub fn begin_escort(&mut self, body: &'a Node) {
        let (analysis, instance) = (self.analysis, self.instance);
        if !analysis.calls.synchronises(instance) {
            return;
        }
        let mut labels = HashSet::new();
        body.each(&mut |block| {
            if block.kind == Kind::Block && self.has_collective(block) {
                for part in parts(block.statements()) {
                    if let Kind::Label(label) = part.kind {
                        labels.insert(label);
                    }
                }
            }
        });
        self.escort = Some(Escort {
            numbers: RETURNED,
            labels,
            ..Escort::default()
        });
        let is_total = self.writer.checks.flattens && self.is_structured(body);
        let mut is_split =
            |it: &Node| analysis.calls.is_collective(instance, it) && analysis.splits(instance, it);
        let is_needed = is_total || (self.writer.checks.barriers && body.any(&mut is_split));
        self.escort =
            (self.escort.take().filter(|_| is_needed)).map(|it| Escort { is_total, ..it });
        if is_needed {
            self.writer.votes = true;
            // Were it not volatile, the optimiser would turn its tests into switches that PoCL 5 gets wrong.
            let (kind, start) = if is_total {
                ("volatile ", "_ck->core.never")
            } else {
                ("", "0")
            };
            self.top += &format!("{kind}uint _ck_out = {start}; uint _ck_why = 0;\n");
        }
    }

    /// What a function ends with. PoCL keeps a variable that outlives a barrier in an array for the
    /// whole group, whose stack space can be reused as soon as the first work-item has returned. So
    /// all of them must have finished with it by then.
    pub fn closing_barrier(&self) -> &'static str {
        match &self.escort {
            Some(escort) if escort.is_total && self.instance != InstanceId::KERNEL => {
                "_ck_barrier(CLK_LOCAL_MEM_FENCE);\n"
            }
            _ => "",
        }
    }

    pub fn has_collective(&self, node: &Node) -> bool {
        self.analysis.calls.has_collective(self.instance, node)
    }

    /// Whether a branch, loop or jump is escorted.
    pub fn is_escorted(&self, node: &Node) -> bool {
        let escort = self.escort.as_ref();
        escort.is_some_and(|it| it.is_total || self.analysis.splits(self.instance, node))
    }

    /// Whether any work-item may be out at the present statement.
    pub fn may_be_out(&self) -> bool {
        let escort = self.escort.as_ref();
        escort.is_some_and(|it| it.is_total && (it.has_jumped || it.depth > 0))
    }

    /// Whether escorts can follow every jump in a function.
    fn is_structured(&self, body: &Node) -> bool {
        let mut is_jump = |it: &Node| {
            matches!(
                it.kind,
                Kind::Break | Kind::Continue | Kind::Return | Kind::Goto(_)
            )
        };
        !body.any(&mut |node| match node.kind {
            Kind::Goto(label) => {
                !self.can_rejoin(node, label) && self.passes_collective(node, label)
            }
            Kind::Switch => self.has_collective(node) && cases(node).is_none(),
            // A statement expression.
            Kind::Other if node.children().any(|it| it.kind == Kind::Block) => {
                self.has_collective(node) && node.any(&mut is_jump)
            }
            _ => false,
        })
    }

    /// Takes two numbers, and returns the first.
    pub fn number(&mut self) -> usize {
        let escort = self.escort.get_or_insert_default();
        escort.numbers += 2;
        escort.numbers - 1
    }

    /// Writes the inside of a loop or a switch.
    pub fn within(
        &mut self,
        place: Option<usize>,
        is_loop: bool,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.escort
            .iter_mut()
            .for_each(|it| it.enclosing.push((is_loop, place)));
        let text = write(self);
        self.escort.iter_mut().for_each(|it| _ = it.enclosing.pop());
        text
    }

    /// Writes an escorted branch or loop.
    pub fn apart(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.escort.iter_mut().for_each(|it| it.depth += 1);
        let text = write(self);
        self.escort.iter_mut().for_each(|it| it.depth -= 1);
        text
    }

    /// Statements that are skipped if `skips` holds.
    pub fn run(&mut self, skips: &str, write: impl FnOnce(&mut Self) -> String) -> String {
        let end = self.number();
        let outer = self
            .escort
            .as_mut()
            .map(|it| std::mem::replace(&mut it.run_end, end));
        let text = write(self);
        self.escort
            .iter_mut()
            .zip(outer)
            .for_each(|(it, outer)| it.run_end = outer);
        format!("if ({skips}) goto _ck_end{end};\n{text}\n_ck_end{end}:;\n")
    }

    /// Whether a statement must be under a test of `_ck_out`. Without one, the driver can see
    /// through what it sets up, and drop many checks. For loops, see `never` in `core.cl`.
    fn needs_guard(&self, statement: &Node) -> bool {
        let mut has_effect = |it: &Node| {
            use Kind::*;
            !matches!(
                it.kind,
                Declarations | Declare(_) | Constant(_) | Cast | Paren | Other
            )
        };
        let is_total = self.escort.as_ref().is_some_and(|it| it.is_total);
        let is_inert = statement.kind == Kind::Declarations && !statement.any(&mut has_effect);
        !is_total
            || (self.may_be_out() && !is_inert)
            || self.analysis.calls.has_loop(self.instance, statement)
    }

    /// Statements in a row. Those between collective calls are skipped together.
    pub fn runs(&mut self, statements: &'a [Node]) -> String {
        let (calls, instance) = (&self.analysis.calls, self.instance);
        let is_plain = |it: &Node| {
            !matches!(it.kind, Kind::Label(_) | Kind::Case) && !calls.has_collective(instance, it)
        };
        let mut text = String::new();
        let mut parts = parts(statements).into_iter().peekable();
        while let Some(first) = parts.next() {
            let case = self.escort.as_ref().and_then(|it| it.cases.get(&first.id));
            text += &match (&first.kind, case) {
                (Kind::Case, Some(&place)) => rejoin(place),
                (Kind::Case, None) => format!("{};\n", self.prefix(first)),
                (&Kind::Label(label), _) => {
                    let (rejoin, arrival) = (rejoin(label_place(label)), self.arrival_at(label));
                    let label = self.prefix(first);
                    format!("{label} {rejoin} if (!_ck_out) {{ {arrival} }}\n")
                }
                _ if !is_plain(first) => self.escorted(first) + "\n",
                _ => {
                    let is_guarded = self.needs_guard(first);
                    self.run(if is_guarded { "_ck_out" } else { "0" }, |body| {
                        let mut run = body.plain_statement(first);
                        while let Some(next) =
                            parts.next_if(|it| is_plain(it) && body.needs_guard(it) == is_guarded)
                        {
                            let _ = write!(run, "\n{}", body.plain_statement(next));
                        }
                        run
                    })
                }
            };
        }
        text
    }

    /// What a jump becomes, if it can part a work-item from a barrier.
    pub fn drop_out(&mut self, node: &'a Node) -> Option<String> {
        let escort = self.escort.as_ref().filter(|_| self.is_escorted(node))?;
        let run_end = escort.run_end;
        let place = match node.kind {
            Kind::Break => escort.enclosing.last()?.1?,
            Kind::Continue => escort.enclosing.iter().rfind(|it| it.0)?.1? + 1,
            Kind::Goto(label) if self.can_rejoin(node, label) => label_place(label),
            Kind::Goto(label) => {
                if self.passes_collective(node, label) {
                    let what = "barriers in a loop made or entered with goto";
                    self.writer.note_gap(self.instance, node, what);
                }
                return None;
            }
            _ => RETURNED,
        };
        self.escort.as_mut()?.has_jumped |= matches!(node.kind, Kind::Return | Kind::Goto(_));
        let result = if self.returns_value() {
            "_ck_result = "
        } else {
            ""
        };
        let value = node
            .value()
            .map(|it| format!("{result}({}); ", self.expression(it)));
        let why = self.site(node, "leaves", Role::Jump);
        Some(format!(
            "{{ {}_ck_out = {place}; _ck_why = {why}; goto _ck_end{run_end}; }}",
            value.unwrap_or_default()
        ))
    }

    /// Whether a work-item that takes a `goto` can escort the others as far as its label.
    fn can_rejoin(&self, goto: &Node, label: LabelId) -> bool {
        (self.escort.as_ref()).is_some_and(|it| it.labels.contains(&label))
            && self.label_at(label) > goto.span.start
            && !self.enters_loop(goto, label)
    }

    /// Whether a `goto` passes a collective call, or the vote at the top of a loop that has one.
    fn passes_collective(&self, goto: &Node, label: LabelId) -> bool {
        let (from, to) = (goto.span.start, self.label_at(label));
        self.enters_loop(goto, label)
            || self.analysis.body(self.instance).any(&mut |it| {
                let between = from.min(to)..from.max(to);
                let is_passed = match it.as_loop() {
                    Some(_) => it.span.contains(&from) && !it.span.contains(&to),
                    None => between.contains(&it.span.start) && it.span.end <= between.end,
                };
                is_passed && self.has_collective(it)
            })
    }

    fn enters_loop(&self, goto: &Node, label: LabelId) -> bool {
        let to = self.label_at(label);
        self.analysis.body(self.instance).any(&mut |it| {
            it.as_loop().is_some()
                && it.span.contains(&to)
                && !it.span.contains(&goto.span.start)
                && self.has_collective(it)
        })
    }
}

/// Statements in a row, with each label and `case` apart from the statement that it stands before.
fn parts(statements: &[Node]) -> Vec<&Node> {
    let mut parts = Vec::new();
    for mut statement in statements {
        while matches!(statement.kind, Kind::Label(_) | Kind::Case) {
            parts.push(statement);
            statement = statement.statement();
        }
        parts.push(statement);
    }
    parts
}

/// The statements of a switch and its cases, unless one of those is inside another statement.
pub(super) fn cases(switch: &Node) -> Option<(&[Node], Vec<&Node>)> {
    fn has_case(node: &Node) -> bool {
        node.kind == Kind::Case || (node.kind != Kind::Switch && node.children().any(has_case))
    }
    let statements = match switch.statement() {
        block if block.kind == Kind::Block => block.statements(),
        only => std::slice::from_ref(only),
    };
    let mut parts = parts(statements);
    parts.retain(|it| !matches!(it.kind, Kind::Label(_)) && has_case(it));
    (parts.iter().all(|it| it.kind == Kind::Case)).then_some((statements, parts))
}

pub(super) fn rejoin(place: usize) -> String {
    format!("if (_ck_out == {place}) _ck_out = 0;")
}

/// Clear of the numbers of other places.
fn label_place(label: LabelId) -> usize {
    (1 << 30) + usize::from(label)
}
