//! The statements around a collective call, written so that escorts can follow: see `escort.rs`.

use std::fmt::Write;

use super::escort::{cases, rejoin};
use super::{Body, CORE};
use crate::analysis::Builtin;
use crate::ids::SiteId;
use crate::model::Role;
use crate::syntax::{Kind, Node};

impl<'a> Body<'a, '_> {
    /// A statement that has a collective call in it.
    pub fn escorted(&mut self, node: &'a Node) -> String {
        let is_escorted = self.is_escorted(node);
        match node.kind {
            Kind::Block => self.escorted_block(node, false),
            Kind::Case | Kind::Label(_) => self.runs(std::slice::from_ref(node)),
            Kind::Attributed if self.is_escorted(node.statement()) => {
                self.escorted(node.statement())
            }
            Kind::If if is_escorted => self.escorted_if(node),
            Kind::For | Kind::While | Kind::Do if is_escorted => {
                self.apart(|body| body.escorted_loop(node))
            }
            Kind::Switch if is_escorted => self.escorted_switch(node),
            Kind::If | Kind::Attributed | Kind::For | Kind::While | Kind::Do | Kind::Switch => {
                self.plain_statement(node)
            }
            _ if is_constant_barrier(node.bare()) => self.escorted_barrier(node.bare()),
            _ => self.together(node, |body| body.plain_statement(node)),
        }
    }

    /// `has_value` says that it is a statement expression, whose last statement gives its value.
    pub fn escorted_block(&mut self, node: &'a Node, has_value: bool) -> String {
        // Such as FP_CONTRACT, which may stand only at the start of a block.
        let statements = node.statements();
        let first = statements.first().expect("it has a collective call");
        let before = self.code(node.span.start..first.span.start);
        let pragmas = &before[before.rfind('{').map_or(before.len(), |at| at + 1)..];
        let others = statements.len() - usize::from(has_value);
        let (others, last) = statements.split_at(others);
        let others = self.runs(others);
        let last: String = last.iter().map(|it| self.plain_statement(it)).collect();
        format!("{{{pragmas}\n{others}{last}}}")
    }

    fn branch(&mut self, node: &'a Node) -> String {
        format!("{{\n{}}}", self.runs(std::slice::from_ref(node)))
    }

    /// Everyone passes the barrier. It orders their accesses if any of them did come to it.
    fn escorted_barrier(&mut self, call: &'a Node) -> String {
        let some_came = match self.analysis.splits(self.instance, call) {
            true if self.writer.checks.barriers => {
                let site = self.collective_site(call);
                format!("_ck_who_is_here({CORE}, _ck_out, _ck_why, {site}) & _CK_SOME_DO")
            }
            true => format!("_ck_vote({CORE}, !_ck_out) & _CK_SOME_DO"),
            false if self.may_be_out() => "!_ck_out".into(),
            false => "true".into(),
        };
        let (barrier, flags) = (self.original(call), self.original(call.first_argument()));
        format!(
            "{{ const bool _ck_came = {some_came}; {barrier}; _ck_spacer(); \
             if (_ck_came) _ck_passed_barrier({CORE}, {flags}); }}"
        )
    }

    /// The site of the first collective call in `node`.
    fn collective_site(&mut self, node: &'a Node) -> SiteId {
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
        self.writer.sites.all[site].follows_stop_flag |=
            self.analysis.splits_by_stop_flag(self.instance, call);
        self.writer.sites.all[site].inner =
            (inner.id != call.id).then(|| self.writer.locate(instance, &inner.span));
        site
    }

    /// Statements that evaluate `node`, for the work-items that are not out. If it has a collective
    /// call, they run only if that is the whole group.
    fn together(&mut self, node: &'a Node, write: impl FnOnce(&mut Self) -> String) -> String {
        let (analysis, instance) = (self.analysis, self.instance);
        let mut is_split =
            |it: &Node| analysis.calls.is_collective(instance, it) && analysis.splits(instance, it);
        if !self.has_collective(node) {
            return self.run("_ck_out", write);
        }
        if !(self.may_be_out() || node.any(&mut is_split)) {
            return self.run("0", write);
        }
        // It is a loop of one turn, so that no barrier is under an `if`. It is made with `goto`, so
        // that what it declares stays in scope.
        let (turn, site) = (self.number(), self.collective_site(node));
        let _ = writeln!(self.top, "volatile uint _ck_done{turn};");
        let text = self.run("0", write);
        format!(
            "_ck_done{turn} = 0; _ck_again{turn}: \
             if (_ck_who_is_here({CORE}, _ck_out | _ck_done{turn}, _ck_why, {site}) != _CK_SOME_DO) \
             goto _ck_end{turn};\n{text}_ck_done{turn} = 1; goto _ck_again{turn}; _ck_end{turn}:;\n"
        )
    }

    /// Sends a work-item for which `condition` is false out until `place`.
    fn test(&mut self, condition: &'a Node, also: &str, place: usize) -> String {
        let why = self.site(condition, "leaves", Role::Control);
        let passes = format!("_ck_passes{}", condition.id);
        let evaluation = self.together(condition, |body| {
            format!("{passes} = ({}){also};", body.expression(condition))
        });
        format!(
            "{{ bool {passes} = false; {evaluation}\
             if (!{passes} && !_ck_out) _ck_out = {place}, _ck_why = {why}; }}\n"
        )
    }

    /// A chain of `else if` stays flat, since compilers limit the nesting of braces.
    fn escorted_if(&mut self, first: &'a Node) -> String {
        let (after, mut next) = (self.number(), Some(first));
        let text = self.apart(|body| {
            let mut text = String::new();
            while let Some(node) = next.take() {
                let (otherwise, condition) = (body.number(), node.condition());
                let why = body.site(condition, "leaves", Role::Control);
                text += &body.test(condition, "", otherwise);
                text += &body.branch(node.then());
                let Some(other) = node.otherwise() else {
                    return text + &rejoin(otherwise);
                };
                let rejoin = rejoin(otherwise);
                let _ = writeln!(
                    text,
                    "if (!_ck_out) _ck_out = {after}, _ck_why = {why}; else {rejoin}"
                );
                match other.kind == Kind::If && body.has_collective(other) {
                    true => next = Some(other),
                    false => text += &body.branch(other),
                }
            }
            text
        });
        format!("{{ {text}\n{} }}", rejoin(after))
    }

    fn escorted_loop(&mut self, node: &'a Node) -> String {
        let parts = node.as_loop().expect("it is a loop");
        let after = self.number();
        let start = parts.start.map(|it| self.runs(std::slice::from_ref(it)));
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
            .map(|it| self.together(it, |body| body.expression(it) + ";"));
        let (before, behind) = if node.kind == Kind::Do {
            ("", &*test)
        } else {
            (&*test, "")
        };
        format!(
            "{{ {}{}for (;;) {{ {before}if (!(_ck_vote({CORE}, !_ck_out) & _CK_SOME_DO)) break;\n\
             {body}\n{} {}\n{behind}_ck_spacer(); }}\n{} }}",
            start.unwrap_or_default(),
            watch.map(|it| it.arrival).unwrap_or_default(),
            rejoin(after + 1),
            step.unwrap_or_default(),
            rejoin(after),
        )
    }

    /// Each work-item is out until its case.
    fn escorted_switch(&mut self, node: &'a Node) -> String {
        let Some((statements, cases)) = cases(node) else {
            let what = "barriers in a switch that has a case inside another statement";
            self.writer.note_gap(self.instance, node, what);
            return self.together(node, |body| body.plain_statement(node));
        };
        let (after, value) = (self.number(), node.condition());
        let mut choices = String::new();
        for case in cases {
            let place = self.number();
            let _ = writeln!(choices, "{} _ck_place = {place}; break;", self.prefix(case));
            (self.escort.iter_mut()).for_each(|it| _ = it.cases.insert(case.id, place));
        }
        let why = self.site(value, "leaves", Role::Control);
        let choice = self.together(value, |body| {
            format!("switch ({}) {{\n{choices}}}", body.expression(value))
        });
        let body = self.apart(|body| body.within(Some(after), false, |body| body.runs(statements)));
        format!(
            "{{ uint _ck_place = {after}; {choice}\
             if (!_ck_out) _ck_out = _ck_place, _ck_why = {why};\n{body}\n{} }}",
            rejoin(after)
        )
    }

    /// Has the group agree on the first operand of `?:`, `&&` or `||`, if a collective call hangs on it.
    pub fn substitute_agreed(&mut self, node: &'a Node) {
        let is_choice = node.kind == Kind::Conditional
            || matches!(&node.kind, Kind::Binary(it) if it == "&&" || it == "||");
        if !is_choice {
            return;
        }
        let (condition, others) = (node.condition(), node.arms());
        if !(self.is_escorted(node)
            && condition.ty.is_scalar()
            && others.iter().any(|it| self.has_collective(it)))
        {
            return;
        }
        let why = self.site(condition, "leaves", Role::Control);
        let (site, value) = (self.collective_site(node), self.expression(condition));
        let agreed = format!("_ck_agree({CORE}, !!({value}), {why}, {site})");
        self.substitutes.insert(condition.id, agreed);
        // A last barrier leaves each branch with one way out.
        for operand in others
            .iter()
            .filter(|_| self.writer.checks.flattens)
            .collect::<Vec<_>>()
        {
            let (text, name) = (
                self.expression(operand),
                format!("_ck_operand{}", operand.id),
            );
            let ty = format!("__typeof__((0, {}))", self.original(operand));
            let (keep, give) = match operand.ty.bytes {
                _ if !self.has_collective(operand) => {
                    self.substitutes.insert(operand.id, text);
                    continue;
                }
                0 => (String::new(), "(void)0"),
                _ => (format!("{ty} {name} = "), &*name),
            };
            let closed =
                format!("({{ {keep}({text}); _ck_barrier(CLK_LOCAL_MEM_FENCE); {give}; }})");
            self.substitutes.insert(operand.id, closed);
        }
    }
}

/// Whether a node is a call to `barrier` whose flags and scope are constants.
fn is_constant_barrier(node: &Node) -> bool {
    Builtin::called_by(node) == Some(Builtin::Barrier)
        && matches!(node.arguments(), [flags, scope @ ..]
            if flags.constant().is_some()
                && scope.iter().all(|it| matches!(it.bare().kind, Kind::Constant(_))))
}
