//! Chemistry's XYZ: the number of atoms, a line of free text, and then an element and x, y, z for each.

use super::binary::Scalar;
use super::text::{TextGather, for_each_row, row_words};
use super::{Points, check_width, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result};
use crate::input::{Input, lines, parse_count, words};
use crate::table::is_number;

const ELEMENTS: u64 = 118;

/// What the first lines say.
pub(super) struct Header {
    atoms: u64,
    width: usize,
}

impl Header {
    /// Tells the format from a table of points, which has the same extension.
    pub fn detect(start: &[u8], has_columns: bool) -> Result<Option<Self>> {
        let mut lines = lines(start);
        let [count, comment, first] =
            [(); 3].map(|()| Vec::from_iter(words(lines.next().unwrap_or_default())));
        let has_place =
            |row: &[&[u8]]| (row.get(1..4)).is_some_and(|it| it.iter().all(|it| is_number(it)));
        let is_name = |axis: &[u8]| comment.iter().any(|it| it.eq_ignore_ascii_case(axis));
        let is_of_table = comment.len() == first.len()
            && (has_place(&comment) || (is_name(b"y") && is_name(b"z")));
        let atoms = match count[..] {
            [count] if has_place(&first) && !is_of_table => parse_count(count),
            _ => None,
        };
        let Some(atoms) = atoms else {
            return Ok(None);
        };

        let is_atomic_number = |row: &[u8]| {
            (words(row).next()).is_none_or(|it| matches!(parse_count(it), Some(1..=ELEMENTS)))
        };
        let has_symbol = first[0][0].is_ascii_alphabetic();
        // Extended XYZ declares its columns.
        let is_rearranged = comment.iter().any(|word| {
            let word = String::from_utf8_lossy(word).replace('"', "");
            (word.to_lowercase().strip_prefix("properties="))
                .is_some_and(|it| !it.split(':').skip(2).take(2).eq(["1", "pos"]))
        });
        let doubt = match has_symbol {
            _ if has_columns => None,
            _ if is_rearranged => Some((2, "the positions do not follow the element")),
            false if is_atomic_number(first[0]) && lines.all(is_atomic_number) => {
                Some((3, "column 0 could be an atomic number or x"))
            }
            _ => None,
        };
        if let Some((line, doubt)) = doubt {
            let remedy = "pick the coordinates with --skip-rows 2 and --columns";
            return Err(Error::at(line, format!("{doubt}; {remedy}")));
        }
        let width = check_width(first.iter().take_while(|it| it[0] != b'#').count().max(4) as u64)?;
        Ok(has_symbol.then_some(Self { atoms, width }))
    }

    pub fn read(self, mut input: Input, columns: Option<&Columns>) -> Result<Points> {
        let mut names = Vec::from(["element", "x", "y", "z"].map(String::from));
        names.resize(self.width, String::new());
        let picked = pick_named(columns, &names)?;
        let types = vec![Scalar::F64; self.width];
        let mut gather = TextGather::new(&types, &picked, &names);
        input.next_line()?;
        input.next_line()?;
        for_each_row(&mut input, 0..self.atoms, "atoms", |row| {
            gather.push_row(row_words(row))
        })?;
        while let Some((line, text)) = input.next_line()? {
            if row_words(text).next().is_some() {
                let cause = format!(
                    "more follows the {} atoms that line 1 promises; if this is a trajectory, \
                     save one frame as a file of its own",
                    self.atoms
                );
                return Err(Error::at(line, cause));
            }
        }
        Ok(Points::new(gather.finish(), &picked, &names))
    }
}
