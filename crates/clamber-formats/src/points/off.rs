//! Geomview's object file format: `[ST][C][N][4][n]OFF`, the counts, the vertices and the faces.
//!
//! The faces are walked through too, so that a wrong count or a cut file is noticed.

use super::binary::Scalar;
use super::text::{self, TextGather, row_words};
use super::{Coordinates, Points, check_width, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{Input, parse_count};

struct Header {
    /// The letters before `OFF`.
    prefix: Vec<u8>,
    dimensions: usize,
    vertices: u64,
    faces: u64,
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let header = read_header(&mut input)?;
    let points = read_vertices(&mut input, &header, columns)?;
    text::for_each_row(&mut input, 0..header.faces, "faces", |row| {
        let mut numbers = row_words(row).map_while(parse_count);
        match numbers.next() {
            Some(corners @ 1..) if numbers.count() as u64 >= corners => Ok(()),
            _ => Err(Error::new(format!(
                "{} is not a face, or the count of {} vertices is wrong",
                quoted(row),
                header.vertices
            ))),
        }
    })?;
    text::expect_no_more_rows(&mut input)?;
    Ok(points)
}

/// The next line that is neither blank nor a comment.
fn next_row(input: &mut Input) -> Result<Option<Vec<u8>>> {
    while let Some((_, text)) = input.next_line()? {
        if row_words(text).next().is_some() {
            return Ok(Some(text.to_vec()));
        }
    }
    Ok(None)
}

fn read_header(input: &mut Input) -> Result<Header> {
    let (mut prefix, mut numbers) = (None, Vec::new());
    loop {
        let truncated = || Error::new("the file is truncated: it ends within the OFF header");
        let row = next_row(input)?.ok_or_else(truncated)?;
        let invalid = || {
            let cause = format!("{} is not a valid OFF header line", quoted(&row));
            Error::at(input.line(), cause)
        };
        // The keyword is optional, and in ModelNet the counts follow it without a space.
        let first = row_words(&row).next().unwrap_or_default();
        let mut rest = row.trim_ascii_start();
        let prefix: &Vec<u8> = prefix.get_or_insert_with(|| {
            let Some(at) = memchr::memmem::find(&first.to_ascii_uppercase(), b"OFF") else {
                return Vec::new();
            };
            rest = &rest[at + 3..];
            first[..at].to_vec()
        });
        if rest.trim_ascii_start().starts_with(b"BINARY") {
            return Err(Error::new(
                "this is binary OFF, which knn does not read; save the mesh as text",
            ));
        }
        for word in row_words(rest).take(5) {
            numbers.push(parse_count(word).ok_or_else(invalid)?);
        }
        let (dimensions, counts) = match numbers.split_first() {
            _ if !prefix.iter().all(|letter| b"STCN4n".contains(letter)) => return Err(invalid()),
            Some((&dimensions, counts)) if prefix.ends_with(b"n") => (dimensions, counts),
            _ => (3, &numbers[..]),
        };
        match *counts {
            [] => {}
            [vertices, faces] | [vertices, faces, _] => {
                return Ok(Header {
                    prefix: prefix.clone(),
                    dimensions: check_width(dimensions)?,
                    vertices,
                    faces,
                });
            }
            _ => return Err(invalid()),
        }
    }
}

/// The names of a vertex's `width` values, or of as many as it must have.
fn column_names(header: &Header, width: usize) -> Vec<String> {
    let has = |letter| header.prefix.contains(&letter);
    let mut names = vec!["x", "y", "z"];
    names.resize(header.dimensions, "");
    names.extend(has(b'4').then_some("w"));
    let least = names.len();
    if has(b'N') && header.dimensions == 3 {
        names.extend(["nx", "ny", "nz"]);
    }
    let texture: &[_] = if has(b'S') { &["s", "t"] } else { &[] };
    match width.saturating_sub(names.len() + texture.len()) {
        channels @ (3 | 4) if has(b'C') => {
            names.extend(&["red", "green", "blue", "alpha"][..channels]);
        }
        others => names.resize(names.len() + others, ""),
    }
    names.extend(texture);
    names.truncate(width.max(least));
    names.into_iter().map(str::to_owned).collect()
}

fn read_vertices(input: &mut Input, header: &Header, columns: Option<&Columns>) -> Result<Points> {
    let (count, axes) = (header.vertices, Vec::from_iter(0..header.dimensions));
    if count == 0 {
        return Ok(Points::new(Coordinates::F64(Vec::new()), &axes, &[]));
    }
    // The first vertex tells the width: writers add colours without a `C`, and leave out alpha.
    let first = next_row(input)?.ok_or_else(|| Error::truncated(count, 0, "vertices"))?;
    let names = column_names(header, check_width(row_words(&first).count() as u64)?);
    let columns = columns.filter(|columns| columns.applies_to(&names));
    let picked = match columns {
        Some(_) => pick_named(columns, &names)?,
        None => axes,
    };
    let is_homogeneous = header.prefix.contains(&b'4') && columns.is_none();
    let types = vec![Scalar::F64; names.len()];
    let mut gather = TextGather::new(&types, &picked, &names);
    let mut read_row = |row: &[u8]| {
        gather.push_row(row_words(row))?;
        let w = || fast_float2::parse(row_words(row).nth(header.dimensions)?).ok();
        if is_homogeneous && w() != Some(1.0) {
            return Err(Error::new(
                "w is not 1, and may be a divisor or a dimension; \
                 pick the coordinates with --columns, as in x,y,z,w",
            ));
        }
        Ok(())
    };
    read_row(&first).map_err(|error| error.on_line(input.line()))?;
    text::for_each_row(input, 1..count, "vertices", read_row)?;
    Ok(Points::new(gather.finish(), &picked, &names))
}
