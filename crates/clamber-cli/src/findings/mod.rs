//! What `check` and `lint` share: suppression files, report files, the summary and the exit status.

mod places;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clamber_report::{Collector, Report, Severity, Suppressions};

use crate::failure::{Failure, Result};
use crate::output::{Kind, Output, check_distinct};
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Write the findings to FILE as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write the findings to FILE as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,

    /// Leave out the findings, and accept the gaps, that FILE lists; may be repeated
    #[arg(long, value_name = "FILE")]
    suppressions: Vec<PathBuf>,

    /// Do not exit 67 if something went unchecked
    #[arg(long)]
    allow_unchecked: bool,

    /// Also report established idioms, such as a fenced lock
    #[arg(long)]
    pub strict: bool,

    /// The exit status if any finding is an error; 0 ignores findings
    #[arg(long, value_name = "N", default_value_t = 66)]
    error_exitcode: u8,
}

impl Options {
    /// An empty collector, with the suppression files read.
    pub fn collector(&self) -> Result<Collector> {
        let mut suppressions = Suppressions::default();
        if self.allow_unchecked {
            suppressions.accept_all_gaps();
        }
        for path in &self.suppressions {
            let name = path.to_string_lossy();
            let text =
                fs::read(path).map_err(|error| Failure::Input(format!("{name}: {error}")))?;
            suppressions
                .read(&name, &text)
                .map_err(|error| Failure::Input(error.to_string()))?;
        }
        Ok(Collector::new(suppressions))
    }

    /// All the files that are read.
    pub fn with_suppressions<'a>(
        &'a self,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Vec<&'a Path> {
        let suppressions = self.suppressions.iter().map(PathBuf::as_path);
        inputs.into_iter().chain(suppressions).collect()
    }

    /// Makes sure that the reports can be written, and would replace none of `inputs`.
    pub fn report_files<'a>(
        &'a self,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<ReportFiles> {
        check_distinct([("--report", &self.report), ("--sarif", &self.sarif)])?;
        let inputs = self.with_suppressions(inputs);
        let first_file = inputs.iter().find(|path| path.is_file()).or(inputs.first());
        let fallback = first_file
            .map(|path| path.display().to_string())
            .unwrap_or_default();
        let formats = [
            (&self.report, Format::Json),
            (&self.sarif, Format::Sarif { fallback }),
        ];
        let mut reports = ReportFiles::default();
        for (path, format) in formats {
            let Some(path) = path else { continue };
            match Output::create(path, format.kind(), &inputs)? {
                Output::File(..) => reports.files.push((path.clone(), format)),
                stream => reports.streams.push((stream, format)),
            }
        }
        Ok(reports)
    }

    /// The exit status, where it would be `otherwise` with no error and no gap.
    pub fn status(&self, report: &Report, otherwise: u8) -> u8 {
        if report.count(Severity::Error) > 0 && self.error_exitcode != 0 {
            self.error_exitcode
        } else if otherwise == 0 && report.has_open_gaps() {
            Report::GAP_STATUS
        } else {
            otherwise
        }
    }
}

enum Format {
    Json,
    /// `fallback` is the file for a finding that names none.
    Sarif {
        fallback: String,
    },
}

impl Format {
    fn kind(&self) -> Kind {
        match self {
            Self::Json => Kind::Report,
            Self::Sarif { .. } => Kind::Sarif,
        }
    }

    fn render(&self, report: &Report) -> String {
        match self {
            Self::Json => report.to_json(),
            Self::Sarif { fallback } => {
                let base = env::current_dir().unwrap_or_default();
                places::in_files(report, &base, fallback).to_sarif(&base)
            }
        }
    }
}

/// Where the reports go.
#[derive(Default)]
pub struct ReportFiles {
    /// Opened anew for each write, since a checked command may clear out their directory.
    files: Vec<(PathBuf, Format)>,
    /// Pipes and devices, which take one report only.
    streams: Vec<(Output, Format)>,
}

impl ReportFiles {
    pub fn use_stdout(&self) -> bool {
        (self.streams.iter()).any(|(stream, _)| matches!(stream, Output::Stdout(_)))
    }

    /// Writes the reports that can be replaced later.
    pub fn save_draft(&self, report: &Report) -> Result<()> {
        let outcomes = self.files.iter().map(|(path, format)| {
            write(
                Output::create(path, format.kind(), &[])?,
                &format.render(report),
            )
        });
        outcomes.fold(Ok(()), Result::and)
    }

    /// Writes all the reports. One that fails does not keep the other from being written.
    pub fn save(self, report: &Report) -> Result<()> {
        let files = self.save_draft(report);
        let streams = self.streams.into_iter();
        let outcomes = streams.map(|(stream, format)| write(stream, &format.render(report)));
        outcomes.fold(files, Result::and)
    }
}

/// A closed pipe is no failure here, and must not hide the status that the findings call for.
pub fn write(output: Output, text: &str) -> Result<()> {
    write_styled(output, text, clamber_report::Style::Plain)
}

/// As [`write`], for text that was rendered in `style`.
pub fn write_styled(mut output: Output, text: &str, style: clamber_report::Style) -> Result<()> {
    let written = output.write_styled(text.as_bytes(), style);
    match written.and_then(|()| output.commit()) {
        Err(Failure::ClosedPipe) => Ok(()),
        outcome => outcome,
    }
}

/// `checked` says what was looked at, as in "3 launches".
pub fn summarize(collector: &Collector, report: &Report, checked: &str) {
    for origin in collector.unused_suppressions() {
        terminal::note(format!("the suppression at {origin} matched nothing"));
    }
    if report.has_open_gaps() && report.count(Severity::Error) == 0 && report.failure.is_none() {
        terminal::note(
            "a gap fails the check; accept it with `--allow-unchecked`, or with \
             `unchecked kernel=PATTERN` in a suppression file",
        );
    }
    terminal::text(&report.summary(checked, terminal::style(&io::stderr())));
}
