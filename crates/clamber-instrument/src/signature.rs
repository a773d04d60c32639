//! What a kernel takes, and the types that it keeps in its buffers.

use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Order};
use crate::ids::{FunctionId, RegionId};
use crate::syntax::{Form, Tree};
use crate::{Layout, Shape};

/// A kernel, as a capture describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    /// Its parameters.
    pub parameters: Vec<Declared>,
    /// Whether it may have an atomic operation.
    pub uses_atomics: bool,
}

/// One parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declared {
    /// Its name.
    pub name: String,
    /// Whether it is a pointer.
    pub is_pointer: bool,
    /// Its type, or what it points to. If the kernel casts the pointer, and stores only one type of
    /// number through it, this is that type.
    pub layout: Layout,
    /// Whether its memory is known to be written, and never read.
    pub is_only_written: bool,
    /// Whether atomic operations are known to choose the order of the values in its memory.
    pub is_ordered_by_atomics: bool,
    /// A number for the atomic operation whose result says where each of them goes, if one does.
    pub placed_by: Option<usize>,
    /// Whether its memory may be used as other types than `layout`.
    pub is_cast: bool,
}

/// The one type of number that is stored in a region, or else the one that is loaded from it.
fn used_type(analysis: &Analysis, region: RegionId) -> Option<Layout> {
    let is_written = analysis.accesses_to(region).any(|it| it.mode.writes());
    let accesses = analysis
        .accesses_to(region)
        .filter(|it| it.mode.writes() == is_written);
    let mut types = accesses.map(|it| it.node.ty.pointee().unwrap_or(&it.node.ty).components().0);
    let first = types
        .next()
        .filter(|it| matches!(it.form, Form::Number(_)))?
        .layout();
    let is_same = |it: Layout| (it.bytes, &it.shape) == (first.bytes, &first.shape);
    types.all(|it| is_same(it.layout())).then_some(first)
}

impl Signature {
    /// Of a kernel that cannot be analysed, only the declared types are known.
    pub(crate) fn of(tree: &Tree, kernel: FunctionId) -> Self {
        let analysis = Analysis::of(tree, kernel).ok();
        let parameter = |(index, &variable)| {
            let variable: &crate::syntax::Variable = &tree.variables[variable];
            let ty = variable.ty.pointee().unwrap_or(&variable.ty);
            let mut declared = Declared {
                name: variable.name.clone(),
                is_pointer: variable.ty.pointee().is_some(),
                layout: ty.layout(),
                is_only_written: false,
                is_ordered_by_atomics: false,
                placed_by: None,
                is_cast: true,
            };
            if let Some(analysis) = &analysis
                && let Some(id) = analysis.regions.position(|it| it.argument == Some(index))
            {
                let (region, mut accesses) = (&analysis.regions[id], analysis.accesses_to(id));
                declared.is_only_written = !region.is_opaque
                    && accesses.clone().next().is_some()
                    && accesses.all(|it| !it.mode.reads());
                let order = analysis.order(id);
                declared.is_ordered_by_atomics = order.is_some();
                if let Some(Order::Placed(atomic)) = order {
                    declared.placed_by = Some(atomic.into());
                }
                declared.is_cast = region.is_reinterpreted;
                let component = ty.components().0.layout();
                let used = used_type(analysis, id).filter(|used| {
                    region.is_reinterpreted
                        && !matches!(component.shape, Shape::Struct(_))
                        && (used.bytes, &used.shape) != (component.bytes, &component.shape)
                });
                // Floats are often updated through atomics on integers.
                let is_atomic = analysis.accesses_to(id).any(|it| it.is_atomic());
                declared.layout = used.filter(|_| !is_atomic).unwrap_or(declared.layout);
            }
            declared
        };
        Self {
            parameters: tree.functions[kernel]
                .parameters
                .iter()
                .enumerate()
                .map(parameter)
                .collect(),
            uses_atomics: (analysis.as_ref())
                .is_none_or(|it| it.accesses.iter().any(|it| it.is_atomic())),
        }
    }
}
