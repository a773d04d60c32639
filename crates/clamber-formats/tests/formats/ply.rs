use clamber_formats::Coordinates::{F32, F64};
use proptest::prelude::*;

use crate::{assert_refused, coordinates, read, seeded};

const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];
const TYPES: [&str; 8] = [
    "char", "uint8", "short", "ushort", "int32", "uint", "float", "double",
];

fn encode(out: &mut Vec<u8>, encoding: &str, kind: &str, value: u8) {
    let mut bytes = match kind {
        "char" | "uint8" => vec![value],
        "short" | "ushort" => u16::from(value).to_le_bytes().to_vec(),
        "int32" | "uint" => u32::from(value).to_le_bytes().to_vec(),
        "float" => f32::from(value).to_le_bytes().to_vec(),
        _ => f64::from(value).to_le_bytes().to_vec(),
    };
    match encoding {
        "ascii" => bytes = format!("{value} ").into_bytes(),
        "binary_big_endian" => bytes.reverse(),
        _ => {}
    }
    out.extend(bytes);
}

/// A mesh with elements before and after its vertices. A property named `list` is a list.
pub fn mesh(encoding: &str, properties: &[(&str, &str)], points: &[[u8; 3]]) -> Vec<u8> {
    let mut header = format!("ply\nformat {encoding} 1.0\ncomment caf\u{e9}\n");
    header += "element edge 2\nproperty list uint8 int32 ends\n";
    header += &format!("element vertex {}\n", points.len());
    for (kind, name) in properties {
        let list = if *name == "list" { "list ushort " } else { "" };
        header += &format!("property {list}{kind} {name}\n");
    }
    header += "element face 1\nproperty list uint8 int32 vertex_indices\nend_header\n";

    let list = |length_type, kind, length: u8| {
        std::iter::once((length_type, length)).chain((0..length).map(move |item| (kind, item)))
    };
    let mut rows: Vec<Vec<_>> = vec![list("uint8", "int32", 2).collect(); 2];
    for &[x, y, z] in points {
        let values = properties.iter().flat_map(|&(kind, name)| match name {
            "x" => vec![(kind, x)],
            "y" => vec![(kind, y)],
            "z" => vec![(kind, z)],
            "list" => list("ushort", kind, x % 4).collect(),
            _ => vec![(kind, 99)],
        });
        rows.push(values.collect());
    }
    rows.push(list("uint8", "int32", 3).collect());

    let mut out = header.into_bytes();
    for row in rows {
        row.into_iter()
            .for_each(|(kind, value)| encode(&mut out, encoding, kind, value));
        out.extend((encoding == "ascii").then_some(b'\n'));
    }
    out
}

fn text(count: &str, rows: &str) -> String {
    format!(
        "ply\nformat ascii 1.0\nelement vertex {count}\n\
         property float x\nproperty float y\nproperty float z\nend_header\n{rows}"
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_order_type_and_encoding(
        encoding in prop::sample::select(&ENCODINGS[..]),
        kinds in prop::collection::vec(prop::sample::select(&TYPES[..]), 5),
        names in prop::sample::select(&["list", "nx"][..])
            .prop_flat_map(|extra| Just(vec!["x", "y", "z", "scalar_(dB)", extra]).prop_shuffle()),
        points in prop::collection::vec([0..128u8, 0..128, 0..128], 0..20),
    ) {
        let properties: Vec<_> = kinds.into_iter().zip(names).collect();
        let expected: Vec<_> = points.concat().into_iter().map(f64::from).collect();
        let found = coordinates("a.ply", mesh(encoding, &properties, &points));
        prop_assert_eq!(found.into_f64(), expected);
    }
}

#[test]
fn text_floats_stay_single_unless_digits_would_be_lost() {
    let found = coordinates("a.ply", text("1", "0.042999268 -10.01562 1.5e-7\n"));
    assert_eq!(found, F32(vec![0.042999268, -10.01562, 1.5e-7]));
    let found = coordinates(
        "a.ply",
        text("2", "1 2 3\n665187.522 5648349.895 241.767\n"),
    );
    assert_eq!(
        found,
        F64(vec![1.0, 2.0, 3.0, 665187.522, 5648349.895, 241.767])
    );
    assert_eq!(
        coordinates("a.ply", text("1", "1e60 0 0\n")),
        F64(vec![1e60, 0.0, 0.0])
    );
}

#[test]
fn windows_text_and_other_properties() {
    let file = format!(
        "\u{feff}{}",
        text("2", "1 2 3\n\n4 nan 6").replace('\n', "\r\n")
    );
    let points = read("a.ply", &file, None).unwrap();
    assert_eq!((points.rows(), points.finite_rows()), (2, 1));
    let points = read("a.ply", &file, Some("Z,x")).unwrap();
    assert_eq!(points.coordinates, F32(vec![3.0, 1.0, 6.0, 4.0]));
}

#[test]
fn faults_are_named() {
    let huge = u64::MAX.to_string();
    assert_refused(
        "a.ply",
        text(&huge, "1 2 3\n"),
        "line 8: the file is truncated",
    );
    assert_refused(
        "a.ply",
        text("3", "1 2 3\n4 5"),
        "promises 3 \"vertex\" elements",
    );
    assert_refused(
        "a.ply",
        text("2", "1 2\n4 5 6\n"),
        "line 8: the row has fewer values",
    );
    assert_refused(
        "a.ply",
        text("1", "1 2 3 4\n"),
        "line 8: the row has more values",
    );
    assert_refused(
        "a.ply",
        text("1", "1 2 3\n4 5 6\n"),
        "line 9: the file holds more rows",
    );
    assert_refused(
        "a.ply",
        text("1", "1 2,5 3\n"),
        "line 8: \"2,5\" is not a number",
    );
    assert_refused(
        "a.ply",
        text("-1", ""),
        "line 3: \"element vertex -1\" is not a valid",
    );
    assert_refused(
        "a.ply",
        text("1", "1 2 3").replace(" x", " u"),
        "no x and y",
    );
    assert_refused("a.ply", "1 2 3\n", "not a PLY file");
    let binary = text(&huge, "twelve bytes").replace("ascii", "binary_big_endian");
    assert_refused("a.ply", binary, "points, but it ends after 1");
}

#[test]
fn an_element_without_properties_takes_no_time() {
    let file = text("1", "twelve bytes").replace(
        "ascii 1.0",
        &format!("binary_big_endian 1.0\nelement void {}", u64::MAX),
    );
    assert_eq!(read("a.ply", file, None).unwrap().rows(), 1);
}
