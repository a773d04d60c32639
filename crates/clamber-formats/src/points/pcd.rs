//! The Point Cloud Library's format, in its text, binary and compressed encodings.

use std::collections::HashMap;
use std::iter::repeat_n;

use super::binary::{Field, Gather, Scalar};
use super::text::{self, TextGather};
use super::{Coordinates, Points, check_width, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{Input, parse_count, words};

const KEYWORDS: [&str; 10] = [
    "VERSION",
    "FIELDS",
    "SIZE",
    "TYPE",
    "COUNT",
    "WIDTH",
    "HEIGHT",
    "VIEWPOINT",
    "POINTS",
    "DATA",
];

/// LZF's longest back reference turns 3 bytes into 264.
const GREATEST_LZF_RATIO: usize = 88;

/// The words that follow a keyword in the header.
struct Entry {
    line: u64,
    words: Vec<Vec<u8>>,
}

impl Entry {
    fn count(&self, position: usize) -> Result<u64> {
        let word = self.words.get(position).map_or(&[][..], Vec::as_slice);
        let invalid = || Error::at(self.line, format!("{} is not a whole number", quoted(word)));
        parse_count(word).ok_or_else(invalid)
    }
}

struct Header(HashMap<&'static str, Entry>);

/// A name in `FIELDS`, which stands for `count` values.
struct Group {
    name: String,
    scalar: Scalar,
    count: usize,
}

impl Header {
    fn read(input: &mut Input) -> Result<Self> {
        let mut entries = HashMap::new();
        while let Some((line, text)) = input.next_line()? {
            let mut words = words(text);
            let Some(first) = words.next().filter(|first| !first.starts_with(b"#")) else {
                continue;
            };
            // The first versions of the format have another word for it.
            let is_old = first.eq_ignore_ascii_case(b"COLUMNS");
            let first = if is_old { b"FIELDS" } else { first };
            let keyword = KEYWORDS
                .into_iter()
                .find(|keyword| first.eq_ignore_ascii_case(keyword.as_bytes()))
                .ok_or_else(|| {
                    Error::at(
                        line,
                        format!("{} is not a valid PCD header line", quoted(text)),
                    )
                })?;
            entries.insert(
                keyword,
                Entry {
                    line,
                    words: words.map(<[u8]>::to_vec).collect(),
                },
            );
            if keyword == "DATA" {
                return Ok(Self(entries));
            }
        }
        Err(Error::at(
            input.line(),
            "the file is truncated: it ends before the DATA line",
        ))
    }

    fn entry(&self, keyword: &str) -> Result<&Entry> {
        let missing = || Error::new(format!("the PCD header has no {keyword} line"));
        self.0.get(keyword).ok_or_else(missing)
    }

    fn groups(&self) -> Result<Vec<Group>> {
        let names = &self.entry("FIELDS")?.words;
        let [sizes, types, counts] = ["SIZE", "TYPE", "COUNT"].map(|keyword| self.0.get(keyword));
        for entry in [sizes, types, counts].into_iter().flatten() {
            if entry.words.len() != names.len() {
                let (fields, found) = (names.len(), entry.words.len());
                let cause = format!("expected {fields} entries, as in FIELDS, but found {found}");
                return Err(Error::at(entry.line, cause));
            }
        }
        let mut groups = Vec::new();
        let mut width = 0u64;
        for (position, name) in names.iter().enumerate() {
            // Old headers leave these lines out, and mean one float of 4 bytes.
            let kind = types.map_or(&b"F"[..], |types| &types.words[position]);
            let size = sizes.map_or(Ok(4), |sizes| sizes.count(position))?;
            let scalar = Scalar::from_letter(kind[0], size).ok_or_else(|| {
                Error::at(
                    types.or(sizes).map_or(0, |entry| entry.line),
                    format!("there is no type {} of size {size}", quoted(kind)),
                )
            })?;
            let count = counts.map_or(Ok(1), |counts| counts.count(position))?;
            width = width.saturating_add(count);
            let name = String::from_utf8_lossy(name).into_owned();
            groups.push(Group {
                name,
                scalar,
                count: count as usize,
            });
        }
        check_width(width)?;
        Ok(groups)
    }

    fn points(&self) -> Result<u64> {
        let number = |keyword| self.0.get(keyword).map(|entry| entry.count(0)).transpose();
        let height = number("HEIGHT")?.unwrap_or(1);
        match (
            number("POINTS")?,
            number("WIDTH")?.map(|width| width.saturating_mul(height)),
        ) {
            (Some(points), Some(grid)) if points != grid => Err(Error::at(
                self.entry("POINTS")?.line,
                format!("the header promises {points} points, but WIDTH times HEIGHT is {grid}"),
            )),
            (Some(points), _) | (None, Some(points)) => Ok(points),
            (None, None) => Err(Error::new("the PCD header has no POINTS line")),
        }
    }
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let header = Header::read(&mut input)?;
    let (groups, count) = (header.groups()?, header.points()?);
    let types: Vec<_> = groups
        .iter()
        .flat_map(|group| repeat_n(group.scalar, group.count))
        .collect();
    let names: Vec<_> = groups.iter().flat_map(column_names).collect();
    let picked = pick_named(columns, &names)?;

    let data = header.entry("DATA")?;
    let coordinates = match &data.words.concat().to_ascii_lowercase()[..] {
        b"ascii" => {
            let mut gather = TextGather::new(&types, &picked, &names);
            text::for_each_row(&mut input, 0..count, "points", |row| {
                gather.push_row(words(row))
            })?;
            text::expect_no_more_rows(&mut input)?;
            gather.finish()
        }
        b"binary" => {
            let fields = Field::packed(types.iter().map(|&scalar| (scalar, false)));
            let mut gather = Gather::new(&fields, &picked, &names);
            gather.read(&mut input, count, fields.last().map_or(0, Field::end))?;
            input.expect_end()?;
            gather.finish()
        }
        b"binary_compressed" => read_compressed(&mut input, count, &groups, &picked, &names)?,
        other => {
            let cause = format!(
                "{} is not ascii, binary or binary_compressed",
                quoted(other)
            );
            return Err(Error::at(data.line, cause));
        }
    };
    Ok(Points::new(coordinates, &picked, &names))
}

/// A group's name belongs to its first value; the others can be picked by number.
fn column_names(group: &Group) -> impl Iterator<Item = String> {
    (0..group.count).map(|place| {
        if place == 0 {
            group.name.clone()
        } else {
            String::new()
        }
    })
}

/// Reads one LZF block that holds the first group of every point, then the second, and so on.
fn read_compressed(
    input: &mut Input,
    count: u64,
    groups: &[Group],
    picked: &[usize],
    names: &[String],
) -> Result<Coordinates> {
    let stride_of = |group: &Group| group.count * group.scalar.size();
    let record_size: usize = groups.iter().map(stride_of).sum();
    let data = if count == 0 {
        Vec::new()
    } else {
        decompress(input, count, record_size)?
    };
    input.skip(u64::MAX)?;

    let count = data.len() / record_size;
    let (mut fields, mut strides, mut start) = (Vec::new(), Vec::new(), 0);
    for group in groups {
        for place in 0..group.count {
            let offset = start + place * group.scalar.size();
            fields.push(Field {
                scalar: group.scalar,
                big_endian: false,
                offset,
            });
            strides.push(stride_of(group));
        }
        start += count * stride_of(group);
    }
    let mut gather = Gather::new(&fields, picked, names);
    let strides: Vec<_> = picked.iter().map(|&column| strides[column]).collect();
    gather.extend_from_columns(&data, count, &strides)?;
    Ok(gather.finish())
}

fn decompress(input: &mut Input, count: u64, record_size: usize) -> Result<Vec<u8>> {
    let mut read_size = || match input.take(4)?.try_into() {
        Ok(bytes) => Ok(u32::from_le_bytes(bytes) as usize),
        Err(_) => Err(Error::truncated(count, 0, "points")),
    };
    let (packed_size, size) = (read_size()?, read_size()?);
    if count.checked_mul(record_size as u64) != Some(size as u64) {
        return Err(Error::new(format!(
            "the header promises {count} points of {record_size} bytes, \
             but the compressed data holds {size} bytes"
        )));
    }
    let packed = input.take(packed_size)?;
    if packed.len() < packed_size {
        return Err(Error::truncated(
            packed_size as u64,
            packed.len() as u64,
            "compressed bytes",
        ));
    }
    let damaged = || {
        Error::new(format!(
            "the compressed data is damaged: it does not hold {count} points"
        ))
    };
    if size > packed_size.saturating_mul(GREATEST_LZF_RATIO) {
        return Err(damaged());
    }
    // The decompressor counts in `i32`.
    if size > i32::MAX as usize {
        return Err(Error::new(
            "compressed data is limited to 2 GiB; save the cloud as binary",
        ));
    }
    lzf::decompress(packed, size)
        .ok()
        .filter(|data| data.len() == size)
        .ok_or_else(damaged)
}
