//! Program-scope and `static` variables in global memory, whose values outlive a launch.
//!
//! Each checked kernel is built as a program of its own, and so would have its own copies of them.
//! Those that can change are therefore kept in one buffer, which all of a program's kernels get.

use std::collections::{BTreeMap, HashMap};

use crate::ids::VariableId;
use crate::syntax::{Form, Scope, Tree, Variable};
use crate::{Error, Space};

/// The alignment of OpenCL C's widest type.
const ALIGNMENT: u64 = 128;

/// Where each variable that can change lies in the buffer.
#[derive(Default)]
pub(crate) struct Persistent {
    pub offsets: BTreeMap<VariableId, u64>,
    pub bytes: u64,
}

fn is_global(variable: &Variable) -> bool {
    variable.ty.space == Some(Space::Global) && !matches!(variable.ty.form, Form::Opaque)
}

impl Persistent {
    pub fn of(tree: &Tree) -> Self {
        // A variable at program scope may be declared several times.
        let mut declarations = HashMap::<_, Vec<_>>::new();
        let all = tree.variables.iter_enumerated();
        for (id, variable) in all.filter(|it| it.0 != VariableId::HEAP && is_global(it.1)) {
            let own = (variable.scope != Scope::Program).then_some(id);
            let same = declarations.entry((&variable.name, own)).or_default();
            same.push(id);
        }
        let mut groups = Vec::from_iter(declarations.into_values());
        groups.sort();
        let mut persistent = Self::default();
        for group in groups {
            let variables = || group.iter().map(|&id| &tree.variables[id]);
            if !variables().all(Variable::is_fixed) {
                let bytes = variables().map(|it| it.ty.bytes).max().unwrap_or(0);
                (persistent.offsets).extend(group.iter().map(|&id| (id, persistent.bytes)));
                persistent.bytes += bytes.max(1).next_multiple_of(ALIGNMENT);
            }
        }
        persistent
    }

    /// Fails if a kernel that uses `id` could not share it with the program's other kernels.
    pub fn admit(&self, tree: &Tree, id: VariableId) -> Result<(), Error> {
        let variable = &tree.variables[id];
        let is_moved = |target| self.offsets.contains_key(target);
        let reason = if variable.first_targets.iter().any(is_moved) && !variable.is_alias() {
            // The buffer has no address that could be stored beforehand.
            "starts as the address of another"
        } else if is_moved(&id) && tree.file_assertions.len() > 1 {
            "is in a program that is linked from several"
        } else {
            return Ok(());
        };
        Err(Error::Unsupported(format!(
            "it uses `{}`, a variable that outlives the launch and {reason}",
            variable.name
        )))
    }
}

impl Variable {
    /// Whether it is one pointer that always points into one other variable.
    pub(crate) fn is_alias(&self) -> bool {
        self.is_fixed() && self.ty.pointee().is_some() && self.first_targets.len() == 1
    }
}
