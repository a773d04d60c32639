//! Where the origins of each value are kept.

use std::fmt::Write;

use super::moves::reinterpreted;

use super::{has_floats, is_constant, value};
use crate::Space;
use crate::analysis::Place;
use crate::emit::Body;
use crate::ids::{InstanceId, VariableId};
use crate::syntax::{Form, Kind, Node, Qualified};

/// The key of a value's first byte in the table of origins.
#[derive(Clone)]
pub(super) struct Home {
    pub key: String,
    pub is_local: bool,
    /// Whether the value is used only once.
    pub is_temporary: bool,
}

impl Home {
    pub fn lasting(key: String, space: Space) -> Self {
        Self {
            key,
            is_local: space == Space::Local,
            is_temporary: false,
        }
    }

    pub fn of_value(node: &Node) -> Self {
        Self::temporary(format!("_CK_VALUE_KEY({})", node.id))
    }

    pub(super) fn temporary(key: String) -> Self {
        Self {
            key,
            is_local: false,
            is_temporary: true,
        }
    }

    pub(super) fn of_variable(variable: VariableId) -> Self {
        Self::lasting(format!("_CK_VARIABLE_KEY({variable})"), Space::Private)
    }

    pub fn at_address(pointer: &str, space: Space) -> Self {
        let kind = space.name().to_uppercase();
        Self::lasting(format!("_CK_{kind}_KEY({pointer})"), space)
    }

    pub fn plus(&self, bytes: impl std::fmt::Display) -> Self {
        Self {
            key: format!("({} + {bytes})", self.key),
            ..*self
        }
    }

    /// For a use that is not the last.
    pub fn kept(&self) -> Self {
        Self {
            is_temporary: false,
            ..self.clone()
        }
    }

    /// The key to read a value's origins from.
    pub fn source(home: Option<&Self>) -> String {
        match home {
            Some(home) if home.is_temporary => format!("{} | _CK_LAST_USE", home.key),
            Some(home) => home.key.clone(),
            None => "0".into(),
        }
    }

    /// A condition that is false if the table has nothing for these.
    pub fn may_have_origins<'h>(homes: impl IntoIterator<Item = &'h Self>) -> &'static str {
        match homes.into_iter().any(|it| it.is_local) {
            true => "_CK_GROUP_HAS_ORIGINS",
            false => "_CK_HAS_ORIGINS",
        }
    }
}

/// What is saved of an expression as it is evaluated.
pub(super) enum Capture {
    /// The key of an lvalue's address.
    Address(Space),
    /// The offset of an lvalue within a variable.
    Offset(VariableId),
    /// The key of what a pointer points to.
    Pointee(Space),
    Integer,
}

/// Where a store goes.
pub(super) enum Target {
    /// With the lanes that are meant and their size, if it is part of a vector.
    Followed(Home, Option<(Vec<u64>, u64)>),
    Global,
    /// A pointer may lead to several address spaces.
    Unknown,
    Unfollowed,
}

impl<'a> Body<'a, '_> {
    pub fn begin_numerics(&mut self, body: &'a Node) {
        let (analysis, instance) = (self.analysis, self.instance);
        let code = &self.unit.text.code;
        let result = self.result_of(instance);
        let is_bits = |node: &Node| {
            let inner = reinterpreted(node.bare(), code);
            inner.is_some_and(|it| has_floats(&it.ty))
        };
        body.each(&mut |node| match (&node.kind, node.value()) {
            (Kind::Return, Some(value)) if has_floats(&value.ty) => {
                (self.numerics.destinations).insert(value.id, (result.clone(), true));
            }
            (&Kind::Declare(variable), Some(value)) if is_bits(value) => {
                self.numerics.carriers.insert(variable);
            }
            (Kind::Assign, _) if is_bits(node.right()) => {
                self.numerics.carriers.extend(node.left().variable());
            }
            _ => {}
        });
        // A caller cannot know a parameter's address.
        for &parameter in &analysis.function(instance).parameters {
            let variable = &analysis.tree.variables[parameter];
            if variable.is_pointed_to && has_floats(&variable.ty) {
                let (to, from) = (self.variable_home(parameter), Home::of_variable(parameter));
                let action = self.moved(&to, Some(&from), variable.ty.bytes);
                let _ = writeln!(self.top, "{action};");
            }
        }
    }

    pub(super) fn result_of(&self, instance: InstanceId) -> Home {
        let function = self.analysis.calls.instances[instance].function;
        Home::temporary(format!("_CK_RESULT_KEY({function})"))
    }

    pub(super) fn variable_home(&self, id: VariableId) -> Home {
        let variable = &self.analysis.tree.variables[id];
        match variable.is_pointed_to {
            true => Home::at_address(&format!("&{}", variable.name), Space::Private),
            false => Home::of_variable(id),
        }
    }

    pub(super) fn home(&self, node: &Node) -> Option<Home> {
        self.numerics.homes.get(&node.id).cloned()
    }

    pub(super) fn set_home(&mut self, node: &Node, home: Option<Home>) {
        self.numerics.homes.extend(home.map(|it| (node.id, it)));
    }

    /// An expression that follows a copy.
    pub(super) fn moved(&mut self, to: &Home, from: Option<&Home>, bytes: u64) -> String {
        self.writer.numerics.steps += 1;
        self.writer.numerics.follows_local |= to.is_local && from.is_some();
        format!(
            "_CK_MOVE({}, {}, {}, {bytes})",
            Home::may_have_origins([to].into_iter().chain(from)),
            to.key,
            Home::source(from)
        )
    }

    /// An expression to evaluate once a private variable has its first value.
    pub fn after_initializer(&mut self, id: VariableId, value: &Node) -> Option<String> {
        let ty = &self.analysis.tree.variables[id].ty;
        let is_followed = has_floats(ty) || self.numerics.carriers.contains(&id);
        (self.writer.checks.numerics && is_followed)
            .then(|| self.moved(&self.variable_home(id), self.home(value).as_ref(), ty.bytes))
    }

    /// Has something saved of `node` when it is evaluated, and returns the variable for it.
    pub(super) fn capture(&mut self, node: &Node, capture: Capture) -> String {
        self.numerics.captures.insert(node.id, capture);
        let _ = writeln!(self.top, "ulong _ck_saved{};", node.id);
        format!("_ck_saved{}", node.id)
    }

    pub(super) fn captured(&self, node: &Node, capture: Capture, text: &str) -> String {
        let (id, original, name) = (node.id, self.original(node), value(node));
        let key = |space| Home::at_address(&name, space).key;
        let of_lvalue = |saved: String| {
            format!(
                "(*({{ __typeof__(&({original})) {name} = &({text}); _ck_saved{id} = {saved}; {name}; }}))"
            )
        };
        match capture {
            Capture::Address(space) => of_lvalue(key(space)),
            Capture::Offset(variable) => {
                let whole = &self.analysis.tree.variables[variable].name;
                of_lvalue(format!("_CK_OFFSET({name}, &{whole})"))
            }
            Capture::Pointee(space) => {
                self.followed_by(node, text, &format!("_ck_saved{id} = {};", key(space)))
            }
            Capture::Integer => self.followed_by(node, text, &format!("_ck_saved{id} = {name};")),
        }
    }

    /// The address space of the access that `node` makes to an object of this type.
    pub(super) fn space_of(&self, node: &Node, object: &Qualified) -> Space {
        let access = self.analysis.access(self.instance, node);
        let access = access.map(|it| &self.analysis.accesses[it]);
        match (object.space, access.filter(|it| !it.regions.is_empty())) {
            (None | Some(Space::Generic), Some(access)) => access.space(&self.analysis.regions),
            (space, _) => space.unwrap_or(Space::Private),
        }
    }

    /// Whether an lvalue can hold a float, or the bits of one.
    pub(super) fn is_followed(&self, lvalue: &Node) -> bool {
        let lvalue = lvalue.without_parens();
        has_floats(&lvalue.ty)
            || match lvalue.kind {
                Kind::Variable(variable) => self.numerics.carriers.contains(&variable),
                Kind::Member { .. } => {
                    let whole = &lvalue.operand().ty;
                    let whole = whole.pointee().unwrap_or(whole);
                    matches!(&whole.form, Form::Record(it) if it.is_union) && has_floats(whole)
                }
                _ => false,
            }
    }

    /// Where an lvalue is. It must be written afterwards, and its home used only after that.
    pub(super) fn target(&mut self, lvalue: &'a Node) -> Target {
        let place = Place::of(lvalue);
        let (object, root) = (place.object, place.root);
        let space = self.space_of(lvalue, &lvalue.ty);
        let is_in_memory = root.pointer().is_some() || matches!(root.kind, Kind::Variable(_));
        match space {
            _ if !is_in_memory => return Target::Unfollowed,
            Space::Global => return Target::Global,
            Space::Generic => return Target::Unknown,
            Space::Constant => return Target::Unfollowed,
            // A pointer to a packed member would promise too much alignment.
            _ if place.is_packed && !is_fixed_place(object) => return Target::Unfollowed,
            _ => {}
        }
        let home = match object.whole() {
            Some(vector) if matches!(vector.ty.form, Form::Vector(..)) => {
                if Place::of(vector).components.is_some() {
                    return Target::Unfollowed;
                }
                let index = self.capture(object.index(), Capture::Integer);
                let start = self.object_home(vector.without_parens(), space);
                start.plus(format!("{index} * {}", object.ty.bytes))
            }
            _ => self.object_home(object, space),
        };
        let size = place.vector().map(|it| it.0.bytes);
        Target::Followed(home, place.components.zip(size))
    }

    pub(super) fn object_home(&mut self, object: &'a Node, space: Space) -> Home {
        let (original, is_fixed) = (self.original(object), is_fixed_place(object));
        let variables = &self.analysis.tree.variables;
        match (&object.kind, &object.root().kind) {
            (&Kind::Variable(id), _) if space == Space::Private => self.variable_home(id),
            (Kind::Components { .. }, _) => Home::lasting(
                self.capture(object.operand(), Capture::Pointee(space)),
                space,
            ),
            // The compiler folds the offset, and can then keep the variable in registers.
            (_, &Kind::Variable(id)) if space == Space::Private && !variables[id].is_pointed_to => {
                Home::of_variable(id).plus(match is_fixed {
                    true => format!("_CK_OFFSET(&({original}), &{})", variables[id].name),
                    false => self.capture(object, Capture::Offset(id)),
                })
            }
            _ if is_fixed => Home::at_address(&format!("&({original})"), space),
            _ => Home::lasting(self.capture(object, Capture::Address(space)), space),
        }
    }
}

/// Whether an lvalue is a variable or a fixed part of one, so that its text can be used again.
pub(super) fn is_fixed_place(lvalue: &Node) -> bool {
    match lvalue.whole() {
        Some(whole) => {
            (lvalue.kind != Kind::Subscript || is_constant(lvalue.index())) && is_fixed_place(whole)
        }
        None => matches!(lvalue.kind, Kind::Variable(_)),
    }
}
