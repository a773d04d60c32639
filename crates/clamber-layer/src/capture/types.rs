//! The names and the types of a kernel's parameters: from its source, or else from the driver.

use clamber_capture::{Element, Field, Scalar};
use clamber_driver::name_as_written;
use clamber_instrument::{Declared, Layout, Number, Shape};
use clamber_intercept::driver::{Handle, InfoQuery};
use opencl_sys::*;

pub struct Parameter {
    pub name: String,
    /// Whether it may take a memory object or a sampler.
    pub may_take_object: bool,
    /// Whether it is known to be a pointer.
    pub is_pointer: bool,
    /// Its type, or what it points to.
    pub element: Element,
    pub is_only_written: bool,
    pub is_ordered_by_atomics: bool,
    pub placed_by: Option<usize>,
    /// Whether it, or what it points to, could hold addresses.
    pub may_hold_pointers: bool,
}

fn element(layout: &Layout) -> Element {
    let bytes = layout.bytes as usize;
    let described = match &layout.shape {
        Shape::Scalar(Number::Signed) => Scalar::of('i', bytes).map(Element::Scalar),
        Shape::Scalar(Number::Unsigned) => Scalar::of('u', bytes).map(Element::Scalar),
        Shape::Scalar(Number::Float) => Scalar::of('f', bytes).map(Element::Scalar),
        Shape::Vector(of, length) | Shape::Array(of, length) => Some(Element::Array {
            of: element(of).into(),
            length: *length as usize,
            bytes,
        }),
        Shape::Struct(fields) => {
            let field = |(name, offset, layout): &(String, u64, Layout)| Field {
                name: if name.is_empty() {
                    format!("_{offset}")
                } else {
                    name.clone()
                },
                offset: *offset as usize,
                element: element(layout),
            };
            let fields = fields
                .iter()
                .filter(|it| it.2.bytes > 0)
                .map(field)
                .collect();
            Some(Element::Struct { fields, bytes })
        }
        Shape::Opaque => None,
    };
    let opaque = || match bytes {
        0 | 1 => Element::BYTE,
        _ => Element::array(Element::BYTE, bytes),
    };
    described
        .filter(|it| it.validate().is_ok())
        .unwrap_or_else(opaque)
}

fn could_hold_address(layout: &Layout) -> bool {
    match &layout.shape {
        Shape::Scalar(number) => *number != Number::Float && layout.bytes == 8,
        Shape::Vector(of, _) | Shape::Array(of, _) => could_hold_address(of),
        Shape::Struct(fields) => fields.iter().any(|it| could_hold_address(&it.2)),
        Shape::Opaque => true,
    }
}

/// The type with a name such as `uint4`.
fn built_in(name: &str) -> Option<Element> {
    let base = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let (kind, signed) = base
        .strip_prefix('u')
        .map_or(('i', base), |rest| ('u', rest));
    let scalar = Element::Scalar(match signed {
        "char" => Scalar::of(kind, 1)?,
        "short" => Scalar::of(kind, 2)?,
        "int" => Scalar::of(kind, 4)?,
        "long" => Scalar::of(kind, 8)?,
        "half" => Scalar::Float16,
        "float" => Scalar::Float32,
        "double" => Scalar::Float64,
        _ => return None,
    });
    Some(match name[base.len()..].parse::<u8>().map(usize::from) {
        Ok(length @ 1..) => Element::Array {
            bytes: scalar.bytes() * length.next_power_of_two(),
            of: scalar.into(),
            length,
        },
        _ => scalar,
    })
}

impl Parameter {
    pub fn declared(declared: &Declared) -> Self {
        Self {
            name: name_as_written(&declared.name).to_owned(),
            may_take_object: declared.is_pointer || declared.layout.shape == Shape::Opaque,
            is_pointer: declared.is_pointer,
            element: element(&declared.layout),
            is_only_written: declared.is_only_written,
            is_ordered_by_atomics: declared.is_ordered_by_atomics,
            placed_by: declared.placed_by,
            may_hold_pointers: match declared.layout.shape {
                Shape::Scalar(_) | Shape::Opaque if !declared.is_pointer => false,
                _ => {
                    (declared.is_pointer && declared.is_cast)
                        || could_hold_address(&declared.layout)
                }
            },
        }
    }

    /// As far as the driver tells, which it need not.
    pub fn reported(kernel: Handle, index: usize) -> Self {
        let info = InfoQuery::Parameter(kernel, index as cl_uint);
        let (name, type_name) = (
            info.text(CL_KERNEL_ARG_NAME),
            info.text(CL_KERNEL_ARG_TYPE_NAME),
        );
        let element = built_in(type_name.trim_end_matches(['*', ' ']));
        let name = match name.is_empty() {
            true => format!("argument{index}"),
            false => name_as_written(&name).to_owned(),
        };
        Self {
            may_take_object: type_name.ends_with('*') || element.is_none(),
            is_pointer: type_name.ends_with('*'),
            element: element.unwrap_or(Element::BYTE),
            ..Self::unknown(name)
        }
    }

    pub fn unknown(name: String) -> Self {
        Self {
            name,
            may_take_object: true,
            is_pointer: false,
            element: Element::BYTE,
            is_only_written: false,
            is_ordered_by_atomics: false,
            placed_by: None,
            may_hold_pointers: true,
        }
    }
}
