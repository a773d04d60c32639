//! A sheet of an `.xlsx` workbook as CSV, with a line for each of its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};
use std::panic::catch_unwind;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::options::{Decimal, TableOptions};
use crate::columns::{find, list};
use crate::error::{Error, Result, quoted};

/// The most bytes in a workbook, and in a sheet as text.
pub(super) const LARGEST: usize = 1 << 30;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// The cells that hold something, by row and column.
type Cells = BTreeMap<(u32, u32), String>;

/// The cells, by row and column, whose formulas have no result in the file. A program that writes
/// a workbook stores none, or stores 0 and asks for the workbook to be calculated when it is opened.
#[derive(Default)]
pub(crate) struct Uncalculated(BTreeSet<(u32, u32)>);

impl Uncalculated {
    /// Fails if a field of the sheet's text is such a cell.
    #[inline]
    pub fn check(&self, line: u64, column: usize) -> Result<()> {
        let cell = ((line - 1) as u32, column as u32);
        self.0.get(&cell).map_or(Ok(()), Self::refuse)
    }

    /// Fails if there is any.
    pub fn check_all(&self) -> Result<()> {
        self.0.first().map_or(Ok(()), Self::refuse)
    }

    #[cold]
    fn refuse(&(row, column): &(u32, u32)) -> Result<()> {
        let cause = format!(
            "column {column} holds a formula that was never calculated; recalculate the workbook \
             in a spreadsheet and save it, or write values in place of formulas"
        );
        Err(Error::at(u64::from(row) + 1, cause))
    }
}

#[derive(Default)]
struct Sheet {
    cells: Cells,
    has_numbers: bool,
    uncalculated: Uncalculated,
}

/// The sheet with this name, or else the only one that holds a table.
pub(super) fn sheet_as_csv(
    bytes: Vec<u8>,
    options: &TableOptions,
) -> Result<(Vec<u8>, Uncalculated)> {
    // The parser panics on some counts that no real workbook has.
    let read = catch_unwind(|| read(bytes, options.sheet.as_deref(), options.decimal));
    let sheet = read.unwrap_or_else(|_| Err(Error::new("the workbook is damaged")))?;
    Ok((to_csv(&sheet.cells)?, sheet.uncalculated))
}

/// Whether a workbook asks to be calculated when it is opened, which the parser does not tell.
fn awaits_calculation(bytes: &[u8]) -> Option<bool> {
    let (mut archive, mut xml) = (
        zip::ZipArchive::new(Cursor::new(bytes)).ok()?,
        String::new(),
    );
    let part = archive.by_name("xl/workbook.xml").ok()?;
    part.take(LARGEST as u64).read_to_string(&mut xml).ok()?;
    let value = xml.rsplit_once("fullCalcOnLoad")?.1;
    Some(
        value
            .split(['"', '\''])
            .nth(1)
            .is_some_and(|it| ["1", "true"].contains(&it)),
    )
}

fn read(bytes: Vec<u8>, name: Option<&str>, mark: Option<Decimal>) -> Result<Sheet> {
    let is_stale = awaits_calculation(&bytes) == Some(true);
    let mut workbook = Workbook::new(Cursor::new(bytes))?;
    let sheets = (workbook.sheets_metadata().iter()).filter(|sheet| {
        sheet.typ == SheetType::WorkSheet
            && (name.is_some() || sheet.visible == SheetVisible::Visible)
    });
    let mut names = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
    if let Some(name) = name {
        let unknown = || {
            format!(
                "no sheet is named {}: there are {}",
                quoted(name),
                list(&names)
            )
        };
        let found = find(&names, name)?.ok_or_else(|| Error::new(unknown()))?;
        names = vec![names.swap_remove(found)];
    }
    let (mut tables, mut table) = (Vec::new(), Sheet::default());
    for name in &names {
        let sheet = read_sheet(&mut workbook, name, mark, is_stale)?;
        // Notes stand in one column of text.
        let mut pairs = sheet.cells.keys().zip(sheet.cells.keys().skip(1));
        if names.len() == 1 || sheet.has_numbers || pairs.any(|(left, right)| left.0 == right.0) {
            tables.push(name.clone());
            table = sheet;
        }
    }
    match tables.len() {
        0 => Err(Error::new("no sheet holds a table; pick one with --sheet")),
        1 => Ok(table),
        _ => Err(Error::new(format!(
            "several sheets hold a table; pick one of {} with --sheet",
            list(&tables)
        ))),
    }
}

fn read_sheet(
    workbook: &mut Workbook,
    sheet: &str,
    mark: Option<Decimal>,
    is_stale: bool,
) -> Result<Sheet> {
    let (mut cells, mut has_numbers, mut size) = (Cells::new(), false, 0);
    let mut keep = |cells: &mut Cells, place, text: String| {
        size += text.len() + 8;
        cells.insert(place, text);
        check_size(size as u64)
    };
    let (mut uncalculated, mut columns_with_results) = (BTreeSet::new(), BTreeSet::new());
    let mut zeros = Vec::new();
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some(mut cell) = reader.next_cell_with_formula_metadata()? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            // With a number in its place, the table is laid out as it will be.
            DataRef::Empty => {
                uncalculated.insert(cell.pos);
                cell.value = DataRef::Int(0);
            }
            DataRef::Int(0) | DataRef::Float(0.0) if is_stale => zeros.push(cell.pos),
            _ => _ = columns_with_results.insert(cell.pos.1),
        }
        has_numbers |= matches!(cell.value, DataRef::Int(_) | DataRef::Float(_));
        if let Some(text) = text_of(&cell.value, mark).filter(|text| !text.is_empty()) {
            keep(&mut cells, cell.pos, text.replace(['\n', '\r'], " "))?;
        }
    }
    // Beside other results, 0 is one too.
    uncalculated.extend(
        zeros
            .into_iter()
            .filter(|it| !columns_with_results.contains(&it.1)),
    );
    drop(reader);
    // A cell that spans rows belongs to each. One that spans columns is a title.
    let last_row = cells.last_key_value().map_or(0, |((row, _), _)| *row);
    for span in workbook.merge_cells_by_sheet_name(sheet)? {
        if let Some(text) = cells
            .get(&span.start)
            .filter(|_| span.start.1 == span.end.1)
            .cloned()
        {
            for row in span.start.0..=span.end.0.min(last_row) {
                keep(&mut cells, (row, span.start.1), text.clone())?;
            }
        }
    }
    Ok(Sheet {
        cells,
        has_numbers,
        uncalculated: Uncalculated(uncalculated),
    })
}

fn text_of(value: &DataRef, mark: Option<Decimal>) -> Option<String> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(_) if mark == Some(Decimal::Comma) => {
            text_of(value, None)?.replace('.', ",")
        }
        // The exponent keeps a double's own digits from passing for an integer that is too long.
        DataRef::Float(value) if value.abs() >= 1e15 && value.fract() == 0.0 => {
            format!("{value:e}")
        }
        DataRef::Float(value) => value.to_string(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(_) => "#N/A".to_owned(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        // A date is text, as it is in CSV.
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
    })
}

fn to_csv(cells: &Cells) -> Result<Vec<u8>> {
    let (rows, columns) =
        (cells.keys()).fold((0, 0), |most, it| (most.0.max(it.0), most.1.max(it.1)));
    check_size((u64::from(rows) + 1).saturating_mul(u64::from(columns) + 1))?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in 0..=rows {
        let cell = |column| cells.get(&(row, column)).map_or("", String::as_str);
        writer
            .write_record((0..=columns).map(cell))
            .map_err(std::io::Error::from)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

pub(super) fn check_size(size: u64) -> Result<()> {
    if size > LARGEST as u64 {
        return Err(Error::new(
            "the workbook, or its sheet up to the farthest cell, exceeds the limit of 1 GiB; export the table as CSV",
        ));
    }
    Ok(())
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Self {
        Self::new(format!(
            "this is a zip archive but no .xlsx workbook, or it is damaged; unpack other archives first ({error})"
        ))
    }
}
