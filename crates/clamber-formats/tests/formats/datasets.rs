//! Whole columns of a table, for regression.

use clamber_formats::{Columns, Dataset, Selection};
use proptest::prelude::*;

use crate::{assert_names_option, given, gzip, seeded, table_options, with_file};

fn read(text: impl AsRef<[u8]>, target: &str, options: &str) -> Result<Dataset, String> {
    let lists = |option| -> Vec<Columns> {
        given(options, option)
            .map(|it| it.parse().unwrap())
            .collect()
    };
    let weights = lists("weights");
    let selection = Selection {
        target: &target.parse().unwrap(),
        weights: weights.first(),
        inputs: &lists("columns"),
        ignored: &lists("ignore"),
        skips_missing: options.contains("--skip-missing"),
    };
    with_file("t.csv", text.as_ref(), |path| {
        Dataset::read(path, &table_options(options), selection)
    })
}

fn names(dataset: &Dataset) -> Vec<&str> {
    dataset.inputs.iter().map(|column| &*column.name).collect()
}

#[test]
fn columns_are_found_by_name_or_number() {
    let text = "m,M,\"Price, net\",Top Speed\n1,2,3,4\n5,6,7,8\n";
    for (target, first) in [
        ("m", 1.0),
        ("M", 2.0),
        ("Price, net", 3.0),
        ("top_speed", 4.0),
        (" TOP  speed", 4.0),
        ("2", 3.0),
    ] {
        assert_eq!(read(text, target, "").unwrap().target.values[0], first);
    }
    let inputs = |options| names(&read(text, "m", options).unwrap()).join("|");
    assert_eq!(inputs("--ignore Price, net --ignore M"), "Top Speed");
    assert_eq!(inputs("--columns 3,M"), "M|Top Speed");
    assert_eq!(inputs("--columns 0-2 --ignore 1"), "Price, net");
    assert_eq!(inputs("--weights M"), "Price, net|Top Speed");
    assert_eq!(inputs("--weights M --columns M,3"), "M|Top Speed");
}

#[test]
fn the_line_with_the_targets_name_is_the_header() {
    for (top, expected) in [
        ("400,410,y", "400|410"),
        ("Spectra\na,410,y", "a|410"),
        ("a,inf,y", "a|inf"),
        ("400,410,Y", "400|410"),
        ("a,b,Y\ny,kg,s", "a|b"),
        ("a,b,y\nm,kg,s", "a|b"),
        ("a,b,y\ny,kg,s", "a|b"),
        ("in,,y\na,b,y", "a|b"),
    ] {
        let dataset = read(format!("{top}\n1,2,3\n4,5,6\n7,8,9\n"), "y", "").unwrap();
        assert_eq!(names(&dataset).join("|"), expected);
        assert_eq!(dataset.target.values, [3.0, 6.0, 9.0]);
    }
    let answers = read("a,ok,Y\n1,y,3\n2,n,5\n3,y,7\n", "y", "--ignore ok").unwrap();
    assert_eq!(answers.target.values, [3.0, 5.0, 7.0]);
    let message = read(b"a,Gr\xf6\xdfe\n1,2\n3,4\n", "Größe", "").unwrap_err();
    assert!(message.contains("not UTF-8"), "{message}");
}

#[test]
fn a_counter_is_an_input_only_where_it_cannot_be_an_id() {
    let rows = |targets: [u8; 5]| {
        (1..)
            .zip(targets)
            .map(|(at, y)| format!("{at},{},{y}\n", at * at % 7))
            .collect::<String>()
    };
    let (sorted, unsorted) = (rows([1, 2, 4, 5, 9]), rows([4, 1, 9, 2, 5]));
    for (text, expected) in [
        (format!("t,a,y\n{unsorted}"), "t|a"),
        (format!("id,a,y\n{sorted}"), "a"),
        (format!("row,a,y\n{unsorted}"), "a"),
    ] {
        assert_eq!(names(&read(text, "2", "").unwrap()).join("|"), expected);
    }
    for text in [format!("t,a,y\n{sorted}"), unsorted] {
        assert_names_option(
            &read(&text, "2", "").unwrap_err(),
            "counts the rows",
            "--ignore",
        );
        assert_eq!(read(&text, "2", "--ignore 0").unwrap().inputs.len(), 1);
        assert_eq!(read(&text, "2", "--columns 0,1").unwrap().inputs.len(), 2);
    }
}

#[test]
fn every_column_gets_a_name_of_its_own() {
    for (header, expected, note) in [
        ("", "x0|x1|x2", ""),
        ("a,a,b,y\n", "a.1|a.2|b", "column 0 is \"a.1\""),
        ("a,a,a.1,y\n", "a.1'|a.2|a.1", "share a name"),
        ("x1,,b,y\n", "x1|x1'|b", ""),
        (",a,b,y\n", "a|b", "is left out"),
        ("Unnamed: 0,a,b,y\n", "a|b", "is left out"),
        ("a,b,c,y\nm,,kg,s\n", "a|b|c", "the text on line 2"),
        ("a,b,c,y\nm,kg,-,s\n", "a|b|c", "the text on line 2"),
        ("id,a,b,y\n", "a|b", "is left out"),
    ] {
        let dataset = read(format!("{header}0,2,3,4\n1,6,7,8\n"), "3", "").unwrap();
        assert_eq!(names(&dataset).join("|"), expected);
        let notes = dataset.notes.concat();
        assert!(notes.contains(note), "{notes}");
        assert_eq!(notes.is_empty(), note.is_empty(), "{notes}");
    }
}

#[test]
fn missing_values_are_refused_or_skipped() {
    for mark in ["", "NA", "NaN", "?", "inf", "-inf", "1e999", "#DIV/0!"] {
        let text = format!("a,b,y\n1,2,3\n4,{mark},6\n7,8,9\n");
        let message = read(&text, "y", "").unwrap_err();
        assert!(message.starts_with("line 3: column 1 (\"b\")"), "{message}");
        assert!(message.contains("--skip-missing"), "{message}");

        let dataset = read(&text, "y", "--skip-missing").unwrap();
        assert_eq!(dataset.target.values, [3.0, 9.0]);
        assert_eq!(dataset.inputs[0].values, [1.0, 7.0]);
        assert_eq!(Vec::from_iter(dataset.row_numbers()), [0, 2]);
        assert!(dataset.notes[0].contains("skipped 1 of 3 rows"));
        assert!(read(&text, "y", "--ignore b").unwrap().skipped.is_empty());
    }
}

#[test]
fn what_cannot_be_learnt_from_is_refused() {
    for (text, options, cause) in [
        ("", "", "the file is empty"),
        ("a,y\n", "", "no rows of numbers"),
        ("PK\x03\x04\0\0", "", "zip archive"),
        ("y\n1\n2\n", "", "no column is left"),
        ("1,2\n3,4\n", "", "line 1 is read as data"),
        ("a,y,y\n1,2,3\n4,5,6\n", "", "did you mean \"y.1\"?"),
        ("a,y\n1,2\n3,2\n", "", "(\"y\") is 2.0 in every row"),
        ("a,w,y\n1,1,2\n3,0,5\n", "--weights w", "row with a weight"),
        ("a,w,y\n1,0,2\n3,0,5\n", "--weights w", "weight above zero"),
        ("a,w,y\n1,1,2\n3,-1,5\n", "--weights w", "line 3: column 1"),
        ("a,y\n1,2\n3,4\n", "--weights y", "both the target"),
        ("a,y\n1,2\n3,4\n", "--weights 0,1", "takes one column"),
        (
            "a,b,c,y\nu,1,v,2\nu,3,v,4\n",
            "--skip-missing",
            "--ignore 0,2",
        ),
        ("a,y\n1,2\n3,4%\n", "--skip-missing", "not a number"),
        ("a,b,y\n1,,2\n3,,4\n", "--skip-missing", "no row is left"),
        ("a\ty\n1,234\t2\n3,456\t4\n", "", "decimals or thousands"),
        ("mass,y\n1,2\n3,4\n", "--ignore mas", "mean \"mass\"?"),
    ] {
        let message = read(text, "y", options).expect_err(cause);
        assert!(message.contains(cause), "no {cause:?} in {message:?}");
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn what_is_written_is_read(
        rows in prop::collection::vec(prop::array::uniform3(prop::option::weighted(0.9, -1e6..1e6f64)), 8..40),
        separator in prop::sample::select(vec![",", ";", "\t"]),
        title in prop::sample::select(vec!["", "\u{feff}", "Trial run\r\n\r\n"]),
        is_packed: bool,
    ) {
        let mark = if separator == ";" { "," } else { "." };
        let field = |it: Option<f64>| it.map_or("NA".into(), |it| it.to_string().replace('.', mark));
        let lines = rows.iter().map(|row| row.map(field).join(separator) + "\r\n");
        let header = ["a", "y", "b c\r\n"].join(separator);
        let text = [title, &header, &lines.collect::<String>()].concat().into_bytes();
        let dataset = read(if is_packed { gzip(&text) } else { text }, "y", "--skip-missing").unwrap();

        let whole = Vec::from_iter((0..rows.len()).filter(|&row| !rows[row].contains(&None)));
        let column = |at: usize| Vec::from_iter(whole.iter().filter_map(|&row| rows[row][at]));
        prop_assert_eq!(&dataset.inputs[0].values, &column(0));
        prop_assert_eq!(&dataset.target.values, &column(1));
        prop_assert_eq!(&dataset.inputs[1].values, &column(2));
        prop_assert_eq!(Vec::from_iter(dataset.row_numbers()), whole);
    }
}
