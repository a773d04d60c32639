//! What is refused, and with which words.

use super::SEARCH;
use crate::TestDir;

/// No driver is visible, so a check that came after opening the device would exit 3.
#[test]
fn bad_input_exits_2_before_a_device_is_needed() {
    let dir = TestDir::with_table(20);
    dir.write("gap.csv", "a,y\n1,2\nNA,3\n4,5\n");
    dir.write("text.csv", "site,a,y\nNorth,1,2\nSouth,3,4\n");
    dir.write("flat.csv", "a,y\n1,2\n3,2\n");
    dir.write("c.json", r#"{"format": "clamber-checkpoint"}"#);
    dir.write("notes.txt", "keep me");
    std::fs::create_dir(dir.path("sub")).unwrap();
    for (arguments, cause) in [
        ("absent.csv", "absent.csv: "),
        ("gap.csv", "gap.csv: line 3: column 0 (\"a\") holds \"NA\""),
        ("text.csv", "--ignore 0"),
        ("flat.csv", "flat.csv: column 1 (\"y\") is 2.0 in every row"),
        ("text.csv --ignore sitte", "did you mean \"site\"?"),
        ("t.csv --columns 7", "there is no column 7"),
        ("t.csv --operators +,sine", "`sine`"),
        ("t.csv --time -1", "above 0"),
        ("t.csv --generations 0", "at least 1"),
        ("t.csv --until-r2 99", "from 0 to 1"),
        ("t.csv --until-loss nan", "finite"),
        ("t.csv --test 20", "such as 0.2"),
        ("t.csv --json --export c", "cannot be used with"),
        ("t.csv -o absent/m.json", "cannot write to absent/m.json"),
        ("t.csv -o notes.txt", "is not an earlier model"),
        ("t.csv -o -", "--model needs a file"),
        ("t.csv --checkpoint c.json", "go on from it with --resume"),
        ("t.csv --checkpoint t.csv", "one of the input files"),
        ("t.csv --predictions ./t.csv", "one of the input files"),
        ("t.csv --resume c.json -o c.json", "one of the input files"),
        ("t.csv -o m --checkpoint sub/../m", "both name"),
        ("t.csv --plot fit.png", "use .svg"),
        ("t.csv --predictions p.xlsx", "plain CSV or TSV"),
        (
            "t.csv --resume gap.csv",
            "gap.csv: this is not a checkpoint",
        ),
    ] {
        dir.run_without_driver(&format!("evolve --target y {arguments}"))
            .assert_failed(2, cause);
    }
    dir.run_without_driver(SEARCH).assert_failed(3, "PoCL");
}

#[test]
fn what_the_search_refuses_exits_2() {
    let dir = TestDir::with_table(20);
    dir.write("c.json", "{}");
    for (options, cause) in [
        ("--max-size 999", "999"),
        ("--test 0.6 --validation 0.6", "less than 1"),
        ("--resume c.json", "c.json: "),
    ] {
        dir.run_with(&[], &format!("{SEARCH} {options}"))
            .assert_failed(2, cause);
    }
}
