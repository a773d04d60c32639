//! From a capture's texts to what a driver is given.

use std::fs;
use std::path::{self, Path, PathBuf};

use clamber_build::hash_of_headers;
use clamber_cache::{cache_key, trust};
use clamber_capture::export::Export;
use clamber_capture::{Capture, Criteria, HEADER_DIRECTORY, Sources, Text, Value};
use clamber_clc::{Scanner, directives, without_comments};
use clamber_driver::Vendor;
use tempfile::TempDir;

use crate::Changes;
use crate::fault::{Fault, Result};

/// A directory that has a program's headers as they are to be built.
pub struct Headers {
    directory: PathBuf,
    _scratch: Option<TempDir>,
}

/// A path as it can stand in an `#include`.
fn quotable(path: &Path) -> Option<&str> {
    path.to_str()
        .filter(|it| !it.contains(['"', '\\', '\n', '\r']))
}

/// A text in which each `#include` names the file that `find` gives, if it gives one.
fn with_includes(text: &str, find: impl Fn(&str) -> Option<String>) -> String {
    let mut result = text.to_owned();
    for (span, code) in directives(text).into_iter().rev() {
        let operand = code.strip_prefix("include").or(code.strip_prefix("import"));
        let name = operand.map(|it| it.trim().trim_matches(['"', '<', '>']));
        if let Some(path) = name.and_then(&find) {
            let word = &code[..code.len() - operand.unwrap_or_default().len()];
            let lines = "\n".repeat(text[span.clone()].matches('\n').count());
            result.replace_range(span, &format!("#{word} \"{path}\"{lines}"));
        }
    }
    result
}

impl Headers {
    /// The capture's own, where messages can point, unless the headers have been changed.
    pub fn of(capture: &Capture, sources: &Sources) -> Result<Self> {
        let directory = path::absolute(capture.folder.join(HEADER_DIRECTORY))?;
        let is_saved = |it: &Text| {
            fs::read(directory.join(&it.name)).is_ok_and(|saved| saved == it.text.as_bytes())
        };
        if sources.headers.is_empty()
            || (quotable(&directory).is_some() && sources.headers.iter().all(is_saved))
        {
            return Ok(Self {
                directory,
                _scratch: None,
            });
        }
        let scratch = trust::scratch("clamber-")?;
        for header in &sources.headers {
            fs::write(scratch.path().join(&header.name), &header.text)?;
        }
        Ok(Self {
            directory: scratch.path().to_owned(),
            _scratch: Some(scratch),
        })
    }

    /// The text and the options of each unit. Headers go by their whole paths, since drivers look
    /// in the working directory first.
    pub fn units(&self, sources: &Sources) -> Vec<(String, String)> {
        let directory = self.directory.to_string_lossy();
        let find = |name: &str| {
            let name = sources.headers.iter().find(|it| it.name == name)?;
            Some(format!("{directory}/{}", name.name))
        };
        let mut added = String::new();
        if !sources.headers.is_empty() {
            // NVIDIA's cache does not notice that a header has changed.
            added += &format!(
                " -D _ck_headers_{}",
                cache_key(sources.headers.iter().map(|it| &it.text))
            );
            // For `__has_include`. PoCL cannot take a path with a space.
            if !directory.contains([' ', '\t', '\'']) {
                added += &format!(" -I {directory}");
            }
        }
        let unit = |(source, options): &(Text, String)| {
            (
                with_includes(&source.text, find),
                format!("{options}{added}"),
            )
        };
        sources.units.iter().map(unit).collect()
    }
}

/// Sources with options added, and without those that a driver would refuse as another's.
pub fn with_options(mut sources: Sources, options: &str, vendor: Vendor) -> Sources {
    sources.retain_options(|it| vendor.takes_option(it));
    sources.add_options(options);
    sources
}

impl Changes {
    /// The launch that they make of a capture, once all of its files have been found whole.
    pub fn applied_to(self, capture: &Capture, criteria: &Criteria) -> Result<Export> {
        capture.binary()?;
        let (saved, mut capture) = (capture.sources()?, capture.clone());
        let mut sources = self.sources.or(saved);
        sources
            .iter_mut()
            .for_each(|it| it.add_options(&self.options));
        let shape = self.sizes.shape(&capture.launch, None)?;
        capture.launch.range = shape.range;
        let mut sizes = shape.local_memory.into_iter();
        for argument in &mut capture.launch.arguments {
            if let Value::Local { bytes } = &mut argument.value {
                *bytes = sizes.next().map_or(*bytes, |it| it.1);
            }
        }
        Export::new(capture, sources, criteria).map_err(Fault::Input)
    }
}

/// A capture's sources with the user's `file` in place of the unit of that name, or else of the one
/// with the kernel. The file's headers are those beside it, or else the capture's.
pub fn replace_source(capture: &Capture, file: &Path, text: &str) -> Result<Sources> {
    let whole = path::absolute(file)?;
    let mut sources = capture.sources()?.unwrap_or_else(|| Sources {
        units: vec![Default::default()],
        link_options: None,
        headers: Vec::new(),
    });
    let has_kernel = |text: &str| {
        let code = without_comments(text);
        Scanner::new(&code)
            .functions()
            .iter()
            .any(|it| it.name == capture.launch.kernel)
    };
    let by_name = sources
        .units
        .iter()
        .position(|it| file.ends_with(&it.0.name));
    let by_kernel = || sources.units.iter().position(|it| has_kernel(&it.0.text));
    let index = (by_name
        .or_else(by_kernel)
        .or((sources.units.len() == 1).then_some(0)))
    .ok_or_else(|| {
        Fault::Input(
            "the capture has several sources; name the file as the one that it replaces".into(),
        )
    })?;
    let find = |name: &str| {
        let beside = Some(whole.with_file_name(name)).filter(|it| it.is_file());
        let saved = sources
            .headers
            .iter()
            .find(|it| Path::new(name).ends_with(&it.name));
        beside
            .and_then(|it| quotable(&it).map(str::to_owned))
            .or(saved.map(|it| it.name.clone()))
    };
    let text = with_includes(text, find);
    let (unit, options) = &mut sources.units[index];
    if let Some(hash) = hash_of_headers(&text, "").filter(|_| text.contains("include")) {
        *options += &format!(" -D _ck_beside_{}", cache_key([hash]));
    }
    *unit = Text {
        name: file.display().to_string(),
        text,
    };
    Ok(sources)
}
