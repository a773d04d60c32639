//! Types, with their sizes and layouts.

use std::sync::Arc;

use crate::{Layout, Number, Shape, Space};

pub(crate) type Type = Arc<Qualified>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Qualified {
    /// As the user would write it, without qualifiers.
    pub name: String,
    pub form: Form,
    pub bytes: u64,
    pub alignment: u64,
    pub space: Option<Space>,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Form {
    Number(Number),
    Vector(Type, u64),
    /// The length is 0 if it is not known.
    Array(Type, u64),
    Pointer(Type),
    Record(Arc<Record>),
    Event,
    /// `void`, an image, a function and the like.
    #[default]
    Opaque,
    /// A type that is incomplete, or whose layout Clamber cannot work out.
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub is_union: bool,
    pub is_packed: bool,
    /// Each one's name, offset and type.
    pub fields: Vec<(String, u64, Type)>,
}

impl Qualified {
    pub fn new(name: impl Into<String>, form: Form, bytes: u64) -> Self {
        Self {
            name: name.into(),
            form,
            bytes,
            alignment: bytes.max(1),
            ..Self::default()
        }
    }

    pub fn vector(component: Self, components: u64) -> Self {
        let (name, bytes) = (format!("{}{components}", component.name), component.bytes);
        Self::new(
            name,
            Form::Vector(component.into(), components),
            bytes * components.next_power_of_two(),
        )
    }

    pub fn array(element: Self, length: u64) -> Self {
        Self {
            name: format!("{}[{length}]", element.name),
            bytes: element.bytes.saturating_mul(length),
            form: Form::Array(element.clone().into(), length),
            ..element
        }
    }

    /// Lays out fields, each given with the alignment that it asks for.
    pub fn record(is_union: bool, fields: Vec<(String, Type, u64)>, least_alignment: u64) -> Self {
        let is_packed = fields.iter().any(|(_, ty, wanted)| *wanted < ty.alignment);
        let (mut bytes, mut alignment) = (0u64, least_alignment);
        let place = |(name, ty, wanted): (String, Type, u64)| {
            let offset = if is_union {
                0
            } else {
                bytes.next_multiple_of(wanted)
            };
            (bytes, alignment) = (bytes.max(offset + ty.bytes), alignment.max(wanted));
            (name, offset, ty)
        };
        let fields = fields.into_iter().map(place).collect();
        Self {
            form: Form::Record(
                Record {
                    is_union,
                    is_packed,
                    fields,
                }
                .into(),
            ),
            bytes: bytes.next_multiple_of(alignment),
            alignment,
            ..Self::default()
        }
    }

    pub fn pointee(&self) -> Option<&Type> {
        match &self.form {
            Form::Pointer(to) => Some(to),
            _ => None,
        }
    }

    /// What it is an array of, at any depth, or else itself.
    pub fn element(&self) -> &Self {
        match &self.form {
            Form::Array(element, _) => element.element(),
            _ => self,
        }
    }

    /// The type and the number of a vector's components. Anything else is its own one component.
    pub fn components(&self) -> (&Self, u64) {
        match &self.form {
            Form::Vector(component, count) => (component, *count),
            _ => (self, 1),
        }
    }

    /// Whether a variable of it is in global memory. An image or a sampler is not.
    pub fn is_global_data(&self) -> bool {
        self.space == Some(Space::Global) && !matches!(self.form, Form::Opaque)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.form, Form::Number(_) | Form::Pointer(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.form, Form::Number(Number::Signed | Number::Unsigned))
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.form, Form::Number(Number::Unsigned))
    }

    /// Whether it is an integer type that has `value`.
    pub fn holds(&self, value: i128) -> bool {
        let count = 1i128 << (8 * self.bytes.min(8));
        let least = if self.is_unsigned() { 0 } else { -count / 2 };
        self.is_integer() && (least..least + count).contains(&value)
    }

    /// Whether it, or any part of it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.form {
                Form::Array(element, _) => element.contains(test),
                Form::Record(record) => record.fields.iter().any(|field| field.2.contains(test)),
                _ => false,
            }
    }

    /// Whether nothing can be done with a value of it. A pointer may lead to an incomplete record.
    pub fn is_unknown(&self) -> bool {
        match &self.element().form {
            Form::Pointer(to) => {
                to.is_unknown()
                    && !["struct ", "union "]
                        .iter()
                        .any(|it| to.name.starts_with(it))
            }
            form => matches!(form, Form::Unknown),
        }
    }

    pub fn has_pointer(&self) -> bool {
        self.contains(&|part| part.pointee().is_some())
    }

    /// How many pointers it holds.
    pub fn pointers(&self) -> u64 {
        match &self.form {
            Form::Array(element, length) => element.pointers().saturating_mul(*length),
            Form::Record(record) => record.fields.iter().map(|field| field.2.pointers()).sum(),
            form => matches!(form, Form::Pointer(_)).into(),
        }
    }

    /// The runs of bytes that are not padding, as offsets and sizes. A union has none that must be
    /// set, and an array counts by its first element.
    pub fn fields(&self) -> Vec<(u64, u64)> {
        match &self.form {
            Form::Array(element, _) => element.fields(),
            Form::Vector(component, count) => vec![(0, component.bytes * count)],
            Form::Record(record) if record.is_union => Vec::new(),
            Form::Record(record) => {
                let shifted = |(_, at, ty): &(_, u64, Type)| {
                    Vec::from_iter(ty.fields().iter().map(|run| (at + run.0, run.1)))
                };
                record.fields.iter().flat_map(shifted).collect()
            }
            _ => vec![(0, self.bytes)],
        }
    }

    pub fn is_packed(&self) -> bool {
        self.contains(&|part| matches!(&part.form, Form::Record(record) if record.is_packed))
    }

    pub fn layout(&self) -> Layout {
        let shape = match &self.form {
            Form::Number(number) => Shape::Scalar(*number),
            Form::Vector(component, components) => {
                Shape::Vector(component.layout().into(), *components)
            }
            Form::Array(element, length) => Shape::Array(element.layout().into(), *length),
            Form::Record(record) if !record.is_union => {
                let fields = record.fields.iter();
                Shape::Struct(
                    fields
                        .map(|(name, at, ty)| (name.clone(), *at, ty.layout()))
                        .collect(),
                )
            }
            _ => Shape::Opaque,
        };
        Layout {
            name: self.name.clone(),
            bytes: self.bytes,
            shape,
        }
    }
}
