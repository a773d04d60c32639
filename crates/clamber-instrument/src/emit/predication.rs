//! Predication, for functions in which only part of a work-group might reach a barrier.
//!
//! A divergent barrier can crash the driver, so none may ever run. A work-item that would leave the
//! group's path becomes inactive instead, as a masked lane does: it sets `_ck_resume_at` to the
//! point where it will reconverge, skips statements until then, and still takes part in votes and
//! barriers. A barrier with both active and inactive work-items is a finding. A correct program
//! never has one, and computes what it always did.
//!
//! A sub-group is kept together in the same way. Around calls that need only a sub-group, only the
//! sub-group votes, so each may take a path of its own.
//!
//! The same form works around a fault in PoCL. It copies the code after a conditional barrier once for
//! each edge that leaves the branch, and sends a whole group along the edge that its first work-item
//! took. If those edges are the ends of `if (id == 0)`, as the checks' own branches easily make them,
//! every work-item acts as work-item 0. So for PoCL every branch and loop around a barrier is
//! predicated, uniform or not. Each barrier then dominates all that follows it, and nothing is copied.
//!
//! This file has the state and the jumps, and `divergence.rs` the branches and loops.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};

use super::Body;
use crate::ids::{InstanceId, LabelId, NodeId};
use crate::model::Role;
use crate::syntax::{Kind, Node};

/// A point in a function: a value of `_ck_resume_at`, or the number of a generated label.
#[derive(Clone, Copy, Default)]
pub(super) struct Point(usize);

impl Point {
    /// A work-item that has returned never reconverges.
    const RETURNED: Self = Self(1);

    /// These lie above all points that [`Body::new_point`] gives.
    fn of_label(label: LabelId) -> Self {
        Self((1 << 30) + usize::from(label))
    }

    /// Where `continue` reconverges, in the loop whose `break` reconverges here.
    pub fn of_continue(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Default)]
pub(super) struct Predication {
    /// Whether uniform control flow is predicated too.
    pub includes_uniform: bool,
    /// Whether a `return` or `goto` so far can leave a work-item inactive after its statement.
    has_jumped: bool,
    /// How many predicated branches and loops surround the current statement.
    depth: usize,
    last_point: Point,
    /// The label that ends the current segment: statements that are skipped as one.
    segment_end: Point,
    /// Each enclosing loop or switch: whether it is a loop, and where its `break` reconverges if it
    /// is predicated.
    enclosing: Vec<(bool, Option<Point>)>,
    /// The user's labels that stand between segments.
    labels: HashSet<LabelId>,
    /// Where work-items reconverge for each `case` of a predicated switch, by its node.
    pub cases: HashMap<NodeId, Point>,
}

impl<'a> Body<'a, '_> {
    pub fn begin_predication(&mut self, body: &'a Node) {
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
        self.predication = Some(Predication {
            last_point: Point::RETURNED,
            labels,
            ..Predication::default()
        });
        let includes_uniform = self.writer.checks.predicates_all && self.is_structured(body);
        let mut is_divergent = |it: &Node| analysis.is_divergent_call(instance, it);
        let is_needed =
            includes_uniform || (self.writer.checks.barriers && body.any(&mut is_divergent));
        self.predication = (self.predication.take().filter(|_| is_needed)).map(|it| Predication {
            includes_uniform,
            ..it
        });
        if is_needed {
            self.writer.votes = true;
            // Were it not volatile, the optimiser would turn its tests into switches that PoCL 5
            // gets wrong.
            let (kind, start) = if includes_uniform {
                ("volatile ", "_ck->core.opaque_zero")
            } else {
                ("", "0")
            };
            self.top += &format!("{kind}uint _ck_resume_at = {start}; uint _ck_diverged_at = 0;\n");
        }
    }

    /// What a function ends with. PoCL keeps a variable that outlives a barrier in an array for the
    /// whole group, whose stack space can be reused as soon as the first work-item has returned. So
    /// all of them must have finished with it by then.
    pub fn closing_barrier(&self) -> &'static str {
        match &self.predication {
            Some(predication)
                if predication.includes_uniform && self.instance != InstanceId::KERNEL =>
            {
                "_ck_barrier(CLK_LOCAL_MEM_FENCE);\n"
            }
            _ => "",
        }
    }

    pub fn has_collective(&self, node: &Node) -> bool {
        self.analysis.calls.has_collective(self.instance, node)
    }

    /// Whether a branch, loop or jump is predicated.
    pub fn is_predicated(&self, node: &Node) -> bool {
        let predication = self.predication.as_ref();
        predication
            .is_some_and(|it| it.includes_uniform || self.analysis.diverges(self.instance, node))
    }

    /// Whether any work-item may be inactive at the current statement.
    pub fn may_be_inactive(&self) -> bool {
        let predication = self.predication.as_ref();
        predication.is_some_and(|it| it.includes_uniform && (it.has_jumped || it.depth > 0))
    }

    /// Whether predication can express every jump in a function.
    fn is_structured(&self, body: &Node) -> bool {
        let mut is_jump = |it: &Node| {
            matches!(
                it.kind,
                Kind::Break | Kind::Continue | Kind::Return | Kind::Goto(_)
            )
        };
        !body.any(&mut |node| match node.kind {
            Kind::Goto(label) => {
                !self.can_reconverge(node, label) && self.passes_collective(node, label)
            }
            Kind::Switch => self.has_collective(node) && cases(node).is_none(),
            // A statement expression.
            Kind::Other if node.children().any(|it| it.kind == Kind::Block) => {
                self.has_collective(node) && node.any(&mut is_jump)
            }
            _ => false,
        })
    }

    /// Reserves a point, and its [`Point::of_continue`].
    pub fn new_point(&mut self) -> Point {
        let last = &mut self.predication.get_or_insert_default().last_point;
        let point = Point(last.0 + 1);
        *last = point.of_continue();
        point
    }

    /// Writes the inside of a loop or a switch.
    pub fn within(
        &mut self,
        point: Option<Point>,
        is_loop: bool,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.predication
            .iter_mut()
            .for_each(|it| it.enclosing.push((is_loop, point)));
        let text = write(self);
        self.predication
            .iter_mut()
            .for_each(|it| _ = it.enclosing.pop());
        text
    }

    /// Writes the inside of a predicated branch or loop.
    pub fn under_predicate(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.predication.iter_mut().for_each(|it| it.depth += 1);
        let text = write(self);
        self.predication.iter_mut().for_each(|it| it.depth -= 1);
        text
    }

    /// A segment: statements that are skipped if `skips` holds.
    pub fn segment(&mut self, skips: &str, write: impl FnOnce(&mut Self) -> String) -> String {
        let end = self.new_point();
        let outer = self
            .predication
            .as_mut()
            .map(|it| std::mem::replace(&mut it.segment_end, end));
        let text = write(self);
        self.predication
            .iter_mut()
            .zip(outer)
            .for_each(|(it, outer)| it.segment_end = outer);
        format!("if ({skips}) goto _ck_end{end};\n{text}\n_ck_end{end}:;\n")
    }

    /// Whether a statement must be under a test of `_ck_resume_at`. Without one, the driver can
    /// propagate its values and drop many checks. For loops, see `opaque_zero` in `core.cl`.
    fn needs_guard(&self, statement: &Node) -> bool {
        let mut has_effect = |it: &Node| {
            use Kind::*;
            !matches!(
                it.kind,
                Declarations | Declare(_) | Constant(_) | Cast | Paren | Other
            )
        };
        let includes_uniform = self
            .predication
            .as_ref()
            .is_some_and(|it| it.includes_uniform);
        let is_inert = statement.kind == Kind::Declarations && !statement.any(&mut has_effect);
        !includes_uniform
            || (self.may_be_inactive() && !is_inert)
            || self.analysis.calls.has_loop(self.instance, statement)
    }

    /// Consecutive statements. Those between two collective calls form one segment.
    pub fn segments(&mut self, statements: &'a [Node]) -> String {
        let (calls, instance) = (&self.analysis.calls, self.instance);
        let is_plain = |it: &Node| {
            !matches!(it.kind, Kind::Label(_) | Kind::Case) && !calls.has_collective(instance, it)
        };
        let mut text = String::new();
        let mut parts = parts(statements).into_iter().peekable();
        while let Some(first) = parts.next() {
            let case = self
                .predication
                .as_ref()
                .and_then(|it| it.cases.get(&first.id));
            text += &match (&first.kind, case) {
                (Kind::Case, Some(&point)) => reconverge(point),
                (Kind::Case, None) => format!("{};\n", self.prefix(first)),
                (&Kind::Label(label), _) => {
                    let (reconverge, on_entry) =
                        (reconverge(Point::of_label(label)), self.on_entry_at(label));
                    let label = self.prefix(first);
                    format!("{label} {reconverge} if (!_ck_resume_at) {{ {on_entry} }}\n")
                }
                _ if !is_plain(first) => self.predicated(first) + "\n",
                _ => {
                    let is_guarded = self.needs_guard(first);
                    self.segment(if is_guarded { "_ck_resume_at" } else { "0" }, |body| {
                        let mut segment = body.plain_statement(first);
                        while let Some(next) =
                            parts.next_if(|it| is_plain(it) && body.needs_guard(it) == is_guarded)
                        {
                            let _ = write!(segment, "\n{}", body.plain_statement(next));
                        }
                        segment
                    })
                }
            };
        }
        text
    }

    /// What a jump becomes, if it can take a work-item past a barrier.
    pub fn predicated_jump(&mut self, node: &'a Node) -> Option<String> {
        let predication = self
            .predication
            .as_ref()
            .filter(|_| self.is_predicated(node))?;
        let segment_end = predication.segment_end;
        let point = match node.kind {
            Kind::Break => predication.enclosing.last()?.1?,
            Kind::Continue => predication
                .enclosing
                .iter()
                .rfind(|it| it.0)?
                .1?
                .of_continue(),
            Kind::Goto(label) if self.can_reconverge(node, label) => Point::of_label(label),
            Kind::Goto(label) => {
                if self.passes_collective(node, label) {
                    let what = "barriers in a loop made or entered with goto";
                    self.writer.note_gap(self.instance, node, what);
                }
                return None;
            }
            _ => Point::RETURNED,
        };
        self.predication.as_mut()?.has_jumped |= matches!(node.kind, Kind::Return | Kind::Goto(_));
        let result = if self.returns_value {
            "_ck_result = "
        } else {
            ""
        };
        let value = node
            .value()
            .map(|it| format!("{result}({}); ", self.expression(it)));
        let why = self.site(node, "leaves", Role::Jump);
        Some(format!(
            "{{ {}_ck_resume_at = {point}; _ck_diverged_at = {why}; goto _ck_end{segment_end}; }}",
            value.unwrap_or_default()
        ))
    }

    /// Whether a work-item that takes a `goto` can stay inactive until the others reach its label.
    fn can_reconverge(&self, goto: &Node, label: LabelId) -> bool {
        (self.predication.as_ref()).is_some_and(|it| it.labels.contains(&label))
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

/// Consecutive statements, with each label and `case` apart from the statement that it stands before.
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

pub(super) fn reconverge(point: Point) -> String {
    format!("if (_ck_resume_at == {point}) _ck_resume_at = 0;")
}
