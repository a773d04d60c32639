//! `clamber replay`: runs a captured launch again, and says how its output differs.

mod options;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clamber_capture::{Capture, Difference, export};
use clamber_replay::{Changes, Fault, Limits, Nature, Repeated, Runner, Sizes, replace_source};
use clamber_report::{decode, units};
pub use options::{Comparing, assignment, build_options};

use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::{findings, launcher, sources, terminal, values};

const AFTER_HELP: &str = "\
The launch runs on the device that it was captured on, if this machine has it and no other is chosen.

Exit status: 1 if the output differs from the saved one, 2 if the capture is damaged or the kernel
cannot be built or launched, and 3 if it crashes or the device fails.

Examples:
  clamber replay captures/0001-blur --device gpu
  clamber replay captures/0001-blur --source blur.cl --options=-cl-opt-disable
  clamber check -- clamber replay captures/0001-blur
  clamber replay captures/0001-blur --export python > captures/0001-blur/replay.py";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Python,
    C,
}

/// One number for each dimension.
#[derive(Clone)]
struct Sides(Vec<usize>);

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The folder of a captured launch
    #[arg(value_name = "LAUNCH")]
    launch: PathBuf,

    /// The device: its index in `clamber devices`, `gpu`, `cpu`, or part of its name
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    /// Build FILE in place of the captured source
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// Build options to add; a -D replaces any other definition of its macro
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = build_options)]
    options: Option<String>,

    /// The local size, or `auto` to leave it to the driver
    #[arg(long, value_name = "X,Y,Z", value_parser = local_size)]
    local_size: Option<Sides>,

    /// The global size
    #[arg(long, value_name = "X,Y,Z", value_parser = sides)]
    global_size: Option<Sides>,

    /// The bytes of a `local` argument [default: as captured, or more for a larger local size]
    #[arg(long, value_name = "ARGUMENT=BYTES", value_parser = local_memory)]
    local_memory: Vec<(String, usize)>,

    #[command(flatten)]
    comparing: Comparing,

    /// Give up on a run of the kernel after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,

    /// Only run the kernel, once and in silence, for a tool that watches it
    #[arg(long, hide = true)]
    only_run: bool,

    /// Run nothing, and print a program that makes this launch without Clamber
    #[arg(long, value_name = "LANGUAGE")]
    export: Option<Language>,
}

fn sides(text: &str) -> Result<Sides, &'static str> {
    let sides = text
        .split([',', 'x'])
        .map(|it| values::count(it.trim()).map(usize::from));
    let sides = sides
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|it| it.len() <= 3);
    sides
        .map(Sides)
        .ok_or("expected one to three whole numbers above 0, as in 16,16")
}

fn local_size(text: &str) -> Result<Sides, &'static str> {
    if text == "auto" {
        Ok(Sides(Vec::new()))
    } else {
        sides(text)
    }
}

fn local_memory(text: &str) -> Result<(String, usize), String> {
    assignment(text, |it| Ok(values::count(it)?.get()))
}

/// The device that the user has chosen, by an option or in the environment.
pub fn selector(option: &Option<String>) -> Option<String> {
    option
        .clone()
        .or_else(|| std::env::var("CLAMBER_DEVICE").ok())
        .filter(|it| !it.trim().is_empty())
}

/// A local size as messages give it.
pub fn shown_size(sides: Option<&[usize]>) -> String {
    sides.map_or("left to the driver".into(), |it| {
        units::sides(&Vec::from_iter(it.iter().map(|&it| it as u64)))
    })
}

/// A line for each of the first elements that differ. `names` are those of the two results.
pub fn examples<'a>(
    difference: &'a Difference,
    [first, second]: [&'a str; 2],
) -> impl Iterator<Item = String> {
    let examples = difference.examples.iter();
    examples.map(move |it| {
        format!(
            "{}: {} {first}, {} {second}",
            it.place, it.expected, it.found
        )
    })
}

impl Arguments {
    fn changes(&self, capture: &Capture) -> Result<Changes> {
        let replace = |path: &PathBuf| {
            Ok::<_, Failure>(replace_source(
                capture,
                path,
                &decode(&sources::read(path)?),
            )?)
        };
        Ok(Changes {
            device: selector(&self.device),
            sources: self.source.as_ref().map(replace).transpose()?,
            options: self.options.clone().unwrap_or_default(),
            sizes: Sizes {
                global: self.global_size.clone().map(|it| it.0),
                local: self.local_size.clone().map(|it| it.0),
                pads: false,
                local_memory: self.local_memory.clone(),
            },
        })
    }
}

/// What a replay has shown, and whether the output counts as the same.
fn describe(capture: &Capture, repeated: &Repeated) -> (String, bool) {
    let (launch, range) = (&capture.launch, &repeated.shape.range);
    let mut text = format!(
        "`{}` ran in {} on {}, with global size {} and local size {}\n",
        launch.kernel,
        units::time(repeated.seconds),
        repeated.device.facts.name,
        shown_size(Some(&range.global_size)),
        shown_size(range.local_size.as_deref()),
    );
    let Some(verdict) = &repeated.verdict else {
        let cause = launch.unfinished.as_deref().unwrap_or_default();
        return (
            text + &format!("there is no saved output to compare with: {cause}\n"),
            true,
        );
    };
    for (nature, difference) in &verdict.differences {
        let remark = match nature {
            Nature::Tolerated => ", which is within the tolerance",
            Nature::Reordered => {
                "; they are the same values in another order, which atomic operations may choose"
            }
            Nature::Varies => "; it also differs from itself between runs",
            Nature::Mismatch => "",
        };
        let _ = writeln!(text, "{difference}{remark}");
        text.extend(examples(difference, ["saved", "now"]).map(|it| format!("  {it}\n")));
    }
    let conclusion = match verdict.nature() {
        None => "the output is the same as the saved one",
        Some(Nature::Tolerated) => "the output matches the saved one",
        Some(Nature::Mismatch) if verdict.has_varied => {
            "the output differs from the saved one, and by less between runs"
        }
        Some(Nature::Mismatch) if launch.uses_atomics => {
            "the output differs from the saved one; the order of atomic operations may be why"
        }
        Some(Nature::Mismatch) => "the output differs from the saved one",
        Some(Nature::Reordered) => {
            "the output has the saved values, in another order that atomic operations chose"
        }
        Some(Nature::Varies) => {
            "the output differs from the saved one, and the kernel varies by itself"
        }
    };
    (
        text + conclusion + "\n",
        verdict.nature() <= Some(Nature::Tolerated),
    )
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    launcher::keep_statuses();
    let capture = Capture::open(&arguments.launch)?;
    let (changes, criteria) = (arguments.changes(&capture)?, arguments.comparing.criteria());
    criteria.check(&capture.launch).map_err(Failure::Input)?;
    if let Some(language) = arguments.export {
        let launch = changes.applied_to(&capture, &criteria)?;
        let text = match language {
            Language::Python => export::python(&launch),
            Language::C => export::c(&launch),
        };
        return findings::write(Output::stdout(), &text).map(|()| 0);
    }
    let limits = Limits {
        preparing: Duration::MAX,
        running: arguments.timeout.unwrap_or(Duration::MAX),
    };
    let mut runner = Runner::new(limits, Arc::default());
    if arguments.only_run {
        let outcome = runner.run_once(&capture.folder, changes);
        runner.finish();
        return Ok(outcome.map(|_| 0)?);
    }
    runner.shows_output = true;
    let repeated = runner.replay(&capture.folder, changes, criteria.clone());
    runner.finish();
    let repeated = repeated.map_err(|fault| match fault {
        Fault::Refused(cause) if cause.starts_with("the local size") && arguments.local_size.is_none() => {
            Fault::Refused(format!("{cause}. Choose another with `--local-size`, and change any macro that repeats it with `--options`"))
        }
        other => other,
    })?;
    if repeated.device.facts.name != capture.launch.device.name {
        terminal::note(format!("it was captured on {}", capture.launch.device.name));
    }
    if criteria.compared(&capture.launch).next().is_none() && !criteria.ignored.is_empty() {
        terminal::note("every buffer is ignored, so nothing was compared");
    }
    let (text, is_same) = describe(&capture, &repeated);
    findings::write(Output::stdout(), &text).map(|()| u8::from(!is_same))
}
