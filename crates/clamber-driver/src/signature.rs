//! What a kernel takes, as its compiler reports it.

use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::api::{list, query, text, value};
use crate::quirks::{name_as_written, standard_type_name};
use crate::{Error, Kernel, Result};

/// A kernel's name and parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    /// The name in the source.
    pub name: String,
    /// The name that the driver knows it by.
    pub symbol: String,
    /// The parameters, in order.
    pub parameters: Vec<Parameter>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// The name in the source.
    pub name: String,
    /// The type of the value or, for a pointer, of what it points at. Typedefs are unresolved.
    pub type_name: String,
    /// Where a pointer points. `None` for a value.
    pub points_to: Option<AddressSpace>,
    /// Whether a pointer's target is `const`.
    pub is_const: bool,
}

/// The memory that a pointer parameter refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressSpace {
    /// `global`
    Global,
    /// `constant`
    Constant,
    /// `local`
    Local,
}

/// The driver's exact answers about a kernel, which it need not give again for a binary. Each is
/// the bytes that it wrote, with any final NUL, or its error code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    /// The name that the driver knows it by.
    pub symbol: String,
    /// `CL_KERNEL_ATTRIBUTES`.
    pub attributes: Result<Vec<u8>, i32>,
    /// For each parameter, and for one more than there are, the five queries from
    /// `CL_KERNEL_ARG_ADDRESS_QUALIFIER` on and a sixth that does not exist.
    pub arguments: Vec<[Result<Vec<u8>, i32>; 6]>,
}

impl KernelInfo {
    /// Asks everything about `kernel`.
    pub fn read(kernel: &Kernel, symbol: &str) -> Result<Self> {
        let code = |error| match error {
            Error::Call { code, .. } => code.0,
            _ => CL_INVALID_OPERATION,
        };
        let argument = |index| {
            std::array::from_fn(|offset| {
                let what = CL_KERNEL_ARG_ADDRESS_QUALIFIER + offset as cl_uint;
                // SAFETY: the kernel is live, and any bits make a `u8`.
                unsafe { list(query!(clGetKernelArgInfo(kernel.0, index, what))) }.map_err(code)
            })
        };
        // SAFETY: as above.
        let attributes = unsafe { list(query!(clGetKernelInfo(kernel.0, CL_KERNEL_ATTRIBUTES))) };
        Ok(Self {
            symbol: symbol.to_owned(),
            attributes: attributes.map_err(code),
            arguments: (0..=kernel.parameter_count()?).map(argument).collect(),
        })
    }
}

impl Signature {
    pub(crate) fn read(kernel: &Kernel, symbol: &str) -> Result<Self> {
        Ok(Self {
            name: name_as_written(symbol).to_owned(),
            symbol: symbol.to_owned(),
            parameters: (0..kernel.parameter_count()?)
                .map(|index| Parameter::read(kernel, index))
                .collect::<Result<_>>()?,
        })
    }
}

impl Parameter {
    fn read(kernel: &Kernel, index: cl_uint) -> Result<Self> {
        // SAFETY: the kernel is live, and each answer is text or an integer.
        let (name, type_name, space, qualifiers) = unsafe {
            let ask = |what| {
                move |size, out, needed| {
                    query!(clGetKernelArgInfo(kernel.0, index, what))(size, out, needed)
                }
            };
            (
                text(ask(CL_KERNEL_ARG_NAME))?,
                text(ask(CL_KERNEL_ARG_TYPE_NAME))?,
                value::<cl_uint>(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER))?,
                value::<cl_bitfield>(ask(CL_KERNEL_ARG_TYPE_QUALIFIER))?,
            )
        };
        let (type_name, has_star) = standard_type_name(&type_name);
        // Images are reported in the global address space, but they are not pointers.
        let is_image = !has_star && type_name.starts_with("image");
        let points_to = match space {
            CL_KERNEL_ARG_ADDRESS_GLOBAL if !is_image => Some(AddressSpace::Global),
            CL_KERNEL_ARG_ADDRESS_CONSTANT => Some(AddressSpace::Constant),
            CL_KERNEL_ARG_ADDRESS_LOCAL => Some(AddressSpace::Local),
            _ => None,
        };
        Ok(Self {
            name: name_as_written(&name).to_owned(),
            type_name,
            points_to,
            is_const: qualifiers & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0,
        })
    }
}
