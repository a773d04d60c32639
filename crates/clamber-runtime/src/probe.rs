//! Asks the device's own compiler what a type is, by appending a kernel that writes the answers.

use std::any::TypeId;
use std::fmt::Write;

use clamber_build::{File, Unit};
use clamber_driver::{Grid, Memory};

use crate::element::builtin_names;
use crate::layout::Layout;
use crate::program::{Reuse, compile};
use crate::type_check::{builtin, declared};
use crate::{Device, Error, Program, Result, Source};

const ONE_ITEM: Grid = Grid {
    dimensions: 1,
    offset: [0; 3],
    size: [1; 3],
    group: [1; 3],
};

/// What a type is, behind its typedefs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolved {
    /// A scalar or vector, or an array of them.
    Builtin(&'static str),
    Void,
    /// An image, sampler or queue.
    Opaque,
    /// A struct, a union or anything else.
    Other,
}

/// The types that [`kind_of`] tells apart. Its answer is a position here, counting from 1.
fn known_types(device: &Device) -> impl Iterator<Item = &'static str> {
    let has_doubles = device.info().has_doubles;
    let usable = builtin_names().filter(move |name| has_doubles || !name.starts_with("double"));
    usable.chain(["void", "half", "signed char"])
}

fn kind_of(type_name: &str) -> String {
    format!("CLAMBER_KIND(__typeof__({type_name}))")
}

fn decode_kind(device: &Device, answer: u64) -> Resolved {
    let name = known_types(device).nth((answer as usize).wrapping_sub(1));
    name.and_then(|name| builtin(name.trim_start_matches("signed ")))
        .unwrap_or(Resolved::Other)
}

fn probe_kernel(device: &Device, expressions: &[String]) -> String {
    // The source may have redefined even these, as in `#define float double`.
    let mut text: String = builtin_names()
        .map(|name| format!("#undef {name}\n"))
        .collect();
    text += "#define CLAMBER_KIND(T) (";
    for (name, kind) in known_types(device).zip(1..) {
        let _ = write!(text, "__builtin_types_compatible_p(T, {name}) ? {kind} : ");
        if !matches!(name, "void" | "half") {
            let _ = write!(
                text,
                "__builtin_types_compatible_p(T, {name}[]) ? {kind} : "
            );
        }
    }
    text += "0)\n__kernel void clamber_probe(__global ulong* clamber_answers) {\n";
    for (index, expression) in expressions.iter().enumerate() {
        let _ = writeln!(text, "    clamber_answers[{index}] = {expression};");
    }
    text + "}\n"
}

/// Evaluates integer expressions on the device, as if they stood at the end of `unit`.
fn evaluate(device: &Device, unit: &Unit, expressions: &[String]) -> Result<Vec<u64>> {
    let mut unit = unit.clone();
    unit.files.push(File {
        name: "<type check>".into(),
        text: probe_kernel(device, expressions),
    });
    unit.options.push("-w".into());
    let mut kernel = compile(device, "a type check", &unit, Reuse::Possible)?
        .program
        .kernel("clamber_probe")?;
    let mut answers = vec![0u64; expressions.len()];
    let shared = &device.0;
    // On the side queue, the answers do not wait behind the user's kernels.
    let queue = shared.side_queue()?;
    let memory = shared.with_memory(|| Memory::new(&shared.context, size_of_val(&*answers)))?;
    // SAFETY: the probe has one pointer parameter, and writes one `ulong` for each expression.
    unsafe {
        kernel.set_memory(0, memory.raw())?;
        shared.with_memory(|| queue.launch(&kernel, &ONE_ITEM))?;
    }
    queue.read(&memory, 0, bytemuck::cast_slice_mut(&mut answers))?;
    Ok(answers)
}

/// Resolves `name`, and in the same build every other name that the program's kernels need.
pub(crate) fn resolve(program: &Program, name: &str) -> Result<Resolved> {
    let (device, compiled) = (&program.device, &program.compiled);
    let mut resolved = compiled.resolved.lock();
    if let Some(known) = resolved.get(name) {
        return Ok(*known);
    }
    let parameters = compiled
        .built
        .signatures
        .iter()
        .flat_map(|kernel| &kernel.parameters);
    let mut names: Vec<_> = parameters
        .map(|parameter| parameter.type_name.as_str())
        .collect();
    names.sort_unstable();
    names.dedup();
    names.retain(|name| builtin(name).is_none() && declared(program, name).is_none());
    let kinds = |names: &[&str]| {
        evaluate(
            device,
            &compiled.unit,
            &names.iter().map(|name| kind_of(name)).collect::<Vec<_>>(),
        )
    };
    let answers = match kinds(&names) {
        // One type that cannot be named, such as an anonymous struct, must not spoil the others.
        Err(Error::Build { .. }) if names.len() > 1 => {
            names = vec![name];
            kinds(&names)?
        }
        answers => answers?,
    };
    for (name, answer) in names.into_iter().zip(answers) {
        resolved.insert(name.to_owned(), decode_kind(device, answer));
    }
    Ok(resolved.get(name).copied().unwrap_or(Resolved::Other))
}

/// How a derived declaration's layout on the device differs from the host's, if it does.
pub(crate) fn check_declared_struct(
    device: &Device,
    id: TypeId,
    layout: &Layout,
) -> Result<Option<String>> {
    let mut verified = device.0.verified_structs.lock();
    if verified.contains(&id) {
        return Ok(None);
    }
    let unit = Source::new("").declare_layout(layout).to_unit(device)?;
    let difference = compare(device, &unit, layout.name, layout)?;
    if difference.is_none() {
        verified.insert(id);
    }
    Ok(difference)
}

/// How a struct that the program names in its own way differs from `layout`, if it does.
pub(crate) fn check_struct(
    program: &Program,
    name: &str,
    layout: &Layout,
) -> Result<Option<String>> {
    match compare(&program.device, &program.compiled.unit, name, layout) {
        Err(Error::Build { log, .. }) => {
            let cause = log.lines().find_map(|line| line.split_once("error: "));
            Ok(Some(format!(
                "`{name}` lacks the fields of the Rust struct `{0}` ({1}); \
                 `Source::declare::<{0}>()` writes a matching declaration",
                layout.name,
                cause.map_or(log.as_str(), |(_, message)| message),
            )))
        }
        outcome => outcome,
    }
}

/// A size, offset or type in a struct on the host, and the expression that gives it on the device.
struct LayoutCheck {
    subject: String,
    expression: String,
    on_host: Expected,
}

#[derive(Clone, Copy)]
enum Expected {
    Bytes(usize),
    Type(&'static str),
}

fn compare(device: &Device, unit: &Unit, name: &str, layout: &Layout) -> Result<Option<String>> {
    let mut checks = Vec::new();
    member_checks(name, layout, "", 0, &mut checks);
    checks.push(LayoutCheck {
        subject: "its size".into(),
        expression: format!("sizeof({name})"),
        on_host: Expected::Bytes(layout.size),
    });
    let expressions: Vec<_> = checks
        .iter()
        .map(|check| check.expression.clone())
        .collect();
    let answers = evaluate(device, unit, &expressions)?;
    Ok(checks.iter().zip(answers).find_map(|(check, answer)| {
        let (host, on_device) = match check.on_host {
            Expected::Bytes(bytes) => (format!("{bytes} bytes"), format!("{answer} bytes")),
            Expected::Type(host) => match decode_kind(device, answer) {
                Resolved::Builtin(name) => (format!("`{host}`"), format!("`{name}`")),
                _ => (format!("`{host}`"), "another type".to_owned()),
            },
        };
        (host != on_device).then(|| {
            format!(
                "`{name}` does not match the Rust struct `{}`: {} is {on_device} on the device \
                 but {host} on the host",
                layout.name, check.subject
            )
        })
    }))
}

/// Walks the fields of `layout`, which lies at `prefix` and `base` bytes inside the type `root`.
fn member_checks(
    root: &str,
    layout: &Layout,
    prefix: &str,
    base: usize,
    checks: &mut Vec<LayoutCheck>,
) {
    // Fields with a leading underscore are padding, which C code may leave implicit.
    for member in layout
        .members
        .iter()
        .filter(|member| !member.name.starts_with('_'))
    {
        let path = format!("{prefix}{}", member.name);
        let first = format!("{path}{}", "[0]".repeat(member.lengths.len()));
        let offset = base + member.offset;
        let mut add = |what, expression, on_host| {
            checks.push(LayoutCheck {
                subject: format!("the {what} of `{path}`"),
                expression,
                on_host,
            });
        };
        if !member.element.is_struct() {
            let expression = kind_of(&format!("(({root}*)0)->{first}"));
            add("type", expression, Expected::Type(member.element.name));
        }
        add(
            "offset",
            format!("__builtin_offsetof({root}, {path})"),
            Expected::Bytes(offset),
        );
        let mut size = member.size;
        for depth in 0..=member.lengths.len() {
            let expression = format!("sizeof((({root}*)0)->{path}{})", "[0]".repeat(depth));
            add(
                if depth == 0 { "size" } else { "stride" },
                expression,
                Expected::Bytes(size),
            );
            size /= member.lengths.get(depth).unwrap_or(&1);
        }
        member_checks(root, &member.element, &format!("{first}."), offset, checks);
    }
}
