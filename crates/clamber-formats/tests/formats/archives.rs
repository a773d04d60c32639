use std::io::{Cursor, Read, Write};

use clamber_formats::Coordinates::{F32, F64};
use clamber_formats::{NpzWriter, PointFile, SpooledArray};
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::write::SimpleFileOptions;

use crate::arrays::raw_npy;
use crate::{assert_refused, coordinates, read, with_file};

pub fn npz(method: CompressionMethod, arrays: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        let options = SimpleFileOptions::default().compression_method(method);
        writer.start_file(format!("{name}.npy"), options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// An array whose bytes count from 1.
fn array(dtype: &str, shape: &str, bytes: u8) -> Vec<u8> {
    raw_npy(dtype, "False", shape, &Vec::from_iter(1..=bytes))
}

pub fn points_and_labels(method: CompressionMethod) -> Vec<u8> {
    let (labels, points) = (array("'|u1'", "(2,)", 2), array("'|u1'", "(2, 2)", 4));
    npz(method, &[("labels", &labels), ("points", &points)])
}

#[test]
fn the_only_array_that_could_be_the_points_is_read() {
    let expected = F32(vec![1.0, 2.0, 3.0, 4.0]);
    for method in [Stored, Deflated] {
        assert_eq!(coordinates("a", points_and_labels(method)), expected);
    }
    let file = npz(
        Deflated,
        &[
            ("version", &array("'|u1'", "()", 1)),
            ("names", &array("'|S1'", "(3,)", 3)),
            ("mesh", &array("[('v1', '|u1'), ('v2', '|u1')]", "(1,)", 2)),
            ("points", &array("[('x', '|u1'), ('y', '|u1')]", "(2,)", 4)),
        ],
    );
    assert_eq!(coordinates("a.npz", &file), expected);
    let picked = read("a.npz", &file, Some("v2")).unwrap();
    assert_eq!(picked.coordinates, F32(vec![2.0]));
}

#[test]
fn a_choice_of_arrays_is_left_to_the_user() {
    let matrix = array("'|u1'", "(2, 2)", 4);
    for (shape, bytes) in [("(1, 3)", 3), ("(3,)", 3), ("(2, 1, 3)", 6)] {
        let file = npz(
            Stored,
            &[("a", &array("'|u1'", shape, bytes)), ("b", &matrix)],
        );
        let cause = "the arrays \"a\", \"b\" could hold the points; name one with --array";
        assert_refused("a.npz", &file, cause);
        let named = |name| {
            with_file("a.npz", &file, |path| {
                let mut file = PointFile::open(path)?;
                assert!(file.select_array(name));
                file.read(&Default::default(), None)
            })
        };
        assert_eq!(
            named("b").unwrap().coordinates,
            F32(vec![1.0, 2.0, 3.0, 4.0])
        );
        assert!(
            named("c")
                .unwrap_err()
                .contains("the arrays are \"a\", \"b\"")
        );
    }
    let axis = array("'|u1'", "(2,)", 2);
    let file = npz(Stored, &[("x", &axis), ("y", &axis), ("colours", &matrix)]);
    assert_refused("a.npz", file, "could hold the points");
}

#[test]
fn an_array_must_be_whole_and_match_its_checksum() {
    let single = |bytes| npz(Stored, &[("a", &array("'|u1'", "(2, 2)", bytes))]);
    assert_refused("a.npz", single(3), "truncated");
    assert_refused("a.npz", single(5), "more data");
    let mut file = single(4);
    let at = file.windows(4).position(|it| it == [1, 2, 3, 4]).unwrap();
    file[at] = 9;
    assert_refused("a.npz", file, "checksum");
}

#[test]
fn a_written_archive_has_numpys_layout_and_is_read_back() {
    let directory = tempfile::tempdir().unwrap();
    let mut indices = SpooledArray::new_in(directory.path()).unwrap();
    let mut distances = SpooledArray::new_in(directory.path()).unwrap();
    indices.extend([1i64, -1]).unwrap();
    distances.extend([0.5, f32::INFINITY]).unwrap();
    indices.extend([3, 4]).unwrap();

    let mut bytes = Cursor::new(Vec::new());
    let mut writer = NpzWriter::new(&mut bytes);
    writer.add("indices", indices, Some(2)).unwrap();
    writer.add("distances", distances, None).unwrap();
    writer.finish().unwrap();
    let found = coordinates("a.npz", bytes.get_ref());
    assert_eq!(found, F64(vec![1.0, -1.0, 3.0, 4.0]));

    let mut archive = zip::ZipArchive::new(bytes).unwrap();
    let mut stored = Vec::new();
    let mut entry = archive.by_name("distances.npy").unwrap();
    entry.read_to_end(&mut stored).unwrap();
    let (header, data) = stored.split_at(stored.len() - 8);
    assert_eq!(data, [0.5, f32::INFINITY].map(f32::to_le_bytes).concat());
    let header = String::from_utf8_lossy(header).replace(' ', "");
    assert!(
        header.contains("'<f4'") && header.contains("(2,)"),
        "{header}"
    );
}
