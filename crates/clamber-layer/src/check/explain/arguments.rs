//! What can be wrong with a kernel's arguments.

use clamber_instrument::{Parameter, Shape, Space};
use clamber_report::{Finding, Kind};
use opencl_sys::*;

use super::fault;

fn about(finding: Finding, parameter: &Parameter) -> Finding {
    finding.at(parameter.declared.labelled("declared here"))
}

pub fn argument_index(kernel: &str, index: cl_uint, count: usize) -> Finding {
    let what = format!("there is no argument {index}, as `{kernel}` takes {count}");
    let help = "count arguments from 0, and pass one for each of the kernel's parameters";
    fault(what, help).in_kernel(kernel)
}

/// The fault, if a value of this size is not what a parameter takes.
pub fn value_size(kernel: &str, parameter: &Parameter, size: usize) -> Option<Finding> {
    let Parameter { name, layout, .. } = parameter;
    let (kind, bytes) = (&layout.name, layout.bytes);
    if parameter.space.is_some() || layout.shape == Shape::Opaque || bytes == size as u64 {
        return None;
    }
    let help = match &layout.shape {
        Shape::Struct(_) => "give the host's struct the same fields and padding, from `cl_` types \
                             or with `pyopencl.tools.match_dtype_to_c_struct`"
            .to_owned(),
        Shape::Vector(_, 3) => {
            format!("pass four queues: `{kind}` has the size of a vector of four")
        }
        _ => format!("pass a host value of {bytes} bytes, of the type that matches `{kind}`"),
    };
    let message = format!("`{name}` is given {size} bytes, but its type `{kind}` has {bytes}");
    let finding = Finding::error(Kind::HostMismatch, message, help).in_kernel(kernel);
    Some(about(finding, parameter))
}

/// Why the driver refused to set an argument.
pub fn argument(
    kernel: &str,
    parameter: &Parameter,
    code: cl_int,
    size: usize,
    has_value: bool,
) -> Option<Finding> {
    let name = &parameter.name;
    let finding = match (parameter.space, has_value) {
        (Some(Space::Local), true) => fault(
            format!("`{name}` points to local memory, but is given a value"),
            "pass a size in bytes and a null value, which is `cl.LocalMemory(bytes)` in PyOpenCL",
        ),
        (Some(Space::Local), false) => fault(
            format!("`{name}` is given {size} bytes of local memory"),
            "give it at least 1 byte, and no more than CL_DEVICE_LOCAL_MEM_SIZE",
        ),
        (Some(_), _) if size != size_of::<cl_mem>() => fault(
            format!("`{name}` takes a buffer, but is given a size of {size} bytes"),
            "put the data in a buffer, and pass `sizeof(cl_mem)` and that buffer's address",
        ),
        (Some(_), _) if code == CL_INVALID_MEM_OBJECT => fault(
            format!("`{name}` takes a buffer, but its value is not a live one"),
            "pass the address of a `cl_mem` of the kernel's context that has not been released",
        ),
        (None, false) => fault(
            format!(
                "`{name}` takes a value of type `{}`, but is given none",
                parameter.layout.name
            ),
            "pass the address of the value",
        ),
        _ => {
            let mut finding = value_size(kernel, parameter, size)?;
            finding.kind = Kind::ApiError;
            return Some(finding);
        }
    };
    Some(about(finding, parameter).in_kernel(kernel))
}

pub fn unset_argument(index: usize, parameter: Option<&Parameter>) -> Finding {
    let help = "set every argument before the launch, and check that each clSetKernelArg succeeds";
    match parameter {
        Some(it) => about(
            fault(format!("argument {index}, `{}`, is not set", it.name), help),
            it,
        ),
        None => fault(format!("argument {index} is not set"), help),
    }
}

pub fn local_memory(used: u64, limit: u64) -> Finding {
    fault(
        format!("the launch needs {used} bytes of local memory, but the device has {limit}"),
        "use smaller tiles or work-groups, or keep some of the data in global memory",
    )
}

#[cfg(test)]
mod tests {
    use clamber_instrument::{Layout, Number};

    use super::*;

    fn int(space: Option<Space>) -> Parameter {
        Parameter {
            name: "n".into(),
            space,
            layout: Layout {
                name: "int".into(),
                bytes: 4,
                shape: Shape::Scalar(Number::Signed),
            },
            declared: Default::default(),
            read: None,
            written: None,
            reinterpreted: false,
        }
    }

    #[test]
    fn a_value_of_the_wrong_size_is_a_mismatch_with_both_sizes() {
        let finding = value_size("k", &int(None), 8).unwrap();
        assert_eq!(finding.kind, Kind::HostMismatch);
        assert_eq!(
            finding.message,
            "`n` is given 8 bytes, but its type `int` has 4"
        );
        assert_eq!(value_size("k", &int(None), 4), None);
        assert_eq!(value_size("k", &int(Some(Space::Global)), 8), None);
    }

    #[test]
    fn pointers_are_explained_by_their_space() {
        let why = |space| argument("k", &int(Some(space)), CL_INVALID_ARG_SIZE, 400, true).unwrap();
        assert!(why(Space::Global).message.contains("takes a buffer"));
        assert!(why(Space::Local).help.contains("null value"));
    }
}
