//! Checks a launch's arguments against the kernel's signature.

use std::any::TypeId;
use std::sync::OnceLock;

use clamber_driver::{AddressSpace, Parameter};
use parking_lot::Mutex;

use crate::argument::{Bound, BoundBuffer, Passed};
use crate::element::{SCALARS, builtin_names};
use crate::layout::Layout;
use crate::probe::{self, Resolved};
use crate::{Error, Kernel, Program, Result};

/// The Rust types that have passed the check for one parameter. Nearly always there is one, and
/// then a launch takes no lock.
#[derive(Default)]
pub(crate) struct AcceptedTypes {
    first: OnceLock<TypeId>,
    others: Mutex<Vec<TypeId>>,
}

impl AcceptedTypes {
    fn contains(&self, id: TypeId) -> bool {
        self.first.get() == Some(&id) || self.others.lock().contains(&id)
    }

    fn insert(&self, id: TypeId) {
        if self.first.set(id).is_err() {
            self.others.lock().push(id);
        }
    }
}

pub(crate) fn check(kernel: &Kernel, arguments: &[Bound]) -> Result<()> {
    let parameters = &kernel.signature().parameters;
    if arguments.len() != parameters.len() {
        return Err(Error::ArgumentCount {
            kernel: kernel.name().to_owned(),
            parameters: parameters.iter().map(declaration).collect(),
            found: arguments.len(),
        });
    }
    for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
        if let Some(problem) = passing_problem(kernel, parameter, &argument.passed) {
            return Err(refuse(kernel, index, problem));
        }
        let accepted = &kernel.state.accepted[index];
        if !accepted.contains(argument.type_id) {
            if let Some(problem) = type_problem(&kernel.program, parameter, argument)? {
                return Err(refuse(kernel, index, problem));
            }
            accepted.insert(argument.type_id);
        }
    }
    Ok(())
}

pub(crate) fn refuse(kernel: &Kernel, index: usize, problem: String) -> Error {
    let parameter = &kernel.signature().parameters[index];
    Error::Argument {
        kernel: kernel.name().to_owned(),
        index,
        parameter: parameter.name.clone(),
        declaration: declaration(parameter),
        problem,
    }
}

fn declaration(parameter: &Parameter) -> String {
    let Parameter {
        name,
        type_name,
        points_to,
        is_const,
    } = parameter;
    let space = match points_to {
        None => return format!("{type_name} {name}"),
        Some(AddressSpace::Global) if *is_const => "global const",
        Some(AddressSpace::Global) => "global",
        Some(AddressSpace::Constant) => "constant",
        Some(AddressSpace::Local) => "local",
    };
    format!("{space} {type_name}* {name}")
}

/// What is wrong with how the argument is passed, whatever its element type.
fn passing_problem(kernel: &Kernel, parameter: &Parameter, passed: &Passed) -> Option<String> {
    let expected = match (parameter.points_to, passed) {
        (None, Passed::Value(_)) | (Some(AddressSpace::Local), Passed::Local { .. }) => {
            return None;
        }
        (None, _) => "a value",
        (Some(AddressSpace::Local), _) => "local memory, as `Local::new(len)`",
        (Some(_), Passed::Buffer(buffer)) => return buffer_problem(kernel, parameter, buffer),
        (Some(_), Passed::Foreign(found)) => {
            let expected = kernel.device().info().name.clone();
            return Some(
                Error::WrongDevice {
                    expected,
                    found: found.clone(),
                }
                .to_string(),
            );
        }
        (Some(_), _) => "a buffer",
    };
    let found = match passed {
        Passed::Value(_) => "a value",
        Passed::Buffer(_) | Passed::Foreign(_) => "a buffer",
        Passed::Local { .. } => "local memory",
    };
    Some(format!("expected {expected}, found {found}"))
}

fn buffer_problem(kernel: &Kernel, parameter: &Parameter, buffer: &BoundBuffer) -> Option<String> {
    if parameter.points_to == Some(AddressSpace::Constant) {
        let (bytes, limit) = (buffer.bytes as u64, kernel.device().info().constant_memory);
        return (bytes > limit).then(|| {
            format!("{bytes} bytes exceed the {limit} of constant memory; use `global const`")
        });
    }
    let remedy = match buffer {
        _ if parameter.is_const => return None,
        BoundBuffer {
            is_read_only: true, ..
        } => "but this one is CL_MEM_READ_ONLY",
        BoundBuffer {
            is_mutable: false, ..
        } => "so it must be passed as `&mut`",
        _ => return None,
    };
    Some(format!(
        "the kernel may write to the buffer, {remedy}; if it only reads, declare the \
         parameter `const`"
    ))
}

/// What a type name means, where that is known without asking the compiler.
pub(crate) fn builtin(name: &str) -> Option<Resolved> {
    match name {
        "void" => Some(Resolved::Void),
        // Rust has no stable 16-bit float, so halves travel as their bits.
        "half" => Some(Resolved::Builtin("ushort")),
        "sampler_t" | "queue_t" => Some(Resolved::Opaque),
        _ if ["image1d", "image2d", "image3d"]
            .iter()
            .any(|image| name.starts_with(image))
            && name.ends_with("_t") =>
        {
            Some(Resolved::Opaque)
        }
        _ => {
            let name = name.strip_prefix("atomic_").unwrap_or(name);
            builtin_names()
                .find(|builtin| *builtin == name)
                .map(Resolved::Builtin)
        }
    }
}

/// The struct that `name` refers to, if the source declared it from a Rust type.
pub(crate) fn declared<'a>(program: &'a Program, name: &str) -> Option<&'a Layout> {
    let name = name.strip_prefix("struct").map_or(name, str::trim_start);
    program
        .compiled
        .structs
        .iter()
        .find(|layout| layout.name == name)
}

fn type_problem(
    program: &Program,
    parameter: &Parameter,
    argument: &Bound,
) -> Result<Option<String>> {
    let (device, name, layout) = (
        &program.device,
        parameter.type_name.as_str(),
        (argument.layout)(),
    );
    let mismatch = |expected: String| {
        Ok(Some(format!(
            "expected {expected}, found {}",
            in_both_languages(layout.name)
        )))
    };
    if let Some(declared) = declared(program, name) {
        if *declared != layout {
            return mismatch(format!("the declared struct `{}`", declared.name));
        }
        return probe::check_declared_struct(device, argument.type_id, &layout);
    }
    match builtin(name).map_or_else(|| probe::resolve(program, name), Ok)? {
        Resolved::Void => Ok(None),
        Resolved::Builtin(builtin) if builtin == layout.name => Ok(None),
        Resolved::Builtin(builtin) if builtin == name => mismatch(in_both_languages(builtin)),
        Resolved::Builtin(builtin) => mismatch(format!(
            "`{name}`, which stands for {}",
            in_both_languages(builtin)
        )),
        Resolved::Opaque => Ok(Some(format!("Clamber cannot pass a `{name}`"))),
        Resolved::Other if layout.is_struct() => probe::check_struct(program, name, &layout),
        Resolved::Other => mismatch(format!(
            "a struct with #[derive(Element)] that matches `{name}`"
        )),
    }
}

fn in_both_languages(name: &str) -> String {
    match SCALARS.iter().find(|(opencl, _)| *opencl == name) {
        Some((_, rust)) => format!("`{name}` ({rust})"),
        None => format!("`{name}`"),
    }
}
