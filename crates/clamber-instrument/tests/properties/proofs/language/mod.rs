//! A small part of OpenCL C, with its own parser, printer and compiler. It shares nothing with the checker.

pub mod code;
mod expression;
mod parser;
mod printer;
mod statement;
mod types;

pub use parser::{functions, statement};
pub use printer::print;
pub use statement::compile;
pub use types::{INT, INTEGERS, Space, Type, pack};

pub type Word = &'static str;

/// A kernel comes after the helpers that it calls.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Word,
    pub is_kernel: bool,
    pub result: Type,
    pub parameters: Vec<(Type, Word)>,
    pub body: Node,
}

/// An expression or a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub form: Form,
    /// In the order of the source. Each body is a [`Form::Block`].
    pub parts: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// For a float, its bits.
    Number(i128, Type),
    Name(Word),
    Prefix(Word),
    Postfix(Word),
    Binary(Word),
    /// With the operator before the `=`, if there is one.
    Assign(Word),
    Choice,
    Cast(Type),
    Index,
    Member(Word),
    Call(Word),
    /// An array's initialiser.
    List,
    /// A part of a `for` that is left out.
    Nothing,

    Block,
    Declare(Space, Type, Word),
    Evaluate,
    If,
    For,
    While,
    Do,
    Switch,
    /// `None` is the default.
    Case(Option<i128>),
    Label(Word),
    Goto(Word),
    Break,
    Continue,
    Return,
}

impl Form {
    pub fn of<const N: usize>(self, parts: [Node; N]) -> Node {
        Node {
            form: self,
            parts: parts.into(),
        }
    }
}

impl Node {
    pub fn int(value: i128) -> Self {
        Form::Number(value, INT).of([])
    }

    /// Itself and all beneath it, parents first.
    pub fn all(&self) -> Vec<&Node> {
        let mut found = vec![self];
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(&node.parts);
            next += 1;
        }
        found
    }

    pub fn is_expression(&self) -> bool {
        use Form::*;
        matches!(
            self.form,
            Number(..) | Name(_) | Prefix(_) | Postfix(_) | Binary(_)
        ) || matches!(
            self.form,
            Assign(_) | Choice | Cast(_) | Index | Member(_) | Call(_)
        )
    }
}
