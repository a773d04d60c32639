//! How a Rust type is laid out, and the OpenCL C declaration that matches it.

use std::fmt::Write;

use bytemuck::Pod;

use crate::Element;

/// The shape of an [`Element`] on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    pub(crate) align: usize,
    /// Empty for scalars and vectors.
    pub(crate) members: Vec<Member>,
}

/// One field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(crate) name: &'static str,
    pub(crate) offset: usize,
    pub(crate) size: usize,
    /// The field's type or, for an array, its innermost element's.
    pub(crate) element: Layout,
    /// Array lengths, outermost first.
    pub(crate) lengths: Vec<usize>,
}

/// What a field can be: an [`Element`], or nested arrays of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of an Element",
    note = "use fixed-width numbers (u8 for bool, u64 for usize), `clamber::vector` types, \
            structs with #[derive(Element)], or arrays of these"
)]
pub trait Field: Sized {
    /// What is left when all arrays are peeled off.
    type Innermost: Element + Pod;

    /// Array lengths, outermost first.
    fn lengths() -> Vec<usize>;
}

impl<T: Element> Field for T {
    type Innermost = T;

    fn lengths() -> Vec<usize> {
        Vec::new()
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    type Innermost = T::Innermost;

    fn lengths() -> Vec<usize> {
        const { assert!(N > 0, "OpenCL C has no empty arrays") };
        [vec![N], T::lengths()].concat()
    }
}

impl Member {
    /// Describes a field of type `T`.
    pub fn new<T: Field>(name: &'static str, offset: usize) -> Self {
        let (element, lengths) = (T::Innermost::layout(), T::lengths());
        Self {
            name,
            offset,
            size: size_of::<T>(),
            element,
            lengths,
        }
    }
}

impl Layout {
    pub(crate) fn of_builtin<T>(name: &'static str) -> Self {
        Self::of_struct::<T>(name, Vec::new())
    }

    /// Describes the struct `T`.
    pub fn of_struct<T>(name: &'static str, members: Vec<Member>) -> Self {
        Self {
            name,
            size: size_of::<T>(),
            align: align_of::<T>(),
            members,
        }
    }

    pub(crate) fn is_struct(&self) -> bool {
        !self.members.is_empty()
    }

    pub(crate) fn has_doubles(&self) -> bool {
        if self.is_struct() {
            self.members
                .iter()
                .any(|member| member.element.has_doubles())
        } else {
            self.name.starts_with("double")
        }
    }

    /// Adds this struct and those inside it to `structs`, each once and before its first use.
    pub(crate) fn collect_structs(&self, structs: &mut Vec<Layout>) {
        if self.is_struct() && !structs.contains(self) {
            self.members
                .iter()
                .for_each(|member| member.element.collect_structs(structs));
            structs.push(self.clone());
        }
    }

    /// Declares the struct as both `Name` and `struct Name`.
    pub(crate) fn declaration(&self) -> String {
        let Self {
            name,
            align,
            members,
            ..
        } = self;
        let is_overaligned = members.iter().all(|member| member.element.align < *align);
        let mut text = if is_overaligned {
            format!("typedef struct __attribute__((aligned({align}))) {name} {{\n")
        } else {
            format!("typedef struct {name} {{\n")
        };
        for member in members {
            let lengths: String = member.lengths.iter().map(|n| format!("[{n}]")).collect();
            let _ = writeln!(
                text,
                "    {} {}{lengths};",
                member.element.name, member.name
            );
        }
        format!("{text}}} {name};\n")
    }
}
