//! Functions in which only part of a group might come to a barrier.
//!
//! A real divergent barrier can crash the driver, so none must happen. A work-item that leaves the
//! group's path instead sets `_ck_out` to the place where it would rejoin, and escorts the others:
//! it skips their statements, but takes part in their votes and barriers. A barrier with both kinds
//! of work-item at it is a finding. A correct program never has one, and computes what it always did.

use std::collections::HashSet;
use std::fmt::Write;

use super::{Body, CORE};
use crate::analysis::Builtin;
use crate::model::Role;
use crate::syntax::{Kind, Node};

/// The value of `_ck_out` that never rejoins.
const RETURNED: usize = 1;

#[derive(Default)]
pub(super) struct Escort {
    /// The last number that was used for a place or a label.
    numbers: usize,
    /// The label that ends the present run of statements.
    run_end: usize,
    /// Each enclosing loop or switch: whether it is a loop, and where its `break` rejoins if it is
    /// escorted. A `continue` rejoins at the next number.
    enclosing: Vec<(bool, Option<usize>)>,
    /// The user's labels that stand between runs.
    labels: HashSet<usize>,
}

impl<'a> Body<'a, '_> {
    pub fn begin_escort(&mut self, body: &'a Node) {
        let (analysis, instance) = (self.analysis, self.instance);
        let mut is_split =
            |it: &Node| analysis.calls.is_collective(instance, it) && analysis.splits(instance, it);
        if !(self.writer.checks.barriers
            && analysis.calls.synchronises(instance)
            && body.any(&mut is_split))
        {
            return;
        }
        let mut escort = Escort {
            numbers: RETURNED,
            ..Escort::default()
        };
        body.each(&mut |block| {
            if block.kind == Kind::Block && analysis.calls.has_collective(instance, block) {
                for mut statement in &block.children {
                    while let (Kind::Label(_) | Kind::Case, Some(next)) =
                        (&statement.kind, statement.children.last())
                    {
                        if let Kind::Label(label) = statement.kind {
                            escort.labels.insert(label);
                        }
                        statement = next;
                    }
                }
            }
        });
        self.escort = Some(escort);
        self.writer.votes = true;
        self.top += "uint _ck_out = 0, _ck_why = 0;\n";
    }

    /// Takes two numbers, and returns the first.
    fn number(&mut self) -> usize {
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

    /// Statements that are skipped if `skips` holds.
    fn run(&mut self, skips: &str, write: impl FnOnce(&mut Self) -> String) -> String {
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

    /// What a jump becomes, if it can part a work-item from a barrier.
    pub fn drop_out(&mut self, node: &'a Node) -> Option<String> {
        let escort = self
            .escort
            .as_ref()
            .filter(|_| self.analysis.splits(self.instance, node))?;
        let run_end = escort.run_end;
        let place = match node.kind {
            Kind::Break => escort.enclosing.last()?.1?,
            Kind::Continue => escort.enclosing.iter().rfind(|it| it.0)?.1? + 1,
            Kind::Goto(label)
                if escort.labels.contains(&label) && self.label_at(label) > node.span.start =>
            {
                label_place(label)
            }
            Kind::Goto(label) => {
                self.mind_goto(node, label);
                return None;
            }
            _ => RETURNED,
        };
        let result = if self.returns_value() {
            "_ck_result = "
        } else {
            ""
        };
        let value = node
            .children
            .first()
            .map(|it| format!("{result}({}); ", self.expression(it)));
        let why = self.site(node, "leaves", Role::Jump);
        Some(format!(
            "{{ {}_ck_out = {place}; _ck_why = {why}; goto _ck_end{run_end}; }}",
            value.unwrap_or_default()
        ))
    }

    fn mind_goto(&mut self, goto: &Node, label: usize) {
        let (from, to) = (goto.span.start, self.label_at(label));
        let crosses = self.analysis.body(self.instance).any(&mut |it| {
            (from.min(to)..from.max(to)).contains(&it.span.start)
                && self.analysis.calls.is_collective(self.instance, it)
        });
        if crosses {
            self.writer
                .note_gap(self.instance, goto, "barriers in a loop made with goto");
        }
    }

    /// A statement that has a collective call in it.
    pub fn escorted(&mut self, node: &'a Node) -> String {
        let children = &node.children;
        let splits = self.analysis.splits(self.instance, node);
        match node.kind {
            Kind::Block => format!("{{\n{}}}", self.runs(children, true)),
            Kind::Case | Kind::Label(_) => self.runs(std::slice::from_ref(node), false),
            Kind::Attributed if self.analysis.splits(self.instance, &children[0]) => {
                self.escorted(&children[0])
            }
            Kind::If if splits => self.escorted_if(node),
            Kind::For | Kind::While | Kind::Do if splits => self.escorted_loop(node),
            Kind::Switch if splits => self.escorted_switch(node),
            Kind::If => {
                let condition = self.expression(&children[0]);
                let branches: Vec<_> = children[1..].iter().map(|it| self.branch(it)).collect();
                format!("if ({condition}) {}", branches.join(" else "))
            }
            Kind::Attributed | Kind::For | Kind::While | Kind::Do | Kind::Switch => {
                self.plain_statement(node)
            }
            _ => {
                let is_split = node.any(&mut |it| {
                    self.analysis.calls.is_collective(self.instance, it)
                        && self.analysis.splits(self.instance, it)
                });
                if !is_split {
                    return self.plain_statement(node);
                }
                let all_here = self.all_here(node);
                if Builtin::called_by(node.bare()) == Some(Builtin::Barrier)
                    && node.bare().children[0].constant().is_some()
                {
                    // The barrier holds for those who did come.
                    return format!("{all_here}; {}", self.plain_statement(node));
                }
                if node.kind == Kind::Declarations {
                    return self.run(&format!("!{all_here}"), |body| body.plain_statement(node));
                }
                let statement = self.run("0", |body| body.plain_statement(node));
                self.if_all_here(node, &statement)
            }
        }
    }

    fn branch(&mut self, node: &'a Node) -> String {
        format!("{{\n{}}}", self.runs(std::slice::from_ref(node), false))
    }

    /// Statements in a row. Those between collective calls are skipped together.
    fn runs(&mut self, statements: &'a [Node], with_pragmas: bool) -> String {
        let mut parts = Vec::new();
        for mut statement in statements {
            while let (Kind::Label(_) | Kind::Case, Some(next)) =
                (&statement.kind, statement.children.last())
            {
                parts.push(statement);
                statement = next;
            }
            parts.push(statement);
        }
        let (calls, instance) = (&self.analysis.calls, self.instance);
        let is_plain = |it: &Node| {
            !matches!(it.kind, Kind::Label(_) | Kind::Case) && !calls.has_collective(instance, it)
        };
        let mut text = String::new();
        if let Some(first) = statements.first().filter(|_| with_pragmas) {
            // Such as FP_CONTRACT, which may stand only at the start of a block.
            let before = self.code(0..first.span.start);
            text += &before[before.rfind('{').map_or(before.len(), |at| at + 1)..];
        }
        for run in parts.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            text += &match run[0].kind {
                Kind::Case => format!("{};\n", self.prefix(run[0])),
                Kind::Label(label) => {
                    format!("{} {}\n", self.prefix(run[0]), rejoin(label_place(label)))
                }
                _ if !is_plain(run[0]) => self.escorted(run[0]) + "\n",
                _ => self.run("_ck_out", |body| {
                    run.iter()
                        .map(|it| body.plain_statement(it))
                        .collect::<Vec<_>>()
                        .join("\n")
                }),
            };
        }
        text
    }

    /// The site of the first collective call in `node`.
    fn collective_site(&mut self, node: &'a Node) -> usize {
        let first = |instance, node: &'a Node| {
            let mut found = None;
            node.each(&mut |it| {
                found = found.or(self
                    .analysis
                    .calls
                    .is_collective(instance, it)
                    .then_some(it));
            });
            found.unwrap_or(node)
        };
        let call = first(self.instance, node);
        let (mut instance, mut inner) = (self.instance, call);
        while let Some(callee) = self.analysis.calls.callee(instance, inner) {
            (instance, inner) = (callee, first(callee, self.analysis.body(callee)));
        }
        let site = self.site(call, "collective", Role::Control);
        self.writer.sites[site].follows_stop_flag |=
            self.analysis.splits_by_stop_flag(self.instance, call);
        self.writer.sites[site].inner =
            (inner.id != call.id).then(|| self.writer.locate(instance, &inner.span));
        site
    }

    fn all_here(&mut self, node: &'a Node) -> String {
        format!(
            "_ck_all_here({CORE}, _ck_out, _ck_why, {})",
            self.collective_site(node)
        )
    }

    /// Runs `text` if the whole group has come to `node`. It is a loop of one turn, since PoCL
    /// copies all that follows a barrier under an `if`.
    fn if_all_here(&mut self, node: &'a Node, text: &str) -> String {
        let site = self.collective_site(node);
        let all_here = format!("_ck_all_here({CORE}, _ck_out | _ck_done, _ck_why, {site})");
        format!("for (volatile uint _ck_done = 0; {all_here}; _ck_done = 1) {{ {text} }}")
    }

    /// Whether this work-item is to evaluate an expression.
    fn takes_part(&mut self, node: &'a Node) -> String {
        if self.analysis.calls.has_collective(self.instance, node) {
            self.all_here(node)
        } else {
            "!_ck_out".into()
        }
    }

    /// Sends a work-item for which `condition` is false out until `place`.
    fn test(&mut self, condition: &'a Node, also: &str, place: usize) -> String {
        let why = self.site(condition, "leaves", Role::Control);
        let (takes_part, condition) = (self.takes_part(condition), self.expression(condition));
        format!(
            "if (!({takes_part} && ({condition}){also}) && !_ck_out) _ck_out = {place}, _ck_why = {why};\n"
        )
    }

    fn escorted_if(&mut self, node: &'a Node) -> String {
        let (otherwise, condition) = (self.number(), &node.children[0]);
        let after = otherwise + 1;
        let mut text = format!("{{ {}", self.test(condition, "", otherwise));
        for (index, branch) in node.children[1..].iter().enumerate() {
            if index == 1 {
                let why = self.site(condition, "leaves", Role::Control);
                let _ = writeln!(
                    text,
                    "if (!_ck_out) _ck_out = {after}, _ck_why = {why}; else {}",
                    rejoin(otherwise)
                );
            }
            // A branch that is entered with nobody in it does nothing, unless it has a loop.
            text += &self.branch(branch);
        }
        format!("{text}\n{} {} }}", rejoin(otherwise), rejoin(after))
    }

    fn escorted_loop(&mut self, node: &'a Node) -> String {
        let parts = node.as_loop().expect("it is a loop");
        let after = self.number();
        let start = parts
            .start
            .map(|it| self.runs(std::slice::from_ref(it), false))
            .unwrap_or_default();
        let watch = self.watch(node);
        let also = watch
            .as_ref()
            .map(|it| format!(" && {}", it.goes_on))
            .unwrap_or_default();
        let test = match parts.condition {
            Some(condition) => self.test(condition, &also, after),
            None => format!("if (!_ck_out && !(true{also})) _ck_out = {after};\n"),
        };
        let body = self.within(Some(after), true, |body| body.branch(parts.body));
        let step = parts
            .step
            .map(|it| format!("if ({}) {};", self.takes_part(it), self.expression(it)));
        let (before, behind) = if node.kind == Kind::Do {
            ("", &*test)
        } else {
            (&*test, "")
        };
        format!(
            "{{ {start}{}for (;;) {{ {before}if (!(_ck_vote({CORE}, !_ck_out) & _CK_SOME_DO)) break;\n\
             {body}\n{} {}\n{behind}}}\n{} }}",
            watch.map(|it| it.arrival).unwrap_or_default(),
            rejoin(after + 1),
            step.unwrap_or_default(),
            rejoin(after),
        )
    }

    /// The group goes to one case, and falls through the rest as escorts.
    fn escorted_switch(&mut self, node: &'a Node) -> String {
        let (after, agreed) = (self.number(), self.agreed(&node.children[0], node, ""));
        let body = self.within(Some(after), false, |body| body.branch(&node.children[1]));
        let switch = self.if_all_here(node, &format!("switch ({agreed}) {body}"));
        format!("{{ {switch}\n{} }}", rejoin(after))
    }

    fn agreed(&mut self, value: &'a Node, around: &'a Node, conversion: &str) -> String {
        let (why, site) = (
            self.site(value, "leaves", Role::Control),
            self.collective_site(around),
        );
        format!(
            "_ck_agree({CORE}, {conversion}({}), {why}, {site})",
            self.expression(value)
        )
    }

    /// Has the group agree on the first operand of `?:`, `&&` or `||`, if a collective call hangs on it.
    pub fn substitute_agreed(&mut self, node: &'a Node) {
        let has_collective = |it: &Node| self.analysis.calls.has_collective(self.instance, it);
        if self.escort.is_some()
            && self.analysis.splits(self.instance, node)
            && node.children[0].ty.is_scalar()
            && node.children[1..].iter().any(has_collective)
        {
            let agreed = self.agreed(&node.children[0], node, "!!");
            self.substitutes.insert(node.children[0].id, agreed);
        }
    }
}

fn rejoin(place: usize) -> String {
    format!("if (_ck_out == {place}) _ck_out = 0;")
}

/// Clear of the numbers of other places.
fn label_place(label: usize) -> usize {
    (1 << 30) + label
}
