//! How origins follow a value as it is loaded, stored, composed and passed to a function.

use clamber_clc::tokens;

use super::homes::{Home, Target};
use super::{ORIGINS, has_floats, is_constant, value};
use crate::arithmetic::Format;
use crate::emit::Body;
use crate::model::Role;
use crate::syntax::{Form, Kind, Node, Qualified};

impl<'a> Body<'a, '_> {
    pub(super) fn load(&mut self, node: &'a Node) -> Option<String> {
        let lvalue = Some(node.operand()).filter(|it| self.is_followed(it))?;
        let Target::Followed(home, lanes) = self.target(lvalue) else {
            return None;
        };
        let text = self.unfollowed_expression(node);
        Some(self.part_of(node, text, home, lanes))
    }

    /// `text`, for a `node` that is all of the value at `home`, or some of its lanes.
    fn part_of(
        &mut self,
        node: &Node,
        text: String,
        home: Home,
        lanes: Option<(Vec<u64>, u64)>,
    ) -> String {
        let mut moves = String::new();
        let home = self.gathered(node, &home, lanes.as_ref(), &mut moves);
        self.set_home(node, Some(home));
        match moves.is_empty() {
            true => text,
            false => self.followed_by(node, &text, &moves),
        }
    }

    /// The home of those lanes. Unless they are consecutive, `moves` gains statements that fill it.
    pub(super) fn gathered(
        &mut self,
        node: &Node,
        home: &Home,
        lanes: Option<&(Vec<u64>, u64)>,
        moves: &mut String,
    ) -> Home {
        match lanes.map(|(lanes, size)| runs(lanes, *size)).as_deref() {
            None => home.clone(),
            Some(&[(_, start, _)]) => home.plus(start),
            Some(runs) => {
                let own = Home::of_value(node);
                for &(at, start, bytes) in runs {
                    *moves += &self.moved(&own.plus(at), Some(&home.kept().plus(start)), bytes);
                    *moves += "; ";
                }
                own
            }
        }
    }

    /// Any expression that makes no number of its own. It has the home of the one that it yields.
    pub(super) fn passed_on(&mut self, node: &'a Node) -> String {
        let text = self.unfollowed_expression(node);
        let inner = match &node.kind {
            Kind::Paren | Kind::Load | Kind::Member { arrow: false } => Some(node.operand()),
            Kind::Components { arrow: false, .. } => Some(node.operand()),
            Kind::Cast => Some(node.operand()).filter(|it| {
                it.ty.bytes == node.ty.bytes && has_floats(&it.ty) == has_floats(&node.ty)
            }),
            Kind::Unary(operator) if operator != "!" => Some(node.operand()),
            Kind::Binary(operator) if operator == "," => Some(node.right()),
            // A temporary that is made of a struct, to select a member from.
            Kind::Other if node.children().any(|it| it.span == node.span) && !node.is_list => {
                node.children().next()
            }
            _ => reinterpreted(node, &self.unit.text.code),
        };
        let Some((inner, home)) = inner.and_then(|it| Some((it, self.home(it)?))) else {
            return text;
        };
        match (&node.kind, &inner.ty.form) {
            (Kind::Components { components, .. }, Form::Vector(lane, _)) => {
                return self.part_of(node, text, home, Some((components.clone(), lane.bytes)));
            }
            (Kind::Member { .. }, Form::Record(record)) => {
                let name = tokens(self.original(node)).last();
                let mut fields = record.fields.iter();
                let field = fields.find(|it| Some(it.0.as_str()) == name);
                self.set_home(node, Some(home.plus(field.map_or(0, |it| it.1))));
            }
            _ => self.set_home(node, Some(home)),
        }
        text
    }

    pub(super) fn store(&mut self, node: &'a Node) -> Option<String> {
        let (lvalue, code) = (node.left(), &self.unit.text.code);
        if !self.is_followed(lvalue) && reinterpreted(node.right().bare(), code).is_none() {
            return None;
        }
        let target = self.target(lvalue);
        let text = self.unfollowed_expression(node);
        let action = self.stored(node, lvalue, target, self.home(node.right()));
        Some(match action.is_empty() {
            true => text,
            false => self.followed_by(node, &text, &action),
        })
    }

    /// Statements that follow the [`value`] of the assignment `node` to its `lvalue`.
    pub(super) fn stored(
        &mut self,
        node: &Node,
        lvalue: &Node,
        target: Target,
        from: Option<Home>,
    ) -> String {
        let Target::Followed(to, Some((lanes, size))) = &target else {
            if let Target::Followed(to, _) = &target {
                self.set_home(node, Some(to.clone()));
            }
            return self.stored_whole(lvalue, target, from, &value(node), &node.ty);
        };
        let runs = runs(lanes, *size);
        if let [(_, start, bytes)] = runs[..] {
            self.set_home(node, Some(to.plus(start)));
            return self.moved(&to.plus(start), from.as_ref(), bytes) + "; ";
        }
        // The source may be other lanes of the same vector.
        let own = Home::of_value(node);
        let mut text = match from {
            Some(from) if from.key == own.key => String::new(),
            from => self.moved(&own, from.as_ref(), node.ty.bytes) + "; ",
        };
        for (at, start, bytes) in runs {
            text += &self.moved(&to.plus(start), Some(&own.kept().plus(at)), bytes);
            text += "; ";
        }
        self.set_home(node, Some(own));
        text
    }

    /// Statements that follow a store, which `shown` makes, of the value that is called `name`.
    pub(super) fn stored_whole(
        &mut self,
        shown: &Node,
        target: Target,
        from: Option<Home>,
        name: &str,
        ty: &Qualified,
    ) -> String {
        let format = Format::of(ty);
        match (target, from) {
            (Target::Followed(to, _), from) => {
                self.moved(&to, from.as_ref(), format.map_or(ty.bytes, Format::size)) + "; "
            }
            (Target::Global, Some(from)) => match format {
                Some(format) => self.published(shown, &from, name, format, "~0u"),
                None => format!(
                    "if ({}) {{ __typeof__({name}) _ck_struct = {name}; \
                     _ck_check_store({ORIGINS}, {}, {}, &_ck_struct, {}, 0, 0); }} ",
                    Home::may_have_origins([&from]),
                    self.site(shown, "stores", Role::Control),
                    Home::source(Some(&from)),
                    ty.bytes
                ),
            },
            (Target::Unknown, Some(_)) => {
                let what = "numbers that are stored through a pointer to several address spaces";
                self.writer.note_gap(self.instance, shown, what);
                String::new()
            }
            _ => String::new(),
        }
    }

    /// A statement that reports the origins of those `lanes` of a number that leave the kernel.
    pub(super) fn published(
        &mut self,
        shown: &Node,
        from: &Home,
        name: &str,
        format: Format,
        lanes: &str,
    ) -> String {
        let slot = self.slot(format, 3);
        format!(
            "if ({}) {{ {slot} = {name}; _ck_check_store({ORIGINS}, {}, {}, &{slot}, {}, {}, {lanes}); }} ",
            Home::may_have_origins([from]),
            self.site(shown, "stores", Role::Control),
            Home::source(Some(from)),
            format.size(),
            format.bytes.max(2),
        )
    }

    pub(super) fn conditional(&mut self, node: &'a Node) -> Option<String> {
        let [yes, no] = node.arms() else {
            return None;
        };
        if matches!(node.condition().ty.form, Form::Vector(..)) {
            return self.selection(node, [no, yes, node.condition()]);
        }
        if has_floats(&node.ty) && !(is_constant(yes) && is_constant(no)) {
            let own = Home::of_value(node);
            for arm in [yes, no] {
                (self.numerics.destinations).insert(arm.id, (own.clone(), true));
            }
            self.set_home(node, Some(own));
        }
        None
    }

    /// A list in braces, a literal or a statement expression.
    pub(super) fn composite(&mut self, node: &'a Node) -> Option<String> {
        let own = Home::of_value(node);
        let first = node.children().next().filter(|_| has_floats(&node.ty))?;
        if first.kind == Kind::Block {
            // What the last statement names is out of scope afterwards.
            let last = first.statements().last()?;
            (self.numerics.destinations).insert(last.id, (own.clone(), true));
            self.set_home(node, Some(own));
            return None;
        }
        if !node.is_list {
            return None;
        }
        // A list inside another has been given its part of that one's home.
        let own = self.numerics.homes.remove(&node.id).unwrap_or(own);
        for (child, offset) in self.offsets(node) {
            if child.is_list && !is_constant(child) && has_floats(&child.ty) {
                self.set_home(child, Some(own.plus(offset)));
            } else if has_floats(&child.ty) {
                (self.numerics.destinations).insert(child.id, (own.plus(offset), false));
            }
        }
        let text = self.unfollowed_expression(node);
        let is_needed = node.children().any(|it| self.home(it).is_some());
        self.set_home(node, is_needed.then_some(own));
        Some(text)
    }

    /// Where each item of a list lies in the whole.
    fn offsets(&self, list: &'a Node) -> Vec<(&'a Node, u64)> {
        let (mut offsets, mut index, mut done) = (Vec::new(), 0, list.span.start);
        for child in list.children() {
            let before = Vec::from_iter(tokens(self.code(done..child.span.start.max(done))));
            done = child.span.end;
            let designated = match (&list.ty.form, &before[..]) {
                (Form::Record(record), [.., ".", name, "="]) => {
                    let index = record.fields.iter().position(|it| it.0 == *name);
                    index.map(|it| it as u64)
                }
                (Form::Array(..), [.., "[", number, "]", "="]) => number.parse().ok(),
                _ => None,
            };
            index = designated.unwrap_or(index);
            let offset = match &list.ty.form {
                Form::Record(record) => record.fields.get(index as usize).map(|it| it.1),
                Form::Array(element, _) | Form::Vector(element, _) => Some(index * element.bytes),
                _ => Some(0),
            };
            offsets.extend(offset.map(|it| (child, it)));
            index += match (&list.ty.form, &child.ty.form) {
                (Form::Vector(..), &Form::Vector(_, lanes)) => lanes,
                _ => 1,
            };
        }
        offsets
    }

    /// A call of one of the source's functions.
    pub(super) fn call_with_numbers(&mut self, call: &'a Node) -> Option<String> {
        let callee = self.analysis.calls.callee(self.instance, call)?;
        let (mut start, mut moves) = (String::new(), String::new());
        if call.arguments().iter().any(|it| has_floats(&it.ty)) {
            let parameters = &self.analysis.function(callee).parameters;
            for (argument, &parameter) in call.arguments().iter().zip(parameters) {
                // All are named, which keeps their order, and since any may call the same function.
                if !is_constant(argument) && !matches!(argument.ty.form, Form::Opaque | Form::Event)
                {
                    let name = self.named(argument, &mut start);
                    self.substitutes.insert(argument.id, name);
                }
                if has_floats(&argument.ty) {
                    let (to, from) = (Home::of_variable(parameter), self.home(argument));
                    moves += &self.moved(&to, from.as_ref(), argument.ty.bytes);
                    moves += "; ";
                }
            }
        }
        let mut text = self.unfollowed_expression(call);
        if has_floats(&call.ty) {
            let own = Home::of_value(call);
            let action = self.moved(&own, Some(&self.result_of(callee)), call.ty.bytes);
            text = self.followed_by(call, &text, &format!("{action};"));
            self.set_home(call, Some(own));
        }
        Some(match moves.is_empty() {
            true => text,
            false => format!("({{ {start}{moves}{text}; }})"),
        })
    }
}

/// The operand of `as_float` or its like.
pub(super) fn reinterpreted<'n>(node: &'n Node, code: &str) -> Option<&'n Node> {
    let is_it = match &node.kind {
        Kind::Other => code[node.span.clone()].starts_with("__builtin_astype") && !node.is_list,
        Kind::Builtin(name) => name.starts_with("as_"),
        _ => false,
    };
    node.children().next().filter(|_| is_it)
}

/// For each run of consecutive lanes, in bytes: where it is in the swizzle, where it is in the
/// vector, and its length.
fn runs(lanes: &[u64], size: u64) -> Vec<(u64, u64, u64)> {
    let mut at = 0;
    let describe = |run: &[u64]| {
        let bytes = run.len() as u64 * size;
        at += bytes;
        (at - bytes, run[0] * size, bytes)
    };
    lanes.chunk_by(|a, b| a + 1 == *b).map(describe).collect()
}
