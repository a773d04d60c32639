//! OpenCL C, and what to build it with.

use std::fmt::{Display, Write};
use std::path::PathBuf;

use clamber_build::{File, Header, Unit};
use clamber_clc::without_comments;

use crate::layout::Layout;
use crate::volatile::with_volatile_structs;
use crate::{Device, Element, Error, Result};

macro_rules! header {
    ($file:literal) => {
        Header {
            name: concat!("clamber/", $file),
            text: include_str!(concat!("../include/clamber/", $file)),
        }
    };
}

/// The device headers.
pub const HEADERS: &[Header] = &[
    header!("append.h"),
    header!("argmin.h"),
    header!("atomic.h"),
    header!("base_.h"),
    header!("group.h"),
    header!("lock.h"),
    header!("stop.h"),
    header!("top_k.h"),
];

const ENABLE_DOUBLES: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

/// The text of a program, with its macros, struct declarations and compiler options.
///
/// Clamber's device headers, such as `<clamber/group.h>`, can always be included, and `double`
/// needs no pragma.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    text: String,
    pub(crate) name: String,
    macros: Vec<(String, String)>,
    pub(crate) structs: Vec<Layout>,
    include_dirs: Vec<PathBuf>,
    options: Vec<String>,
    pub(crate) has_volatile_structs: bool,
}

impl Source {
    /// Starts from OpenCL C.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: clamber_report::decode(&text.into()).into_owned(),
            name: "source.cl".to_owned(),
            macros: Vec::new(),
            structs: Vec::new(),
            include_dirs: Vec::new(),
            options: Vec::new(),
            has_volatile_structs: false,
        }
    }

    /// Sets the file name that messages show.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Defines a macro, replacing any of the same name. The name may have parameters, as in
    /// `SQUARE(x)`, and the value may have spaces, comments and several lines.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let name = name.into();
        self.macros.retain(|(defined, _)| *defined != name);
        self.macros.push((name, value.to_string()));
        self
    }

    /// Declares the struct `T`, and the structs inside it, under their Rust names. Scalars and
    /// vectors need no declaration, and get none.
    pub fn declare<T: Element>(self) -> Self {
        self.declare_layout(&T::layout())
    }

    pub(crate) fn declare_layout(mut self, layout: &Layout) -> Self {
        layout.collect_structs(&mut self.structs);
        self
    }

    /// Adds a directory in which `#include` looks for files.
    pub fn include_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(directory.into());
        self
    }

    /// Adds a compiler option, such as `-cl-fast-relaxed-math`.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    pub(crate) fn to_unit(&self, device: &Device) -> Result<Unit> {
        let has_doubles = device.info().has_doubles;
        if !has_doubles && self.structs.iter().any(Layout::has_doubles) {
            return Err(device.lacks_doubles());
        }
        let mut prelude = String::from(if has_doubles { ENABLE_DOUBLES } else { "" });
        // Declarations come first, out of reach of the macros.
        prelude.extend(self.structs.iter().map(Layout::declaration));
        for (name, value) in &self.macros {
            let value = without_comments(value)
                .replace("\\\n", "")
                .replace(['\n', '\r'], " ");
            if !is_macro_name(name) || value.trim_end().ends_with('\\') {
                let log = format!("`#define {name} {value}` is not a valid macro definition");
                return Err(Error::Build {
                    name: self.name.clone(),
                    log,
                });
            }
            let _ = writeln!(prelude, "#define {name} {value}");
        }
        let arch = device
            .0
            .quirks
            .nvidia_arch
            .map(|arch| format!("-DCLAMBER_NV_ARCH={arch}"));
        let adapted = |text: String| match self.has_volatile_structs {
            true => with_volatile_structs(&text),
            false => text,
        };
        Ok(Unit {
            files: vec![
                File {
                    name: "<definitions>".to_owned(),
                    text: adapted(prelude),
                },
                File {
                    name: self.name.clone(),
                    text: adapted(self.text.clone()),
                },
            ],
            headers: HEADERS,
            include_dirs: self.include_dirs.clone(),
            options: arch
                .into_iter()
                .chain(self.options.iter().cloned())
                .collect(),
        })
    }
}

/// The compiler would take `N=4` or `A B` as a definition of something else, without an error.
fn is_macro_name(name: &str) -> bool {
    let parameters = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let is_list = parameters.starts_with('(') && parameters.ends_with(')');
    parameters.len() < name.len() && (parameters.is_empty() || is_list) && !name.contains('\n')
}
