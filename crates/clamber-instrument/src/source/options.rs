//! A program's build options, sorted by who needs them.

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Options {
    /// Macros and include directories, which are spent once the source is preprocessed.
    pub preprocessor: Vec<String>,
    /// What the driver is given with rewritten source.
    pub compiler: Vec<String>,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let words = shlex::split(text).ok_or_else(|| {
            Error::Unsupported(format!("the build options `{text}` have an unclosed quote"))
        })?;
        let mut options = Self::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-D" | "-I" | "-U" | "-include" => {
                    options.preprocessor.push(word);
                    options.preprocessor.extend(words.next());
                }
                "-w" | "-Werror" | "-cl-kernel-arg-info" => {}
                _ if ["-D", "-I", "-U"]
                    .iter()
                    .any(|&flag| word.starts_with(flag)) =>
                {
                    options.preprocessor.push(word);
                }
                _ => options.compiler.push(word),
            }
        }
        Ok(options)
    }

    /// What the driver is given with rewritten source. The checks need OpenCL C 1.2, which has all
    /// that the earlier versions have.
    pub fn of_checked_source(&self) -> String {
        let raised = self.compiler.iter().map(|option| match option.as_str() {
            "-cl-std=CL1.0" | "-cl-std=CL1.1" => "-cl-std=CL1.2",
            other => other,
        });
        raised.collect::<Vec<_>>().join(" ")
    }

    /// Those that can change the driver's own macros.
    pub fn of_dialect(&self) -> String {
        let matters = |option: &&str| {
            ["-cl-std=", "-cl-fast-relaxed-math", "-cl-finite-math-only"]
                .iter()
                .any(|start| option.starts_with(start))
        };
        let options = self.compiler.iter().map(String::as_str).filter(matters);
        options.collect::<Vec<_>>().join(" ")
    }
}
