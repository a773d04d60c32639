//! Wavefront's OBJ: every vertex in the file's order, whether or not a face uses it.

use super::binary::Scalar;
use super::text::{TextGather, row_words};
use super::{Coordinates, Points, check_width, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{BLOCK, Input, LONGEST_RECORD, lines, words};

pub(super) fn has_vertex(start: &[u8]) -> bool {
    let is_vertex = |line: &[u8]| words(line).next() == Some(b"v");
    let mut text = Input::from_bytes(start.into()).into_text();
    text.peek(BLOCK)
        .is_ok_and(|text| lines(text).any(is_vertex))
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let mut vertex = Vec::new();
    if !next_vertex(&mut input, &mut vertex)? {
        return Ok(Points::new(Coordinates::F64(Vec::new()), &[0, 1, 2], &[]));
    }
    let width = check_width(words(&vertex).count().max(3) as u64)?;
    let known: &[_] = match width {
        4 => &["x", "y", "z", "w"],
        6 => &["x", "y", "z", "red", "green", "blue"],
        _ => &["x", "y", "z"],
    };
    let mut names = Vec::from_iter(known.iter().map(|name| name.to_string()));
    names.resize(width, String::new());
    let picked = pick_named(columns, &names)?;

    // A weight or a colour may be given for only some vertices, which matters only if it is picked.
    let (width, most) = match picked.iter().all(|&column| column < 3) {
        true => (3, 3),
        false => (width, usize::MAX),
    };
    let types = vec![Scalar::F64; width];
    let mut gather = TextGather::new(&types, &picked, &names);
    loop {
        (gather.push_row(words(&vertex).take(most))).map_err(|it| it.on_line(input.line()))?;
        if !next_vertex(&mut input, &mut vertex)? {
            return Ok(Points::new(gather.finish(), &picked, &names));
        }
    }
}

/// Puts the values of the next `v` statement into `values`, or returns `false` at the end.
fn next_vertex(input: &mut Input, values: &mut Vec<u8>) -> Result<bool> {
    values.clear();
    let (mut in_vertex, mut continued) = (false, false);
    while let Some((line, text)) = input.next_line()? {
        let text = text.trim_ascii();
        let unfinished = text.strip_suffix(b"\\");
        let mut words = row_words(unfinished.unwrap_or(text));
        if !in_vertex {
            match words.next() {
                Some(b"v" | b"V") => in_vertex = true,
                Some(word) if !continued && !could_be_keyword(word) => {
                    let cause = format!("{} is not an OBJ statement", quoted(text));
                    return Err(Error::at(line, cause));
                }
                _ => {}
            }
        }
        continued = unfinished.is_some() && !text.contains(&b'#');
        if in_vertex {
            for word in words {
                values.extend_from_slice(word);
                values.push(b' ');
            }
            if values.len() > LONGEST_RECORD {
                return Err(Error::at(line, "the vertex is longer than 64 MiB"));
            }
            if !continued {
                break;
            }
        }
    }
    Ok(in_vertex)
}

/// Exporters add statements of their own, so any word will do. `v1` is a damaged vertex.
fn could_be_keyword(word: &[u8]) -> bool {
    word == b"curv2" || (word.iter()).all(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
}
