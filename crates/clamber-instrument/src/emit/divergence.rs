//! The statements around a collective call, in predicated form: see `predication.rs`.

use std::fmt::Write;

use super::collectives::{passed, prefix};
use super::predication::{Point, cases, reconverge};
use super::{Body, CORE};
use crate::analysis::{Builtin, ExecutionScope};
use crate::ids::SiteId;
use crate::model::Role;
use crate::syntax::{Kind, Node};

impl<'a> Body<'a, '_> {
    /// A statement that has a collective call in it.
    pub fn predicated(&mut self, node: &'a Node) -> String {
        let is_predicated = self.is_predicated(node);
        match node.kind {
            Kind::Block => self.predicated_block(node, false),
            Kind::Case | Kind::Label(_) => self.segments(std::slice::from_ref(node)),
            Kind::Attributed if self.is_predicated(node.statement()) => {
                self.predicated(node.statement())
            }
            Kind::If if is_predicated => self.predicated_if(node),
            Kind::For | Kind::While | Kind::Do if is_predicated => {
                self.under_predicate(|body| body.predicated_loop(node))
            }
            Kind::Switch if is_predicated => self.predicated_switch(node),
            Kind::If | Kind::Attributed | Kind::For | Kind::While | Kind::Do | Kind::Switch => {
                self.plain_statement(node)
            }
            _ if is_constant_barrier(node.bare()) => self.predicated_barrier(node.bare()),
            _ => self.convergent(node, |body| body.plain_statement(node)),
        }
    }

    /// `has_value` says that it is a statement expression, whose last statement gives its value.
    pub fn predicated_block(&mut self, node: &'a Node, has_value: bool) -> String {
        // Such as FP_CONTRACT, which may stand only at the start of a block.
        let statements = node.statements();
        let first = statements.first().expect("it has a collective call");
        let before = self.code(node.span.start..first.span.start);
        let pragmas = &before[before.rfind('{').map_or(before.len(), |at| at + 1)..];
        let others = statements.len() - usize::from(has_value);
        let (others, last) = statements.split_at(others);
        let others = self.segments(others);
        let last: String = last.iter().map(|it| self.plain_statement(it)).collect();
        format!("{{{pragmas}\n{others}{last}}}")
    }

    fn branch(&mut self, node: &'a Node) -> String {
        format!("{{\n{}}}", self.segments(std::slice::from_ref(node)))
    }

    /// Every work-item passes the barrier. It orders their accesses only if any of them is active.
    fn predicated_barrier(&mut self, call: &'a Node) -> String {
        let prefix = prefix(self.scope_within(call));
        let any_active = match self.analysis.diverges(self.instance, call) {
            true if self.writer.checks.barriers => {
                let site = self.collective_site(call);
                format!(
                    "{prefix}_check_convergence({CORE}, _ck_resume_at, _ck_diverged_at, {site}) & _CK_ANY_TRUE"
                )
            }
            true => format!("{prefix}_vote({CORE}, !_ck_resume_at) & _CK_ANY_TRUE"),
            false if self.may_be_inactive() => "!_ck_resume_at".into(),
            false => "true".into(),
        };
        let (barrier, flags) = (self.original(call), self.original(call.first_argument()));
        format!(
            "{{ const bool _ck_any_active = {any_active}; {barrier}; _ck_spacer(); \
             if (_ck_any_active) {}({CORE}, {flags}); }}",
            passed(call)
        )
    }

    /// The site of the first call in `node` that has the widest scope.
    fn collective_site(&mut self, node: &'a Node) -> SiteId {
        let (calls, scope) = (&self.analysis.calls, self.scope_within(node));
        let first = |instance, node: &'a Node| {
            let mut found = None;
            node.each(&mut |it| {
                found = found.or((calls.scope(instance, it) == scope).then_some(it));
            });
            found.unwrap_or(node)
        };
        let call = first(self.instance, node);
        let (mut instance, mut inner) = (self.instance, call);
        while let Some(callee) = self.analysis.calls.callee(instance, inner) {
            (instance, inner) = (callee, first(callee, self.analysis.body(callee)));
        }
        let name = match (&inner.kind, Builtin::called_by(inner)) {
            (Kind::Builtin(name), Some(Builtin::Collective { .. } | Builtin::Block(_))) => name,
            _ => "",
        };
        let site = self.site_at(call, &call.span, "collective", Role::Control, name);
        self.writer.sites.all[site].is_of_sub_group = scope < ExecutionScope::WorkGroup;
        self.writer.sites.all[site].follows_stop_flag |=
            self.analysis.diverges_by_stop_flag(self.instance, call);
        self.writer.sites.all[site].inner =
            (inner.id != call.id).then(|| self.writer.locate(instance, &inner.span));
        site
    }

    /// Statements that evaluate `node`, for the active work-items. If it has a collective call,
    /// they run only if the whole group, or sub-group, is active.
    fn convergent(&mut self, node: &'a Node, write: impl FnOnce(&mut Self) -> String) -> String {
        let (analysis, instance) = (self.analysis, self.instance);
        let mut is_divergent = |it: &Node| {
            analysis.calls.is_collective(instance, it) && analysis.diverges(instance, it)
        };
        if !self.has_collective(node) {
            return self.segment("_ck_resume_at", write);
        }
        if !(self.may_be_inactive() || node.any(&mut is_divergent)) {
            return self.segment("0", write);
        }
        // It is a loop of one iteration, so that no barrier is under an `if`. It is made with
        // `goto`, so that what it declares stays in scope.
        let (point, site) = (self.new_point(), self.collective_site(node));
        let _ = writeln!(self.top, "volatile uint _ck_done{point};");
        let (scope, inactive) = (
            self.scope_within(node),
            format!("(_ck_resume_at | _ck_done{point})"),
        );
        let check = format!(
            "{}_check_convergence({CORE}, {inactive}, _ck_diverged_at, {site})",
            prefix(scope)
        );
        let across = format!("_ck_vote_across_sub_groups({CORE}, !{inactive})");
        let votes = match scope {
            ExecutionScope::ActiveLanes => across,
            ExecutionScope::SubGroup if analysis.calls.joins_sub_groups => {
                format!("({check}, {across})")
            }
            _ => check,
        };
        let text = self.segment("0", write);
        format!(
            "_ck_done{point} = 0; _ck_again{point}: if ({votes} != _CK_ANY_TRUE) \
             goto _ck_end{point};\n{text}_ck_done{point} = 1; goto _ck_again{point}; _ck_end{point}:;\n"
        )
    }

    /// Makes a work-item for which `condition` is false inactive until `point`.
    fn test(&mut self, condition: &'a Node, also: &str, point: Point) -> String {
        let diverged_at = self.site(condition, "leaves", Role::Control);
        let passes = format!("_ck_passes{}", condition.id);
        let evaluation = self.convergent(condition, |body| {
            format!("{passes} = ({}){also};", body.expression(condition))
        });
        format!(
            "{{ bool {passes} = false; {evaluation}\
             if (!{passes} && !_ck_resume_at) _ck_resume_at = {point}, _ck_diverged_at = {diverged_at}; }}\n"
        )
    }

    /// A chain of `else if` stays flat, since compilers limit the nesting of braces.
    fn predicated_if(&mut self, first: &'a Node) -> String {
        let (after, mut next) = (self.new_point(), Some(first));
        let text = self.under_predicate(|body| {
            let mut text = String::new();
            while let Some(node) = next.take() {
                let (otherwise, condition) = (body.new_point(), node.condition());
                let diverged_at = body.site(condition, "leaves", Role::Control);
                text += &body.test(condition, "", otherwise);
                text += &body.branch(node.then());
                let Some(other) = node.otherwise() else {
                    return text + &reconverge(otherwise);
                };
                let reconverge = reconverge(otherwise);
                let _ = writeln!(
                    text,
                    "if (!_ck_resume_at) _ck_resume_at = {after}, _ck_diverged_at = {diverged_at}; else {reconverge}"
                );
                match other.kind == Kind::If && body.has_collective(other) {
                    true => next = Some(other),
                    false => text += &body.branch(other),
                }
            }
            text
        });
        format!("{{ {text}\n{} }}", reconverge(after))
    }

    fn predicated_loop(&mut self, node: &'a Node) -> String {
        let parts = node.as_loop().expect("it is a loop");
        let after = self.new_point();
        let start = parts
            .start
            .map(|it| self.segments(std::slice::from_ref(it)));
        let watchdog = self.watchdog(node);
        let also = watchdog
            .as_ref()
            .map(|it| format!(" && {}", it.may_continue))
            .unwrap_or_default();
        let test = match parts.condition {
            Some(condition) => self.test(condition, &also, after),
            None => format!("if (!_ck_resume_at && !(true{also})) _ck_resume_at = {after};\n"),
        };
        let body = self.within(Some(after), true, |body| body.branch(parts.body));
        let step = parts
            .step
            .map(|it| self.convergent(it, |body| body.expression(it) + ";"));
        let vote = self.vote(node, "!_ck_resume_at");
        let (before, behind) = if node.kind == Kind::Do {
            ("", &*test)
        } else {
            (&*test, "")
        };
        format!(
            "{{ {}{}for (;;) {{ {before}if (!({vote} & _CK_ANY_TRUE)) break;\n\
             {body}\n{} {}\n{behind}_ck_spacer(); }}\n{} }}",
            start.unwrap_or_default(),
            watchdog.map(|it| it.on_entry).unwrap_or_default(),
            reconverge(after.of_continue()),
            step.unwrap_or_default(),
            reconverge(after),
        )
    }

    /// Each work-item is inactive until its case.
    fn predicated_switch(&mut self, node: &'a Node) -> String {
        let Some((statements, cases)) = cases(node) else {
            let what = "barriers in a switch that has a case inside another statement";
            self.writer.note_gap(self.instance, node, what);
            return self.convergent(node, |body| body.plain_statement(node));
        };
        let (after, value) = (self.new_point(), node.condition());
        let mut choices = String::new();
        for case in cases {
            let point = self.new_point();
            let _ = writeln!(choices, "{} _ck_point = {point}; break;", self.prefix(case));
            (self.predication.iter_mut()).for_each(|it| _ = it.cases.insert(case.id, point));
        }
        let diverged_at = self.site(value, "leaves", Role::Control);
        let choice = self.convergent(value, |body| {
            format!("switch ({}) {{\n{choices}}}", body.expression(value))
        });
        let body = self.under_predicate(|body| {
            body.within(Some(after), false, |body| body.segments(statements))
        });
        format!(
            "{{ uint _ck_point = {after}; {choice}\
             if (!_ck_resume_at) _ck_resume_at = _ck_point, _ck_diverged_at = {diverged_at};\n{body}\n{} }}",
            reconverge(after)
        )
    }

    /// Makes the first operand of `?:`, `&&` or `||` uniform, if a collective call depends on it.
    pub fn substitute_uniform(&mut self, node: &'a Node) {
        let is_choice = node.kind == Kind::Conditional
            || matches!(&node.kind, Kind::Binary(it) if it == "&&" || it == "||");
        if !is_choice {
            return;
        }
        let (condition, others) = (node.condition(), node.arms());
        if !(self.is_predicated(node)
            && condition.ty.is_scalar()
            && others.iter().any(|it| self.has_collective(it)))
        {
            return;
        }
        let diverged_at = self.site(condition, "leaves", Role::Control);
        let (site, value) = (self.collective_site(node), self.expression(condition));
        let scope = others
            .iter()
            .map(|it| self.scope_within(it))
            .max()
            .unwrap_or_default();
        let mut agreed = match scope {
            ExecutionScope::ActiveLanes => format!("!!({value})"),
            _ => format!(
                "{}_require_uniform({CORE}, !!({value}), {diverged_at}, {site})",
                prefix(scope)
            ),
        };
        if scope < ExecutionScope::WorkGroup && self.analysis.calls.joins_sub_groups {
            agreed = format!("(_ck_vote_across_sub_groups({CORE}, {agreed}) == _CK_ANY_TRUE)");
        }
        if !self.writer.checks.predicates_all {
            self.substitutes.insert(condition.id, agreed);
            return;
        }
        // PoCL needs a barrier at the end of each branch that has one, so that it has a single exit
        // edge, and another where the branches meet. The first and the last operand carry that one.
        let (open, close) = self.closed_by_barrier(node);
        self.substitutes.insert(condition.id, open + &agreed);
        for (index, operand) in others.iter().enumerate() {
            let mut text = self.expression(operand);
            if self.has_collective(operand) {
                let (open, close) = self.closed_by_barrier(operand);
                text = open + &text + &close;
            }
            if index + 1 == others.len() {
                text += &close;
            }
            self.substitutes.insert(operand.id, text);
        }
    }

    /// What goes around an expression so that a barrier follows it.
    fn closed_by_barrier(&self, node: &Node) -> (String, String) {
        let name = format!("_ck_operand{}", node.id);
        let (keep, give) = match node.ty.bytes {
            0 => (String::new(), "(void)0"),
            _ => (
                format!("__typeof__((0, {})) {name} = ", self.original(node)),
                &*name,
            ),
        };
        (
            format!("({{ {keep}("),
            format!("); _ck_barrier(CLK_LOCAL_MEM_FENCE); {give}; }})"),
        )
    }
}

/// Whether a node is a call to `barrier` whose flags and scope are constants.
fn is_constant_barrier(node: &Node) -> bool {
    matches!(
        Builtin::called_by(node),
        Some(Builtin::Barrier | Builtin::SubGroupBarrier)
    ) && matches!(node.arguments(), [flags, scope @ ..]
            if flags.constant().is_some()
                && scope.iter().all(|it| matches!(it.bare().kind, Kind::Constant(_))))
}
