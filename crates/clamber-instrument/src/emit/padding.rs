//! The padding of private structs.
//!
//! Natively a struct lives in registers, and its padding reaches memory as zeros. The checks take
//! its address, which leaves it on the stack, over stale bytes, so its padding is cleared.

use std::fmt::Write;

use super::Body;
use crate::syntax::{Form, Kind, Node, Qualified, Variable};

impl<'a> Body<'a, '_> {
    /// An expression that clears the padding of a variable that has just been declared with `value`.
    pub fn clear_variable(&self, variable: &Variable, value: Option<&Node>) -> Option<String> {
        // The checked kernel's events are numbers, and one that was never set must be none of them.
        let has_event = variable.ty.contains(&|it| matches!(it.form, Form::Event));
        if has_event && value.is_none() && self.numbers_events() {
            return Some(zero(&variable.name));
        }
        // A copy keeps the padding of its original.
        let is_new = value.is_none_or(|it| self.original(it).starts_with('{'));
        let clearing = self
            .clear(&variable.ty, &variable.name)
            .filter(|_| is_new)?;
        Some(match value {
            // Which member of a union it will hold is not known yet.
            None => zero(&variable.name),
            Some(_) => format!("({{ {clearing} }})"),
        })
    }

    /// The value of a compound literal that has padding.
    pub fn cleared_literal(&mut self, load: &'a Node) -> Option<String> {
        let literal = (load.kind == Kind::Load).then(|| load.operand().without_parens())?;
        if literal.kind != Kind::Other || !self.original(literal).ends_with('}') {
            return None;
        }
        let name = format!("_ck_literal{}", load.id);
        let clearing = self.clear(&load.ty, &name)?;
        let (original, text) = (self.original(load), self.spliced(load));
        Some(format!(
            "({{ __typeof__((0, {original})) {name} = {text}; {clearing} {name}; }})"
        ))
    }

    /// Statements that clear a variable's padding, if it may have any.
    fn clear(&self, ty: &Qualified, name: &str) -> Option<String> {
        let is_union = |it: &Qualified| matches!(&it.form, Form::Record(it) if it.is_union);
        let text = clear_at(ty, &format!("(__private uchar *)&{name}"), 0);
        (self.writer.checks.memory && (!text.is_empty() || ty.contains(&is_union))).then_some(text)
    }
}

pub(super) fn zero(name: &str) -> String {
    format!("__builtin_memset((__private void *)&{name}, 0, sizeof {name})")
}

/// Statements that clear the padding of the object at the address `start`, within `depth` arrays.
fn clear_at(ty: &Qualified, start: &str, depth: usize) -> String {
    let mut text = String::new();
    match &ty.form {
        Form::Array(element, length) => {
            let index = format!("_ck_i{depth}");
            let start = format!("{start} + {index} * {}", element.bytes);
            let each = clear_at(element, &start, depth + 1);
            if !each.is_empty() {
                text =
                    format!("for (uint {index} = 0; {index} < {length}; {index}++) {{ {each} }}");
            }
        }
        Form::Record(record) => {
            let fields = record.fields.iter().map(|it| (it.1, Some(&it.2)));
            let mut done = 0;
            for (offset, field) in fields.chain([(ty.bytes, None)]) {
                if offset > done {
                    let _ = write!(
                        text,
                        "__builtin_memset({start} + {done}, 0, {}); ",
                        offset - done
                    );
                }
                if let Some(field) = field {
                    if !record.is_union {
                        text += &clear_at(field, &format!("{start} + {offset}"), depth);
                    }
                    done = done.max(offset + field.bytes);
                }
            }
        }
        _ => {}
    }
    text
}
