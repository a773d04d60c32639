//! A 64-bit integer is read exactly or refused, in every format and encoding.

use clamber_formats::Coordinates::F64;
use proptest::prelude::*;

use crate::archives::npz;
use crate::arrays::raw_npy;
use crate::{assert_refused, coordinates, read, seeded};

fn ply(encoding: &str, kind: &str, rows: usize) -> String {
    format!(
        "ply\nformat {encoding} 1.0\nelement vertex {rows}\n\
         property {kind} x\nproperty {kind} y\nend_header\n"
    )
}

/// Files of the points (0, 0) and (0, `value`), and what each calls the second column.
fn files(value: i128) -> Vec<(&'static str, Vec<u8>)> {
    let (kind, letter) = if value < 0 {
        ("int64", 'i')
    } else {
        ("uint64", 'u')
    };
    let binary = [0, 0, 0, value as u64].map(u64::to_le_bytes).concat();
    let text = format!("0 0\n0 {value}\n").into_bytes();
    let pcd = |encoding| {
        format!("FIELDS x y\nSIZE 8 8\nTYPE {letter} {letter}\nPOINTS 2\nDATA {encoding}\n")
    };
    // One literal run of LZF, after its packed and unpacked sizes.
    let packed = [&[33, 0, 0, 0, 32, 0, 0, 0, 31], &binary[..]].concat();
    let named = |header: String, data: &[u8]| ("\"y\"", [header.as_bytes(), data].concat());
    let matrix = |order| raw_npy(&format!("'<{letter}8'"), order, "(2, 2)", &binary);
    let records = format!("[('x', '<{letter}8'), ('y', '<{letter}8')]");
    vec![
        named(ply("ascii", kind, 2), &text),
        named(ply("binary_little_endian", kind, 2), &binary),
        named(pcd("ascii"), &text),
        named(pcd("binary"), &binary),
        named(pcd("binary_compressed"), &packed),
        ("\"y\"", raw_npy(&records, "False", "(2,)", &binary)),
        ("1", matrix("False")),
        ("1", matrix("True")),
        (
            "1",
            npz(zip::CompressionMethod::Stored, &[("a", &matrix("False"))]),
        ),
    ]
}

fn check(value: i128) {
    for (column, file) in files(value) {
        if value as f64 as i128 == value {
            assert_eq!(
                coordinates("a", &file),
                F64(vec![0.0, 0.0, 0.0, value as f64])
            );
        } else {
            let cause = format!("row 1, column {column}: double precision would round");
            assert_refused("a", &file, &cause);
            assert_eq!(read("a", &file, Some("0")).unwrap().rows(), 2);
        }
    }
}

#[test]
fn the_ends_of_the_ranges() {
    let edge = 1 << 53;
    let ends = [i64::MIN.into(), i64::MAX.into(), u64::MAX.into()];
    [0, edge, edge + 1, edge + 2, -edge - 1]
        .into_iter()
        .chain(ends)
        .for_each(check);
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn any_length_and_position(bits: i64, length in 50..58u32, shift in 0..7u32) {
        check((bits >> (64 - length) << shift).into());
    }
}

#[test]
fn a_float_in_text_may_be_written_as_its_shortest_digits() {
    let file = |word| format!("{}0 {word}\n", ply("ascii", "double", 1));
    for word in [
        "1700000000000000256",
        "1700000000000000300",
        "1.7000000000000003e18",
    ] {
        assert_eq!(
            coordinates("a", file(word)),
            F64(vec![0.0, 1.7000000000000003e18])
        );
    }
    assert_refused("a", file("1700000000000000257"), "would round");
}
