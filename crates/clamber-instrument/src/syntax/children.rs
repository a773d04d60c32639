//! A node's children by name. This is the only file that knows their positions in clang's tree.

use std::slice::Iter;

use super::Kind::*;
use super::Node;

/// The parts of a loop. Those that it lacks are `None`.
pub(crate) struct Loop<'a> {
    pub start: Option<&'a Node>,
    pub condition: Option<&'a Node>,
    pub step: Option<&'a Node>,
    pub body: &'a Node,
}

impl Node {
    /// All of them, in the order of the source.
    pub fn children(&self) -> Iter<'_, Self> {
        self.children.iter()
    }

    /// Of a unary operator, a cast, a load, brackets, or the selection of a member or of components.
    pub fn operand(&self) -> &Self {
        debug_assert_eq!(self.children.len(), 1, "{:?}", self.kind);
        &self.children[0]
    }

    /// Of a binary operator or an assignment.
    pub fn left(&self) -> &Self {
        debug_assert!(matches!(self.kind, Binary(_) | Assign | Update(_)));
        &self.children[0]
    }

    /// Of a binary operator or an assignment.
    pub fn right(&self) -> &Self {
        debug_assert!(matches!(self.kind, Binary(_) | Assign | Update(_)));
        &self.children[1]
    }

    /// The lvalues that the node itself assigns, increments or decrements.
    pub fn targets(&self) -> &[Self] {
        match self.kind {
            Assign | Update(_) | Step(_) => &self.children[..1],
            Asm(outputs) => &self.children[..outputs],
            _ => &[],
        }
    }

    /// The pointer or the vector of a subscript.
    pub fn base(&self) -> &Self {
        &self.children[usize::from(self.is_index_first())]
    }

    /// The index of a subscript.
    pub fn index(&self) -> &Self {
        &self.children[usize::from(!self.is_index_first())]
    }

    /// C allows `i[a]` for `a[i]`.
    fn is_index_first(&self) -> bool {
        debug_assert_eq!(self.kind, Subscript);
        self.children[1].ty.pointee().is_some()
    }

    /// Of a call. For inline assembly, its inputs.
    pub fn arguments(&self) -> &[Self] {
        debug_assert!(matches!(self.kind, Call(_) | Builtin(_) | Asm(_)));
        &self.children[self.targets().len()..]
    }

    /// Of a builtin that is known to take one.
    pub fn first_argument(&self) -> &Self {
        &self.arguments()[0]
    }

    /// What `if`, `switch`, `?:`, `&&` or `||` tests.
    pub fn condition(&self) -> &Self {
        debug_assert!(matches!(self.kind, If | Switch | Conditional | Binary(_)));
        &self.children[0]
    }

    /// The parts of `if`, `?:`, `&&` or `||` that run only if the condition chooses them.
    pub fn arms(&self) -> &[Self] {
        debug_assert!(matches!(self.kind, If | Conditional | Binary(_)));
        &self.children[1..]
    }

    /// The first branch of an `if`.
    pub fn then(&self) -> &Self {
        &self.arms()[0]
    }

    /// The `else` branch of an `if`.
    pub fn otherwise(&self) -> Option<&Self> {
        self.arms().get(1)
    }

    /// The statement after a label, a `case`, an attribute or the head of a `switch`.
    pub fn statement(&self) -> &Self {
        debug_assert!(matches!(self.kind, Label(_) | Case | Attributed | Switch));
        &self.children[self.children.len() - 1]
    }

    /// Of a block.
    pub fn statements(&self) -> &[Self] {
        debug_assert_eq!(self.kind, Block);
        &self.children
    }

    /// A declarator's initialiser, or what a `return` returns. Other nodes have none.
    pub fn value(&self) -> Option<&Self> {
        match self.kind {
            Declare(_) | Return => self.children.first(),
            _ => None,
        }
    }

    pub fn as_loop(&self) -> Option<Loop<'_>> {
        let (start, condition, step, body) = match (&self.kind, &self.children[..]) {
            // The second is for a declaration in the condition, which only C++ has.
            (For, [start, _, condition, step, body]) => (Some(start), condition, Some(step), body),
            (While, [condition, body]) | (Do, [body, condition]) => (None, condition, None, body),
            (For | While | Do, _) => unreachable!("clang gives each loop all its parts"),
            _ => return None,
        };
        let is_present = |part: &&Self| part.kind != Empty;
        Some(Loop {
            start: start.filter(is_present),
            condition: Some(condition).filter(is_present),
            step: step.filter(is_present),
            body,
        })
    }
}
