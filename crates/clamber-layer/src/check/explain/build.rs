//! What can be wrong with a build, or with the kernel that is asked of it.

use clamber_build::Diagnostic;
use clamber_instrument::Source;
use clamber_report::{Finding, Location};
use opencl_sys::*;

use super::fault;
use crate::sources::compile::{errors, first_error};

/// How many of a program's kernels are listed.
const MAX_NAMES: usize = 12;

/// Drivers call the source by a name of their own, and copy headers to places of their own.
fn locate(error: &Diagnostic, unit: &Source) -> Option<Location> {
    let is_meant = |name: &str| error.file == name || error.file.ends_with(&format!("/{name}"));
    let (file, text) = if let Some(header) = unit.headers.iter().find(|it| is_meant(&it.0)) {
        header.clone()
    } else if !error.file.contains("tempfile")
        && let Ok(text) = std::fs::read_to_string(error.file)
    {
        (error.file.to_owned(), text)
    } else if unit.text.contains("#line") {
        return None;
    } else {
        (unit.name.clone(), unit.text.clone())
    };
    let source = text.lines().nth(error.line.checked_sub(1)?)?;
    Some(Location {
        file,
        line: error.line as u32,
        column: error.characters_before(source) as u32 + 1,
        length: 1,
        source: source.to_owned(),
        label: error.message.to_owned(),
    })
}

pub fn build(log: &str, units: &[Source]) -> Option<Finding> {
    let error = first_error(log)?;
    let help = if error.starts_with("'clamber/") && error.contains("file not found") {
        "to include Clamber's headers, build with `-I $(clamber include-dir)`; if you do, check the \
         name against the files there"
    } else {
        "mend this error; CL_PROGRAM_BUILD_LOG has the compiler's whole log"
    };
    let mut finding = fault(error, help);
    let mut errors = errors(log);
    let first = errors.next().zip(units.first());
    (finding.locations).extend(first.and_then(|(error, unit)| locate(&error, unit)));
    Some(match errors.count() {
        0 => finding,
        more => finding.note(format!("further errors in the log: {more}")),
    })
}

pub fn options(options: &str) -> Finding {
    fault(
        format!("the driver does not accept the options `{options}`"),
        "keep to -D, -I, -w, -Werror and the -cl- options, and avoid spaces in paths",
    )
}

pub fn unbuilt(status: cl_build_status) -> Finding {
    match status {
        CL_BUILD_ERROR => fault(
            "the program failed to build",
            "check the result of clBuildProgram, and print CL_PROGRAM_BUILD_LOG when it fails",
        ),
        CL_BUILD_IN_PROGRESS => fault(
            "the program is still being built",
            "wait for the build's callback",
        ),
        _ => fault(
            "the program has not been built",
            "call clBuildProgram, or clLinkProgram, first",
        ),
    }
}

pub fn kernel_name(name: &str, kernels: &[String]) -> Finding {
    let mut listed = Vec::from_iter(kernels.iter().take(MAX_NAMES).map(|it| format!("`{it}`")));
    if kernels.len() > MAX_NAMES {
        listed.push(format!("and {} more", kernels.len() - MAX_NAMES));
    }
    let what = match listed.is_empty() {
        true => format!("there is no kernel `{name}`, as the program has none"),
        false => format!(
            "there is no kernel `{name}`; the program has {}",
            listed.join(", ")
        ),
    };
    let help =
        "check the spelling, and that the function is marked `kernel` and not left out by `#if`";
    fault(what, help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_error_is_placed_in_the_users_source() {
        let unit = Source {
            name: "mine.cl".into(),
            text: "int a;\nint x = y;".into(),
            headers: vec![("h.h".into(), "\nbad header".into())],
            ..Source::default()
        };
        for (log, file, source) in [
            (
                "warning: t.cl:1:1: hm\nerror: /c/tempfile_a.cl:2:9: no y",
                "mine.cl",
                "int x = y;",
            ),
            (
                "<kernel>:2:9: error: no y\n<kernel>:3:1: error: more",
                "mine.cl",
                "int x = y;",
            ),
            ("/c/1/h.h:2:9: fatal error: no y", "h.h", "bad header"),
        ] {
            let finding = build(log, std::slice::from_ref(&unit)).unwrap();
            let place = &finding.locations[0];
            assert_eq!(finding.message, "no y");
            assert_eq!((&*place.file, place.line, place.column), (file, 2, 9));
            assert_eq!(place.source, source);
        }
    }

    #[test]
    fn a_log_without_places_still_gives_its_cause() {
        let finding = build("\nCannot find symbol f in kernel library\n", &[]).unwrap();
        assert_eq!(finding.message, "Cannot find symbol f in kernel library");
        assert_eq!(build("", &[]), None);
    }
}
