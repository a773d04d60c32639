//! The files that a search writes. Each is opened before it starts, so that a bad path costs no time.

use std::path::{Path, PathBuf};

use clamber::evolve::{Model, Part, Search};
use clamber_formats::Dataset;

use super::plot;
use super::report::{part_name, predictions};
use crate::failure::{Failure, Result};
use crate::output::kind::{FIT_HEADER, WEIGHTED_FIT_HEADER};
use crate::output::{BLOCK, Kind, Output, check_distinct, header_line, identity, refusal};

#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub struct FileOptions {
    /// Save the front for `clamber predict`, as JSON
    #[arg(short = 'o', long, alias = "output", value_name = "FILE")]
    model: Option<PathBuf>,

    /// Draw the front, and the best formula's fit, as SVG
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Write each row's part, actual value and prediction, as CSV
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,

    /// Save the search every 30 seconds and at the end
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// Go on from a checkpoint of the same table, with its settings
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
}

pub struct Files {
    stdout: Output,
    /// Whether `stdout` was a terminal at the start. One that has hung up no longer says so.
    had_terminal: bool,
    model: Option<Output>,
    plot: Option<Output>,
    /// With the separator of its fields.
    predictions: Option<(Output, u8)>,
    checkpoint: Option<PathBuf>,
}

impl Files {
    pub fn create(options: &FileOptions, table: &Path) -> Result<Self> {
        let named = [
            ("--model", &options.model),
            ("--plot", &options.plot),
            ("--predictions", &options.predictions),
            ("--checkpoint", &options.checkpoint),
        ];
        for (option, path) in named {
            if path.as_deref().is_some_and(Output::is_stdout) {
                let cause = format!("{option} needs a file, since standard output has the result");
                return Err(Failure::Input(cause));
            }
        }
        check_distinct(named)?;
        // Only the next checkpoint may replace the one that is resumed.
        if let Some(path) = &options.checkpoint {
            if !matches!(
                Output::create(path, Kind::Checkpoint, &[table])?,
                Output::File(..)
            ) {
                return Err(refusal(path, "a checkpoint needs a regular file"));
            }
            let resumed = options.resume.as_deref().and_then(identity);
            if path.metadata().is_ok_and(|it| it.len() > 0) && identity(path) != resumed {
                let cause = "it exists; go on from it with --resume, or remove it to start afresh";
                return Err(refusal(path, cause));
            }
        }
        let inputs = Vec::from_iter([table].into_iter().chain(options.resume.as_deref()));
        let model = |path| Output::create(path, Kind::Model, &inputs);
        let predictions = |path| Output::for_table(path, &inputs);
        let plot = |path| Output::create(path, Kind::Plot, &inputs);
        let stdout = Output::stdout_apart_from(&inputs)?;
        Ok(Self {
            had_terminal: stdout.is_terminal(),
            stdout,
            model: options.model.as_deref().map(model).transpose()?,
            plot: options.plot.as_deref().map(plot).transpose()?,
            predictions: (options.predictions.as_deref().map(predictions)).transpose()?,
            checkpoint: options.checkpoint.clone(),
        })
    }

    /// Replaces the checkpoint, if one is wanted.
    pub fn save(&self, search: &Search) -> Result<()> {
        let Some(path) = &self.checkpoint else {
            return Ok(());
        };
        match Output::create(path, Kind::Checkpoint, &[]) {
            Ok(output) => output.write_whole(search.checkpoint().as_bytes()),
            // The path was good when the search began.
            Err(Failure::Input(cause)) => Err(Failure::System(cause)),
            Err(failure) => Err(failure),
        }
    }

    /// Prints `text`, writes every file that it can, and returns what went wrong with the others.
    pub fn write_results(
        self,
        text: &str,
        model: &Model,
        dataset: &Dataset,
        parts: &[Part],
    ) -> Vec<Failure> {
        let printed = self.stdout.write_whole(text.as_bytes());
        // A terminal that is gone is like a pipe that was closed.
        let mut outcomes = Vec::from_iter((!self.had_terminal).then_some(printed));
        outcomes.extend((self.model).map(|it| it.write_whole(model.to_json().as_bytes())));
        if self.predictions.is_some() || self.plot.is_some() {
            let rows = Rows {
                dataset,
                parts,
                predicted: predictions(&model.best().formula, dataset),
            };
            outcomes.extend((self.predictions).map(|(it, separator)| rows.write(it, separator)));
            let draw = |output: Output| output.write_whole(plot::draw(model, &rows)?.as_bytes());
            outcomes.extend(self.plot.map(draw));
        }
        outcomes.into_iter().filter_map(Result::err).collect()
    }
}

/// The table, and what the best formula makes of it.
pub struct Rows<'a> {
    pub dataset: &'a Dataset,
    pub parts: &'a [Part],
    pub predicted: Vec<f64>,
}

impl Rows<'_> {
    fn write(&self, mut output: Output, separator: u8) -> Result<()> {
        let weights = self.dataset.weights.as_ref();
        let columns = [&self.dataset.target.values, &self.predicted];
        let columns = Vec::from_iter(columns.into_iter().chain(weights));
        let header = weights.map_or(FIT_HEADER, |_| WEIGHTED_FIT_HEADER);
        let mut text = header_line(header, separator);
        for (row, number) in self.dataset.row_numbers().enumerate() {
            text.extend(itoa::Buffer::new().format(number).as_bytes());
            text.push(separator);
            text.extend(part_name(self.parts[row]).as_bytes());
            for values in &columns {
                text.push(separator);
                text.extend(ryu::Buffer::new().format(values[row]).as_bytes());
            }
            text.push(b'\n');
            if text.len() >= BLOCK {
                output.write(&text)?;
                text.clear();
            }
        }
        output.write_whole(&text)
    }
}
