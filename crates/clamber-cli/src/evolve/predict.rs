//! `clamber predict`.

use std::path::{Path, PathBuf};

use clamber::evolve::{Entry, Formula, Model};
use clamber_formats::{Cell, NumericTable, quoted, shown_name};

use super::fit::Fit;
use super::report::{Export, show_r2};
use super::{in_file, read_stored};
use crate::failure::Result;
use crate::output::kind::PREDICTIONS_HEADER;
use crate::output::{Kind, Output, STANDARD, header_line};
use crate::table_options::TableArguments;
use crate::terminal;

/// How many rows are held at once.
const BATCH: usize = 1 << 14;

const AFTER_HELP: &str = "\
Prints CSV with the columns row and predicted, one line for each row of the table. Columns are
matched by name, and only those in the formula are needed. No OpenCL device is used.

Examples:
  clamber predict model.json new.csv -o predicted.csv
  clamber predict model.json --size 9 --export latex";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// A model saved by `clamber evolve -o`
    model: PathBuf,

    /// The rows to predict: CSV, TSV, text or .xlsx; - is standard input
    #[arg(required_unless_present = "export")]
    table: Option<PathBuf>,

    /// Use the front's formula of this size [default: the best]
    #[arg(long, value_name = "N")]
    size: Option<usize>,

    /// Print the formula in this notation, and predict nothing
    #[arg(long, value_enum, value_name = "NOTATION", conflicts_with = "table")]
    export: Option<Export>,

    /// Write to FILE; predictions have tabs if it ends in .tsv
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    reading: TableArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &*arguments.model;
    let model = Model::from_json(&read_stored(path, "a model")?);
    let model = model.map_err(|error| in_file(path, error))?;
    let entry = choose(&model, arguments.size).map_err(|cause| in_file(path, cause))?;
    let destination = arguments.output.as_deref().unwrap_or(Path::new(STANDARD));
    match (&arguments.table, arguments.export) {
        (Some(table), _) => {
            let (output, separator) = Output::for_table(destination, &[path, table])?;
            let rows = NumericTable::open(table, &arguments.reading.options(), model.columns())?;
            let notes = predict(&model, &entry.formula, rows, output, separator)?;
            for note in notes {
                terminal::note(format_args!("{}: {note}", shown_name(table).display()));
            }
            Ok(())
        }
        (None, export) => {
            let export = export.unwrap_or(Export::Sympy);
            let kind = Kind::Export(export.notation(), Box::new(model.clone()));
            let output = Output::create(destination, kind, &[path])?;
            output.write_whole(export.write(&model, entry).as_bytes())
        }
    }
}

fn choose(model: &Model, size: Option<usize>) -> Result<&Entry, String> {
    let Some(size) = size else {
        return Ok(model.best());
    };
    let mut front = model.front().iter();
    let sizes = front.clone().map(|entry| entry.formula.size().to_string());
    (front.find(|entry| entry.formula.size() == size)).ok_or_else(|| {
        let sizes = Vec::from_iter(sizes).join(", ");
        format!("no formula has size {size}; the sizes are {sizes}")
    })
}

/// Where the table has what the model needs.
struct Places {
    /// Each of the formula's columns, and its place in the table.
    inputs: Vec<(usize, usize)>,
    target: Option<usize>,
}

impl Places {
    fn find(model: &Model, formula: &Formula, table: &NumericTable) -> Result<Self> {
        let find = |name: &str| {
            let place = table.find(name)?;
            let found = &table.names()[place];
            // A model of `m` and `M` must not take one for the other.
            if found != name && (model.columns().contains(found) || found == model.target()) {
                return Err(table.error(format!("no column is named {}", quoted(name))));
            }
            Ok(place)
        };
        let input = |column: usize| Ok((column, find(&model.columns()[column])?));
        let inputs = (formula.columns().into_iter().map(input)).collect::<Result<Vec<_>>>()?;
        // If a column were missing, those after it would be matched to the wrong names.
        if !table.has_header() && model.columns().iter().any(|name| find(name).is_err()) {
            let cause = "without a header, every column must be where it was for the search";
            return Err(table.error(cause.to_owned()).into());
        }
        let target = find(model.target()).ok();
        Ok(Self { inputs, target })
    }
}

/// Rows of one kind: how many, and the line of the first.
#[derive(Default)]
struct Tally(Option<(u64, u64)>);

impl Tally {
    fn add(&mut self, line: u64) {
        self.0.get_or_insert((0, line)).0 += 1;
    }

    fn note(&self, what: &str) -> Option<String> {
        (self.0).map(|(count, line)| format!("{what} in {count} row(s), the first on line {line}"))
    }
}

struct Row {
    line: u64,
    is_whole: bool,
    actual: Option<f64>,
}

/// Writes the predictions, and returns notes on them.
fn predict(
    model: &Model,
    formula: &Formula,
    mut table: NumericTable,
    mut output: Output,
    separator: u8,
) -> Result<Vec<String>> {
    let places = Places::find(model, formula, &table)?;
    let mut columns = vec![Vec::new(); model.columns().len()];
    let (mut incomplete, mut undefined) = (Tally::default(), Tally::default());
    let (mut fit, mut scored, mut written) = (Fit::default(), 0u64, 0u64);
    let mut text = header_line(PREDICTIONS_HEADER, separator);
    loop {
        let rows = read_batch(&mut table, &places, &mut columns)?;
        for (row, value) in rows.iter().zip(formula.evaluate(&columns, rows.len())?) {
            // Some operators make a number of NaN, as a power of 0 does.
            let value = if row.is_whole { value } else { f64::NAN };
            if !row.is_whole {
                incomplete.add(row.line);
            } else if !value.is_finite() {
                undefined.add(row.line);
            } else if let Some(actual) = row.actual {
                fit.add(actual, value, 1.0);
                scored += 1;
            }
            text.extend(itoa::Buffer::new().format(written).as_bytes());
            text.push(separator);
            text.extend(ryu::Buffer::new().format(value).as_bytes());
            text.push(b'\n');
            written += 1;
        }
        if rows.len() < BATCH {
            break;
        }
        output.write(&text)?;
        text.clear();
    }
    let mut notes = table.finish()?;
    output.write_whole(&text)?;
    notes.extend(incomplete.note("a value is missing, so the prediction is NaN,"));
    notes.extend(undefined.note("the formula has no finite value"));
    notes.extend(fit.r2().map(|r2| {
        let (r2, target) = (show_r2(Some(r2)), quoted(model.target()));
        format!("R² is {r2} against {target}, over {scored} of {written} rows")
    }));
    Ok(notes)
}

fn read_batch(
    table: &mut NumericTable,
    places: &Places,
    columns: &mut [Vec<f64>],
) -> Result<Vec<Row>> {
    columns.iter_mut().for_each(Vec::clear);
    let mut rows = Vec::new();
    while rows.len() < BATCH && table.advance()? {
        let mut is_whole = true;
        for &(column, place) in &places.inputs {
            columns[column].push(match table.cell(place)? {
                Cell::Number(value) => value,
                Cell::Missing => {
                    is_whole = false;
                    f64::NAN
                }
                Cell::Text => {
                    return Err(table.refuse_text(place, "the formula cannot use it").into());
                }
            });
        }
        let actual = match places.target.map(|place| table.cell(place)) {
            Some(Ok(Cell::Number(value))) => Some(value),
            _ => None,
        };
        rows.push(Row {
            line: table.line(),
            is_whole,
            actual,
        });
    }
    Ok(rows)
}
