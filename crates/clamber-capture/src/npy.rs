//! Memory as NumPy's `.npy` files.

use crate::{Element, Image};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy refuses a longer header, unless it is told to trust the file.
const MAX_HEADER: usize = 9000;

/// An array of elements that are not arrays themselves. A vector of three has four.
fn flattened(element: &Element, mut shape: Vec<usize>) -> (&Element, Vec<usize>) {
    match element {
        Element::Array { of, bytes, .. } => {
            shape.push(bytes / of.bytes());
            flattened(of, shape)
        }
        _ => (element, shape),
    }
}

fn tuple(shape: &[usize]) -> String {
    format!(
        "({})",
        String::from_iter(shape.iter().map(|it| format!("{it},")))
    )
}

/// NumPy's description of a type that is no array, as a Python literal.
fn description(element: &Element) -> String {
    let (fields, bytes) = match element {
        Element::Scalar(scalar) => return format!("'<{}{}'", scalar.kind(), scalar.bytes()),
        Element::Array { bytes, .. } => return format!("'|V{bytes}'"),
        Element::Struct { fields, bytes } => (fields, *bytes),
    };
    let padding = |bytes| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
    let (mut parts, mut end) = (Vec::new(), 0);
    for field in fields {
        parts.extend(padding(field.offset - end));
        let (base, shape) = flattened(&field.element, Vec::new());
        let shape = if shape.is_empty() {
            String::new()
        } else {
            format!(", {}", tuple(&shape))
        };
        let escaped = |it: char| match it.is_ascii_alphanumeric() || it == '_' {
            true => it.to_string(),
            false => format!("\\U{:08x}", it as u32),
        };
        let name = String::from_iter(field.name.chars().map(escaped));
        parts.push(format!("('{name}', {}{shape})", description(base)));
        end = field.offset + field.element.bytes();
    }
    parts.extend(padding(bytes - end));
    format!("[{}]", parts.join(", "))
}

/// What comes before `bytes` of data in their file. If they are no whole number of elements, the
/// type is that of a vector's components, or else `uint8`.
pub fn header(element: &Element, image: Option<&Image>, bytes: usize) -> Vec<u8> {
    let component = flattened(element, Vec::new()).0;
    let dictionary = |element: &Element| {
        let count = vec![bytes / element.bytes()];
        let outer = image.map_or(count, |it| it.size.iter().rev().copied().collect());
        let (base, shape) = flattened(element, outer);
        let (descr, shape) = (description(base), tuple(&shape));
        format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")
    };
    let whole = [element, component]
        .into_iter()
        .filter(|it| bytes.is_multiple_of(it.bytes()));
    let text = whole.map(dictionary).find(|it| it.len() <= MAX_HEADER);
    let text = text.unwrap_or_else(|| dictionary(&Element::BYTE));
    // The data starts at a multiple of 64 bytes, after ten bytes, this text and a newline.
    let width = (text.len() + 11).next_multiple_of(64) - 11;
    let text = format!("{text:width$}\n");
    [
        MAGIC,
        &[1, 0],
        &(text.len() as u16).to_le_bytes(),
        text.as_bytes(),
    ]
    .concat()
}

/// Where the data starts in a file. The header's type is not parsed: `launch.json` gives that, and
/// a parser of Python's literals takes time exponential in the nesting of structs.
pub(crate) fn data_offset(file: &[u8]) -> Result<usize, &'static str> {
    let (length, rest) = match file.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ref rest @ ..]) => ([a, b, 0, 0], rest),
        Some(&[2 | 3, _, a, b, c, d, ref rest @ ..]) => ([a, b, c, d], rest),
        _ => return Err("it is not a NumPy array"),
    };
    let (text, data) = (rest.split_at_checked(u32::from_le_bytes(length) as usize))
        .ok_or("it ends within its header")?;
    let text = String::from_utf8_lossy(text);
    match text.contains("'fortran_order': False") && !text.contains("'>") {
        true => Ok(file.len() - data.len()),
        false => Err("its array must be in C's order, and little-endian"),
    }
}
