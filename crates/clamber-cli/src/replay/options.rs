//! The options that `replay`, `compare` and `tune` share.

use clamber_capture::{Criteria, Tolerance};
use clamber_replay::Fault;

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub struct Comparing {
    /// Floats may differ by this share of the larger
    /// [default: 1e-4 for float, 1e-10 for double, 1e-2 for half]
    #[arg(long, visible_alias = "tolerance", value_name = "SHARE", value_parser = bound)]
    #[arg(allow_negative_numbers = true)]
    rtol: Option<f64>,

    /// Numbers may also differ by this much
    /// [default: for floats, --rtol of a typical one that the kernel writes; for integers, 0]
    #[arg(long, value_name = "AMOUNT", value_parser = bound, allow_negative_numbers = true)]
    atol: Option<f64>,

    /// Do not compare the memory of this argument; may be repeated
    #[arg(long, value_name = "ARGUMENT", value_delimiter = ',')]
    ignore: Vec<String>,
}

fn bound(text: &str) -> Result<f64, &'static str> {
    let bound = text
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0);
    bound.ok_or("expected a finite number, at least 0")
}

impl Comparing {
    pub fn criteria(&self) -> Criteria {
        Criteria {
            tolerance: Tolerance {
                relative: self.rtol,
                absolute: self.atol,
            },
            ignored: self.ignore.clone(),
        }
    }
}

/// Reads build options to add.
pub fn build_options(text: &str) -> Result<String, String> {
    clamber_clc::check_options(&[text.to_owned()]).map(|()| text.to_owned())
}

/// Reads `NAME=VALUE`.
pub fn assignment<T>(
    text: &str,
    value: impl Fn(&str) -> Result<T, String>,
) -> Result<(String, T), String> {
    let (name, rest) = text
        .split_once('=')
        .ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value(rest.trim())?))
}

impl From<clamber_capture::Error> for Failure {
    fn from(error: clamber_capture::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Input(message) => Self::Input(message),
            Fault::System(message) => Self::System(message),
            Fault::Build(_) | Fault::Refused(_) => {
                Self::Input(format!("the kernel did not run, since {fault}"))
            }
            _ => Self::System(format!("the launch did not finish: {fault}")),
        }
    }
}
