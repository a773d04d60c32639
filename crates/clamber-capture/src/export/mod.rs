//! A capture as a program that needs only OpenCL and the capture's files.
//!
//! Nothing from a capture is written into such a program except in a string literal, as a number,
//! or as a name made of letters and digits.

mod c;
mod python;

pub use c::c;
pub use python::python;

use crate::columns::Column;
use crate::tolerance::Bounds;
use crate::{
    Capture, Comparison, Criteria, HEADER_DIRECTORY, Launch, Memory, Program, Scalar, Sources,
};

/// A memory with more kinds of number than this is compared as bytes.
const MAX_COLUMNS: usize = 64;

/// Where a unit's text comes from.
enum Source {
    File(String),
    /// It is not what the capture has.
    Text(String),
}

/// Some numbers of one memory, and how far they may be from the saved ones.
struct Check {
    name: String,
    column: Column,
    bounds: Bounds,
}

/// A launch that is ready to be written in any language.
pub struct Export {
    launch: Launch,
    /// The capture's, as a whole path.
    folder: String,
    /// With their options. There are none if the capture has a binary.
    units: Vec<(Source, String)>,
    link_options: Option<String>,
    /// For each memory a name that no other has, and that is no keyword.
    variables: Vec<String>,
    /// For each memory that is compared, its index, its saved output's file and its checks.
    outputs: Vec<(usize, String, Vec<Check>)>,
}

fn variable(name: &str, index: usize) -> String {
    let name = String::from_iter(
        name.chars()
            .filter(|it| it.is_ascii_alphanumeric() || *it == '_')
            .take(40),
    );
    format!("m{index}_{name}")
}

fn checks(memory: &Memory, comparison: &Comparison) -> Vec<Check> {
    let check = |(column, bounds): (Column, _)| {
        // The index that a program prints comes last, so any within an element is written `.s3`.
        let path = memory.element.path(column.run.offset % column.stride);
        let path = path
            .strip_suffix("[0]")
            .filter(|_| column.run.count > 1)
            .unwrap_or(&path);
        Check {
            name: memory.name.clone() + &path.replace('[', ".s").replace(']', ""),
            column,
            bounds,
        }
    };
    let checks = Vec::from_iter(comparison.bounds().take(MAX_COLUMNS + 1).map(check));
    if checks.len() <= MAX_COLUMNS {
        return checks;
    }
    let run = crate::element::Run {
        offset: 0,
        scalar: Scalar::Uint8,
        count: 1,
    };
    let (column, bounds) = (
        Column {
            run,
            stride: 1,
            rows: memory.bytes,
        },
        Bounds::default(),
    );
    vec![Check {
        name: memory.name.clone(),
        column,
        bounds,
    }]
}

impl Export {
    /// `capture` may have other sizes than it was opened with, and `sources` other options and
    /// units than its own.
    pub fn new(
        capture: Capture,
        sources: Option<Sources>,
        criteria: &Criteria,
    ) -> Result<Self, String> {
        let before = capture.before().map_err(|it| it.to_string())?;
        let after = capture.after(&before).map_err(|it| it.to_string())?;
        let saved = capture.sources().map_err(|it| it.to_string())?;
        if sources
            .iter()
            .zip(&saved)
            .any(|(new, old)| new.headers != old.headers)
        {
            return Err(
                "a macro that a header defines cannot be changed in an export; edit the header"
                    .into(),
            );
        }
        let mut units = Vec::new();
        for (unit, options) in sources.iter().flat_map(|it| &it.units) {
            let source = match saved
                .iter()
                .flat_map(|it| &it.units)
                .any(|it| it.0 == *unit)
            {
                true => Source::File(unit.name.clone()),
                false => Source::Text(unit.text.clone()),
            };
            let has_headers = sources.iter().any(|it| !it.headers.is_empty());
            let search = if has_headers {
                format!(" -I {HEADER_DIRECTORY}")
            } else {
                String::new()
            };
            units.push((source, format!("{options}{search}").trim().to_owned()));
        }
        let Capture { folder, launch } = capture;
        let output = |index: usize| {
            let (memory, after) = (&launch.memory[index], after.as_ref()?);
            let file = &memory.after.as_ref()?.file;
            let comparison = Comparison::new(&launch, &before, criteria, index, [after; 2]);
            (*file != memory.before.file || memory.is_only_written)
                .then(|| (index, file.clone(), checks(memory, &comparison)))
        };
        Ok(Self {
            folder: std::path::absolute(folder)
                .map_err(|it| it.to_string())?
                .display()
                .to_string(),
            outputs: criteria.compared(&launch).filter_map(output).collect(),
            variables: launch
                .memory
                .iter()
                .enumerate()
                .map(|(index, it)| variable(&it.name, index))
                .collect(),
            link_options: sources.and_then(|it| it.link_options),
            units,
            launch,
        })
    }

    /// The file of the driver's binary, if there is no source.
    fn binary(&self) -> Option<&str> {
        match &self.launch.program {
            Program::Binary(file) if self.units.is_empty() => Some(&file.file),
            _ => None,
        }
    }

    /// The variable, the captured address and the size of each allocation of shared memory.
    fn shared(&self) -> impl Iterator<Item = (&str, u64, usize)> {
        let all = self.launch.memory.iter().zip(&self.variables);
        all.filter_map(|(memory, variable)| {
            Some((variable.as_str(), memory.address?, memory.bytes))
        })
    }
}

fn listed(numbers: &[usize]) -> String {
    Vec::from_iter(numbers.iter().map(usize::to_string)).join(", ")
}

/// The part of a template from the line with `marker` and `name` to the next marker.
fn section<'a>(template: &'a str, marker: &str, name: &str) -> &'a str {
    let found = template
        .split(marker)
        .find_map(|it| it.strip_prefix(name)?.strip_prefix('\n'));
    found.unwrap_or_default()
}
