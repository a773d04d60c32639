//! Matrix Market: the entry in row i and column j is an edge from i to j.

use super::bulk;
use super::declared::{Header, Line};
use super::numbering::Numbering;
use super::{GraphFile, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::input::Input;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general";

/// Some collections write the banner with one percent sign, or with a space after them.
fn after_banner_word(line: &[u8]) -> Option<&[u8]> {
    const WORD: &[u8] = b"MatrixMarket";
    let text = line.trim_ascii_start().strip_prefix(b"%")?;
    let text = text.strip_prefix(b"%").unwrap_or(text).trim_ascii_start();
    let (word, rest) = text.split_at_checked(WORD.len())?;
    word.eq_ignore_ascii_case(WORD).then_some(rest)
}

pub(super) fn is_banner(line: &[u8]) -> bool {
    after_banner_word(line).is_some()
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    /// The lower triangle is stored.
    Symmetric,
    /// The same, without the diagonal.
    Skew,
}

struct Banner {
    /// Whether every entry is stored, column by column, without its position.
    is_array: bool,
    /// How many numbers make up an entry's value.
    parts: usize,
    symmetry: Symmetry,
}

impl Banner {
    fn read(input: &mut Input) -> Result<Self> {
        while let Some((number, text)) = input.next_line()? {
            if let Some(rest) = after_banner_word(text) {
                return Self::parse(Line::new((number, rest)));
            }
            let line = Line::new((number, text));
            if !line.is_empty() && !line.is_comment() {
                break;
            }
        }
        let cause = format!("expected a banner such as {BANNER:?} above the data");
        Err(Error::at(input.line(), cause))
    }

    fn parse(mut line: Line) -> Result<Self> {
        use Symmetry::{General, Skew, Symmetric};
        choose(&mut line, &[("matrix", ())])?;
        let is_array = choose(&mut line, &[("coordinate", false), ("array", true)])?;
        let fields = [
            ("real", 1),
            ("double", 1),
            ("integer", 1),
            ("unsigned-integer", 1),
            ("complex", 2),
            ("pattern", 0),
        ];
        let parts = choose(&mut line, &fields)?;
        let symmetries = [
            ("general", General),
            ("symmetric", Symmetric),
            ("skew-symmetric", Skew),
            ("hermitian", Symmetric),
        ];
        let symmetry = choose(&mut line, &symmetries)?;
        if is_array && parts == 0 {
            return Err(line.error("an array has values, so it cannot be a pattern"));
        }
        Ok(Self {
            is_array,
            parts,
            symmetry,
        })
    }

    /// The first row that an array stores of a column. Both count from 1.
    fn first_row(&self, column: u64) -> u64 {
        match self.symmetry {
            Symmetry::General => 1,
            Symmetry::Symmetric => column,
            Symmetry::Skew => column + 1,
        }
    }

    /// Reads the size line. Returns the header and how many entries must follow.
    fn read_size(&self, input: &mut Input) -> Result<(Header, u64)> {
        let directed = self.symmetry == Symmetry::General;
        while let Some(mut line) = input.next_line()?.map(Line::new) {
            if line.is_empty() || line.is_comment() {
                continue;
            }
            let rows = line.count("the number of rows")?;
            let columns = line.count("the number of columns")?;
            let listed = match self.is_array {
                true => 0,
                false => line.count("the number of entries")?,
            };
            line.end()?;
            if rows != columns {
                return Err(line.error(format!(
                    "the matrix has {rows} rows and {columns} columns, but an adjacency matrix is \
                     square; if row i and column i are one vertex, declare the larger size twice"
                )));
            }
            let header = Header::new(&line, rows, listed, directed)?;
            let entries = match self.symmetry {
                _ if !self.is_array => listed,
                Symmetry::General => rows * rows,
                Symmetry::Symmetric => rows * (rows + 1) / 2,
                Symmetry::Skew => rows * rows.saturating_sub(1) / 2,
            };
            return Ok((header, entries));
        }
        let cause = "the file is truncated: it ends before the matrix's size";
        Err(Error::at(input.line(), cause))
    }
}

/// The meaning of the banner's next word.
fn choose<T: Copy>(line: &mut Line, choices: &[(&str, T)]) -> Result<T> {
    let word = line.word();
    let is_word = |(name, _): &&(&str, T)| word.eq_ignore_ascii_case(name.as_bytes());
    let chosen = choices.iter().find(is_word).map(|&(_, meaning)| meaning);
    chosen.ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        line.error(format!(
            "expected {} in the banner, but found {}",
            names.join(" or "),
            quoted(word)
        ))
    })
}

pub(super) fn read(mut input: Input, options: &GraphOptions) -> Result<GraphFile> {
    let banner = Banner::read(&mut input)?;
    let (header, entries) = banner.read_size(&mut input)?;
    let mut numbering = Numbering::new();
    let mut found = 0;
    let (mut row, mut column) = (banner.first_row(1), 1);
    while let Some(mut line) = input.next_line()?.map(Line::new) {
        if line.is_empty() || line.is_comment() {
            continue;
        }
        if found == entries {
            return Err(header.exceeded(&line, entries, "entries"));
        }
        found += 1;
        if !banner.is_array {
            row = line.vertex(header.vertices)?.into();
            column = line.vertex(header.vertices)?.into();
        } else if row > header.vertices.into() {
            column += 1;
            row = banner.first_row(column);
        }
        let (mut is_zero, mut is_finite) = (true, true);
        for _ in 0..banner.parts {
            let value = line.value("the entry's value")?;
            (is_zero, is_finite) = (is_zero && value == 0.0, is_finite && value.is_finite());
        }
        line.end()?;
        // As in SciPy, a 0 is an edge only where it is listed.
        if is_finite && !(is_zero && banner.is_array) {
            numbering.push([row.into(), column.into()])?;
        }
        row += 1;
        if !banner.is_array {
            found += bulk::read(&mut input, &mut numbering, entries - found, |text| {
                header.plain_line(text, banner.parts, f64::is_finite)
            })?;
        }
    }
    if found < entries {
        return Err(Error::truncated(entries, found, "entries").on_line(input.line()));
    }
    header.finish(numbering, options)
}
