//! Findings from messages to text, JSON and SARIF.

mod collecting;
mod formats;
mod fuzz;
mod suppressing;
mod text;

use clamber_report::{Collector, Finding, Kind, Location, Message, Report};

/// The place where `part` first occurs in `source`.
fn place(file: &str, line: u32, source: &str, part: &str) -> Location {
    let before = &source[..source.find(part).unwrap()];
    Location {
        file: file.to_owned(),
        line,
        column: before.chars().count() as u32 + 1,
        length: part.chars().count() as u32,
        source: source.to_owned(),
        label: String::new(),
    }
}

fn race() -> Finding {
    let write = place(
        "/src/app/scan.cl",
        12,
        "    out[id + 1] = sum;",
        "out[id + 1]",
    );
    let read = place("/opt/my lib/tile.h", 140, "  return p[i];", "p[i]");
    let help = "put `barrier(CLK_GLOBAL_MEM_FENCE)` between the two";
    let finding = Finding::error(Kind::DataRace, "data race on `out`", help)
        .in_kernel("scan_tiles")
        .at(write.labelled("work-item 3 writes here"))
        .at(read.labelled("work-item 4 reads here"))
        .note("both use `out[4]`");
    Finding {
        count: 255,
        ..finding
    }
}

fn warning() -> Finding {
    let call = place("<source 1>", 3, "fill(totals, n);", "totals");
    let message = "`long *` is passed as `int *`";
    Finding::error(Kind::CompilerWarning, message, "make the types agree")
        .warning_if(true)
        .at(call)
}

fn failed_call() -> Finding {
    let help = "choose a local size that divides {100}";
    Finding::error(Kind::ApiError, "clEnqueueNDRangeKernel failed", help)
        .note("the global size is 100\nthe local size is 32")
}

fn started(kernel: &str) -> Message {
    let kernel = kernel.to_owned();
    Message::Started { kernel }
}

fn checked(kernel: &str) -> Message {
    let kernel = kernel.to_owned();
    Message::Checked { kernel }
}

fn unchecked(kernel: &str, reason: &str) -> Message {
    let (kernel, reason) = (kernel.to_owned(), reason.to_owned());
    Message::Unchecked {
        kernel,
        reason,
        text: None,
    }
}

fn collect(messages: impl IntoIterator<Item = Message>) -> Report {
    let mut collector = Collector::default();
    for message in messages {
        collector.add(message);
    }
    collector.report()
}

/// A run with something of every sort in it.
fn eventful_report() -> Report {
    let binary = "its program was loaded as a binary";
    collect([
        Message::Finding(warning()),
        started("scan_tiles"),
        Message::Finding(race()),
        checked("scan_tiles"),
        Message::Finding(failed_call()),
        unchecked("blur", binary),
        unchecked("blur", binary),
        unchecked("sharpen", binary),
        started("search"),
    ])
}
