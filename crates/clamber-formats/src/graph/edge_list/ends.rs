//! Which two columns hold the ends of an edge: those that the header names, or else the first two.

use std::collections::HashSet;

use crate::columns::{Columns, words_of};
use crate::error::{Error, Result, quoted};
use crate::table::{Layout, Record, Separator, counts_rows, has_fractions, integer, mostly};

/// What Gephi, NetworkX, igraph, SNAP, cuGraph, TNTP, Neo4j, OSMnx and STRING call the ends. The last
/// two pairs are usual names of vertices too, so they do not make a row the header.
const PAIRS: [[&str; 2]; 8] = [
    ["source", "target"],
    ["src", "dst"],
    ["from", "to"],
    ["source", "destination"],
    ["init", "term"],
    ["start", "end"],
    ["u", "v"],
    ["node1", "node2"],
];
const TELLING: usize = 6;

/// Words that leave the direction open if an end's comes first, as in `child,parent`.
const STARTS: &str = "parent origin source src from start sender follower caller citing";
const ENDS: &str =
    "child destination dest target dst to end recipient receiver followee callee cited";

/// Only so many columns are compared with each other.
const COMPARED: usize = 32;

/// The pairs of columns whose names differ only in such a word, as `src_ip` and `dst_ip` do, and
/// whether that word is all of the name.
fn pairs(names: &[String], known: &[[&str; 2]]) -> Vec<([usize; 2], bool)> {
    let mut names = Vec::from_iter(names.iter().take(8 * COMPARED).map(|name| words_of(name)));
    for words in &mut names {
        // Unlike Neo4j's `:START_ID`, a bare `start` or a `start_time` is seldom a vertex.
        let is_padding = |word: &String| word == "id" || word == "node";
        let is_padded = words.iter().any(is_padding);
        words.retain(|word| !is_padding(word) && (is_padded || word != "start"));
    }
    let mut pairs = Vec::new();
    for [start, end] in known {
        for (column, words) in names
            .iter()
            .enumerate()
            .filter(|(_, it)| it.iter().any(|it| it == start))
        {
            let swapped = || {
                words
                    .iter()
                    .map(|word| if word == start { *end } else { word })
            };
            let other = names.iter().position(|other| swapped().eq(other));
            // A comment such as `# source to target` is prose.
            let other = other.filter(|&it| it != column + 2 || names[column + 1] != ["to"]);
            pairs.extend(other.map(|other| ([column, other], words.len() == 1)));
        }
    }
    pairs
}

pub(in crate::graph) fn are_named(names: &[String]) -> bool {
    !pairs(names, &PAIRS[..TELLING]).is_empty()
}

pub(super) fn listed(layout: &Layout, list: &Columns) -> Result<[usize; 2]> {
    let width = layout
        .rows
        .iter()
        .map(Record::len)
        .fold(layout.width, usize::max);
    let cause = "--columns must list two columns: where an edge starts, and where it ends";
    (list.resolve(width, &layout.names)?.try_into()).map_err(|_| Error::new(cause))
}

/// The ends that the header names.
pub(super) fn named(layout: &Layout) -> Result<Option<[usize; 2]>> {
    let mut pairs = pairs(&layout.names, &PAIRS);
    pairs.retain(|(_, is_bare)| *is_bare || are_named(&layout.names));
    match (pairs.iter().find(|(_, is_bare)| *is_bare), &pairs[..]) {
        (_, []) => Ok(None),
        (Some(&(pair, _)), _) => Ok(Some(pair)),
        // After two other columns, `valid_from` and `valid_to` may describe their edge.
        (_, &[(pair, _)]) if layout.width <= 3 || pair[0] + pair[1] == 1 => Ok(Some(pair)),
        (_, &[(pair, _), ..]) => Err(open(layout, "other columns could be the ends too", pair)),
    }
}

/// The first two columns, unless the rows suggest others.
pub(super) fn first(layout: &Layout, separator: Separator) -> Result<[usize; 2]> {
    let is_arrow = |at| (layout.column(at)).all(|it| matches!(it, b"->" | b"--" | b"-" | b"=>"));
    let is_used = |&at: &usize| !(layout.is_blank(at) || layout.is_index(at) || is_arrow(at));
    let used = Vec::from_iter((0..layout.width.min(COMPARED)).filter(is_used));
    let [start, end, ref others @ ..] = used[..] else {
        return Ok([0, 1]);
    };
    let top = layout.header.as_ref().unwrap_or(&layout.rows[0]);
    let says = |at: usize, known: &str| {
        let name = layout
            .names
            .get(at)
            .map_or(String::from_utf8_lossy(top.field(at)), Into::into);
        words_of(&name)
            .first()
            .is_some_and(|word| known.split(' ').any(|it| it == word))
    };
    if says(start, ENDS) && says(end, STARTS) {
        return Err(open(layout, "edges could lead either way", [end, start]));
    }
    match others
        .iter()
        .find_map(|&it| rival(layout, separator, [start, end], it))
    {
        Some(pair) => {
            let cause = format!(
                "column {} could hold vertices too, or the rest of a name that lacks quotes",
                pair[1]
            );
            Err(open(layout, &cause, pair))
        }
        None => Ok([start, end]),
    }
}

/// The pair of columns, with `other` in it, that could be the ends as well. Ends share ids.
fn rival(
    layout: &Layout,
    separator: Separator,
    [start, end]: [usize; 2],
    other: usize,
) -> Option<[usize; 2]> {
    let (rows, has_names) = (&layout.rows, layout.header.is_some());
    let ids = |at| HashSet::<_>::from_iter(layout.column(at).filter(|it| !it.is_empty()));
    let (starts, ends, others) = (ids(start), ids(end), ids(other));
    let shared = |one: &HashSet<_>, two| one.intersection(two).count();
    let (own, with_start, with_end) = (
        shared(&starts, &ends),
        shared(&starts, &others),
        shared(&ends, &others),
    );
    let is_weight = |name: &String| name.eq_ignore_ascii_case("weight");
    let is_open = if has_fractions(rows, start) || has_fractions(rows, end) {
        true
    } else if has_fractions(rows, other) || layout.names.get(other).is_some_and(is_weight) {
        false
    } else if !layout.is_numeric(other) {
        // Labels are few, and are no vertices. Dates begin with a digit.
        let is_split =
            separator == Separator::Whitespace && !has_names && others.len() == rows.len();
        let has_words = others.iter().any(|it| !it[0].is_ascii_digit())
            && (has_names || !layout.is_numeric(end));
        with_start + with_end > 0
            || (has_words && (is_split || (own == 0 && others.len() >= ends.len())))
    } else if !layout.is_numeric(end) {
        with_start > 0 || (has_names && layout.is_numeric(start))
    } else {
        let is_path = |row: &Record| {
            integer(row.field(start)).map(|it| it.saturating_add(1)) == integer(row.field(end))
        };
        let is_index = rows.len() >= 5 && counts_rows(rows, start) && !mostly(rows, is_path);
        match has_names {
            true => is_index || own == 0 || with_start.max(with_end) > own,
            false => is_index || (own == 0 && starts.len() > 2 && with_end > 1),
        }
    };
    is_open.then_some([if with_start > with_end { start } else { end }, other])
}

fn open(layout: &Layout, cause: &str, [start, end]: [usize; 2]) -> Error {
    let row = layout.header.as_ref().unwrap_or(&layout.rows[0]);
    let shown = |at: usize| quoted(layout.names.get(at).map_or(row.field(at), String::as_bytes));
    Error::at(
        row.line,
        format!(
            "{cause}; name the two ends of each edge with --columns, such as --columns \
             {start},{end} for {} to {}",
            shown(start),
            shown(end)
        ),
    )
}
