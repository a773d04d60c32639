use clamber_formats::Coordinates::F64;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{assert_names_option, assert_refused, coordinates, read, read_with, seeded};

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

/// The points, as in `1 2, 3 4`.
fn points(name: &str, text: &str, options: &str) -> Result<String, String> {
    let points = read_with(name, text.as_bytes(), options)?;
    let values = Vec::from_iter(points.coordinates.into_f64().iter().map(f64::to_string));
    Ok(Vec::from_iter(values.chunks(points.dimensions).map(|it| it.join(" "))).join(", "))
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
fn titles_units_and_ids_are_passed_over() {
    for text in [
        "Quarry\nx,y,z\n1.5,2,-3\n4,5.25,6\n",
        "Quarry,,\n,,\nx,y,z\n(m),(m),-\n1.5,2,-3\n,,\n4,5.25,6\n",
        "Scan of the east face\n1.5 2 -3\n4 5.25 6\n",
        "Three more words\nid x y z\n7 1.5 2 -3\n3 4 5.25 6\n",
        "sep=|\nx|y|z|a,b,c,d,e\n1.5|2|-3|1,2,3,4,5\n4|5.25|6|1,2,3,4,5\n",
        "x,y,z\n1.5,2,-3\nx,y,z\n4,5.25,6\n",
        "t,X (m),Y (m),Z (m),name\n9,1.5,2,-3,a\n8,4,5.25,6,b\n",
        "# t x y z\n# ---\n9 1.5 2 -3\n8 4 5.25 6\n",
        "# columns: x, y, z, intensity\n1.5 2 -3 9\n4 5.25 6 8\n",
        "# x y z i\n1.5,2,-3,9\n4,5.25,6,8\n",
        ",2019,2020,2021\n0,1.5,2,-3\n1,4,5.25,6\n",
        ",,a,b,c\n0,0,1.5,2,-3\n0,1,4,5.25,6\n",
        "rowid,a,b,c\n7,1.5,2,-3\n900,4,5.25,6\n",
        "a\tb\tc\nMazda RX4\t1.5\t2\t-3\nFiat\t4\t0.525D+01\t6\n",
        "#,a,b,c\n1,1.5,2,-3\n2,4,5.25,6\n",
        ",a,b,c\n7,1.5,2,-3\n3,4,5.25,6\n",
        ",0,1,2\n0,1.5,2,-3\n1,4,5.25,6\n",
        ",Unnamed: 0,a,b,c\n0,7,1.5,2,-3\n1,3,4,5.25,6\n",
        "Point_ID,east,north,up\n7,1.5,2,-3\n3,4,5.25,6\n",
        "a,b,c,sensorId\n1.5,2,-3,s1\n4,5.25,6,s1\n",
        "Point No.,a,b,c\n1,1.5,2,-3\n2,4,5.25,6\n",
        "Id,index,w\n1.5,2,-3\n4,5.25,6\n",
        "\"a\" \"b\" \"c\"\n\"1\" 1.5 2 -3\n\"2\" 4 5.25 6\n",
        "     x     y  z\n7  1.5  2.00 -3\n3  4.0  5.25  6\n",
    ] {
        assert_reads("a.csv", text, None);
    }
}

#[test]
fn plain_rows_need_no_option() {
    for rows in [
        "0 1 2, 3 4 5, 6 7 8",
        "0 1, 1 3, 2 5",
        "0 0, 1 0, 0 1, 1 1",
        "1 1, 2 2, 3 3",
        "0 1, 0.5 0.25, 1 2, 3 0.5",
        "1 3, 2 6, 4 12, 8 24, 16 48, 32 96",
        "0 0 0, 1 0 0, 2 0 0, 3 0 0, 4 0 0, 5 0 0",
        "0 0.5, 1 0.7, 2 0.1, 3 0.2, 4 0.9, 5 0.3",
        "1 2 3, 1.5 2.5 3.5, 4.5 0.5 0.25, 7.5 1.5 2.5",
        "9007199254740992 1, 5972000000000000000000000 2",
    ] {
        for separator in [" ", ",", ";", "\t"] {
            let text = rows.replace(", ", "\n").replace(' ', separator);
            assert_eq!(points("a.txt", &text, "").as_deref(), Ok(rows), "{text:?}");
        }
    }
}

#[test]
fn what_a_file_says_is_followed() {
    for (text, expected) in [
        ("0,1\n0.0,0.0\n5.0,5.5\n9.0,1.0\n", "0 0, 5 5.5, 9 1"),
        ("a,b\nTRUE,False\ntrue,2\n", "1 0, 1 2"),
        (
            "a,b\n1,NA\n,2\n#N/A,null\n3,4\n",
            "1 NaN, NaN 2, NaN NaN, 3 4",
        ),
        ("a\n1\n\"\"\n3\n", "1, NaN, 3"),
        ("a,b\n1,2\nnan,\nnan,\n", "1 2, NaN NaN, NaN NaN"),
        ("OD,ID\n5,3\n6,3\n", "5 3, 6 3"),
        ("# x y\n1 2 9\n3 4 8\n", "1 2 9, 3 4 8"),
        ("a;b\n2,860;1\n5,200;2\n", "2.86 1, 5.2 2"),
        ("a;b\n2.860;1\n5;0.125\n", "2.86 1, 5 0.125"),
        (
            "x,y,grade\n1,2,average\n3,1,good\n5,9,average\n",
            "1 2, 3 1, 5 9",
        ),
        ("n,x,y\na,1,2\n# b,3,4\nc,5,6\n", "1 2, 5 6"),
    ] {
        assert_eq!(
            points("a.csv", text, "").as_deref(),
            Ok(expected),
            "{text:?}"
        );
    }
}

#[test]
fn a_total_over_few_rows_is_known_in_any_language_and_chance_is_not_one() {
    for (rows, is_total) in [
        ("Nord,0,0\nOst,5,5\nWest,1,1\nSomme,6,6", true),
        ("a,1,20\nb,3,4\nJumlah,4,24", true),
        ("p1,1,0\np2,3,0\nΣ,4,0", true),
        ("a,1,2\nb,3,4\n,4,6", true),
        ("a,1.2,2.4\nb,3.1,4.4\nИтого:,4.4,6.9", true),
        ("a,1,2\nGesamt,1,2", true),
        ("a,0,0\nb,1,0\nc,0,1\nd,1,1", false),
        ("Ann,1,2\nBob,2,4\nEve,3,6", false),
        ("p1,1,2\np2,3,4\np3,4,6", false),
        ("Aisne,1,2\nOise,3,4\nSomme,4,9", false),
    ] {
        let found = read_with("a.csv", format!("n,x,y\n{rows}\n").as_bytes(), "");
        assert_eq!(
            found.err().map(|it| it.contains("seems to sum")),
            is_total.then_some(true),
            "{rows}"
        );
    }
}

#[test]
fn what_a_file_leaves_open_is_refused_and_the_named_option_settles_it() {
    let total = "n,x,y\na,0,0\nb,5,5\nc,1,1\nTotal,6,6\n";
    let words = "the 0.1 0.2\n% 0.5 0.5\ndog 0.3 0.9\n";
    for (text, cause, options, expected) in [
        (
            "x,y,height\n0,0,1\n0,0,9\n",
            "line 1",
            "--columns 0-2",
            "0 0 1, 0 0 9",
        ),
        (
            "# x y plane\n0 0 1\n0 0 9\n",
            "line 1",
            "--columns 0-2",
            "0 0 1, 0 0 9",
        ),
        (
            "x_mm,y_mm,hue\n1,2,9\n3,4,8\n",
            "\"hue\"",
            "--columns 0,1",
            "1 2, 3 4",
        ),
        (
            "x;y\n1;2\n#WERT!;3\n5;7\n",
            "line 3",
            "--no-comments",
            "1 2, NaN 3, 5 7",
        ),
        (
            "a,b\nND,ND\nND,ND\n1,2\n3,4\n5,9\n",
            "line 2",
            "--missing ND",
            "NaN NaN, NaN NaN, 1 2, 3 4, 5 9",
        ),
        (
            "3 2\n0.5 1.5\n2.5 0.1\n7.5 3.3\n",
            "line 1",
            "--skip-rows 1",
            "0.5 1.5, 2.5 0.1, 7.5 3.3",
        ),
        (
            "x,y\n1.5,2\n3,7\n4,1\n8,3\n2,9\n18.5,22\n3.7,4.4\n",
            "line 7",
            "--skip-footer 2",
            "1.5 2, 3 7, 4 1, 8 3, 2 9",
        ),
        (
            "n,x,y\na,1,2\nb,3,9\nc,8,1\nmean,4,4\nstd,3.6,4.4\n",
            "line 5",
            "--skip-footer 2",
            "1 2, 3 9, 8 1",
        ),
        (
            "0,1,2\n7,2,3\n4,9,6\n",
            "line 1: these numbers",
            "--header",
            "7 2 3, 4 9 6",
        ),
        (
            "0,1\n0.5,0.25\n",
            "line 1: these numbers",
            "--no-header",
            "0 1, 0.5 0.25",
        ),
        (
            "1,5.5,2.5\n2,7.5,1.5\n3,0.5,4.5\n",
            "column 0 could be",
            "--columns 1-2",
            "5.5 2.5, 7.5 1.5, 0.5 4.5",
        ),
        (
            "a,b,label\n1,2,0\n3,4,1\n",
            "\"label\"",
            "--columns a,b",
            "1 2, 3 4",
        ),
        (
            total,
            "line 5: this row seems to sum",
            "--skip-footer 1",
            "0 0, 5 5, 1 1",
        ),
        (total, "line 5", "--skip-footer 0", "0 0, 5 5, 1 1, 6 6"),
        (
            "n,x,y\na,2,3\nb,3,3\nc,2,4\n合計,7,10\n",
            "line 5",
            "--skip-footer 1",
            "2 3, 3 3, 2 4",
        ),
        (
            "n,x,y\na,2,3\nb,4,5\nSum,6,8\nMean,3,4\n",
            "line 4",
            "--skip-footer 2",
            "2 3, 4 5",
        ),
        (
            "x,y\n1,2\n3,4\n5,6\nSource: ours\n",
            "line 5",
            "--skip-footer 1",
            "1 2, 3 4, 5 6",
        ),
        (
            "x;y\n1.200;3.400\n",
            "line 2: \"1.200\" could have",
            "--decimal comma",
            "1200 3400",
        ),
        (
            "x;y\n1.200;3.400\n",
            "decimals or thousands",
            "--decimal point",
            "1.2 3.4",
        ),
        (
            "x;y\n2,867;1\n520;2\n",
            "line 2",
            "--decimal point",
            "2867 1, 520 2",
        ),
        (
            "1,234\t2\n3\t4\n",
            "line 1",
            "--decimal comma",
            "1.234 2, 3 4",
        ),
        (
            "1.234;2\n3,5;4\n",
            "line 2: \"3,5\" has a comma",
            "--decimal comma",
            "1234 2, 3.5 4",
        ),
        (
            "x,y\n\"1,234.5\",2\n",
            "line 2",
            "--decimal point",
            "1234.5 2",
        ),
        (
            "1 234\t2\u{a0}345,5\n",
            "holds \"1 234\"",
            "--decimal comma",
            "1234 2345.5",
        ),
        (
            "x\n1,5\n2,5\n",
            "line 1: this names 1 of 2",
            "--decimal comma",
            "1.5, 2.5",
        ),
        ("Quarry\n1,5\n2,5\n", "line 1", "--skip-rows 1", "1 5, 2 5"),
        (
            "n,x,y\n,-,-\na,1,2\nb,3,4\n",
            "line 2: this could be a point",
            "--skip-rows 2 --columns 1,2",
            "1 2, 3 4",
        ),
        (
            "n,x,y\na,,\nb,1,2\nc,3,4\n",
            "line 2",
            "--header",
            "NaN NaN, 1 2, 3 4",
        ),
        (
            "n,x,y\na,wet,wet\nb,1,2\nc,3,4\n",
            "line 2",
            "--missing wet",
            "NaN NaN, 1 2, 3 4",
        ),
        (
            "n,x,y\nred,1,2\n#f80,3,4\n",
            "line 3: this could be a comment",
            "--comments",
            "1 2",
        ),
        (
            "n,x,y\nred,1,2\n#f80,3,4\n",
            "line 3",
            "--no-comments",
            "1 2, 3 4",
        ),
        (
            "9007199254740993\t1\n",
            "a double would round it",
            "--round-integers",
            "9007199254740992 1",
        ),
        (
            "3 2\n1 2 3\n4 5 6\n7 8 9\n",
            "line 1: expected 3 fields",
            "--skip-rows 1",
            "1 2 3, 4 5 6, 7 8 9",
        ),
    ] {
        assert_names_option(&points("a.csv", text, "").expect_err(text), cause, options);
        assert_eq!(
            points("a.csv", text, options).as_deref(),
            Ok(expected),
            "{text:?}"
        );
    }
    let message = points("a.txt", words, "--columns 1-2").unwrap_err();
    assert_names_option(&message, "line 2", "--no-comments");
    let all = points("a.txt", words, "--columns 1-2 --no-comments");
    assert_eq!(all.unwrap(), "0.1 0.2, 0.5 0.5, 0.3 0.9");
}

#[test]
fn a_listed_number_is_missing_in_any_spelling() {
    let found = points("a.csv", "x;y\n-999,0;1\n2;-999\n3;4,5\n", "--missing=-999");
    assert_eq!(found.unwrap(), "NaN 1, 2 NaN, 3 4.5");
}

#[test]
fn a_blank_column_must_stay_blank() {
    let text = "1,,2\n".repeat(1000) + "1,7,2\n";
    assert_refused("a.csv", text, "line 1001: column 1 has a value");
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_header() {
    for first in ["1,two,3", "one,2,3", "$1,$2,$3", "1;2;3"] {
        assert_refused("a.csv", format!("{first}\n4,5,6\n7,8,9\n"), "line ");
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, cause) in [
        ("", "the file is empty"),
        ("x,y\n", "no rows of numbers"),
        (
            "1,2,3\r\n\r\n4,5\r\n6,7,8\r\n",
            "line 3: expected 3 fields, but found 2",
        ),
        (
            "1 2\n3 4\n5 6 7\n",
            "line 3: expected 2 fields, but found 3",
        ),
        ("x,name\n1,a\n", "pick the coordinates with --columns"),
        ("x,y\n1,5,2,5\n", "line 1: this names 2 of 4 columns"),
        (
            "1,2\n3,4\n\"5,6\n7,8\n",
            "line 3: a quote is opened and never closed",
        ),
        (
            "9000000000\n1 2 3\n",
            "promises 9000000000 rows, but 1 follow",
        ),
        ("\0\0\0", "neither text nor"),
    ] {
        assert_refused("a.csv", text, cause);
    }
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
