//! The options of `clamber check`.

use std::path::PathBuf;

use clamber_report::{Check, Settings};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::builds;
use crate::failure::{Failure, Result};
use crate::launcher::{Launches, Program};
use crate::{capture, findings};

const AFTER_HELP: &str = "\
The command runs unchanged, on its own device. Findings go to standard error.

Exit status: 66 if any finding is an error, 125 if the command cannot be started or watched,
67 if it succeeded but something went unchecked, and otherwise the command's own.

Examples:
  clamber check -- python search.py
  clamber check --report findings.json -- ./app input.dat
  clamber check --kernel 'blur_*' --checks bounds --launch-count 10 -- ./app";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(flatten)]
    pub findings: findings::Options,

    #[command(flatten)]
    launches: Launches,

    /// Run only these checks, separated by commas [default: all but uninitialized-global and
    /// numerics]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = check_parser())]
    checks: Vec<Check>,

    /// Do not run these checks
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = check_parser())]
    #[arg(hide_possible_values = true)]
    skip_checks: Vec<Check>,

    /// Also find reads of global memory that nothing wrote
    #[arg(long)]
    uninitialized_global: bool,

    /// Also find where a stored NaN or infinity arose, and undefined arithmetic
    #[arg(long)]
    numerics: bool,

    /// Stop and locate any loop that has not ended after about this long; 0 never does
    /// [default: stop only loops that are proved endless or that only wait]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    #[arg(allow_negative_numbers = true)]
    loop_timeout: Option<f64>,

    /// Stop in the debugger at the first error, as in `clamber check --trap -- gdb --args ./app`
    #[arg(long)]
    trap: bool,

    /// Run every check on the device, even those that are proved needless for a launch
    #[arg(long)]
    no_proofs: bool,

    /// Save the first launch of each finding in DIRECTORY, for `clamber replay`
    #[arg(long, value_name = "DIRECTORY")]
    pub capture: Option<PathBuf>,

    #[command(flatten)]
    pub limit: capture::Limit,

    #[command(flatten)]
    pub builds: builds::Options,

    #[command(flatten)]
    pub program: Program,
}

fn check_parser() -> impl TypedValueParser<Value = Check> {
    PossibleValuesParser::new(Check::ALL.map(Check::name)).try_map(|name| {
        let check = Check::ALL.into_iter().find(|check| check.name() == name);
        check.ok_or("no such check")
    })
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok();
    seconds
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0)
        .ok_or("the time must be a finite number of seconds, at least 0")
}

impl Arguments {
    pub fn settings(&self) -> Result<Settings> {
        let mut checks = Settings::default().checks;
        if !self.checks.is_empty() {
            checks = self.checks.iter().copied().collect();
        }
        if self.uninitialized_global {
            checks.insert(Check::UninitializedGlobal);
        }
        if self.numerics {
            checks.insert(Check::Numerics);
        }
        checks.retain(|check| !self.skip_checks.contains(check));
        if checks.is_empty() {
            return Err(Failure::Input("--skip-checks leaves no check".to_owned()));
        }
        Ok(Settings {
            checks,
            strict: self.findings.strict,
            selection: self.launches.selection(),
            loop_timeout: self.loop_timeout,
            trap: self.trap,
            no_proofs: self.no_proofs,
        })
    }
}
