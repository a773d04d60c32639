//! Saved models, applied and exported.

use super::SEARCH;
use crate::TestDir;

fn column(csv: &str, at: usize) -> Vec<&str> {
    let lines = csv.lines().skip(1);
    lines.map(|line| line.split(',').nth(at).unwrap()).collect()
}

#[test]
fn a_saved_model_predicts_what_the_search_did() {
    let dir = TestDir::with_table(60);
    let result = dir.evolve("--generations 4 -o m.json --predictions p.csv");
    let outcome = dir.run_without_driver("predict m.json t.csv");
    let r2 = result["best"]["r2"].as_f64().unwrap();
    outcome.assert_ended(0, &[&format!("R² is {r2:.6} against \"y\", over 60 of 60")]);
    assert_eq!(column(&outcome.stdout, 1), column(&dir.read("p.csv"), 3));

    dir.run("predict m.json t.csv -o out.tsv");
    assert_eq!(dir.read("out.tsv"), outcome.stdout.replace(',', "\t"));
    for entry in result["front"].as_array().unwrap() {
        let export = format!("predict m.json --export sympy --size {}", entry["size"]);
        assert_eq!(entry["formula"], dir.run(&export).stdout.trim());
    }
    for notation in ["latex", "c", "opencl"] {
        let direct = dir.run(&format!("{SEARCH} --generations 4 --export {notation}"));
        let saved = dir.run(&format!("predict m.json --export {notation}"));
        assert_eq!(direct.stdout, saved.stdout);
    }
}

/// Holds `m.json`, whose best formula is `m / M`; it also has the column `spare`.
fn with_model() -> TestDir {
    let dir = TestDir::new();
    dir.write("m.json", include_str!("ratio.json"));
    dir
}

#[test]
fn columns_are_matched_by_name_and_every_row_gets_a_line() {
    let dir = with_model();
    dir.write(
        "t.csv",
        "site;M;m\nNorth;4;1,0\nEast;;2\nSouth;0;3\nWest;0,5;4\n",
    );
    let outcome = dir.run_without_driver("predict m.json t.csv");
    assert_eq!(
        outcome.stdout,
        "row,predicted\n0,0.25\n1,NaN\n2,inf\n3,8.0\n"
    );
    let notes = [
        "NaN, in 1 row(s), the first on line 3",
        "value in 1 row(s), the first on line 4",
    ];
    outcome.assert_ended(0, &notes);
}

#[test]
fn an_empty_row_that_shifts_the_numbers_is_noted() {
    let dir = with_model();
    for (table, options, note) in [
        ("m,M\n,\n1,2\n", "", "as on line 2"),
        ("m,M\n1,2\n,\n3,4\n", "", "as on line 3"),
        ("m\n1\n\n3\n", " --size 1", "as on line 3"),
    ] {
        dir.write("t.csv", table);
        dir.run(&format!("predict m.json t.csv{options}"))
            .assert_ended(0, &[note]);
    }
}

#[test]
fn a_long_table_keeps_its_order() {
    let dir = with_model();
    let rows = (0..40_000).map(|row| format!("{},2\n", 2 * row));
    dir.write("t.csv", format!("m,M\n{}", rows.collect::<String>()));
    let expected = (0..40_000).map(|row| format!("{row},{row}.0\n"));
    let expected = format!("row,predicted\n{}", expected.collect::<String>());
    assert!(dir.run("predict m.json t.csv").stdout == expected);
}

#[test]
fn what_could_be_misread_is_refused() {
    let dir = with_model();
    dir.write("cut.json", &dir.read("m.json")[..100]);
    for (table, arguments, cause) in [
        ("M,spare\n1,2\n", "m.json t.csv", "no column is named \"m\""),
        ("m,M,M\n1,2,3\n", "m.json t.csv", "no column is named \"M\""),
        ("1,2\n3,4\n", "m.json t.csv", "line 1 is read as data"),
        ("m,M\n1,2\n3,4 kg\n", "m.json t.csv", "line 3: column 1"),
        ("m\tM\n1,234\t2\n", "m.json t.csv", "decimals or thousands"),
        ("m,M\n1,2\n", "t.csv m.json", "t.csv: this is not a model"),
        ("m,M\n1,2\n", "cut.json t.csv", "cut.json: "),
        ("m,M\n1,2\n", "m.json t.csv --size 2", "the sizes are 1, 3"),
        ("m,M\n1,2\n", "m.json t.csv -o t.csv", "one of the input"),
        ("", "m.json --export c -o m.json", "one of the input"),
        ("", "m.json", "<TABLE>"),
    ] {
        dir.write("t.csv", table);
        dir.run_without_driver(&format!("predict {arguments}"))
            .assert_failed(2, cause);
    }
}

#[test]
fn without_a_header_the_columns_must_stay_in_place() {
    let dir = with_model();
    let renamed = [("m", "x1"), ("M", "x2"), ("spare", "x3"), ("ratio", "x0")].iter();
    let model = renamed.fold(dir.read("m.json"), |model, (from, to)| {
        model.replace(&format!("{from:?}"), &format!("{to:?}"))
    });
    dir.write("m.json", model);
    dir.write("t.csv", "NA,3,2,9\n");
    assert_eq!(
        dir.run("predict m.json t.csv").stdout,
        "row,predicted\n0,1.5\n"
    );
    dir.write("t.csv", "3,2,9\n");
    dir.run_with(&[], "predict m.json t.csv")
        .assert_failed(2, "every column must be where it was");
}
