//! Points from the columns of a table.

use std::path::Path;

use super::{Coordinates, Points};
use crate::columns::{self, Columns, words_of};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::table::{Cell, NumericTable, TableOptions, counts_rows, even_step, integer};

/// What scikit-learn, PMLB and Kaggle call the column that is to be predicted.
const TARGETS: [&str; 3] = ["label", "class", "target"];

/// What may stand for z.
const HEIGHTS: [&str; 7] = [
    "elevation",
    "elev",
    "height",
    "h",
    "altitude",
    "alt",
    "depth",
];

/// Without `columns`, the coordinates are those that the header calls x, y and z, or else the first
/// `most` columns that are no ids. A point with a missing value keeps its row, with NaN.
pub(super) fn read(
    input: Input,
    path: &Path,
    options: &TableOptions,
    columns: Option<&Columns>,
    most: usize,
) -> Result<Points> {
    let sought = columns
        .map(Columns::names)
        .filter(|names| !names.is_empty());
    let sought = sought.unwrap_or_else(|| ["x", "y", "id"].map(String::from).into());
    let mut table = NumericTable::new(input, path, options, &sought)?;
    let names = &table.layout().names;
    let (picked, note) = match columns {
        Some(columns) => (columns.resolve(table.names().len(), names)?, None),
        None => match axes(&table)? {
            Some(axes) => (axes, None),
            None => unnamed(&mut table, most)?,
        },
    };
    if options.header.is_none() {
        check_first_row(&table, &picked)?;
    }
    let mut values = Vec::new();
    while table.advance()? {
        for &column in &picked {
            values.push(match table.cell(column)? {
                Cell::Number(value) => value,
                Cell::Missing => f64::NAN,
                Cell::Text => {
                    return Err(table.refuse_text(column, "pick the coordinates with --columns"));
                }
            });
        }
    }
    let mut points = Points::new(Coordinates::F64(values), &picked, &table.layout().names);
    points.notes = table.finish()?;
    points.notes.extend(note);
    Ok(points)
}

/// The columns x, y and, if there is one, z. A unit may follow a name, as in `x (m)`.
fn axes(table: &NumericTable) -> Result<Option<Vec<usize>>> {
    let layout = table.layout();
    let bare = |name: &String| name.split(['(', '[']).next().unwrap_or(name).to_owned();
    let names = Vec::from_iter(layout.names.iter().map(bare));
    let find = |axis| columns::find(&names, axis).map_err(|it| it.with_remark("use --columns"));
    let mut axes = Vec::from_iter(
        [find("x")?, find("y")?, find("z")?]
            .into_iter()
            .map_while(|it| it),
    );
    let mut others = layout
        .numeric
        .iter()
        .filter(|it| !axes.contains(it) && !layout.is_id(**it));
    let says = |column: usize, words: &[&str]| {
        words_of(&names[column])
            .iter()
            .any(|it| words.contains(&&**it))
    };
    let has = |axis| (0..names.len()).any(|it| says(it, &[axis]));
    let open = match (&layout.header, axes.len()) {
        (None, _) | (_, 3) => None,
        // A comment such as `# x y plane` may be prose.
        (Some(header), 2) => others.find(|&&it| header.is_comment || says(it, &HEIGHTS)),
        // Beside `pos_x` and `pos_y`, another column may be no coordinate.
        _ => others
            .find(|&&it| !says(it, &["x", "y", "z"]))
            .filter(|_| has("x") && has("y")),
    };
    if let (Some(&column), Some(header)) = (open, &layout.header) {
        let label = table.label(column);
        let cause =
            format!("{label} could be a coordinate beside x and y; pick them with --columns");
        return Err(Error::at(header.line, cause));
    }
    axes.sort_unstable();
    Ok(Some(axes).filter(|it| it.len() > 1))
}

fn unnamed(table: &mut NumericTable, most: usize) -> Result<(Vec<usize>, Option<String>)> {
    let (mut picked, note) = table.without_ids(Vec::from_iter(0..table.names().len()), most);
    let (layout, rows) = (table.layout(), &table.layout().rows);
    let cells = |column| layout.column(column);
    let Some((&first, others)) = picked.split_first() else {
        return Err(Error::new(
            "the table has only ids; pick the coordinates with --columns",
        ));
    };
    // Three columns are x, y and z where the file's name says so.
    let could_be_id = others.len() >= if most == 3 { 3 } else { 2 };
    let have_decimals = rows.len() >= 3
        && others
            .iter()
            .any(|&it| cells(it).all(|cell| integer(cell).is_none()));
    let is_line = others.iter().all(|&it| even_step(cells(it)).is_some());
    let is_shuffled = cells(first).all(|it| integer(it).is_some_and(|it| it <= rows.len() as i128));
    let is_key = layout.is_key(first) && (is_shuffled || cells(first).map(integer).is_sorted());
    let numbers_rows = match (counts_rows(rows, first), even_step(cells(first))) {
        (true, _) => have_decimals || (rows.len() >= 5 && !is_line),
        // NumPy writes a counter with decimals too.
        (_, Some(step)) => step.abs() == 1.0 && others.len() > 2 && rows.len() >= 5 && !is_line,
        _ => have_decimals && is_key && rows.len() >= 5 && layout.header.is_none(),
    };
    let id = Some(first).filter(|_| could_be_id && numbers_rows);
    let is_target = |&&column: &&usize| {
        (layout.names.get(column))
            .is_some_and(|name| TARGETS.iter().any(|it| name.eq_ignore_ascii_case(it)))
    };
    let target = picked.iter().take(most).find(is_target).copied();
    if let Some(column) = id.or(target) {
        let cause = format!(
            "{} could be a coordinate, or only number or label the points; pick the coordinates with --columns, \
             such as --columns {}",
            table.label(column),
            as_list(picked.iter().copied().filter(|&it| it != column).take(most))
        );
        return Err(Error::at(rows[0].line, cause));
    }
    picked.truncate(most);
    Ok((picked, note))
}

/// Columns as `--columns` takes them.
fn as_list(columns: impl Iterator<Item = usize>) -> String {
    let columns = Vec::from_iter(columns);
    let runs = columns
        .chunk_by(|one, next| one + 1 == *next)
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    Vec::from_iter(runs).join(",")
}

/// Fails if the first row has no coordinates. If it is a title or units, every row number shifts.
fn check_first_row(table: &NumericTable, picked: &[usize]) -> Result<()> {
    let first = &table.layout().rows[0];
    let is_void = |&column: &usize| matches!(first.field(column), b"" | b"-");
    if !picked.iter().all(is_void) || !table.layout().numeric.iter().all(is_void) {
        return Ok(());
    }
    let option = if table.has_header() {
        "--header"
    } else {
        "--no-header"
    };
    let cause = format!(
        "this could be a point without coordinates, or a title or units; pass {option} if it is a \
         point, and --skip-rows {} with the numbers of the --columns if not",
        first.line
    );
    Err(Error::at(first.line, cause))
}
