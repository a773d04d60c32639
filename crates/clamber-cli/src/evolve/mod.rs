//! `clamber evolve`, and `clamber predict` for the models that it saves.

mod files;
mod fit;
mod limits;
mod plot;
pub mod predict;
mod report;
mod search;
mod settings;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clamber::evolve::{Data, EvolveError, Search};
use clamber_formats::{Columns, Dataset, Selection, shown_name};
use clamber_report::decode;

use crate::devices::DeviceChoice;
use crate::failure::{Failure, Result};
use crate::interrupt::Interrupt;
use crate::table_options::TableArguments;
use crate::terminal;
use files::{FileOptions, Files};
use limits::Limits;
use report::{Export, Report};
use settings::SettingOptions;

const AFTER_HELP: &str = "\
Prints the front of size against error, and the formula that the validation rows chose.
Ctrl-C ends the search early and keeps its result.

Examples:
  clamber evolve samples/pendulum.csv --target \"Period (s)\"
  clamber evolve trials.csv --target yield --ignore date --time 120 -o model.json --plot fit.svg
  clamber evolve trials.csv --target yield --operators '+,-,*,/,sqrt' --generations 200 --json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
pub struct Arguments {
    /// The table to learn from: CSV, TSV, text or .xlsx; - is standard input
    table: PathBuf,

    /// The column to predict, by name or by number from 0
    #[arg(long, value_name = "COLUMN")]
    target: Columns,

    /// The columns to predict it from, as in mass,speed or 0-3 [default: all others but ids]
    #[arg(long, value_name = "LIST")]
    columns: Vec<Columns>,

    /// Columns to leave out
    #[arg(long, value_name = "LIST")]
    ignore: Vec<Columns>,

    /// The column that says how much each row counts
    #[arg(long, value_name = "COLUMN")]
    weights: Option<Columns>,

    /// Leave out rows with a missing value, which are otherwise an error
    #[arg(long)]
    skip_missing: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Print only the best formula, in this notation
    #[arg(long, value_enum, value_name = "NOTATION", conflicts_with = "json")]
    export: Option<Export>,

    #[command(flatten)]
    device: DeviceChoice,

    #[command(flatten)]
    limits: Limits,

    #[command(flatten)]
    settings: SettingOptions,

    #[command(flatten)]
    files: FileOptions,

    #[command(flatten)]
    reading: TableArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let started = Instant::now();
    let interrupt = Interrupt::watch()?;
    // Starting a driver is slow, so everything that can be checked without one comes first.
    let files = Files::create(&arguments.files, &arguments.table)?;
    let resumed = arguments.files.resume.as_deref();
    let checkpoint = (resumed.map(|path| read_stored(path, "a checkpoint"))).transpose()?;
    let dataset = read_table(arguments)?;

    interrupt.defer();
    let spinner = terminal::spinner("building kernels".to_owned());
    let device = arguments.device.open()?;
    let mut search = {
        let data = to_data(&dataset);
        let search = match &checkpoint {
            Some(checkpoint) => Search::resume(&device, &data, checkpoint),
            None => Search::new(&device, &data, &arguments.settings.settings()),
        };
        search.map_err(|error| match (&error, resumed) {
            (EvolveError::Data(_), _) => in_file(shown_name(&arguments.table), error),
            (EvolveError::Stored(_), Some(path)) => in_file(path, error),
            _ => error.into(),
        })?
    };
    if let Some(path) = resumed {
        arguments.settings.check_agree(search.settings(), path)?;
    }
    let watch = search::Watch {
        limits: &arguments.limits,
        dataset: &dataset,
        started,
        interrupt,
        spinner,
    };
    let (stop, mut failures) = watch.run(&mut search, &files)?;

    // From here on a failure is kept for the end, so that it costs none of the other results.
    let model = search.model();
    drop(watch);
    let report = Report {
        model: &model,
        search: &search,
        skipped_rows: dataset.skipped.len(),
        seconds: started.elapsed().as_secs_f64(),
        stop,
        device: &device.info().name,
    };
    terminal::note(report.summary());
    if model.best().validation.is_none() {
        terminal::note(
            "no rows validate, so the training rows chose, and may flatter their choice; \
             by default, rows are held out only if ten or more differ",
        );
    }
    let text = match arguments.export {
        Some(export) => export.write(&model, model.best()),
        None if arguments.json => report.json(),
        None => report.text(),
    };
    failures.extend(files.write_results(&text, &model, &dataset, search.parts()));

    failures.retain(|failure| !matches!(failure, Failure::ClosedPipe));
    let last = failures.pop();
    for failure in failures {
        failure.report();
    }
    last.map_or(Ok(()), Err)
}

fn read_table(arguments: &Arguments) -> Result<Dataset> {
    let selection = Selection {
        target: &arguments.target,
        weights: arguments.weights.as_ref(),
        inputs: &arguments.columns,
        ignored: &arguments.ignore,
        skips_missing: arguments.skip_missing,
    };
    let path = shown_name(&arguments.table);
    let spinner = terminal::spinner(format!("reading {}", path.display()));
    let dataset = Dataset::read(&arguments.table, &arguments.reading.options(), selection)?;
    drop(spinner);
    for note in &dataset.notes {
        terminal::note(format_args!("{}: {note}", path.display()));
    }
    Ok(dataset)
}

fn to_data(dataset: &Dataset) -> Data {
    let mut data = Data::new(&dataset.target.name, &*dataset.target.values);
    for column in &dataset.inputs {
        data = data.column(&column.name, &*column.values);
    }
    match &dataset.weights {
        Some(weights) => data.weights(&**weights),
        None => data,
    }
}

/// Reads a JSON file. A table given in its place is refused unread, however large it is.
fn read_stored(path: &Path, what: &str) -> Result<String> {
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        if !decode(file.fill_buf()?).trim_start().starts_with('{') {
            let cause = format!("this is not {what} saved by `clamber evolve`");
            return Err(std::io::Error::other(cause));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(decode(&bytes).into_owned())
    };
    read().map_err(|error| in_file(path, error))
}

fn in_file(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("{}: {cause}", path.display()))
}
