//! `clamber lint`.

use std::io;
use std::path::{Path, PathBuf};

use clamber_clc::check_options;
use clamber_instrument::{Clang, Source};
use clamber_report::{Message, Settings, counted, decode};
use clamber_runtime::internal::HEADERS;

use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::{findings, sources, terminal};

const AFTER_HELP: &str = "\
Needs clang, and no OpenCL driver. Most races and bad accesses show only in a run: see `clamber check`.

Exit status: 66 if any finding is an error, and otherwise 67 if a kernel could not be analysed.

Examples:
  clamber lint kernels/*.cl
  clamber lint blur.cl -D RADIUS=4 -I include --sarif lint.sarif";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// OpenCL C files, each a program of its own
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Define a macro; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Look for included files in DIRECTORY, and then beside FILE; may be repeated
    #[arg(short = 'I', value_name = "DIRECTORY")]
    includes: Vec<String>,

    /// Further build options, as for clBuildProgram
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<String>,

    #[command(flatten)]
    findings: findings::Options,
}

impl Arguments {
    fn source(&self, path: &Path) -> Result<Source> {
        let bytes = sources::read(path)?;
        let mut options = Vec::new();
        options.extend(self.defines.iter().map(|define| option("-D", define)));
        options.extend(self.includes.iter().map(|include| option("-I", include)));
        options.extend(self.options.clone());
        options.push(option("-I", &sources::beside(path).to_string_lossy()));
        Ok(Source {
            name: path.to_string_lossy().into_owned(),
            text: decode(&bytes).into_owned(),
            options: options.join(" "),
            headers: (HEADERS.iter())
                .map(|header| (header.name.into(), header.text.into()))
                .collect(),
            preprocessed: None,
        })
    }
}

fn option(flag: &str, value: &str) -> String {
    let quoted = shlex::try_quote(value).expect("a command's arguments hold no NUL");
    format!("{flag} {quoted}")
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    check_options(arguments.options.as_slice()).map_err(Failure::Input)?;
    let files = arguments.files.iter().map(PathBuf::as_path);
    let sources = files.clone().map(|path| arguments.source(path));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let mut collector = arguments.findings.collector()?;
    let reports = arguments.findings.report_files(files.clone())?;
    let stdout = Output::stdout_apart_from(&arguments.findings.with_suppressions(files))?;
    let clang = Clang::find().map_err(|error| Failure::System(error.to_string()))?;
    let settings = Settings {
        strict: arguments.findings.strict,
        ..Settings::default()
    };

    let mut checked = 0;
    for source in &sources {
        match clamber_instrument::lint(&clang, source, &settings) {
            Ok(outcome) => {
                checked += 1;
                for finding in outcome.findings {
                    collector.add(Message::Finding(finding));
                }
                for (kernel, gap) in outcome.gaps {
                    collector.add_kernel_gap(&kernel, format!("{}: {gap}", source.name));
                }
            }
            Err(error) => collector.add_gap(format!("{}: {error}", source.name)),
        }
    }

    let unparsed = sources.len() as u64 - checked;
    if unparsed > 0 {
        let files = counted(unparsed, "file", "files");
        collector.fail(format!("{files} could not be parsed"));
    }
    let report = collector.report();
    if !reports.use_stdout() {
        let style = terminal::style(&io::stdout());
        let texts = report.findings.iter().map(|it| it.to_text(style) + "\n");
        findings::write_styled(stdout, &texts.collect::<String>(), style)?;
    }
    findings::summarize(&collector, &report, &counted(checked, "file", "files"));
    reports.save(&report)?;
    if let Some(failure) = report.failure {
        return Err(Failure::Input(failure));
    }
    Ok(arguments.findings.status(&report, 0))
}
