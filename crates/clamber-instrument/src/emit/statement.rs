//! Statements that need no predication.

use std::fmt::Write;

use super::Body;
use super::access::is_uninitialized_scalar;

use crate::Space;
use crate::ids::{InstanceId, LabelId};
use crate::syntax::{Kind, Node};

impl<'a> Body<'a, '_> {
    /// Where a statement ends. Clang's span leaves out a last semicolon.
    pub fn end_of(&self, node: &Node) -> usize {
        use Kind::*;
        match (&node.kind, node.children().next_back()) {
            (Block | Declarations | Empty, _) => node.span.end,
            (If | For | While | Switch | Case | Label(_) | Attributed, Some(last)) => {
                self.end_of(last)
            }
            _ => {
                let rest = self.code(node.span.end..self.unit.text.code.len());
                node.span.end + rest.find(';').map_or(0, |at| at + 1)
            }
        }
    }

    /// The label or the attributes that stand before [`Node::statement`].
    pub fn prefix(&self, node: &Node) -> &'a str {
        self.code(node.span.start..node.statement().span.start)
    }

    pub fn statement(&mut self, node: &'a Node) -> String {
        if self.predication.is_some() && self.analysis.calls.has_collective(self.instance, node) {
            self.predicated(node)
        } else {
            self.plain_statement(node)
        }
    }

    /// A statement in braces.
    pub fn braced(&mut self, node: &'a Node) -> String {
        format!("{{\n{}\n}}", self.statement(node))
    }

    pub fn plain_statement(&mut self, node: &'a Node) -> String {
        match node.kind {
            Kind::Empty => ";".into(),
            Kind::Block => {
                let (mut text, mut done) = (String::new(), node.span.start);
                for child in node.statements() {
                    text += self.code(done..child.span.start.max(done));
                    text += &self.statement(child);
                    done = self.end_of(child);
                }
                text + self.code(done..node.span.end)
            }
            Kind::Declarations => self.declarations(node),
            Kind::If => self.chain(node),
            Kind::Switch => {
                let value = self.expression(node.condition());
                let body = self.within(None, false, |body| body.braced(node.statement()));
                format!("switch ({value}) {body}")
            }
            Kind::For | Kind::While | Kind::Do => self.repeat(node, ""),
            Kind::Attributed if node.statement().as_loop().is_some() => {
                self.repeat(node.statement(), self.prefix(node))
            }
            Kind::Label(label) => {
                let on_entry = self.on_entry_at(label);
                format!(
                    "{}{on_entry}{}",
                    self.prefix(node),
                    self.statement(node.statement())
                )
            }
            Kind::Attributed | Kind::Case => {
                format!("{}{}", self.prefix(node), self.statement(node.statement()))
            }
            Kind::Break | Kind::Continue | Kind::Return | Kind::Goto(_) => self.jump(node),
            _ => self.expression(node) + ";",
        }
    }

    /// An `if` and each `else if` after it. They stay flat, since compilers limit the nesting of
    /// braces.
    pub fn chain(&mut self, mut node: &'a Node) -> String {
        let mut text = String::new();
        loop {
            let condition = self.expression(node.condition());
            let _ = write!(text, "if ({condition}) {}", self.braced(node.then()));
            let Some(other) = node.otherwise() else {
                return text;
            };
            text += " else ";
            if other.kind != Kind::If || (self.is_predicated(other) && self.has_collective(other)) {
                return text + &self.braced(other);
            }
            node = other;
        }
    }

    fn jump(&mut self, node: &'a Node) -> String {
        if let Some(text) = self.predicated_jump(node) {
            return text;
        }
        match node.kind {
            Kind::Return if self.instance == InstanceId::KERNEL => match node.value() {
                Some(value) => format!("{{ {}; goto _ck_last; }}", self.expression(value)),
                None => "goto _ck_last;".into(),
            },
            Kind::Goto(_) => self.goto(node),
            _ => self.spliced(node) + ";",
        }
    }

    pub fn label_at(&self, label: LabelId) -> usize {
        self.labels[&label].0
    }

    pub fn declarations(&mut self, node: &'a Node) -> String {
        let (mut text, mut after, mut done) = (String::new(), String::new(), node.span.start);
        for declarator in node.children() {
            let Kind::Declare(index) = declarator.kind else {
                continue;
            };
            let variable = &self.analysis.tree.variables[index];
            let is_private = variable
                .ty
                .space
                .is_none_or(|space| space == Space::Private);
            if let Some(bytes) = self.hook.alignment_of(index) {
                let end = match declarator.value() {
                    Some(value) => self.code(0..value.span.start).rfind('=').unwrap_or(done),
                    None => self.declarator_end(declarator.span.end),
                };
                let _ = write!(
                    text,
                    "{} __attribute__((aligned({bytes})))",
                    self.code(done..end)
                );
                done = end;
            }
            let mut on_entry = self.hook.at_declaration(index, &mut self.top);
            if let Some(value) = declarator.value().filter(|_| is_private) {
                text += self.code(done..value.span.start);
                self.substitute_own_reads(index, value);
                let first_value = self.expression(value);
                // As in `int n = read(&n)`, where the variable is used before it has its value.
                text += &match on_entry.take_if(|_| !value.is_list && value.points_to(index)) {
                    Some(setup) => format!("({setup}, {first_value})"),
                    None => first_value,
                };
                done = value.span.end;
            }
            let end = self.declarator_end(declarator.span.end.max(done));
            text += self.code(done..end);
            done = end;

            if is_uninitialized_scalar(variable) {
                // It is initialised, so that the optimiser cannot exploit an undefined value.
                let mut reset = String::new();
                if self.is_flagged(index) {
                    let _ = writeln!(self.top, "bool _ck_initialized{index} = false;");
                    reset = format!("_ck_initialized{index} = false, ");
                }
                let _ = write!(text, " = ({reset}(__typeof__((0, {})))0)", variable.name);
            } else {
                let value = declarator.value();
                let clearing = self.clear_variable(variable, value).filter(|_| is_private);
                let first_value = value.filter(|_| is_private);
                let origins = first_value.and_then(|it| self.after_initializer(index, it));
                let setup = Vec::from_iter(clearing.into_iter().chain(on_entry).chain(origins));
                let setup = setup.join(", ");
                if setup.is_empty() {
                    continue;
                }
                if is_private {
                    // As one more declarator, since the next may use this one.
                    let _ = write!(
                        text,
                        ", *_ck_then{index} = ({setup}, (__typeof__((0, _ck_then{index})))0)"
                    );
                } else {
                    let _ = write!(after, " {setup};");
                }
            }
        }
        after.extend(self.analysis.tree.assertions.get(&node.id).cloned());
        text + self.code(done..node.span.end) + &after
    }

    /// The comma or semicolon that ends a declarator, past any attributes.
    fn declarator_end(&self, from: usize) -> usize {
        let mut depth = 0;
        let ends = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth <= 0 && (c == ',' || c == ';')
        };
        from + self
            .code(from..self.unit.text.code.len())
            .find(ends)
            .unwrap_or(0)
    }
}
