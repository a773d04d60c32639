//! `clamber run`: runs a command with the layer in it, and does its builds in a pool of workers.

use std::fmt::Display;
use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use clamber_build::Limits;
use clamber_build::service::{self, Settings};
use clamber_cache::Cache;
use clamber_channel::{self as channel, Receiver};
use clamber_report::counted;

use crate::failure::{Failure, Result};
use crate::launcher::{self, Attachment, Child, Ending, Event, Pool, Program, Tool};
use crate::{terminal, values};

const TOOL: Tool = Tool("run");

const AFTER_HELP: &str = "\
The command runs unchanged. Builds from its threads, and builds with a callback, are done in
parallel, and all are cached.

Exit status: 125 if the command cannot be started or never loads OpenCL through a loader that
takes layers, and otherwise the command's own.

Examples:
  clamber run -- ./app input.dat
  clamber run -j 8 --stats -- python search.py";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// Do at most this many builds at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = values::count)]
    jobs: Option<NonZeroUsize>,

    /// Fail a build that takes longer than this [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    #[arg(allow_negative_numbers = true)]
    timeout: Option<Duration>,

    /// At the end, say how the builds were done
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    program: Program,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    Cache::configured_limit().map_err(Failure::Input)?;
    launcher::keep_statuses();
    // No build that would have succeeded natively may fail, unless the user says so.
    let limits = Limits {
        count: arguments
            .jobs
            .map_or_else(|| Limits::default().count, NonZeroUsize::get),
        timeout: arguments.timeout.unwrap_or(Duration::MAX),
        memory: u64::MAX,
    };

    let program = &arguments.program;
    let mut command = program.command();

    let attachment = Attachment::new(TOOL, &mut command).map_err(cannot_prepare)?;
    let settings = Settings {
        directory: attachment.directory().to_owned(),
        workers: limits.count,
        has_timeout: arguments.timeout.is_some(),
        counts_builds: arguments.stats,
    };
    let pool = Pool::new(TOOL, &settings, &mut command).map_err(cannot_prepare)?;
    let receiver = Receiver::start(TOOL.0, Some(attachment.directory()));
    let mut receiver = receiver.map_err(cannot_prepare)?;
    command.envs([receiver.variable()]);

    let mut child = program.start(command)?;
    let server = pool.serve(limits).map_err(cannot_prepare)?;
    let mut tally = Tally::default();
    let ending = watch(&mut child, &mut receiver, &mut tally)
        .map_err(|error| program.cannot("watch", error))?;

    server.workers.wait_for_cancelled();
    program.note_signal(ending);
    if arguments.stats {
        terminal::text(&tally.summary(server.workers.started()));
        if let Some(reason) = server.refusal() {
            terminal::note(reason);
        }
    }
    // A command that failed before it reached OpenCL is better described by its own status.
    if !tally.is_attached && ending.status() == 0 {
        let advice = attachment.advice();
        let message = format!("no process of the command loaded Clamber's layer. {advice}");
        return Err(Failure::Launch(message));
    }
    Ok(ending.status())
}

fn cannot_prepare(error: impl Display) -> Failure {
    Failure::Launch(format!("cannot set up parallel builds: {error}"))
}

/// Processes that the command leaves behind are not waited for. They go on to build natively.
fn watch(child: &mut Child, receiver: &mut Receiver, tally: &mut Tally) -> io::Result<Ending> {
    loop {
        let event = child.next_event()?;
        receiver.drain(|event| {
            if let channel::Event::Message(_, json) = event
                && let Ok(event) = serde_json::from_slice(json)
            {
                tally.add(event);
            }
        });
        if let Event::Ended(ending) = event {
            return Ok(ending);
        }
    }
}

#[derive(Default)]
struct Tally {
    is_attached: bool,
    cached: u64,
    compiled: u64,
    native: u64,
    lost: u64,
}

impl Tally {
    fn add(&mut self, event: service::Event) {
        match event {
            service::Event::Attached => self.is_attached = true,
            service::Event::Cached => self.cached += 1,
            service::Event::Compiled => self.compiled += 1,
            service::Event::Native => self.native += 1,
            service::Event::Lost => self.lost += 1,
        }
    }

    fn summary(&self, workers: usize) -> String {
        let Self {
            cached,
            compiled,
            native,
            lost,
            ..
        } = self;
        format!(
            "{}: {cached} from the cache, {compiled} in workers, {native} in the program, \
             {lost} lost; {} started\n",
            counted(cached + compiled + native + lost, "build", "builds"),
            counted(workers as u64, "worker", "workers"),
        )
    }
}
