//! The syntax tree, as much of clang's as the checks need.

mod chains;
mod dump;
mod layouts;
mod lower;
mod spelling;
mod types;

use std::collections::HashMap;

pub(crate) use lower::parse;
pub(crate) use types::{Form, Qualified, Type};

use crate::source::Span;

/// All the units of a program. Functions and variables are known by their place here.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// Prototypes too.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// For each unit, declarations that have the driver confirm the layouts of its types.
    pub file_assertions: Vec<String>,
    /// The same for the types that a statement declares, by its node.
    pub assertions: HashMap<usize, String>,
    /// The definition of each function that has one, by symbol.
    definitions: HashMap<String, Vec<usize>>,
    nodes: usize,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub symbol: String,
    pub unit: usize,
    pub span: Span,
    pub name_span: Span,
    pub is_kernel: bool,
    pub is_static: bool,
    pub parameters: Vec<usize>,
    pub body: Option<Node>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub unit: usize,
    pub name_span: Span,
    pub ty: Type,
    pub scope: Scope,
    pub has_initializer: bool,
    /// Where it is assigned, stepped or given to `asm`, in whole or in part.
    pub changes: Vec<usize>,
    /// Whether a pointer to it, or to a part of it, is ever formed.
    pub is_pointed_to: bool,
    /// Whether a jump can pass its declaration and land in its scope.
    pub can_be_skipped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Program,
    Parameter,
    Block,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub id: usize,
    pub kind: Kind,
    pub span: Span,
    pub ty: Type,
    /// In the order of the source.
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Empty,
    Block,
    Declarations,
    /// With the initialiser, if there is one.
    Declare(usize),
    /// The condition, then one branch or two.
    If,
    /// Any of the three: see [`Node::as_loop`].
    For,
    While,
    Do,
    Switch,
    /// `default` too. The last child is the statement.
    Case,
    Label(usize),
    Goto(usize),
    Break,
    Continue,
    Return,
    /// A statement under a pragma or an attribute.
    Attributed,
    /// The first so many operands are outputs.
    Asm(usize),

    Variable(usize),
    /// A literal, an enumerator or a `sizeof`, with its value if that is a known integer.
    Constant(Option<i128>),
    /// Takes the value of an lvalue.
    Load,
    /// From an array to a pointer to its first element.
    Decay,
    Cast,
    Paren,
    Subscript,
    Member {
        arrow: bool,
    },
    Lanes {
        arrow: bool,
        lanes: Vec<u64>,
    },
    Deref,
    Address,
    Unary(String),
    /// `++` if true, else `--`.
    Step(bool),
    Binary(String),
    Assign,
    /// `+=` and its like, with the operator alone.
    Update(String),
    Conditional,
    /// A call to this declaration. The children are the arguments.
    Call(usize),
    /// A call to something that the source does not declare.
    Builtin(String),
    /// An expression that is no more than its children.
    Other,
    /// Something that cannot be checked, by name.
    Unsupported(String),
}

/// The parts of a loop. Those that it lacks are `None`.
pub(crate) struct Loop<'a> {
    pub start: Option<&'a Node>,
    pub condition: Option<&'a Node>,
    pub step: Option<&'a Node>,
    pub body: &'a Node,
}

impl Tree {
    /// The definition that a call to `declaration` reaches.
    pub fn definition(&self, declaration: usize) -> Option<usize> {
        let wanted = &self.functions[declaration];
        let all = self.definitions.get(&wanted.symbol)?.iter().copied();
        let own = all
            .clone()
            .find(|&found| self.functions[found].unit == wanted.unit);
        own.or_else(|| all.clone().find(|&found| !self.functions[found].is_static))
    }

    pub fn kernels(&self) -> impl Iterator<Item = (usize, &Function)> {
        let all = self.functions.iter().enumerate();
        all.filter(|(_, function)| function.is_kernel && function.body.is_some())
    }
}

impl Variable {
    /// Whether it keeps the value that it starts with.
    pub fn is_fixed(&self) -> bool {
        self.changes.is_empty() && !self.is_pointed_to
    }
}

impl Node {
    pub fn without_parens(&self) -> &Self {
        match self.kind {
            Kind::Paren => self.children[0].without_parens(),
            _ => self,
        }
    }

    /// The expression under any brackets and casts.
    pub fn bare(&self) -> &Self {
        match self.kind {
            Kind::Paren | Kind::Cast => self.children[0].bare(),
            _ => self,
        }
    }

    /// The variable that this names or loads.
    pub fn variable(&self) -> Option<usize> {
        let bare = self.bare();
        match bare.kind {
            Kind::Variable(variable) => Some(variable),
            Kind::Load => bare.children[0].variable(),
            _ => None,
        }
    }

    /// The value of a simple integer constant expression.
    pub fn constant(&self) -> Option<i128> {
        let operand = |index: usize| self.children[index].constant();
        match &self.kind {
            Kind::Constant(value) => *value,
            Kind::Paren => operand(0),
            Kind::Cast => operand(0).filter(|&value| self.ty.holds(value)),
            Kind::Unary(operator) if operator == "-" => operand(0)?.checked_neg(),
            Kind::Binary(operator) => {
                let right = operand(1)?;
                let left = operand(0)?;
                match operator.as_str() {
                    "+" => left.checked_add(right),
                    "-" => left.checked_sub(right),
                    "*" => left.checked_mul(right),
                    "/" => left.checked_div(right),
                    "|" => Some(left | right),
                    "<<" if (0..31).contains(&right) => left.checked_mul(1 << right),
                    _ => None,
                }
                .filter(|&value| self.ty.holds(value))
            }
            _ => None,
        }
    }

    pub fn as_loop(&self) -> Option<Loop<'_>> {
        let part = |index: usize| Some(&self.children[index]).filter(|it| it.kind != Kind::Empty);
        let (start, condition, step, body) = match self.kind {
            Kind::For => (part(0), part(2), part(3), 4),
            Kind::While => (None, part(0), None, 1),
            Kind::Do => (None, part(1), None, 0),
            _ => return None,
        };
        Some(Loop {
            start,
            condition,
            step,
            body: &self.children[body],
        })
    }

    /// What a finding shows of it: of a loop, only the part that says how long it goes on.
    pub fn head(&self, code: &str) -> Span {
        match self.as_loop() {
            Some(parts) if self.kind == Kind::Do => parts.condition.unwrap_or(self).span.clone(),
            Some(parts) => {
                let head = &code[self.span.start..parts.body.span.start];
                self.span.start..self.span.start + head.rfind(')').map_or(head.len(), |at| at + 1)
            }
            None => self.span.clone(),
        }
    }

    /// Whether this or anything under it passes `test`.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Calls `visit` on this and everything under it.
    pub fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.each(visit));
    }

    /// The lvalue that this is a member, lane or element of, if no pointer comes between them.
    pub fn whole(&self) -> Option<&Self> {
        match self.kind {
            Kind::Paren | Kind::Member { arrow: false } | Kind::Lanes { arrow: false, .. } => {
                Some(&self.children[0])
            }
            Kind::Subscript => {
                let base = self.subscripted().0;
                match base.kind {
                    Kind::Decay => Some(&base.children[0]),
                    _ => matches!(base.ty.form, Form::Vector(..)).then_some(base),
                }
            }
            _ => None,
        }
    }

    /// The outermost [`Node::whole`].
    pub fn root(&self) -> &Self {
        self.whole().map_or(self, Self::root)
    }

    /// The pointer that a root goes through.
    pub fn pointer(&self) -> Option<&Self> {
        match self.kind {
            Kind::Deref | Kind::Member { arrow: true } | Kind::Lanes { arrow: true, .. } => {
                Some(&self.children[0])
            }
            Kind::Subscript => Some(self.subscripted().0),
            _ => None,
        }
    }

    /// The base and the index of a subscript, which C allows in either order.
    pub fn subscripted(&self) -> (&Self, &Self) {
        let (first, second) = (&self.children[0], &self.children[1]);
        if second.ty.pointee().is_some() {
            (second, first)
        } else {
            (first, second)
        }
    }
}
