//! The edges of a graph whose ids stand in a table, and the rule for what an id is.

use std::collections::HashMap;

use super::id::{plain_integer, whole_number};
use super::numbering::Numbering;
use super::{GraphOptions, Vertices};
use crate::error::{Error, Result, quoted};
use crate::table::{COMMENT_OR_ROW, Missing, Record, Table, is_missing_word};

/// What arrays hold in place of a vertex.
pub(super) const PADDING: i128 = -1;

pub(super) struct Edges<'a> {
    pub numbering: Numbering,
    /// How many edges `numbering` has.
    pub stored: u64,
    /// The places of the self-loops among them that only bring in a vertex.
    loops: Vec<u64>,
    options: &'a GraphOptions,
    missing: Missing,
    /// Whether nearly all of the first ids are whole numbers.
    is_numeric: bool,
    /// Whether the first names are all in quotes, as R writes them.
    quotes_names: bool,
    /// The first lines with an id of -1, and with one such as `7.0` or `007`.
    first_padding: Option<u64>,
    first_spelling: Option<u64>,
    /// Names on lines that were passed over. Such a line matters only if it names a vertex.
    suspects: HashMap<Vec<u8>, (u64, &'static str)>,
}

/// What [`Edges`] has gathered.
pub(super) struct Gathered {
    pub vertices: Vertices,
    pub edges: Vec<[u32; 2]>,
    /// The vertices that were added on their own, in that order.
    pub added: Vec<u32>,
}

impl<'a> Edges<'a> {
    /// `columns` are those that hold ids.
    pub fn new(table: &Table, columns: &[usize], options: &'a GraphOptions) -> Self {
        let (layout, missing) = (&table.layout, table.missing.clone());
        let cells = (layout.rows.iter()).flat_map(|row| columns.iter().map(move |&at| (row, at)));
        let (numbers, names): (Vec<_>, Vec<_>) = cells
            .filter(|&(row, at)| !missing.includes(row.field(at)))
            .partition(|&(row, at)| whole_number(row.field(at)).is_some());
        let mut edges = Self {
            numbering: Numbering::new(),
            stored: 0,
            loops: Vec::new(),
            options,
            missing,
            is_numeric: options.numeric_ids || numbers.len() >= (3 * names.len()).max(1),
            quotes_names: !names.is_empty() && names.iter().all(|&(row, at)| row.is_quoted(at)),
            first_padding: None,
            first_spelling: None,
            suspects: HashMap::new(),
        };
        let header_line = layout.header.as_ref().map_or(0, |header| header.line);
        for title in layout.titles.iter().filter(|it| it.line > header_line) {
            let cause = "this could be a title or a row; pass over it with --skip-rows, or pass --no-header";
            title
                .fields()
                .for_each(|name| edges.suspect(name, title.line, cause));
        }
        edges
    }

    /// Makes it an error, with this cause, if the name turns out to be a vertex's.
    pub fn suspect(&mut self, name: &[u8], line: u64, cause: &'static str) {
        if whole_number(name).is_none() {
            self.suspects.entry(name.to_vec()).or_insert((line, cause));
        }
    }

    /// Takes note of the table's current record, a comment, in case it is a row that begins with an id.
    pub fn pass_comment(&mut self, table: &Table) {
        self.suspect(table.row.field(0), table.row.line, COMMENT_OR_ROW);
    }

    /// The id in a field, unless it is missing.
    #[inline]
    pub fn id<'r>(&mut self, row: &'r Record, column: usize) -> Result<Option<&'r [u8]>> {
        let id = row.field(column);
        if self.missing.is_listed(id) {
            return Ok(None);
        }
        if let Some(value) = whole_number(id) {
            if self.missing.numbers().contains(&(value as f64)) {
                return Ok(None);
            } else if value == PADDING {
                self.first_padding.get_or_insert(row.line);
            } else if self.first_spelling.is_none() && plain_integer(id).is_none() {
                self.first_spelling = Some(row.line);
            }
            return Ok(Some(id));
        }
        if !id.is_ascii() && !self.options.text_ids {
            self.suspect_twin(id, row.line);
        }
        if self.is_numeric || is_missing_word(id) || id.iter().any(u8::is_ascii_control) {
            return Ok(self.is_vertex(row, column)?.then_some(id));
        }
        Ok(Some(id))
    }

    /// A no-break space within a name makes another name that looks the same.
    fn suspect_twin(&mut self, id: &[u8], line: u64) {
        let name = String::from_utf8_lossy(id);
        if name.contains('\u{a0}') {
            let cause = "the name here with a no-break space could be the same; mend it, or pass --text-ids";
            self.suspect(name.replace('\u{a0}', " ").as_bytes(), line, cause);
        }
    }

    /// Decides about a name among numbers, a word such as `NA`, or a name with control characters.
    fn is_vertex(&mut self, row: &Record, column: usize) -> Result<bool> {
        let id = row.field(column);
        let cause = if id.contains(&0) {
            return Err(Error::at(
                row.line,
                "the file is damaged: an id holds a NUL byte",
            ));
        } else if self.options.text_ids || self.options.names(id) {
            return Ok(true);
        } else if id.contains(&b'\n') {
            "spans lines, as if a quote were astray; pass"
        } else if self.is_numeric && self.missing.includes(id) {
            return Ok(false);
        } else if self.is_numeric {
            // A user who asks for a vertex by name knows that there are names.
            if self
                .options
                .keep
                .iter()
                .any(|name| whole_number(name).is_none())
            {
                return Ok(true);
            }
            "is not a whole number, as the others are; list it with --missing, or pass"
        } else if !is_missing_word(id) || row.is_quoted(column) || self.quotes_names {
            return Ok(!is_missing_word(id) || row.is_quoted(column));
        } else {
            "could be a name or a missing value; list it with --missing, or pass"
        };
        let cause = format!(
            "the id {} {cause} --text-ids to take every id as it is written",
            quoted(id)
        );
        Err(Error::at(row.line, cause))
    }

    /// Adds an edge or, if one end is missing, only the other.
    #[inline]
    pub fn push(&mut self, ends: [Option<&[u8]>; 2], line: u64) -> Result<()> {
        let ids = match ends {
            [Some(start), Some(end)] => [start, end],
            [Some(id), None] | [None, Some(id)] => {
                self.loops.push(self.stored);
                [id, id]
            }
            [None, None] => return Ok(()),
        };
        self.stored += 1;
        if !(self.numbering).push_if_numbers(ids, line, self.options.numeric_ids)? {
            self.numbering.push_names(ids)?;
        }
        Ok(())
    }

    /// The number of edges so far.
    pub fn count(&self) -> usize {
        self.stored as usize - self.loops.len()
    }

    pub fn finish(self) -> Result<Gathered> {
        let (vertices, mut edges) = self.numbering.finish()?;
        let added = self.loops.iter().map(|&at| edges[at as usize][0]).collect();
        if !self.loops.is_empty() {
            let (mut loops, mut places) = (self.loops.iter().peekable(), 0..);
            edges.retain(|_| loops.next_if_eq(&&places.next().unwrap_or(0)).is_none());
        }
        let is_vertex = |name: &[u8]| vertices.find(name).is_some() || self.options.names(name);
        let suspects = self.suspects.iter().filter(|(name, _)| is_vertex(name));
        if let Some((name, (line, cause))) = suspects.min_by_key(|&(name, place)| (place, name)) {
            return Err(Error::at(
                *line,
                format!("{} is a vertex, so {cause}", quoted(name)),
            ));
        }
        let is_open = |_: &u64| !self.options.text_ids;
        if let Some(line) = self.first_spelling.filter(is_open)
            && let Some(pair) = vertices.two_spellings()
        {
            let [one, other] = pair.map(|vertex| quoted(vertices.name(vertex)));
            let cause = format!(
                "{one} and {other} could be one vertex or two; pass --numeric-ids if they are one, and --text-ids if not"
            );
            return Err(Error::at(line, cause));
        }
        if let Some(line) = self.first_padding.filter(is_open)
            && vertices.value(0) == Some(PADDING)
            && !self.options.names(b"-1")
        {
            let cause = "-1 is the only negative id, so it could stand for no vertex; pass --missing=-1 if it does, and --text-ids if not";
            return Err(Error::at(line, cause));
        }
        Ok(Gathered {
            vertices,
            edges,
            added,
        })
    }
}
