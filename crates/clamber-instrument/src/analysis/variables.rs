//! Program-scope and `static` variables in global memory, whose values outlive a launch.
//!
//! Each checked kernel is built as a program of its own, and so would have its own copies of them.
//! Those that can change, or that point to one that can, are therefore kept in one buffer, which all
//! of a program's kernels get.

use std::collections::BTreeMap;

use crate::ids::VariableId;
use crate::syntax::{Qualified, Tree, Variable};
use crate::{Error, Space};

/// The alignment of OpenCL C's widest type.
const ALIGNMENT: u64 = 128;

/// Where each such variable lies in the buffer.
#[derive(Default)]
pub(crate) struct Persistent {
    pub offsets: BTreeMap<VariableId, u64>,
    pub bytes: u64,
}

impl Persistent {
    pub fn of(tree: &Tree) -> Self {
        let is_global = |&id: &VariableId| tree.variables[id].ty.is_global_data();
        let mut persistent = Self::default();
        for id in tree.variables.keys().filter(is_global) {
            let variable = &tree.variables[id];
            if !variable.is_fixed() || variable.first_targets.iter().any(is_global) {
                persistent.offsets.insert(id, persistent.bytes);
                persistent.bytes += variable.ty.bytes.max(1).next_multiple_of(ALIGNMENT);
            }
        }
        persistent
    }

    /// The variables that another kernel may have made `id` point to.
    pub fn later_targets(&self, tree: &Tree, id: VariableId) -> Vec<VariableId> {
        let variable = &tree.variables[id];
        if !self.offsets.contains_key(&id) || variable.is_fixed() || !variable.ty.has_pointer() {
            return Vec::new();
        }
        let all = self.offsets.keys().copied();
        all.filter(|&it| tree.variables[it].is_pointed_to).collect()
    }

    /// Fails if a kernel that uses `id` could not share it with the program's other kernels.
    pub fn admit(&self, tree: &Tree, id: VariableId) -> Result<(), Error> {
        let variable = &tree.variables[id];
        let is_moved = |target: &VariableId| self.offsets.contains_key(target);
        let is_constant = |ty: &Qualified| ty.space == Some(Space::Constant);
        let points_to_constant = |ty: &Qualified| ty.pointee().is_some_and(|it| is_constant(it));
        // Only a lone pointer can be redirected where it is used, and only under its own declaration.
        let is_stuck = |(other, it): (VariableId, &Variable)| {
            it.name == variable.name
                && is_constant(&it.ty)
                && it.first_targets.iter().any(is_moved)
                && !(other == id && it.is_alias())
        };
        let reason = if is_moved(&id) && variable.ty.contains(&points_to_constant) {
            // Each checked kernel has its own copy of that.
            "points to constant memory"
        } else if is_constant(&variable.ty)
            && variable.ty.has_pointer()
            && tree.variables.iter_enumerated().any(is_stuck)
        {
            "holds addresses of global variables in constant memory"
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
