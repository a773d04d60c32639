//! `clamber tune`: finds the fastest sizes and macros for a captured launch.

mod report;
mod vetting;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clamber_capture::Capture;
use clamber_replay::tune::{self, Client, Expression, Request, Tried, Tuning};
use clamber_report::units;
use indicatif::ProgressBar;
use vetting::Checker;

use crate::failure::Result;
use crate::interrupt::Interrupt;
use crate::output::Output;
use crate::replay::{self, Comparing, assignment};
use crate::{findings, launcher, terminal, values};

const USUAL_TIME: Duration = Duration::from_secs(60);

/// How often progress is logged where there is no terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

const AFTER_HELP: &str = "\
Each variant runs from the captured input. One whose output differs, or that fails, hangs or crashes,
is rejected. The winner is also run under `clamber check`. Ctrl-C ends the search early.

EXPRESSION is one of C's integer expressions in the macros, and in local_x, local_y and local_z.

Examples:
  clamber tune captures/0001-blur
  clamber tune captures/0001-gemm -D TILE=8,16,32 -D WORK=1,2,4 \\
      --global-size '1024 / WORK, 1024' --require 'TILE % WORK == 0'";

/// One expression for each dimension.
#[derive(Clone)]
struct Sides(Vec<Expression>);

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The folder of a captured launch
    #[arg(value_name = "LAUNCH")]
    launch: PathBuf,

    /// Try these values for a macro; may be repeated
    #[arg(short = 'D', value_name = "NAME=A,B,C", value_parser = define)]
    defines: Vec<(String, Vec<String>)>,

    /// The device: its index in `clamber devices`, `gpu`, `cpu`, or part of its name
    /// [default: the capture's own, if this machine has it]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    /// Try this local size; may be repeated [default: the kernel's required size, or else the
    /// likely ones that divide the global size]
    #[arg(long, value_name = "EXPRESSION,...", value_parser = sides)]
    local_size: Vec<Sides>,

    /// The global size, if it depends on the macros
    #[arg(long, value_name = "EXPRESSION,...", value_parser = sides)]
    global_size: Option<Sides>,

    /// Round the global size up to a multiple of each local size, for a kernel that tests its ids
    #[arg(long)]
    pad: bool,

    /// The bytes of a `local` argument [default: as captured, or more for a larger local size]
    #[arg(long, value_name = "ARGUMENT=EXPRESSION", value_parser = local_memory)]
    local_memory: Vec<(String, Expression)>,

    /// Try only the variants for which this holds; may be repeated
    #[arg(long, value_name = "EXPRESSION")]
    require: Vec<Expression>,

    #[command(flatten)]
    comparing: Comparing,

    /// Try no further variant after this long [default: 60, without --exhaustive]
    #[arg(long, visible_alias = "time-limit", value_name = "SECONDS", value_parser = values::seconds)]
    #[arg(allow_negative_numbers = true)]
    time: Option<Duration>,

    /// Try every variant
    #[arg(long)]
    exhaustive: bool,

    /// Decides which variants are tried first
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Build at most this many variants at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = values::count)]
    jobs: Option<NonZeroUsize>,

    /// Do not run the winner under `clamber check`
    #[arg(long)]
    no_check: bool,

    /// Print all results as JSON
    #[arg(long)]
    json: bool,
}

fn define(text: &str) -> Result<(String, Vec<String>), String> {
    assignment(text, |list| {
        let values = Vec::from_iter(list.split(',').map(|it| it.trim().to_owned()));
        match values
            .iter()
            .any(|it| it.is_empty() || it.contains(['"', '\'', '\\', '\n']))
        {
            true => Err("each value must be there, without quotes or backslashes".into()),
            false => Ok(values),
        }
    })
}

fn sides(text: &str) -> Result<Sides, String> {
    text.split(',')
        .map(str::parse)
        .collect::<Result<_, _>>()
        .map(Sides)
}

fn local_memory(text: &str) -> Result<(String, Expression), String> {
    assignment(text, str::parse)
}

impl Arguments {
    fn request(&self) -> Request {
        Request {
            device: replay::selector(&self.device),
            defines: self.defines.clone(),
            local_sizes: self.local_size.iter().map(|it| it.0.clone()).collect(),
            global_size: self.global_size.clone().map(|it| it.0),
            local_memory: self.local_memory.clone(),
            requirements: self.require.clone(),
            pads: self.pad,
            criteria: self.comparing.criteria(),
            time: self.time.or((!self.exhaustive).then_some(USUAL_TIME)),
            is_exhaustive: self.exhaustive,
            seed: self.seed,
            jobs: self.jobs.map(usize::from),
        }
    }
}

struct Session<'a> {
    checker: Option<Checker<'a>>,
    interrupt: Interrupt,
    spinner: ProgressBar,
    logged: Option<Instant>,
}

impl Client for Session<'_> {
    fn progress(&mut self, tuning: &Tuning) {
        self.interrupt.defer();
        let total = tuning
            .total
            .map(|it| format!(" of {}", it.max(tuning.tried.len())))
            .unwrap_or_default();
        let status = format!(
            "tried {}{total}, rejected {}",
            tuning.tried.len(),
            tuning.tried.len() - tuning.ranking().len()
        );
        let (best, seconds) = (
            tuning.best(),
            tuning.best().seconds.clone().unwrap_or_default(),
        );
        let detail = format!(
            "best so far {}: {}",
            units::time(seconds),
            report::variant(best, &tuning.tried[0])
        );
        if self.spinner.is_hidden() && self.logged.is_none_or(|it| it.elapsed() > LOG_INTERVAL) {
            self.logged = Some(Instant::now());
            terminal::line(format_args!("{status}; {detail}"));
        }
        terminal::update(&self.spinner, status, detail);
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.is_asked()
    }

    fn vet(&mut self, tuning: &Tuning, variant: &Tried) -> Option<String> {
        terminal::update(
            &self.spinner,
            "checking the fastest".into(),
            report::variant(variant, &tuning.tried[0]),
        );
        self.checker.as_mut()?.fault(tuning, variant)
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    launcher::keep_statuses();
    let (interrupt, start) = (Interrupt::watch()?, Instant::now());
    let capture = Capture::open(&arguments.launch)?;
    let sources = capture.sources()?;
    let mut session = Session {
        checker: sources
            .as_ref()
            .filter(|_| !arguments.no_check)
            .map(|it| Checker::new(&capture, it)),
        interrupt,
        spinner: terminal::spinner(format!(
            "running `{}` as it was captured",
            capture.launch.kernel
        )),
        logged: None,
    };
    let tuning = tune::tune(&capture, &arguments.request(), &mut session)?;
    drop(session.spinner);
    if let Some(difference) = &tuning.difference {
        terminal::note(format!(
            "variants are held to the original's output here, which is not the saved one: {difference}"
        ));
    }
    if let Some(gap) = session.checker.and_then(|it| it.gap) {
        terminal::note(format!(
            "the best variant gives the right output, but was not fully checked: {gap}"
        ));
    }
    let text = match arguments.json {
        true => report::json(&capture, &tuning),
        false => report::text(&capture, sources.as_ref(), &tuning, start.elapsed()),
    };
    findings::write(Output::stdout(), &text).map(|()| 0)
}
