//! The Stanford polygon format.
//!
//! Elements other than the vertices are walked through too, so that a file cut off among its
//! faces is not taken for a whole one.

use super::binary::{Field, Gather, Scalar};
use super::text::{self, TextGather};
use super::{Coordinates, Points, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{Input, parse_count, words};

const MOST_HEADER_LINES: u64 = 1 << 20;

#[derive(Clone, Copy)]
enum Encoding {
    Text,
    Binary { big_endian: bool },
}

enum Property {
    Single { scalar: Scalar, name: String },
    List { length: Scalar, item: Scalar },
}

struct Element {
    name: String,
    count: u64,
    properties: Vec<Property>,
}

impl Element {
    /// The properties that are not lists, which are the columns that a user can pick.
    fn columns(&self) -> impl Iterator<Item = (Scalar, &String)> {
        self.properties
            .iter()
            .filter_map(|property| match property {
                Property::Single { scalar, name } => Some((*scalar, name)),
                Property::List { .. } => None,
            })
    }

    fn names(&self) -> Vec<String> {
        self.columns().map(|(_, name)| name.clone()).collect()
    }

    fn plural(&self) -> String {
        format!("{} elements", quoted(&self.name))
    }
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let (encoding, mut elements) = read_header(&mut input)?;
    // These occupy no bytes, however many there are said to be.
    elements.retain(|element| !element.properties.is_empty());
    let vertices = elements
        .iter()
        .position(|element| element.name.eq_ignore_ascii_case("vertex"))
        .ok_or_else(|| Error::new("the PLY header declares no vertex element with properties"))?;
    let names = elements[vertices].names();
    let picked = pick_named(columns, &names)?;

    let mut coordinates = Coordinates::F32(Vec::new());
    for (position, element) in elements.iter().enumerate() {
        let wanted = if position == vertices {
            &picked[..]
        } else {
            &[]
        };
        let values = match encoding {
            Encoding::Text => read_text(&mut input, element, wanted)?,
            Encoding::Binary { big_endian } => {
                read_binary(&mut input, element, wanted, big_endian)?
            }
        };
        if position == vertices {
            coordinates = values;
        }
    }
    match encoding {
        Encoding::Text => text::expect_no_more_rows(&mut input)?,
        Encoding::Binary { .. } => input.expect_end()?,
    }
    Ok(Points::new(coordinates, &picked, &names))
}

fn read_header(input: &mut Input) -> Result<(Encoding, Vec<Element>)> {
    if input
        .next_line()?
        .is_none_or(|(_, text)| text.trim_ascii() != b"ply")
    {
        return Err(Error::at(
            1,
            "this is not a PLY file: it does not begin with \"ply\"",
        ));
    }
    let mut encoding = None;
    let mut elements: Vec<Element> = Vec::new();
    while let Some((line, text)) = input.next_line()? {
        let invalid = || {
            Error::at(
                line,
                format!("{} is not a valid PLY header line", quoted(text)),
            )
        };
        let scalar = |name| scalar_named(name).ok_or_else(invalid);
        let owned = |name| String::from_utf8_lossy(name).into_owned();
        match words(text).take(6).collect::<Vec<_>>()[..] {
            _ if line > MOST_HEADER_LINES => {
                return Err(Error::at(line, "the header is too long"));
            }
            [] | [b"comment" | b"obj_info", ..] => {}
            [b"format", b"ascii", _] => encoding = Some(Encoding::Text),
            [b"format", b"binary_little_endian", _] => {
                encoding = Some(Encoding::Binary { big_endian: false });
            }
            [b"format", b"binary_big_endian", _] => {
                encoding = Some(Encoding::Binary { big_endian: true });
            }
            [b"element", name, count] => elements.push(Element {
                name: owned(name),
                count: parse_count(count).ok_or_else(invalid)?,
                properties: Vec::new(),
            }),
            [b"property", ref declaration @ ..] => {
                let property = match *declaration {
                    [b"list", length, item, _, ..] => Property::List {
                        length: scalar(length)?,
                        item: scalar(item)?,
                    },
                    [kind, ref name @ ..] if !name.is_empty() => Property::Single {
                        scalar: scalar(kind)?,
                        name: String::from_utf8_lossy(&name.join(&b' ')).into_owned(),
                    },
                    _ => return Err(invalid()),
                };
                elements
                    .last_mut()
                    .ok_or_else(invalid)?
                    .properties
                    .push(property);
            }
            [b"end_header"] => {
                let missing = || Error::at(line, "the PLY header has no format line");
                return Ok((encoding.ok_or_else(missing)?, elements));
            }
            _ => return Err(invalid()),
        }
    }
    Err(Error::at(
        input.line(),
        "the file is truncated: it ends before end_header",
    ))
}

fn scalar_named(name: &[u8]) -> Option<Scalar> {
    Some(match name {
        b"char" | b"int8" => Scalar::I8,
        b"short" | b"int16" => Scalar::I16,
        b"int" | b"int32" => Scalar::I32,
        b"int64" => Scalar::I64,
        b"uchar" | b"uint8" => Scalar::U8,
        b"ushort" | b"uint16" => Scalar::U16,
        b"uint" | b"uint32" => Scalar::U32,
        b"uint64" => Scalar::U64,
        b"float16" => Scalar::F16,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => return None,
    })
}

fn read_text(input: &mut Input, element: &Element, picked: &[usize]) -> Result<Coordinates> {
    let types: Vec<_> = element.columns().map(|(scalar, _)| scalar).collect();
    let names = element.names();
    let mut gather = TextGather::new(&types, picked, &names);
    text::for_each_row(input, 0..element.count, &element.plural(), |row| {
        let mismatch = |how| {
            let name = quoted(&element.name);
            Error::new(format!(
                "the row has {how} values than the header declares for a {name}, \
                 or its count of {} is wrong",
                element.count
            ))
        };
        let mut words = words(row);
        let mut next = || words.next().ok_or_else(|| mismatch("fewer"));
        let mut column = 0;
        for property in &element.properties {
            let word = next()?;
            if let Property::Single { .. } = property {
                gather.set(column, word)?;
                column += 1;
            } else {
                let length = parse_count(word).ok_or_else(|| {
                    Error::new(format!("{} is not the length of a list", quoted(word)))
                })?;
                (0..length).try_for_each(|_| next().map(drop))?;
            }
        }
        gather.end_row();
        words.next().map_or(Ok(()), |_| Err(mismatch("more")))
    })?;
    Ok(gather.finish())
}

fn read_binary(
    input: &mut Input,
    element: &Element,
    picked: &[usize],
    big_endian: bool,
) -> Result<Coordinates> {
    let fields = Field::packed(element.columns().map(|(scalar, _)| (scalar, big_endian)));
    let size = fields.last().map_or(0, Field::end);
    let mut gather = Gather::new(&fields, picked, &element.names());
    if fields.len() == element.properties.len() && !picked.is_empty() {
        gather.read(input, element.count, size)?;
        return Ok(gather.finish());
    }
    // Lists make records differ in size, so each is copied without them.
    let mut record = Vec::with_capacity(size);
    for done in 0..element.count {
        let truncated = || Error::truncated(element.count, done, &element.plural());
        record.clear();
        for property in &element.properties {
            let (Property::Single { scalar, .. } | Property::List { length: scalar, .. }) =
                *property;
            let bytes = input.take(scalar.size())?;
            if bytes.len() < scalar.size() {
                return Err(truncated());
            }
            let Property::List { item, .. } = property else {
                record.extend_from_slice(bytes);
                continue;
            };
            let length = Field {
                scalar,
                big_endian,
                offset: 0,
            }
            .read(bytes);
            if length < 0.0 {
                let name = quoted(&element.name);
                return Err(Error::new(format!(
                    "{name} {done} has a list of length {length}"
                )));
            }
            let list_size = (length as u64).saturating_mul(item.size() as u64);
            if input.skip(list_size)? < list_size {
                return Err(truncated());
            }
        }
        gather.push(&record)?;
    }
    Ok(gather.finish())
}
