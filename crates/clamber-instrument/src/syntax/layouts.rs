//! Declarations that the driver refuses if it lays out a type otherwise than the checks assume.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use super::dump::Raw;
use super::spelling::Types;
use super::types::{Form, Qualified, Record};
use crate::Space;

#[derive(Default)]
pub(super) struct Assertions {
    /// The records that have one, by address. [`Types`] keeps them alive.
    asserted: HashSet<usize>,
    count: usize,
}

impl Assertions {
    /// Those for the types that a declaration is the first to give a name to.
    pub fn of(&mut self, raw: &Raw, types: &mut Types) -> String {
        let mut conditions = Vec::new();
        let name = &*raw.name;
        let (spelling, is_tested) = match &*raw.kind {
            _ if name.is_empty() => return String::new(),
            "RecordDecl" if raw.complete_definition => (format!("{} {name}", raw.opcode), false),
            "EnumDecl" if !raw.inner.is_empty() => (format!("enum {name}"), true),
            "TypedefDecl" => {
                let is_enum = raw.ty.qual_type.starts_with("enum ");
                (name.into(), is_enum || raw.child("AlignedAttr").is_some())
            }
            "VarDecl" => (format!("__typeof__({name})"), false),
            _ => return String::new(),
        };
        let ty = match &*raw.kind {
            "VarDecl" => types.of(raw),
            _ => types.spelt(&spelling),
        };
        if is_tested && ty.bytes > 0 {
            conditions.push(extent(&spelling, &ty));
        }
        self.assert_layout(&spelling, &ty, &mut conditions);
        if conditions.is_empty() {
            return String::new();
        }
        self.count += 1;
        format!(
            "\ntypedef char unexpected_layout_of_{name}_{}[{} ? 1 : -1];",
            self.count,
            conditions.join(" && ")
        )
    }

    fn assert_layout(&mut self, spelling: &str, ty: &Qualified, conditions: &mut Vec<String>) {
        match &ty.form {
            Form::Array(inner, _) | Form::Pointer(inner) => {
                let spelling = format!("__typeof__(**({spelling} *)0)");
                self.assert_layout(&spelling, inner, conditions);
            }
            Form::Record(record) if self.asserted.insert(Arc::as_ptr(record).addr()) => {
                conditions.push(extent(spelling, ty));
                if !may_be_smaller(ty) {
                    self.assert_fields(spelling, record, 0, conditions);
                }
            }
            _ => {}
        }
    }

    fn assert_fields(
        &mut self,
        of: &str,
        record: &Record,
        start: u64,
        conditions: &mut Vec<String>,
    ) {
        for (name, offset, ty) in &record.fields {
            let offset = start + offset;
            match &ty.form {
                Form::Record(inner) if name.is_empty() => {
                    self.assert_fields(of, inner, offset, conditions);
                }
                _ if name.is_empty() => {}
                _ => {
                    if offset > 0
                        && let Some(last) = conditions.last_mut()
                    {
                        let _ = write!(last, " && __builtin_offsetof({of}, {name}) == {offset}");
                    }
                    self.assert_layout(&format!("__typeof__((({of} *)0)->{name})"), ty, conditions);
                }
            }
        }
    }
}

/// Some devices have short pointers to local and private memory, and the checks replace events.
/// Neither can be shared with the host, so it is enough that the room set aside for them suffices.
pub(super) fn may_be_smaller(ty: &Qualified) -> bool {
    ty.contains(&|part| match &part.form {
        Form::Pointer(to) => !matches!(to.space, Some(Space::Global | Space::Generic)),
        form => matches!(form, Form::Event),
    })
}

fn extent(spelling: &str, ty: &Qualified) -> String {
    let relation = if may_be_smaller(ty) { "<=" } else { "==" };
    format!(
        "sizeof({spelling}) {relation} {} && __alignof__({spelling}) {relation} {}",
        ty.bytes, ty.alignment
    )
}
