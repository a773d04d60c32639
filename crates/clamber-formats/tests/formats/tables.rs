use clamber_formats::Coordinates::F64;
use clamber_formats::Table;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{assert_refused, coordinates, read, seeded};

const VALUES: [f64; 6] = [1.5, 2.0, -3.0, 4.0, 5.25, 6.0];

#[track_caller]
fn assert_reads(name: &str, text: &str, columns: Option<&str>) -> Vec<String> {
    let points = read(name, text, columns).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(
        (points.dimensions, points.coordinates),
        (3, F64(VALUES.to_vec())),
        "{text:?}"
    );
    points.notes
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_mix_of_habits_reads_the_same(
        rows in prop::collection::vec([-99_999..99_999, -999..999, -9..9], 1..12),
        separator in select(&[",", ", ", ";", "\t", " ", "   ", "|"][..]),
        ending in select(&["\n", "\r\n", "\r", "\n\n"][..]),
        above in select(&["", "\u{feff}", "# made by a, b\n", "Survey of the quarry area\n\n"][..]),
        [header, decimal_comma, quotes, trailing]: [bool; 4],
    ) {
        let values: Vec<_> = rows.concat().iter().map(|&value| f64::from(value) / 100.0).collect();
        let decimal_comma = decimal_comma && (quotes || !separator.contains(','));
        let quote = if quotes && separator != ", " { "\"" } else { "" };
        prop_assume!(!(decimal_comma && separator == ", "));
        let line = |fields: Vec<String>| {
            let fields: Vec<_> = fields.iter().map(|text| format!("{quote}{text}{quote}")).collect();
            fields.join(separator) + if trailing { separator } else { "" } + ending
        };
        let mut text = above.to_owned();
        if header {
            text += &line(["X", "Y", "Z"].map(String::from).to_vec());
        }
        for row in values.chunks(3) {
            let mark = if decimal_comma { "," } else { "." };
            text += &line(row.iter().map(|value| format!("{value:.2}").replace('.', mark)).collect());
        }
        let points = read("a.csv", &text, header.then_some("x,y,z"));
        prop_assert_eq!(points.map(|points| points.coordinates), Ok(F64(values)), "{:?}", text);
    }
}

#[test]
fn clean_tables_need_no_note() {
    for (name, text) in [
        ("a.csv", "1.5,2,-3\n4,5.25,6"),
        ("a.csv", "x,y,z,\n1.5,2,-3,\n  \n4,5.25,6,\n,,,\n"),
        ("a.csv", ",x,y,,z\n,1.5,2,,-3\n,4,5.25,,6\n"),
        ("a.xyz", ",1.5,2,-3,7\n,4,5.25,6,7\n"),
        ("a.txt", "\t1.5\t\t2\t-3\n\t4\t5.25\t\t6\n"),
        ("a.txt", "1.5 2\t-3 # first\n% second\n+4 525e-2 6.\n"),
        ("a.txt", "1.5,\t2,\t-3\n4,\t5.25,\t6\n"),
        ("a.xyz", "//X Y Z R\n2\n1.5 2 -3 255\n4 5.25 6 255\n"),
        ("a.pts", "1\n1.5 2 -3 -900 1 2 3\n1\n4 5.25 6 -900 1 2 3\n"),
    ] {
        assert_eq!(assert_reads(name, text, None), [""; 0], "{text:?}");
    }
    let utf16 = "\u{feff}x\ty\tz\r\n1.5\t2\t-3\r\n4\t5.25\t6\r\n".encode_utf16();
    let bytes: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
    assert_eq!(coordinates("a.txt", bytes), F64(VALUES.to_vec()));
}

#[test]
fn columns_are_picked_among_text() {
    for (text, columns) in [
        (
            "name,z,X,y\n\"Lee, \"\"A\"\"\nB\",-3,1.5,2\n5\" pipe,6,4,5.25\n",
            "x,y,z",
        ),
        ("Point 1\t1.5\t2\t-3\nPoint 2\t4\t5.25\t6\n", "1-3"),
        ("a;b,1.5,2,-3\nc;d,4,5.25,6\n", "1,2,3"),
        ("x,y,z,remark\n1.5,2,-3,\n4,5.25,6,far; wet\n", "x,y,2"),
        ("# x y z\n1.5 2 -3\n4 5.25 6\n", "x,y,z"),
        (
            "Rows,2\n\nposition,,\nx,y,z\nm,m,m\n1.5,2,-3\n4,5.25,6\n",
            "x,y,z",
        ),
        ("2\nwater\nO 1.5 2 -3\nH 4 5.25 6\n", "1-3"),
    ] {
        assert_reads("a.csv", text, Some(columns));
    }
    for (columns, cause) in [
        (
            "w",
            "no column is named \"w\": the columns are \"x\", \"y\", \"y\"",
        ),
        ("y", "columns 1 and 2 are both named"),
        ("0-3", "there is no column 3"),
        ("x,0", "column 0 is listed twice"),
    ] {
        let message = read("a.csv", "x,y,y\n1,2,3\n", Some(columns)).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn whatever_is_passed_over_or_doubtful_gets_a_note() {
    for (text, columns, note) in [
        (
            "Quarry\nx,y,z\n1.5,2,-3\n4,5.25,6\n",
            None,
            "skipped the text on line 1",
        ),
        (
            "1.5,2,-3\n,,\n4,5.25,6\n",
            None,
            "as on line 2, get no row number",
        ),
        ("id,x,y\n1.5,2,-3\n4,5.25,6\n", None, "use --columns"),
        (
            "Point_ID,east,north\n1.5,2,-3\n4,5.25,6\n",
            None,
            "use --columns",
        ),
        (",a,b\n1.5,2,-3\n4,5.25,6\n", None, "use --columns"),
        (
            "a,1.5,2,-3\nTotal,4,5.25,6\n",
            Some("1-3"),
            "line 2 is read as data",
        ),
    ] {
        let notes = assert_reads("a.csv", text, columns);
        assert!(notes.len() == 1 && notes[0].contains(note), "{notes:?}");
    }
    for (text, note) in [
        ("0,1\n0.5,0.25\n", "remove it if it is a header"),
        ("0,1,2\n10,20,30\n", "remove it if it is a header"),
        ("1700000000000000030\t1\n", "rounded to double precision"),
    ] {
        assert!(read("a.csv", text, None).unwrap().notes[0].contains(note));
    }
}

#[test]
fn first_rows_without_coordinates_are_not_taken_for_titles() {
    for (above, line) in [("name,x,y\nP1,,\nP2,,\n", 2), ("P1,,\n", 1)] {
        let text = format!("{above}P3,1,2\nP4,3,4\nP5,5,6\n");
        let message = read("a.csv", text, Some("1,2")).unwrap_err();
        let names_the_cell = message.starts_with(&format!("line {line}: column 1"));
        assert!(names_the_cell && message.contains("is empty"), "{message}");
    }
}

#[test]
fn a_blank_column_must_stay_blank() {
    let text = "1,,2\n".repeat(1000) + "1,7,2\n";
    assert_refused("a.csv", text, "line 1001: column 1 has a value");
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_header() {
    for first in [
        "1,two,3",
        "one,2,3",
        "NA,NA,NA",
        "#DIV/0!,2,3",
        "$1,$2,$3",
        ",2,3",
        "1;2;3",
    ] {
        assert_refused("a.csv", format!("{first}\n4,5,6\n7,8,9\n"), "line ");
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, cause) in [
        ("", "the file is empty"),
        ("x,y\n", "no rows of numbers"),
        (
            "1,2,3\r\n\r\n4,5\r\n",
            "line 3: expected 3 fields, but found 2",
        ),
        (
            "1 2\n3 4\n5 6 7\n",
            "line 3: expected 2 fields, but found 3",
        ),
        ("x,y\n1,\n3,4\n5,6\n", "line 2: column 1 (\"y\") is empty"),
        ("x,name\n1,a\n", "pick the numeric columns with --columns"),
        (
            "x,y\n1,5,2,5\n",
            "line 2: expected 2 fields, as in the header on line 1, but found 4",
        ),
        ("x\n1,5\n2,5\n", "line 2: expected 1 fields"),
        ("\"x\" \"y\"\n\"1\" 0.5 0.5\n", "line 2: expected 2 fields"),
        (
            "1,2\n3,4\n\"5,6\n7,8\n",
            "line 3: a quote is opened and never closed",
        ),
        (
            "1,234\t2\n3\t4\n",
            "line 1: the comma in \"1,234\" could mark decimals or thousands",
        ),
        (
            "1.234;2\n3,5;4\n",
            "line 2: \"3,5\" has a comma, but \"1.234\" on line 1 has a point",
        ),
        ("1 234\t2 345\n3 456\t4 567\n", "holds \"1 234\""),
        (
            "9000000000\n1 2 3\n",
            "promises 9000000000 rows, but 1 follow",
        ),
        ("LASF\0\0\0", "neither a text table"),
    ] {
        assert_refused("a.csv", text, cause);
    }
    let message = read("a.csv", "red,1,2\n#ff8800,3,4\n", Some("1,2")).unwrap_err();
    assert!(
        message.contains("line 2: this could be a comment or a row"),
        "{message}"
    );
}

#[test]
fn non_finite_points_keep_their_rows() {
    let points = read("a.csv", "nan,nan\n1,2\n-inf,3\n4,-nan(ind)\n5,6\n", None).unwrap();
    assert_eq!((points.rows(), points.finite_rows()), (5, 2));
}

#[test]
fn long_wide_and_heavily_commented_tables() {
    let long: String = (0..100_000)
        .map(|row| format!("{row},-{row}\r\n"))
        .collect();
    let expected = (0..100_000)
        .map(f64::from)
        .flat_map(|row| [row, -row])
        .collect();
    assert_eq!(coordinates("a.csv", &long), F64(expected));
    assert_refused("a.csv", long + "1\r\n", "line 100001: expected 2 fields");

    let wide = (vec!["\"0.25\""; 50_000].join(",") + "\n").repeat(3);
    assert_eq!(coordinates("a.csv", wide), F64(vec![0.25; 150_000]));
    assert_reads(
        "a.csv",
        &("# comment\n".repeat(50_000) + "1.5,2,-3\n4,5.25,6\n"),
        None,
    );
}

#[test]
fn a_table_of_text_is_read_row_by_row() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# from, to\nNew York,\"Paris, TX\"\nOslo,Rome\n").unwrap();
    let mut table = Table::open(file.path()).unwrap();
    assert_eq!(table.names(), ["from", "to"]);
    let mut targets = Vec::new();
    while table.advance().unwrap() {
        targets.push(String::from_utf8(table.text(1).to_vec()).unwrap());
    }
    assert_eq!(targets, ["Paris, TX", "Rome"]);
    assert!(table.finish().unwrap().is_empty());
}
