//! From clang's dump to a [`Tree`].

use std::collections::HashMap;

use clamber_clc::tokens;

use super::chains::Pieces;
use super::constants::{Enumerators, measure};
use super::dump::Raw;
use super::layouts::Assertions;
use super::operators::Groups;
use super::spelling::Types;
use super::{Form, Function, Kind, MEMORY_SCOPES, Node, Scope, Tree, Variable};
use crate::ids::{FunctionId, LabelId, UnitId, VariableId};
use crate::source::{Clang, Span, Text, Unit};
use crate::{Error, Space, warnings};

/// The expressions that do nothing but evaluate their children and combine the values.
const COMPOSITES: [&str; 12] = [
    "BinaryConditionalOperator",
    "CompoundLiteralExpr",
    "ConvertVectorExpr",
    "DesignatedInitUpdateExpr",
    "ImplicitValueInitExpr",
    "InitListExpr",
    "MaterializeTemporaryExpr",
    "NoInitExpr",
    "PredefinedExpr",
    "ShuffleVectorExpr",
    "StmtExpr",
    "StringLiteral",
];

const LISTS: [&str; 2] = ["InitListExpr", "CompoundLiteralExpr"];

/// Adds a unit to `tree`, and returns clang's diagnostics.
pub(crate) fn parse(
    clang: &Clang,
    unit: &Unit,
    id: UnitId,
    tree: &mut Tree,
) -> Result<String, Error> {
    let (dump, log) = dump(clang, unit)?;
    let mut lowering = Lowering {
        tree,
        text: &unit.text,
        unit: id,
        types: Types::new(&unit.text, unit.dialect.address_bits),
        assertions: Assertions::default(),
        enumerators: Enumerators::default(),
        variables: HashMap::new(),
        functions: HashMap::new(),
        labels: HashMap::new(),
    };
    let mut assertions = String::new();
    for declaration in &dump.inner {
        lowering.declare_type(declaration);
        match &*declaration.kind {
            _ if declaration.loc.token().is_none() => continue,
            "FunctionDecl" if !declaration.is_implicit => lowering.function(declaration),
            "VarDecl" => drop(lowering.variable(declaration, Scope::Program)),
            _ => {}
        }
        assertions += &lowering.assertions.of(declaration, &mut lowering.types);
    }
    tree.file_assertions.push(assertions);
    let can_change = |it: &&mut Variable| it.ty.space != Some(Space::Constant) && !it.is_fixed();
    (tree.variables.iter_mut().filter(can_change)).for_each(|it| it.value = None);
    Ok(log)
}

/// Clang's dump of a unit, and its diagnostics.
fn dump(clang: &Clang, unit: &Unit) -> Result<(Raw, String), Error> {
    let pieces = Pieces::of(&unit.text.code)?;
    let mut arguments = unit.dialect.parser_arguments(&unit.text.code);
    let grouped = Groups::of(&pieces.code).and_then(|groups| {
        let (dump, log) = clang.parse(&arguments, &groups.code, Raw::read).ok()?;
        // Diagnostics must be of the source as it is.
        log.is_empty().then(|| groups.dissolve(dump))?
    });
    if let Some(mut dump) = grouped {
        pieces.join(&mut dump);
        return Ok((dump, String::new()));
    }
    loop {
        let (mut dump, log) = clang.parse(&arguments, &pieces.code, Raw::read)?;
        let Some(error) = warnings::first_error(&log, &unit.text) else {
            pieces.join(&mut dump);
            return Ok((dump, log));
        };
        match unit.dialect.remedy(&error) {
            Some(more) if !more.iter().all(|it| arguments.contains(it)) => arguments.extend(more),
            _ => return Err(Error::Rejected(error)),
        }
    }
}

struct Lowering<'a> {
    tree: &'a mut Tree,
    text: &'a Text,
    unit: UnitId,
    types: Types<'a>,
    assertions: Assertions,
    enumerators: Enumerators,
    /// By clang's ids.
    variables: HashMap<Box<str>, VariableId>,
    functions: HashMap<Box<str>, FunctionId>,
    labels: HashMap<Box<str>, LabelId>,
}

impl Lowering<'_> {
    fn declare_type(&mut self, raw: &Raw) {
        self.types.declare(raw);
        self.enumerators.declare(raw, &mut self.types, self.text);
    }

    fn function(&mut self, raw: &Raw) {
        let index = self.tree.functions.next_key();
        self.functions.insert(raw.id.clone(), index);
        let scope = self.types.enter_scope();
        let parameters = raw.inner.iter().filter(|part| &*part.kind == "ParmVarDecl");
        let parameters = parameters
            .map(|part| self.variable(part, Scope::Parameter))
            .collect();
        let symbol = if raw.mangled_name.is_empty() {
            &raw.name
        } else {
            &raw.mangled_name
        };
        self.tree.functions.push(Function {
            name: raw.name.to_string(),
            symbol: symbol.to_string(),
            unit: self.unit,
            span: raw.span(),
            name_span: raw.loc.token().unwrap_or_default(),
            is_kernel: is_kernel(raw),
            is_static: &*raw.opcode == "static",
            parameters,
            body: None,
        });
        if let Some(body) = raw.child("CompoundStmt") {
            let body = self.node(body);
            self.note_uses(&body);
            self.tree.functions[index].body = Some(body);
            self.tree
                .definitions
                .entry(symbol.to_string())
                .or_default()
                .push(index);
        }
        self.types.leave_scope(scope);
    }

    fn variable(&mut self, raw: &Raw, scope: Scope) -> VariableId {
        let ty = self.types.of(raw);
        let has_linkage =
            ty.is_global_data() && (scope == Scope::Program || &*raw.opcode == "extern");
        let index = match has_linkage {
            true => self.link(raw),
            false => self.tree.variables.push_and_get_key(Variable::default()),
        };
        self.variables.insert(raw.id.clone(), index);
        self.types.declare_variable(&raw.name, &ty);
        let mut values = raw.inner.iter().filter(|it| !it.kind.ends_with("Attr"));
        let initializer = values.next().filter(|_| raw.init.is_some());
        let is_constant = scope == Scope::Program || ty.space == Some(Space::Global);
        let mut first_targets = Vec::<VariableId>::new();
        let mut parts = Vec::from_iter(initializer.filter(|_| is_constant && ty.has_pointer()));
        while let Some(part) = parts.pop() {
            let named = part.referenced_decl.as_ref();
            first_targets.extend(named.and_then(|it| self.variables.get(&it.id)));
            parts.extend(&part.inner);
        }
        for &target in &first_targets {
            self.tree.variables[target].is_pointed_to = true;
        }
        let lasts = matches!(ty.space, Some(Space::Constant | Space::Global));
        let first_value = initializer.filter(|_| lasts && ty.is_integer() && !ty.is_volatile);
        let value = first_value.and_then(|raw| {
            let node = self.node(raw);
            node.constant_given(&|other| self.tree.variables[other].value)
        });
        // Of several declarations, the one that says most counts.
        let known = &mut self.tree.variables[index];
        if !known.name.is_empty() && initializer.is_none() && ty.bytes <= known.ty.bytes {
            return index;
        }
        *known = Variable {
            initializer_span: initializer.map(Raw::span).unwrap_or_default(),
            value,
            first_targets,
            name: raw.name.to_string(),
            unit: self.unit,
            name_span: raw.loc.token().unwrap_or_default(),
            ty,
            scope: if has_linkage { Scope::Program } else { scope },
            has_initializer: raw.init.is_some() || scope != Scope::Block || has_linkage,
            ..std::mem::take(known)
        };
        index
    }

    /// The one variable that all declarations of a name in global memory mean, in any unit.
    fn link(&mut self, raw: &Raw) -> VariableId {
        let Tree {
            linked, variables, ..
        } = &mut *self.tree;
        let mut key = (Some(self.unit), raw.name.to_string());
        if &*raw.opcode != "static" && !linked.contains_key(&key) {
            key.0 = None;
        }
        let add = || variables.push_and_get_key(Variable::default());
        *linked.entry(key).or_insert_with(add)
    }

    fn make(&mut self, raw: &Raw, mut kind: Kind, children: Vec<Node>) -> Node {
        let ty = self.types.of(raw);
        if ty.is_unknown() && !matches!(kind, Kind::Unsupported(_)) {
            let name = raw.ty.qual_type.replace("__private ", "");
            kind = self.unsupported(
                raw,
                &format!("the type `{name}`, whose layout is not known"),
            );
        }
        self.tree.nodes += 1;
        let mut span = raw.span();
        if let Some(last) = children.last().filter(|_| !span.is_empty()) {
            span.end = span.end.max(last.span.end);
        }
        // Clang's span of `(int4)(1)` stops short of the last bracket.
        if &*raw.kind == "CStyleCastExpr" && matches!(ty.form, Form::Vector(..)) {
            span.end = closed(&self.text.code, &span);
        }
        Node {
            id: self.tree.nodes.into(),
            span,
            ty,
            is_list: kind == Kind::Other && LISTS.contains(&&*raw.kind),
            is_name: &*raw.kind == "DeclRefExpr",
            kind,
            children,
        }
    }

    fn unsupported(&self, raw: &Raw, what: &str) -> Kind {
        let place = self.text.locate(&raw.span());
        Kind::Unsupported(format!("{what} ({}:{})", place.file, place.line))
    }

    fn nodes<'r>(&mut self, raws: impl IntoIterator<Item = &'r Raw>) -> Vec<Node> {
        let raws = raws.into_iter().filter(|raw| !raw.kind.ends_with("Attr"));
        raws.map(|raw| self.node(raw)).collect()
    }

    fn node(&mut self, raw: &Raw) -> Node {
        let kind = match &*raw.kind {
            "CompoundStmt" => {
                let scope = self.types.enter_scope();
                let children = self.nodes(&raw.inner);
                self.types.leave_scope(scope);
                return self.make(raw, Kind::Block, children);
            }
            "DeclStmt" => return self.declarations(raw),
            "GCCAsmStmt" => {
                let is_output = |operand: &&Raw| &*operand.value_category == "lvalue";
                Kind::Asm(raw.inner.iter().take_while(is_output).count())
            }
            "" | "NullStmt" => Kind::Empty,
            "IfStmt" => Kind::If,
            "ForStmt" => Kind::For,
            "WhileStmt" => Kind::While,
            "DoStmt" => Kind::Do,
            "SwitchStmt" => Kind::Switch,
            "CaseStmt" | "DefaultStmt" => Kind::Case,
            "LabelStmt" => Kind::Label(self.label(raw)),
            "GotoStmt" => Kind::Goto(self.label(raw)),
            "BreakStmt" => Kind::Break,
            "ContinueStmt" => Kind::Continue,
            "ReturnStmt" => Kind::Return,
            "AttributedStmt" => Kind::Attributed,
            "IndirectGotoStmt" => self.unsupported(raw, "a computed goto"),
            _ => return self.expression(raw),
        };
        let children = self.nodes(&raw.inner);
        self.make(raw, kind, children)
    }

    fn label(&mut self, raw: &Raw) -> LabelId {
        let next = self.labels.len().into();
        *self.labels.entry(raw.decl_id.clone()).or_insert(next)
    }

    fn declarations(&mut self, raw: &Raw) -> Node {
        let (mut children, mut assertions) = (Vec::new(), String::new());
        for part in &raw.inner {
            self.declare_type(part);
            // Such a statement is never the start of a `for`, where nothing could follow it.
            if &*raw.inner[0].kind != "VarDecl" {
                assertions += &self.assertions.of(part, &mut self.types);
            }
            if part.child("CleanupAttr").is_some() {
                let kind = self.unsupported(part, "a variable with a cleanup function");
                children.push(self.make(part, kind, Vec::new()));
            } else if &*part.kind == "VarDecl" {
                let variable = self.variable(part, Scope::Block);
                let initializer = self.nodes(&part.inner);
                let mut node = self.make(part, Kind::Declare(variable), initializer);
                // Declarators share their specifiers, and spans must not overlap.
                node.span.start = part.loc.token().unwrap_or_default().start;
                children.push(node);
            } else if &*part.kind == "FunctionDecl" && !is_kernel(part) {
                self.function(part);
            } else if &*part.kind == "FunctionDecl" {
                let kind = self.unsupported(part, "a kernel that is declared inside a function");
                children.push(self.make(part, kind, Vec::new()));
            }
        }
        let node = self.make(raw, Kind::Declarations, children);
        if !assertions.is_empty() {
            self.tree.assertions.insert(node.id, assertions);
        }
        node
    }

    fn expression(&mut self, raw: &Raw) -> Node {
        let mut inner: Vec<_> = raw.inner.iter().collect();
        let operator = raw.opcode.to_string();
        let referent = raw
            .referenced_decl
            .as_ref()
            .map(|declaration| &declaration.id);
        let kind = match (&*raw.kind, &*raw.opcode) {
            ("ImplicitCastExpr", "LValueToRValue") => Kind::Load,
            ("ImplicitCastExpr", "ArrayToPointerDecay") => Kind::Decay,
            ("CStyleCastExpr", "ToVoid") if !has_effect(raw) => Kind::Constant(None),
            ("ImplicitCastExpr" | "CStyleCastExpr", _) => Kind::Cast,
            ("ParenExpr" | "ConstantExpr" | "ExprWithCleanups", _) if inner.len() == 1 => {
                Kind::Paren
            }
            ("IntegerLiteral" | "CharacterLiteral", _) => Kind::Constant(raw.integer()),
            ("CXXBoolLiteralExpr", _) => Kind::Constant(raw.value.as_bool().map(i128::from)),
            ("UnaryExprOrTypeTraitExpr", _) => {
                Kind::Constant(measure(raw, &mut self.types, self.text))
            }
            ("OffsetOfExpr" | "OpaqueValueExpr", _) => Kind::Constant(None),
            ("FloatingLiteral" | "TypeTraitExpr", _) => Kind::Constant(None),
            _ if raw.is_macro() && self.mentions_source(raw) => {
                self.unsupported(raw, "code in the argument of one of the driver's macros")
            }
            _ if raw.is_macro() => Kind::Constant(None),
            ("DeclRefExpr", _) => match referent.and_then(|id| self.variables.get(id)) {
                Some(&variable) => Kind::Variable(variable),
                None => {
                    let ty = self.types.of(raw);
                    let own = referent.and_then(|id| self.enumerators.get(id));
                    let own = own.filter(|&value| ty.holds(value));
                    Kind::Constant(own.or_else(|| scope_value(&self.text.code[raw.span()])))
                }
            },
            ("ArraySubscriptExpr", _) => Kind::Subscript,
            ("MemberExpr", _) => Kind::Member {
                arrow: raw.is_arrow,
            },
            ("ExtVectorElementExpr", _) => return self.components(raw),
            ("UnaryOperator", "*") => Kind::Deref,
            ("UnaryOperator", "&") => Kind::Address,
            ("UnaryOperator", "++" | "--") => Kind::Step(operator == "++"),
            ("UnaryOperator", "__extension__") => Kind::Paren,
            ("UnaryOperator", _) => Kind::Unary(operator),
            ("BinaryOperator", "=") => Kind::Assign,
            ("BinaryOperator", _) => Kind::Binary(operator),
            ("CompoundAssignOperator", _) => Kind::Update(operator.trim_end_matches('=').into()),
            ("ConditionalOperator", _) => Kind::Conditional,
            ("CallExpr", _) => self.callee(inner.remove(0)),
            ("AsTypeExpr", _) => return self.reinterpretation(raw),
            ("BlockExpr", _) => self.unsupported(raw, "a block"),
            ("AtomicExpr", _) => self.unsupported(raw, "one of clang's own atomic builtins"),
            ("GenericSelectionExpr" | "ChooseExpr", _) => {
                self.unsupported(raw, "`_Generic` or `__builtin_choose_expr`")
            }
            (kind, _) if COMPOSITES.contains(&kind) => Kind::Other,
            (kind, _) => self.unsupported(raw, &format!("what clang calls a `{kind}`")),
        };
        if matches!(kind, Kind::Constant(_) | Kind::Unsupported(_)) {
            inner.clear();
        }
        let mut children = self.nodes(inner);
        if kind == Kind::Other {
            // An initialiser list comes in the order of the fields, and may repeat an expression.
            children.retain(|child| !child.span.is_empty());
            children.sort_by_key(|child| child.span.start);
            children.dedup_by_key(|child| child.span.start);
        }
        self.make(raw, kind, children)
    }

    /// Whether an expression uses any of the source's variables or functions.
    fn mentions_source(&self, raw: &Raw) -> bool {
        let is_own = |id| self.variables.contains_key(id) || self.functions.contains_key(id);
        raw.referenced_decl
            .as_ref()
            .is_some_and(|it| is_own(&it.id))
            || raw.inner.iter().any(|inner| self.mentions_source(inner))
    }

    fn callee(&self, mut raw: &Raw) -> Kind {
        while let (None, Some(inner)) = (&raw.referenced_decl, raw.inner.first()) {
            raw = inner;
        }
        match &raw.referenced_decl {
            Some(callee) if &*callee.kind == "FunctionDecl" => match self.functions.get(&callee.id)
            {
                Some(&function) => Kind::Call(function),
                None => Kind::Builtin(callee.name.to_string()),
            },
            _ => self.unsupported(raw, "a call to a block"),
        }
    }

    /// Clang shows no load under `as_type`.
    fn reinterpretation(&mut self, raw: &Raw) -> Node {
        let mut children = self.nodes(&raw.inner);
        if let Some(operand) = raw
            .inner
            .first()
            .filter(|it| &*it.value_category == "lvalue")
        {
            children = vec![self.make(operand, Kind::Load, children)];
        }
        self.make(raw, Kind::Other, children)
    }

    /// The dump leaves out which components are meant.
    fn components(&mut self, raw: &Raw) -> Node {
        let children = self.nodes(&raw.inner);
        let base = &children.first().expect("lanes are of a vector").ty;
        let count = match base.pointee().unwrap_or(base).form {
            Form::Vector(_, count) => count,
            _ => 1,
        };
        let code = &self.text.code[raw.span()];
        let accessor = code
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let components = components_of(accessor, count);
        let arrow = base.pointee().is_some();
        let is_of_lvalue = arrow || &*raw.inner[0].value_category == "lvalue";
        let node = self.make(raw, Kind::Components { arrow, components }, children);
        // Clang shows no load above a swizzle that repeats a component.
        match is_of_lvalue && &*raw.value_category != "lvalue" {
            true => self.make(raw, Kind::Load, vec![node]),
            false => node,
        }
    }

    /// Fills in how each variable is used.
    fn note_uses(&mut self, node: &Node) {
        let variables = &mut self.tree.variables;
        for target in node.targets() {
            if let Kind::Variable(variable) = target.root().kind {
                variables[variable].changes.push(node.span.start);
            }
        }
        if matches!(node.kind, Kind::Address | Kind::Decay)
            && let Kind::Variable(variable) = node.operand().root().kind
        {
            variables[variable].is_pointed_to = true;
        }
        if node.kind == Kind::Block {
            let is_target = |it: &Node| matches!(it.kind, Kind::Case | Kind::Label(_));
            let last = node.children.iter().rposition(is_target).unwrap_or(0);
            let mut passed = node.children[..last].iter();
            if !node.children.iter().any(|it| it.kind == Kind::Case) {
                passed.find(|statement| statement.any(&mut |it| matches!(it.kind, Kind::Goto(_))));
            }
            for declared in passed.flat_map(|statement| &statement.children) {
                if let Kind::Declare(variable) = declared.kind {
                    variables[variable].can_be_skipped = true;
                }
            }
        }
        match node.whole() {
            // Indexing an array forms no pointer that lasts.
            Some(array) if node.kind == Kind::Subscript => {
                self.note_uses(array);
                self.note_uses(node.index());
            }
            _ => node.children.iter().for_each(|child| self.note_uses(child)),
        }
    }
}

fn is_kernel(function: &Raw) -> bool {
    let mut attributes = ["OpenCLKernelAttr", "DeviceKernelAttr"].into_iter();
    attributes.any(|kind| function.child(kind).is_some())
}

/// The end of `span`, once the brackets that it opens are closed.
fn closed(code: &str, span: &Span) -> usize {
    let depth = |token| i32::from(token == "(") - i32::from(token == ")");
    let open: i32 = tokens(&code[span.clone()]).map(depth).sum();
    let closing = code[span.end..]
        .match_indices(')')
        .take(open.max(0) as usize);
    span.end + closing.last().map_or(0, |(at, _)| at + 1)
}

fn has_effect(raw: &Raw) -> bool {
    let is_inert = [
        "CStyleCastExpr",
        "ImplicitCastExpr",
        "ParenExpr",
        "DeclRefExpr",
    ];
    !is_inert.contains(&&*raw.kind) || raw.inner.iter().any(has_effect)
}

/// The value of a memory scope. Clang's dump leaves out the header that defines them.
fn scope_value(name: &str) -> Option<i128> {
    let name = name.strip_prefix("memory_scope_")?;
    let name = name.replace("all_devices", "all_svm_devices");
    (0..)
        .zip(MEMORY_SCOPES)
        .find(|it| it.1 == name)
        .map(|it| it.0)
}

fn components_of(accessor: &str, count: u64) -> Vec<u64> {
    let padded = count.next_power_of_two();
    let position = |letters: &str, c: char| letters.find(c).map(|component| component as u64 % 4);
    match accessor {
        "lo" => (0..padded / 2).collect(),
        "hi" => (padded / 2..padded).collect(),
        "even" => (0..padded).step_by(2).collect(),
        "odd" => (1..padded).step_by(2).collect(),
        _ => match accessor.strip_prefix(['s', 'S']) {
            Some(digits) => digits
                .chars()
                .filter_map(|c| c.to_digit(16))
                .map(u64::from)
                .collect(),
            None => accessor
                .chars()
                .filter_map(|c| position("xyzwrgba", c))
                .collect(),
        },
    }
}
