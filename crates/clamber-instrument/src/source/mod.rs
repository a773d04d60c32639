//! From the user's source to text without macros, as the driver would see it, and back again.

mod clang;
mod dialect;
mod options;
mod text;

use std::fs;

use serde::{Deserialize, Serialize};

pub use clang::Clang;
pub(crate) use dialect::Dialect;
pub(crate) use options::Options;
pub(crate) use text::{Span, Text};

use crate::{Error, Source};

/// One translation unit, preprocessed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub text: Text,
    pub options: Options,
    pub dialect: Dialect,
}

/// Preprocesses `source`. `dialect` gives the driver's macros, among them the names it is passed.
pub(crate) fn preprocess(
    clang: &Clang,
    source: &Source,
    dialect: impl Fn(&Options, &[String]) -> Result<Dialect, Error>,
) -> Result<Unit, Error> {
    if let Some(earlier) = &source.preprocessed {
        return Ok(earlier.0.clone());
    }
    let options = Options::parse(&source.options)?;
    let headers = tempfile::tempdir()?;
    for (name, text) in &source.headers {
        let path = headers.path().join(name);
        if name.starts_with('/') || name.split('/').any(|part| part == "..") {
            return Err(Error::Unsupported(format!(
                "the header name `{name}` leads out of its directory"
            )));
        }
        fs::create_dir_all(path.parent().unwrap_or(headers.path()))?;
        fs::write(path, text)?;
    }
    // Only the included files show which of the driver's macros matter, and those macros can
    // change what is included.
    let mut asked = dialect::vendor_names([source.text.as_str()]);
    loop {
        let dialect = dialect(&options, &asked)?;
        let mut arguments = dialect.preprocessor_arguments();
        arguments.push(format!("-I{}", headers.path().display()));
        arguments.extend(options.preprocessor.iter().cloned());
        arguments.push("-I.".into());
        let output = clang.preprocess(&arguments, &source.text)?;
        let (text, included) = Text::new(&output, source, headers.path());
        let files = included.iter().chain([&source.text]).map(String::as_str);
        let mut wanted = dialect::vendor_names(files);
        wanted.retain(|name| !asked.contains(name));
        if wanted.is_empty() {
            return Ok(Unit {
                text,
                options,
                dialect,
            });
        }
        asked.extend(wanted);
    }
}
