//! `clamber profile`: runs a command with the layer in it, and says where its time went.

use std::io::{self, BufWriter};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clamber_channel::Event;
use clamber_profile::{Analysis, Trace, event};
use nix::time::ClockId;

use crate::failure::{Failure, Result};
use crate::launcher::{self, Attachment, Observer, Program, Tool, Watch};
use crate::output::{Kind, Output, check_distinct};
use crate::{findings, terminal};

const TOOL: Tool = Tool("profile");

const AFTER_HELP: &str = "\
The command runs unchanged, on its own device. The summary and the advice go to standard error.

Exit status: 125 if the command cannot be started or watched, and otherwise the command's own.

Examples:
  clamber profile -- python search.py
  clamber profile --report report.json --trace trace.json -- ./app input.dat";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// Write the figures and the advice to FILE as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write a timeline to FILE, as JSON that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    #[command(flatten)]
    program: Program,
}

impl Arguments {
    /// The report and the trace, opened before the run so that a bad name does not waste it.
    fn outputs(&self) -> Result<(Option<Output>, Option<Output>)> {
        check_distinct([("--report", &self.report), ("--trace", &self.trace)])?;
        let inputs = Vec::from_iter(self.program.inputs());
        let open = |path: &Option<PathBuf>, kind| {
            let output = path
                .as_deref()
                .map(|path| Output::create(path, kind, &inputs));
            output.transpose()
        };
        Ok((
            open(&self.report, Kind::Report)?,
            open(&self.trace, Kind::Trace)?,
        ))
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    launcher::keep_statuses();
    let (report_file, trace_file) = arguments.outputs()?;
    let mut trace_file = trace_file.map(|output| BufWriter::with_capacity(1 << 16, Bytes(output)));

    let program = &arguments.program;
    let mut command = program.command();

    let cannot_prepare = |error| Failure::Launch(format!("cannot set up the profiler: {error}"));
    let attachment = Attachment::new(TOOL, &mut command).map_err(cannot_prepare)?;
    let watch = Watch::new(TOOL, &attachment, &mut command).map_err(cannot_prepare)?;

    let origin = ClockId::CLOCK_MONOTONIC.now();
    let origin = Duration::from(origin.map_err(|error| cannot_prepare(error.into()))?);
    let trace = (trace_file.as_mut()).map(|file| Trace::new(file, origin.as_nanos() as u64));
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut analysis = Analysis::new(cores as u64, trace);

    let started = Instant::now();
    let (ending, ended) = (watch.follow(program.start(command)?, &mut analysis))
        .map_err(|error| program.cannot("watch", error))?;
    let (outcome, trace) = analysis.finish(ended - started);

    // First, since writing to standard error can block.
    let traced = trace.map_or(Ok(()), Trace::finish);
    let traced = trace_file.map_or(Ok(()), |file| commit(file, traced));
    let reported = report_file.map_or(Ok(()), |file| findings::write(file, &outcome.to_json()));
    program.note_signal(ending);
    let was_attached = outcome.profile.processes > 0;
    if was_attached {
        terminal::text(&format!(
            "\n{}",
            outcome.to_text(terminal::style(&io::stderr()))
        ));
    }
    if let Err(Failure::Input(message) | Failure::System(message)) = reported.and(traced) {
        return Err(Failure::Launch(message));
    }
    if !was_attached {
        let message = format!("nothing was profiled. {}", attachment.advice());
        // A command that failed before it reached OpenCL is better described by its own status.
        match ending.status() {
            0 => return Err(Failure::Launch(message)),
            _ => terminal::note("nothing was profiled: the command ended before it used OpenCL"),
        }
    }
    Ok(ending.status())
}

impl Observer for Analysis<'_> {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(process, bytes) => self.add(process, event::Event::decode(bytes)),
            Event::Ended(process) => self.end_process(process),
            Event::Gap(reason) => self.add_gap(reason),
        }
    }

    fn is_busy(&self) -> bool {
        self.has_running_command()
    }

    fn outlived_request(&mut self, may_kill: bool) {
        if may_kill {
            terminal::note("the device is still busy; interrupt again to kill the command");
        }
    }
}

/// An [`Output`] for writers that know only `std::io`.
struct Bytes(Output);

impl io::Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Ok(()) | Err(Failure::ClosedPipe) => Ok(bytes.len()),
            Err(Failure::Input(why) | Failure::System(why) | Failure::Launch(why)) => {
                Err(io::Error::other(why))
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives a trace its name, if all of it was written.
fn commit(file: BufWriter<Bytes>, written: io::Result<()>) -> Result<()> {
    written.map_err(|error| Failure::System(error.to_string()))?;
    let (Bytes(output), _nothing_buffered) = file.into_parts();
    output.commit()
}
