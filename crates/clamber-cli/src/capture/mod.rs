//! `clamber capture`: runs a command with the layer in it, and keeps the launches that it saves.

mod keeper;
mod observer;

use std::path::PathBuf;

use clamber_cache::Cache;
use clamber_capture::Purpose;
use clamber_report::{Report, counted, units};
pub use keeper::{Keeper, Limit, decode};
use observer::Capturing;

use crate::failure::{Failure, Result};
use crate::launcher::{self, Launches, Program};
use crate::terminal;

const AFTER_HELP: &str = "\
The command runs unchanged, on its own device. Without --launch-count, each kernel's first launch is
saved. Each goes in a folder DIRECTORY/NUMBER-KERNEL, for `clamber replay` and `clamber tune`.

Exit status: 125 if the command cannot be started or watched, 67 if it succeeded but a chosen launch
could not be saved or none was chosen, and otherwise the command's own.

Examples:
  clamber capture -o captures -- python search.py
  clamber capture --kernel 'blur_*' --launch-skip 10 --launch-count 2 -o captures -- ./app";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The directory for the captures; any that it has already are kept
    #[arg(short, long, value_name = "DIRECTORY")]
    output: PathBuf,

    #[command(flatten)]
    launches: Launches,

    #[command(flatten)]
    limit: Limit,

    #[command(flatten)]
    program: Program,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    Cache::configured_limit().map_err(Failure::Input)?;
    launcher::keep_statuses();
    let (program, selection) = (&arguments.program, arguments.launches.selection());
    let keeper = Keeper::open(&arguments.output, &arguments.limit)?;
    let mut command = program.command();
    let (attachment, watch) = keeper.attach(Purpose::Keep, selection.clone(), &mut command)?;

    let mut capturing = Capturing::new(keeper, selection);
    let (ending, _) = (watch.follow(program.start(command)?, &mut capturing))
        .map_err(|error| program.cannot("watch", error))?;
    program.note_signal(ending);
    if !capturing.is_attached {
        // A command that failed before it reached OpenCL is better described by its own status.
        return match ending.status() {
            0 => Err(Failure::Launch(format!(
                "nothing was captured. {}",
                attachment.advice()
            ))),
            status => Ok(status),
        };
    }
    let summary = capturing.finish(ending, program.failure(ending));
    for gap in &summary.gaps {
        terminal::line(format_args!("not captured: {gap}"));
    }
    let launches = counted(summary.kept.len() as u64, "launch", "launches");
    let (bytes, directory) = (units::bytes(summary.bytes), arguments.output.display());
    terminal::line(format_args!(
        "clamber: captured {launches} in {directory}, with {bytes}"
    ));
    Ok(match ending.status() {
        0 if !summary.gaps.is_empty() => Report::GAP_STATUS,
        status => status,
    })
}
