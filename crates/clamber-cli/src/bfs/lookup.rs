//! Finding the vertices that the user names, and helping with a name that is not there.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clamber_formats::{Vertices, quoted, trim_spaces};

use crate::failure::{Failure, Result};

/// Comparing longer names would take long, and nobody types them.
const LONGEST_COMPARED: usize = 100;

/// A name as a file would hold it, whose fields are trimmed.
pub fn bytes(name: &OsStr) -> &[u8] {
    trim_spaces(name.as_encoded_bytes())
}

/// The vertices given to `option`.
pub fn all(vertices: &Vertices, option: &str, names: &[OsString], file: &Path) -> Result<Vec<u32>> {
    let find = |name: &OsString| {
        let name = bytes(name);
        vertices.find(name).ok_or_else(|| {
            Failure::Input(format!(
                "{}: there is no vertex {} for {option}; {}",
                file.display(),
                quoted(name),
                help(vertices, option, name)
            ))
        })
    };
    names.iter().map(find).collect()
}

fn help(vertices: &Vertices, option: &str, name: &[u8]) -> String {
    let mut parts = name.split(|byte| *byte == b',').map(<[u8]>::trim_ascii);
    if name.contains(&b',') && parts.any(|part| vertices.find(part).is_some()) {
        return format!("to give several, repeat {option}");
    }
    let shown = |vertex: usize| quoted(vertices.name(vertex as u32));
    match (vertices.declared(), vertices.len()) {
        (Some(0), _) | (None, 0) => "the graph has no vertices".to_owned(),
        (Some(count), _) => format!("the vertices are 1 to {count}"),
        (None, 1) => format!("the only vertex is {}", shown(0)),
        (None, count) => {
            let near = (!vertices.are_numbers()).then(|| nearest(vertices, name));
            match near.flatten() {
                Some(vertex) => format!("did you mean {}?", shown(vertex as usize)),
                None => format!(
                    "the edges join {count} vertices, from {} to {}",
                    shown(0),
                    shown(count - 1)
                ),
            }
        }
    }
}

/// The vertex whose name has the least edit distance, ignoring case, if that distance is small.
fn nearest(vertices: &Vertices, name: &[u8]) -> Option<u32> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let lower = |name: &[u8]| String::from_utf8_lossy(name).to_lowercase();
    let wanted = lower(name);
    let most_slips = (wanted.chars().count() / 3).min(2);
    let mut other = Vec::new();
    let slips = |vertex| {
        other.clear();
        vertices.write_name(vertex, &mut other);
        // A letter takes up to three bytes more than another.
        let could_be_near = other.len().abs_diff(name.len()) <= most_slips + 3;
        let slips = could_be_near.then(|| strsim::osa_distance(&wanted, &lower(&other)))?;
        (slips <= most_slips).then_some((slips, vertex))
    };
    let (_, vertex) = (0..vertices.len() as u32).filter_map(slips).min()?;
    Some(vertex)
}
