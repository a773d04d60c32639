//! `clamber tune`. No test depends on a time, except where a variant does a hundred times the work.

use serde_json::{Value, json};

use super::Scenes;

/// A result that takes `ROUNDS` steps and does not depend on them.
const BUSY: &str = "uint x = i; for (int j = 0; j < ROUNDS; j++) x = x * x % 1000003 + 1; if (x == in[0] + 2000000u) counter[0] = 1;";

#[track_caller]
fn tune(dir: &Scenes, options: &str) -> Value {
    let outcome = dir.expect(
        &format!("clamber tune caps/0001-k --json {options}"),
        0,
        &["best so far"],
    );
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// One field of each entry of a list, sorted.
fn column(list: &Value, pointer: &str) -> Vec<String> {
    let field = |it: &Value| it.pointer(pointer).unwrap().to_string().replace('"', "");
    let mut all = Vec::from_iter(list.as_array().unwrap().iter().map(field));
    all.sort();
    all
}

#[test]
fn bad_variants_are_rejected_and_the_search_goes_on() {
    let body = format!(
        "{BUSY}
        if (ROUNDS == 1) while (!*(global volatile int*)counter) {{}}
        if (ROUNDS == 2) out[1L << 40] = 1;
        if (ROUNDS != 3 || i != 9) out[i] = in[i];"
    );
    let dir = Scenes::with_kernel(
        "int",
        "#define ROUNDS 5000\n#if ROUNDS == 4\n#error no\n#endif",
        &body,
    );
    // The output of the second launch is right before it begins.
    dir.expect(
        "LAUNCHES=2 clamber capture -o caps --launch-skip 1 python scenes.py kernel int32 4096 64",
        0,
        &[],
    );
    std::fs::rename(dir.path("caps/0002-k"), dir.path("caps/0001-k")).unwrap();
    let report = tune(&dir, "-D ROUNDS=1,2,3,4,20,5000 --local-size 64");
    assert_eq!(report["original"]["defines"], json!({"ROUNDS": "5000"}));
    assert_eq!(
        (
            &report["best"]["defines"]["ROUNDS"],
            &report["best"]["local_size"]
        ),
        (&json!("20"), &json!([64]))
    );
    assert_eq!(
        column(&report["results"], "/defines/ROUNDS"),
        ["20", "5000"]
    );
    for (rounds, cause) in [
        ("1", "had not ended"),
        ("3", "1 of 4096 elements"),
        ("4", "does not build"),
    ] {
        let rejected = report["rejected"].as_array().unwrap().iter();
        let reason = &rejected
            .clone()
            .find(|it| it["defines"]["ROUNDS"] == rounds)
            .unwrap()["reason"];
        assert!(reason.as_str().unwrap().contains(cause), "{reason}");
    }
    let advice = [
        "times as fast",
        "write `#define ROUNDS 20` on line 1 of source.cl (it was 5000)",
    ];
    dir.expect(
        "clamber tune caps/0001-k -D ROUNDS=20 --local-size 64",
        0,
        &advice,
    );
}

#[test]
fn required_sizes_and_the_users_expressions_are_followed() {
    let head = "__attribute__((reqd_work_group_size(GROUP, 1, 1)))";
    let dir = Scenes::with_kernel(
        "int",
        head,
        "for (int j = i * WORK; j < (i + 1) * WORK; j++) out[j] = in[j];",
    );
    dir.expect("OPTIONS='-DGROUP=16 -D WORK=1' clamber capture -o caps python scenes.py kernel int32 256 16", 0, &[]);
    assert_eq!(column(&tune(&dir, "")["results"], "/local_size"), ["[16]"]);
    let report = tune(
        &dir,
        "-D GROUP=8,32 -D WORK=1,4 --global-size '256 / WORK' --require 'GROUP * WORK < 128'",
    );
    assert_eq!(
        column(&report["results"], "/local_size"),
        ["[16]", "[32]", "[8]", "[8]"]
    );
    assert_eq!(
        column(&report["results"], "/global_size"),
        ["[256]", "[256]", "[256]", "[64]"]
    );
    let untried = ["None of those is faster", "more `--time`"];
    dir.expect(
        "clamber tune caps/0001-k -D GROUP=8,32 --time 0.001",
        0,
        &untried,
    );
    let failed = ["rejected GROUP=", "say how with `--global-size`"];
    dir.expect("clamber tune caps/0001-k -D GROUP=],16,)", 0, &failed);
    for (options, cause) in [
        ("-D GRUOP=1,2", "no macro `GRUOP`"),
        ("-D GROUP=8 --require 'SIZE > 1'", "`SIZE` is no macro"),
        ("-D GROUP=8 --require 'GROUP > 8'", "no variant is left"),
        ("--local-memory tile=4", "`tile` is no `local` argument"),
    ] {
        dir.expect(&format!("clamber tune caps/0001-k {options}"), 2, &[cause]);
    }
}

#[test]
fn a_local_argument_grows_with_the_group() {
    let body = "scratch[get_local_id(0)] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = scratch[get_local_id(0)];";
    let dir = Scenes::with_kernel("int", "", body);
    dir.capture("python scenes.py kernel int32 64 16 64");
    let report = tune(&dir, "");
    assert_eq!(
        report["rejected"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| !it["local_size"].is_null())
            .count(),
        0
    );
    for result in report["results"].as_array().unwrap() {
        let items = result["local_size"][0].as_u64().unwrap_or(0);
        assert_eq!(result["local_memory"]["scratch"], (4 * items).max(64));
    }
    assert!(column(&report["results"], "/local_size").contains(&"[64]".into()));
}

#[test]
fn a_variant_that_is_right_by_luck_does_not_win() {
    // Only the last work-item overruns the array, and it reads back what it wrote.
    let body = format!(
        "local volatile int tile[SIZE];\n{BUSY}\n\
         tile[get_local_id(0)] = in[i]; out[i] = tile[get_local_id(0)];"
    );
    let dir = Scenes::with_kernel("int", "#define ROUNDS (SIZE < 16 ? 1 : 5000)", &body);
    dir.expect(
        "OPTIONS=-DSIZE=16 clamber capture -o caps python scenes.py kernel int32 4096 16",
        0,
        &[],
    );
    let report = tune(&dir, "-D SIZE=15,16 --local-size 16");
    assert_eq!(report["best"]["defines"]["SIZE"], "16");
    assert_eq!(column(&report["rejected"], "/defines/SIZE"), ["15"]);
}

#[test]
fn a_side_that_equals_a_macro_follows_it() {
    let dir = Scenes::with_kernel(
        "int",
        "",
        "out[get_group_id(0) * TILE + get_local_id(0)] = in[i];",
    );
    dir.expect(
        "OPTIONS=-DTILE=12 clamber capture -o caps python scenes.py kernel int32 36 12",
        0,
        &[],
    );
    let report = tune(&dir, "-D TILE=3,12 --require 'local_x <= TILE'");
    assert_eq!(column(&report["results"], "/local_size"), ["[12]", "[3]"]);
}
