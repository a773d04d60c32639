//! Everything that goes to standard error. A failure to write there never stops a command.
//!
//! None of it is data, and a log is later read on a terminal too, so all of it is made [`visible`].

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use clamber_report::Style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::visible::visible;

pub fn note(message: impl Display) {
    line(format_args!("note: {message}"));
}

pub fn error(message: impl Display) {
    line(format_args!("error: {message}"));
}

pub fn line(message: impl Display) {
    write(&format!("{message}\n"), Style::Plain);
}

/// Whole lines of a report that was rendered in the [`style`] of standard error.
pub fn text(lines: &str) {
    write(lines, style(&io::stderr()));
}

/// Writes in one call, so that another process's output cannot come between the lines.
fn write(lines: &str, style: Style) {
    let _ = io::stderr().write_all(visible(lines, style).as_bytes());
}

/// Colours on a terminal, subject to `NO_COLOR` and its kin.
pub fn style(stream: &impl RawStream) -> Style {
    match AutoStream::choice(stream) {
        ColorChoice::Never => Style::Plain,
        _ => Style::Coloured,
    }
}

/// Shows that work of unknown length is going on, until dropped. Drawn only on a terminal.
pub fn spinner(activity: String) -> ProgressBar {
    show(ProgressBar::new_spinner(), "{spinner} {wide_msg}", activity)
}

/// Shows how many of `total` items are done, until dropped. Drawn only on a terminal.
pub fn progress(activity: String, total: usize) -> ProgressBar {
    let template = "{spinner} {msg} {wide_bar} {human_pos}/{human_len}, {eta} left";
    show(ProgressBar::new(total as u64), template, activity)
}

/// Gives a spinner a status, and under it a detail that is cut to the terminal's width.
pub fn update(spinner: &ProgressBar, status: String, detail: String) {
    spinner.set_style(layout("{spinner} {prefix}\n  {wide_msg}"));
    spinner.set_prefix(visible(&status, Style::Plain));
    spinner.set_message(visible(&detail, Style::Plain));
}

fn layout(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates above are valid")
}

fn show(bar: ProgressBar, template: &str, activity: String) -> ProgressBar {
    let bar = bar
        .with_style(layout(template))
        .with_message(visible(&activity, Style::Plain))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
