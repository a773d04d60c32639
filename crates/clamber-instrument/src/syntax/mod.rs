//! The syntax tree, as much of clang's as the checks need.

mod chains;
mod children;
mod constants;
mod dump;
mod layouts;
mod lower;
mod operators;
mod spelling;
mod types;

use std::collections::{BTreeSet, HashMap};

pub(crate) use lower::parse;
pub(crate) use types::{Form, Qualified, Record, Type};

use typed_index_collections::TiVec;

use crate::ids::{FunctionId, LabelId, NodeId, UnitId, VariableId};
use crate::source::Span;

/// The enumerators of `memory_scope`, in the order of their values in clang's header.
pub(crate) const MEMORY_SCOPES: [&str; 5] = [
    "work_item",
    "work_group",
    "device",
    "all_svm_devices",
    "sub_group",
];

/// All the units of a program.
#[derive(Debug)]
pub(crate) struct Tree {
    /// Prototypes too.
    pub functions: TiVec<FunctionId, Function>,
    /// The first is [`VariableId::HEAP`].
    pub variables: TiVec<VariableId, Variable>,
    /// For each unit, declarations that have the driver confirm the layouts of its types.
    pub file_assertions: TiVec<UnitId, String>,
    /// The same for the types that a statement declares, by its node.
    pub assertions: HashMap<NodeId, String>,
    /// The definition of each function that has one, by symbol.
    definitions: HashMap<String, Vec<FunctionId>>,
    /// The program-scope variables in global memory, by name, and by unit if they are `static`.
    linked: HashMap<(Option<UnitId>, String), VariableId>,
    nodes: usize,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub symbol: String,
    pub unit: UnitId,
    pub span: Span,
    pub name_span: Span,
    pub is_kernel: bool,
    pub is_static: bool,
    pub parameters: Vec<VariableId>,
    pub body: Option<Node>,
}

#[derive(Debug, Default)]
pub(crate) struct Variable {
    pub name: String,
    pub unit: UnitId,
    pub name_span: Span,
    pub ty: Type,
    pub scope: Scope,
    pub has_initializer: bool,
    /// What follows its `=`, if it has one.
    pub initializer_span: Span,
    /// For an integer in constant or global memory that never changes, its value if that is known.
    pub value: Option<i128>,
    /// For pointers at program scope, the variables that the initialiser names.
    pub first_targets: Vec<VariableId>,
    /// The offsets in the text at which it is assigned, stepped or given to `asm`, in whole or in part.
    pub changes: Vec<usize>,
    /// Whether a pointer to it, or to a part of it, is ever formed.
    pub is_pointed_to: bool,
    /// Whether a jump can pass its declaration and land in its scope.
    pub can_be_skipped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Program,
    Parameter,
    Block,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub id: NodeId,
    pub kind: Kind,
    pub span: Span,
    pub ty: Type,
    /// Whether it is a list of initialisers, or a literal that is made of one.
    pub is_list: bool,
    /// Whether it is the name of a variable or of an enumerator.
    pub is_name: bool,
    /// In the order of the source. `children.rs` gives them their names.
    children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Empty,
    Block,
    Declarations,
    /// One declarator.
    Declare(VariableId),
    If,
    For,
    While,
    Do,
    Switch,
    /// `default` too.
    Case,
    Label(LabelId),
    Goto(LabelId),
    Break,
    Continue,
    Return,
    /// A statement under a pragma or an attribute.
    Attributed,
    /// With the number of its outputs.
    Asm(usize),

    Variable(VariableId),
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
    Components {
        arrow: bool,
        components: Vec<u64>,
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
    /// A call to this declaration.
    Call(FunctionId),
    /// A call to something that the source does not declare.
    Builtin(String),
    /// An expression that is no more than its children.
    Other,
    /// Something that cannot be checked, by name.
    Unsupported(String),
}

impl Default for Tree {
    fn default() -> Self {
        let heap = Variable {
            name: "shared virtual memory".into(),
            ..Variable::default()
        };
        Self {
            functions: TiVec::new(),
            variables: vec![heap].into(),
            file_assertions: TiVec::new(),
            assertions: HashMap::new(),
            definitions: HashMap::new(),
            linked: HashMap::new(),
            nodes: 0,
        }
    }
}

impl Tree {
    /// The definition that a call to `declaration` reaches.
    pub fn definition(&self, declaration: FunctionId) -> Option<FunctionId> {
        let wanted = &self.functions[declaration];
        let all = self.definitions.get(&wanted.symbol)?.iter().copied();
        let own = all
            .clone()
            .find(|&found| self.functions[found].unit == wanted.unit);
        own.or_else(|| all.clone().find(|&found| !self.functions[found].is_static))
    }

    /// Adds the variables that those in `variables` start by pointing to, at any depth.
    pub fn add_first_targets(&self, variables: &mut BTreeSet<VariableId>) {
        let mut pending = Vec::from_iter(variables.iter().copied());
        while let Some(variable) = pending.pop() {
            let targets = self.variables[variable].first_targets.iter().copied();
            pending.extend(targets.filter(|&it| variables.insert(it)));
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        let all = self.functions.iter_enumerated();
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
            Kind::Paren => self.operand().without_parens(),
            _ => self,
        }
    }

    /// The expression under any brackets and casts.
    pub fn bare(&self) -> &Self {
        match self.kind {
            Kind::Paren | Kind::Cast => self.operand().bare(),
            _ => self,
        }
    }

    /// The pointer that this adds to or subtracts from, at any depth, or else itself.
    pub fn without_offset(&self) -> &Self {
        let sum = self.without_parens();
        let mut pointers = sum.children().filter(|it| it.ty.pointee().is_some());
        match (&sum.kind, pointers.next()) {
            (Kind::Binary(operator), Some(pointer)) if operator != "," => pointer.without_offset(),
            _ => self,
        }
    }

    /// The expression as it is written, under the conversions that C adds to it.
    pub fn unconverted(&self) -> &Self {
        match self.kind {
            Kind::Cast if self.operand().span == self.span => self.operand().unconverted(),
            _ => self,
        }
    }

    /// The variable that this names or loads.
    pub fn variable(&self) -> Option<VariableId> {
        let bare = self.bare();
        match bare.kind {
            Kind::Variable(variable) => Some(variable),
            Kind::Load => bare.operand().variable(),
            _ => None,
        }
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

    /// Whether a pointer to a variable, or to a part of it, is formed anywhere in this.
    pub fn points_to(&self, variable: VariableId) -> bool {
        self.any(&mut |it| {
            matches!(it.kind, Kind::Address | Kind::Decay)
                && it.operand().root().kind == Kind::Variable(variable)
        })
    }

    /// Calls `visit` on this and everything under it.
    pub fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.each(visit));
    }

    /// The lvalue that this is a member, component or element of, if no pointer comes between them.
    pub fn whole(&self) -> Option<&Self> {
        match self.kind {
            Kind::Paren | Kind::Member { arrow: false } | Kind::Components { arrow: false, .. } => {
                Some(self.operand())
            }
            Kind::Subscript => {
                let base = self.base();
                match base.kind {
                    Kind::Decay => Some(base.operand()),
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
            Kind::Deref | Kind::Member { arrow: true } | Kind::Components { arrow: true, .. } => {
                Some(self.operand())
            }
            Kind::Subscript => Some(self.base()),
            _ => None,
        }
    }
}
