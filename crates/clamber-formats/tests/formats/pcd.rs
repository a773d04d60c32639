use clamber_formats::Coordinates::{F32, F64};

use crate::{assert_refused, coordinates, read};

fn header(count: usize, encoding: &str) -> String {
    format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS label z normal x y\nSIZE 2 4 8 4 4\nTYPE U F F F F\n\
         COUNT 1 1 2 1 1\nWIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\n\
         DATA {encoding}\n"
    )
}

/// Point `i` is at (i, i + 0.5, -i) and has the normal (7, i).
pub fn cloud(count: usize, encoding: &str) -> Vec<u8> {
    let fields_of = |i: usize| {
        let at = i as f32;
        [
            9u16.to_le_bytes().to_vec(),
            (-at).to_le_bytes().to_vec(),
            [7.0, f64::from(at)].map(f64::to_le_bytes).concat(),
            at.to_le_bytes().to_vec(),
            (at + 0.5).to_le_bytes().to_vec(),
        ]
    };
    let mut out = header(count, encoding).into_bytes();
    match encoding {
        "ascii" => {
            out.extend((0..count).flat_map(|i| format!("9 -{i} 7 {i} {i} {i}.5\n").into_bytes()))
        }
        "binary" => out.extend((0..count).flat_map(|i| fields_of(i).concat())),
        _ => {
            let column = |field: usize| (0..count).flat_map(move |i| fields_of(i)[field].clone());
            let data: Vec<_> = (0..5).flat_map(column).collect();
            let packed = lzf::compress(&data).unwrap();
            out.extend(
                [packed.len() as u32, data.len() as u32]
                    .map(u32::to_le_bytes)
                    .concat(),
            );
            out.extend(packed);
        }
    }
    out
}

#[test]
fn the_three_encodings_agree() {
    // Enough to cross several of the reader's blocks.
    let count = 20_000;
    let positions: Vec<_> = (0..count)
        .map(|i| i as f32)
        .flat_map(|i| [i, i + 0.5, -i])
        .collect();
    let normals: Vec<_> = (0..count).flat_map(|i| [7.0, i as f64]).collect();
    for encoding in ["ascii", "binary", "binary_compressed"] {
        let file = cloud(count, encoding);
        assert_eq!(
            coordinates("a.pcd", &file),
            F32(positions.clone()),
            "{encoding}"
        );
        let picked = read("a.pcd", &file, Some("2-3")).unwrap();
        assert_eq!(picked.coordinates, F64(normals.clone()), "{encoding}");
    }
}

#[test]
fn old_headers_say_columns_and_mean_floats() {
    let header = "COLUMNS x y z rgb\nPOINTS 1\n";
    let binary = [1f32, 2.5, 3.0, 4.0].map(f32::to_le_bytes).concat();
    for data in [
        &b"DATA ascii\n1 2.5 3 4\n"[..],
        &[b"DATA binary\n", &binary[..]].concat(),
    ] {
        let file = [header.as_bytes(), data].concat();
        assert_eq!(coordinates("a", file), F32(vec![1.0, 2.5, 3.0]));
    }
}

#[test]
fn padding_to_a_page_is_accepted_but_extra_points_are_not() {
    let file = cloud(2, "binary");
    assert_eq!(
        read("a.pcd", [&file[..], &[0; 4000]].concat(), None)
            .unwrap()
            .rows(),
        2
    );
    assert_refused(
        "a.pcd",
        [&file[..], &[1; 30]].concat(),
        "more data than its header",
    );
}

#[test]
fn false_headers_are_refused() {
    assert_refused("a.pcd", header(1 << 50, "binary"), "truncated");
    assert_refused("a.pcd", header(1 << 50, "ascii"), "truncated");
    assert_refused(
        "a.pcd",
        header(1, "ascii") + "1 2 3\n",
        "line 12: expected 6 values",
    );
    assert_refused("a.pcd", header(1, "zip"), "line 11: \"zip\" is not ascii");
    for (from, to, cause) in [
        (
            "HEIGHT 1",
            "HEIGHT 2",
            "line 10: the header promises 1 points",
        ),
        ("SIZE 2 4", "SIZE 4", "line 4: expected 5 entries"),
        ("SIZE 2", "SIZE 3", "no type \"U\" of size 3"),
        (
            "COUNT 1",
            "COUNT 18446744073709551615",
            "values for each point",
        ),
    ] {
        assert_refused("a.pcd", header(1, "binary").replace(from, to), cause);
    }

    let compressed = |count: usize, packed_size: u32, size: u32| {
        let sizes = [packed_size, size].map(u32::to_le_bytes).concat();
        [
            header(count, "binary_compressed").as_bytes(),
            &sizes,
            &[0, 1],
        ]
        .concat()
    };
    assert_refused("a.pcd", compressed(1, u32::MAX, 30), "truncated");
    assert_refused(
        "a.pcd",
        compressed(1, 2, u32::MAX),
        "holds 4294967295 bytes",
    );
    assert_refused(
        "a.pcd",
        compressed(100_000_000, 2, 3_000_000_000),
        "damaged",
    );
    assert_refused("a.pcd", compressed(1, 2, 30), "damaged");
}
