//! Mutated files of points and tables give an error or a sound result, however they are saved.

use clamber_formats::{Dataset, Selection};
use clamber_fuzz::fuzz;

use crate::{arrays, damage, meshes, pcd, ply, read_once, with_file};

const TABLES: [(&str, &str); 8] = [
    ("a.csv", "1,2.5,3\n-4,5,6e2\n7,8,9\n"),
    ("a.txt", "1 2.5\n-4 5\n7 8\n"),
    (
        "a.csv",
        "Title\n# note\n\"x\";y\n(m);(s)\n1,5;2\n;\n3;\"4\"\n",
    ),
    ("a.csv", ",x,y,w\n0,1,2,3\n1,nan,5,6\n2,7,8,9\n"),
    ("a.tsv", "x\ty\t\n520\t2.87\t\n3\t1\t\n"),
    ("a.pts", "2\n1 2 3 9\n4 5 6 9\n1\n7 8 9 9\n"),
    ("a.xyz", "//X Y Z name\n 1 2 3 \"a b\"\n 4 5 6 c # d\n"),
    ("a.csv", "x|\"y\nz\"\n1|2\n3|4\n"),
];

/// The same text with other line ends, or in UTF-16. `None` if that could change its meaning.
pub fn saved_otherwise(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(bytes).ok()?;
    if text.len() < 4 || text.contains(['\r', '\0', '\u{feff}']) || text.contains("binary") {
        return None;
    }
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    Some(match text.len() % 3 {
        0 => text.replace('\n', "\r").into(),
        1 => windows.into(),
        _ => windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    })
}

/// The rows of a text that is a full grid of plain numbers, at least two wide.
pub fn grid<T: std::str::FromStr>(bytes: &[u8], separator: char) -> Option<Vec<Vec<T>>> {
    let row = |line: &str| line.split(separator).map(|it| it.parse().ok()).collect();
    let lines = str::from_utf8(bytes).ok()?.lines();
    let rows: Vec<Vec<T>> = lines.map(row).collect::<Option<_>>()?;
    let width = rows.first()?.len();
    (width > 1 && rows.iter().all(|row| row.len() == width)).then_some(rows)
}

#[test]
fn fuzzed_points() {
    let mesh = ply::mesh("ascii", &[("float", "x"), ("float", "y")], &[[1, 2, 3]; 2]);
    let records = "[('x', '<f2'), ('name', '<U1'), ('y', '>i2')]";
    let mut files = damage::binary_files();
    files.extend([
        ("a.ply", mesh),
        ("a.obj", meshes::OBJ.into()),
        ("a.off", meshes::OFF.into()),
        ("a.pcd", pcd::cloud(3, "ascii")),
        ("a.npy", arrays::raw_npy(records, "False", "(2,)", &[1; 16])),
    ]);
    files.extend(TABLES.map(|(name, text)| (name, text.into())));
    fuzz(&files, 10_000, |name, bytes| {
        let points = read_once(name, bytes, None);
        if let Some(other) = saved_otherwise(bytes).filter(|_| !name.ends_with("vecs")) {
            let other = read_once(name, &other, None);
            assert_eq!(
                format!("{:?}", other.ok()),
                format!("{:?}", points.as_ref().ok())
            );
        }
        let plain = grid::<f64>(bytes, ',').or_else(|| grid(bytes, ' '));
        // Only a first row of 0, 1, ... or a possible id or total can keep such a grid from being read.
        let plain = plain
            .filter(|rows| rows[0][0] != 0.0 && rows.concat().iter().all(|it| it.abs() < 1e15));
        if let Some(rows) = plain.filter(|_| name.ends_with("csv") || name.ends_with("txt"))
            && !points
                .as_ref()
                .is_err_and(|it| it.contains("could be a coordinate") || it.contains("sum up"))
        {
            let found = points.clone().unwrap().coordinates.into_f64();
            assert_eq!(format!("{found:?}"), format!("{:?}", rows.concat()));
        }
        let points = points?;
        let (rows, width) = (points.rows(), points.dimensions);
        assert_eq!(points.coordinates.into_f64().len(), rows * width);
        Ok(format!("{rows} by {width} {:?}", points.notes))
    });
}

#[test]
fn fuzzed_tables_of_measurements() {
    fuzz(&TABLES, 5000, |name, bytes| {
        let target = if bytes.contains(&b'x') { "x" } else { "0" };
        let selection = Selection {
            target: &target.parse().unwrap(),
            weights: None,
            inputs: &["2".parse().unwrap()][..usize::from(name.ends_with("xyz"))],
            ignored: &[],
            skips_missing: true,
        };
        let read = |bytes: &[u8]| {
            with_file(name, bytes, |path| {
                Dataset::read(path, &Default::default(), selection)
            })
        };
        let dataset = read(bytes);
        if let Some(other) = saved_otherwise(bytes) {
            assert_eq!(format!("{:?}", read(&other)), format!("{dataset:?}"));
        }
        let dataset = dataset?;
        let rows = dataset.row_numbers().count();
        for column in dataset.inputs.iter().chain([&dataset.target]) {
            assert_eq!(column.values.len(), rows);
            assert!(column.values.iter().all(|value| value.is_finite()));
        }
        Ok(format!(
            "{rows} by {} {:?}",
            dataset.inputs.len(),
            dataset.notes
        ))
    });
}

#[test]
fn fuzzed_lists_of_columns() {
    let names = ["x", "Y", "y", "a, b", "1-2", "mass_kg"].map(String::from);
    clamber_fuzz::fuzz_text(&["0,2-4", "x, Y,Mass kg", "a,b"], 5000, |list| {
        let columns = list.parse::<clamber_formats::Columns>();
        let found = columns.and_then(|it| it.resolve(names.len(), &names));
        let mut found = found.map_err(|error| error.to_string())?;
        found.sort_unstable();
        assert!(found.is_sorted_by(|a, b| a < b) && found[found.len() - 1] < names.len());
        Ok(format!("{found:?}"))
    });
}
