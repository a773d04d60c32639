//! The files that a search leaves.

use super::{SEARCH, noisy_rows, table};
use crate::TestDir;

#[test]
fn a_plot_is_small_and_its_names_stay_text() {
    let dir = TestDir::new();
    let header = "a,b,w,<script>&\u{1b}]]>";
    dir.write("t.csv", table(header, &noisy_rows(20_000)));
    let outcome = dir.run("evolve t.csv --target 3 --population 32 --generations 1 --plot p.svg");
    assert!(!outcome.stdout.contains('\u{1b}'));

    let svg = dir.read("p.svg");
    assert!(svg.len() < 400_000, "{}", svg.len());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let count = |tag| (document.descendants().filter(|it| it.has_tag_name(tag))).count();
    assert!(count("circle") > 2000 && count("script") == 0);
    let mut texts = document.descendants().filter_map(|node| node.text());
    assert!(texts.any(|text| text.trim() == "actual <script>& ]]>"));
}

#[test]
fn a_target_of_any_scale_can_be_drawn() {
    let dir = TestDir::new();
    for (scale, offset, axis) in [
        (1e-30, 0.0, "actual y, in units of 1e-29"),
        (1e40, 0.0, "actual y, in units of 1e41"),
        (1e-3, 1e12, "actual y - 1000000000000.0"),
    ] {
        let rows = noisy_rows(60).into_iter();
        let rows = Vec::from_iter(rows.map(|[a, b, w, y]| [a, b, w, y * scale + offset]));
        dir.write("t.csv", table("a,b,w,y", &rows));
        dir.evolve("--generations 1 --plot p.svg");
        assert!(dir.read("p.svg").contains(axis), "{axis}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn one_file_that_cannot_be_written_costs_no_other_result() {
    let dir = TestDir::with_table(40);
    let options = "--generations 1 --predictions /dev/full -o m.json --plot p.svg --export sympy";
    let outcome = dir.run_with(&[], &format!("{SEARCH} {options}"));
    outcome.assert_ended(3, &["cannot write to /dev/full"]);
    assert_eq!(
        outcome.stdout,
        dir.run("predict m.json --export sympy").stdout
    );
    assert!(dir.read("p.svg").trim_end().ends_with("</svg>"));
}
