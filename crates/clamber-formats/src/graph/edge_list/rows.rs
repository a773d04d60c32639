//! The general reader of an edge list's rows, which takes any id and reports every fault.

use super::doubts;
use super::layout::{Layout, width_of};
use crate::error::{Error, Result, quoted};
use crate::graph::GraphOptions;
use crate::graph::id::whole_number;
use crate::graph::numbering::Numbering;
use crate::table::{Kind, Record, Separator, is_number};

/// What is read in one way and could have been meant in another. The first of each gets a note.
#[derive(Clone, Copy)]
enum Oddity {
    Comment,
    RepeatedHeader,
    Width,
    Name,
    LineBreak,
    MissingEnd,
    Undirected,
}

pub(super) struct Rows<'a> {
    layout: &'a Layout,
    options: &'a GraphOptions,
    /// How many fields a row may have without a doubt.
    most_fields: usize,
    /// By [`Oddity`].
    notes: [Option<String>; 7],
    /// The ids in rows that lack their other end, and their lines.
    lone: Vec<(u64, Vec<u8>)>,
}

impl<'a> Rows<'a> {
    pub fn new(layout: &'a Layout, options: &'a GraphOptions) -> Self {
        let named = layout.header.as_ref().map_or(0, Record::filled);
        Self {
            layout,
            options,
            most_fields: layout.width.max(named),
            notes: Default::default(),
            lone: Vec::new(),
        }
    }

    pub fn notes(self) -> impl Iterator<Item = String> + use<> {
        self.notes.into_iter().flatten()
    }

    /// The column in which an undirected edge would still get a note.
    pub fn watched(&self) -> Option<usize> {
        let is_settled =
            self.options.undirected || self.notes[Oddity::Undirected as usize].is_some();
        self.layout.type_column.filter(|_| !is_settled)
    }

    /// Brings in each id that lacked its other end by a self-loop. Returns how many those are.
    pub fn add_lone_vertices(&mut self, numbering: &mut Numbering) -> Result<usize> {
        let lone = std::mem::take(&mut self.lone);
        for (line, id) in &lone {
            self.push([id, id], *line, numbering)?;
        }
        Ok(lone.len())
    }

    fn note(&mut self, oddity: Oddity, text: impl FnOnce() -> String) {
        self.notes[oddity as usize].get_or_insert_with(text);
    }

    /// Adds the edge in a record, if there is one.
    pub fn take(&mut self, row: &Record, numbering: &mut Numbering) -> Result<()> {
        let (layout, line) = (self.layout, row.line);
        if row.is_comment() {
            if row.kind == Kind::TightComment && !layout.is_numeric && row.filled() == layout.width
            {
                self.note(Oddity::Comment, || {
                    format!(
                        "lines such as line {line} are read as comments; \
                         if they are edges, put their first field in quotes"
                    )
                });
            }
            return Ok(());
        }
        let width = width_of(row, layout.separator);
        if line < layout.first_line || width == 0 {
            return Ok(());
        }
        let ids = layout.ids(row);
        if ids.iter().any(|id| id.is_empty()) {
            return self.take_incomplete(row, width);
        }
        // Under a header of numbers, such as pandas's `0,1`, the same row is an edge.
        if (layout.header.as_ref()).is_some_and(|it| it.fields().eq(row.fields()))
            && !ids.iter().all(|id| whole_number(id).is_some())
        {
            self.note(Oddity::RepeatedHeader, || {
                format!("skipped the header where it is repeated, as on line {line}")
            });
            return Ok(());
        }
        if width != layout.width && self.options.columns.is_none() {
            self.check_width(row, width)?;
        }
        if (self.watched()).is_some_and(|it| row.field(it).eq_ignore_ascii_case(b"undirected")) {
            self.note(Oddity::Undirected, || {
                doubts::direction(line, "its edge undirected")
            });
        }
        self.push(ids, line, numbering)
    }

    #[inline]
    fn push(&mut self, ids: [&[u8]; 2], line: u64, numbering: &mut Numbering) -> Result<()> {
        if numbering.push_if_numbers(ids, line, self.options.numeric_ids)? {
            return Ok(());
        }
        for id in ids {
            self.check_name(id, line)?;
        }
        numbering.push_names(ids)
    }

    /// A table may leave a cell empty, as for the root of a tree. Among bare numbers, that is more
    /// likely damage.
    #[cold]
    fn take_incomplete(&mut self, row: &Record, width: usize) -> Result<()> {
        let (layout, line) = (self.layout, row.line);
        let has_cells = layout.columns.iter().all(|&column| column < row.len());
        let is_table = layout.header.is_some() || !layout.is_numeric || layout.quotes_names;
        if !has_cells || !is_table {
            return Err(self.missing_id(row));
        }
        if width > self.most_fields && self.options.columns.is_none() {
            self.check_width(row, width)?;
        }
        let ids = layout.ids(row);
        let column = layout.columns[usize::from(!ids[0].is_empty())];
        let what = if row.field(column).is_empty() {
            "empty"
        } else {
            "NA"
        };
        self.note(Oddity::MissingEnd, || {
            format!("rows that lack an end give no edge, as on line {line}, where column {column} is {what}")
        });
        let present = ids.into_iter().filter(|id| !id.is_empty());
        self.lone.extend(present.map(|id| (line, id.to_vec())));
        Ok(())
    }

    #[cold]
    fn missing_id(&self, row: &Record) -> Error {
        let [start, end] = self.layout.columns;
        let column = if row.field(start).is_empty() {
            start
        } else {
            end
        };
        let cause = match row.len() {
            1 => format!(
                "expected the two ends of an edge, but found only {}{}",
                quoted(row.field(0)),
                self.hint_at_lists(row)
            ),
            len if len <= column => format!("expected {} fields, but found {len}", column + 1),
            _ => format!(
                "column {column} is empty, but an edge needs both of its ends; fill it in, or remove the row"
            ),
        };
        Error::at(row.line, cause)
    }

    /// A row may lack further columns or add a weight. Any other change in width may come from a
    /// separator within a name, or from a list of neighbours, and would give wrong edges.
    fn check_width(&mut self, row: &Record, width: usize) -> Result<()> {
        let layout = self.layout;
        let by_spaces = layout.separator == Separator::Whitespace;
        let has_empty_cells = (width..=row.len()).contains(&layout.width) && !by_spaces;
        if has_empty_cells || (layout.width..=self.most_fields).contains(&width) {
            return Ok(());
        }
        // With fewer fields here, it may be the other rows whose names were split.
        let is_sound = match layout.ids(row).map(whole_number) {
            [Some(_), Some(_)] => layout.columns == [0, 1] && width.abs_diff(layout.width) == 1,
            _ if width < layout.width => layout.columns == [0, 1] && layout.has_weights,
            _ => width == 3 && is_number(row.field(2)),
        };
        let (line, usual) = (row.line, layout.width);
        if !is_sound {
            return Err(Error::at(
                line,
                format!(
                    "expected {usual} fields, but found {width}; put names that hold a separator \
                     in quotes, or pass --columns to ignore all fields but two{}",
                    self.hint_at_lists(row)
                ),
            ));
        }
        self.note(Oddity::Width, || {
            format!(
                "line {line} has {width} fields where most have {usual}; \
                 only the first two of each row are read"
            )
        });
        Ok(())
    }

    fn hint_at_lists(&self, row: &Record) -> &'static str {
        let is_spaced = self.layout.separator == Separator::Whitespace;
        if is_spaced && row.fields().all(is_number) && self.options.format.is_none() {
            "; if each line is a vertex and its neighbours, pass --format adjlist; if they are only \
             the neighbours, below a line of counts, pass --format metis"
        } else {
            ""
        }
    }

    fn check_name(&mut self, name: &[u8], line: u64) -> Result<()> {
        if name.iter().any(u8::is_ascii_control) {
            if name.contains(&0) {
                return Err(Error::at(
                    line,
                    "the file is damaged: an id holds a NUL byte",
                ));
            }
            if name.contains(&b'\n') {
                self.note(Oddity::LineBreak, || {
                    format!("a name that begins on line {line} spans lines; is a quote astray?")
                });
            }
        }
        if self.layout.is_numeric && whole_number(name).is_none() {
            self.note(Oddity::Name, || {
                format!(
                    "line {line}: {} is read as a vertex's name, though most ids are whole \
                     numbers; to refuse such ids, pass --numeric-ids",
                    quoted(name)
                )
            });
        }
        Ok(())
    }
}
