//! `clamber evolve` and `clamber predict`.

mod errors;
mod files;
#[cfg(target_os = "linux")]
mod oracle;
mod predict;
#[cfg(target_os = "linux")]
mod signals;

use serde_json::{Value, json};

use crate::TestDir;

/// A search of `t.csv` that is over at once.
const SEARCH: &str = "evolve t.csv --target y --population 64 --keep-going";

/// `a`, `b`, `w` and `y`, which follows a law only roughly.
fn noisy_rows(count: usize) -> Vec<[f64; 4]> {
    let mut random = fastrand::Rng::with_seed(1);
    let row = |_| {
        let [a, b, w, noise] = [(); 4].map(|()| f64::from(random.u32(50..400)) / 100.0);
        [a, b, w, 3.0 * a / b + a.sin() + noise / 4.0]
    };
    (0..count).map(row).collect()
}

fn table(header: &str, rows: &[[f64; 4]]) -> String {
    let lines = rows.iter().map(|[a, b, w, y]| format!("{a},{b},{w},{y}\n"));
    format!("{header}\n{}", lines.collect::<String>())
}

impl TestDir {
    fn with_table(rows: usize) -> Self {
        let dir = Self::new();
        dir.write("t.csv", table("a,b,w,y", &noisy_rows(rows)));
        dir
    }

    #[track_caller]
    fn evolve(&self, options: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{SEARCH} --json {options}")).stdout).unwrap()
    }
}

#[test]
fn the_law_of_the_sample_is_found_and_ends_the_search() {
    let dir = TestDir::new();
    dir.write("t.csv", include_str!("../../../../samples/pendulum.csv"));
    let outcome = dir.run("evolve t.csv --target period(s) --generations 5000 -o m.json");
    outcome.assert_ended(0, &["a fit to within rounding"]);
    let marked = Vec::from_iter(outcome.stdout.lines().filter(|it| it.starts_with('*')));
    assert!(matches!(marked[..], [best] if best.contains("1.000000")));
    assert!(outcome.stdout.contains("is the column \"Length (m)\""));
    let exact = dir.run("predict m.json --export sympy").stdout;
    assert!(outcome.stdout.contains(&exact));

    dir.write("new.csv", "Gravity (m/s²),Length (m)\n1,100\n");
    let csv = dir.run("predict m.json new.csv").stdout;
    let period: f64 = csv.trim().rsplit(',').next().unwrap().parse().unwrap();
    assert!(
        (period / std::f64::consts::TAU - 10.0).abs() < 1e-4,
        "{exact}"
    );
}

#[test]
fn the_seed_and_the_generations_decide_the_result() {
    let dir = TestDir::with_table(60);
    let first = dir.evolve("--generations 4 --seed 7");
    assert_eq!(
        first["front"],
        dir.evolve("--generations 4 --seed 7")["front"]
    );
    assert_ne!(
        first["front"],
        dir.evolve("--generations 4 --seed 8")["front"]
    );
    for (key, value) in [
        ("seed", json!(7)),
        ("generations", json!(4)),
        ("stopped", json!("generations")),
        ("target", json!("y")),
    ] {
        assert_eq!(first[key], value);
    }
    assert!(first["front"].as_array().unwrap().contains(&first["best"]));
}

/// Later releases may add fields, and no more.
#[test]
fn the_json_has_the_fields_of_version_1() {
    let result = TestDir::with_table(60).evolve("--generations 1");
    assert_eq!(result["version"], 1);
    let top = "best front target symbols rows loss seed device generations trees seconds stopped";
    let entry = "formula size train_r2 validation_r2 test_r2 r2 \
                 train_loss validation_loss test_loss loss";
    for (object, fields) in [(&result, top), (&result["best"], entry)] {
        for field in fields.split(' ') {
            assert!(!object[field].is_null(), "no {field} in {object}");
        }
    }
}

#[test]
fn a_resumed_search_equals_one_that_never_stopped() {
    let dir = TestDir::with_table(60);
    let whole = dir.evolve("--seed 3 --generations 6");
    dir.evolve("--seed 3 --generations 2 --checkpoint c.json");
    // The second time there is nothing left to do.
    for _ in 0..2 {
        let resumed = dir.evolve("--generations 6 --resume c.json --checkpoint c.json");
        for key in ["front", "best", "seed", "generations", "trees"] {
            assert_eq!(resumed[key], whole[key], "{key}");
        }
    }
    let resume = |options| dir.run_with(&[], &format!("{SEARCH} --resume c.json {options}"));
    resume("--seed 3 --loss absolute --test 0.3").assert_failed(2, "leave out --loss and --test");
    resume("--ignore w").assert_failed(2, "c.json: ");
}

#[test]
fn each_limit_ends_the_search() {
    let dir = TestDir::with_table(60);
    let timed = dir.evolve("--time 1e-9");
    assert_eq!(
        (&timed["stopped"], &timed["generations"]),
        (&json!("time"), &json!(1))
    );
    let last = |options: &str, stopped: &str, key: &str| {
        let result = dir.evolve(&format!("--generations 500 {options}"));
        assert_eq!(result["stopped"], stopped);
        let front = result["front"].as_array().unwrap();
        front.last().unwrap()[key].as_f64().unwrap()
    };
    assert!(last("--until-loss 0.2", "loss", "train_loss") <= 0.2);
    assert!(last("--until-r2 0.97", "r2", "train_r2") >= 0.97);
    assert!(last("--until-r2 0.97 --loss absolute", "r2", "train_r2") >= 0.97);
}

#[test]
fn options_shape_the_formulas_and_the_split() {
    let result = TestDir::with_table(60).evolve(
        "--generations 3 --operators -,+,* --max-size 9 --columns b,0 --islands 2 \
         --no-fit-constants --validation 0 --test 0.25",
    );
    assert_eq!(result["symbols"], json!({"a": "a", "b": "b"}));
    let rows = json!({"train": 45, "validation": 0, "test": 15, "unused": 0, "skipped": 0});
    assert_eq!(result["rows"], rows);
    for entry in result["front"].as_array().unwrap() {
        let formula = entry["formula"].as_str().unwrap();
        assert!(
            formula
                .chars()
                .all(|it| "ab0123456789.e+-*() ".contains(it)),
            "{formula}"
        );
        assert!(entry["size"].as_u64().unwrap() <= 9);
        assert!(entry["validation_r2"].is_null() && entry["test_r2"].is_f64());
    }
}

#[test]
fn a_table_gives_the_same_however_it_was_saved() {
    let dir = TestDir::with_table(40);
    let (plain, expected) = (dir.read("t.csv"), dir.evolve("--generations 2"));
    let prefixed = |first: &str, rest: fn(usize) -> String| -> String {
        let prefixes = [first.to_owned()].into_iter().chain((0..).map(rest));
        (prefixes
            .zip(plain.lines())
            .map(|(it, line)| format!("{it},{line}\n")))
        .collect()
    };
    let european = plain
        .replace(',', ";")
        .replace('.', ",")
        .replace('\n', "\r\n");
    for (text, options) in [
        (format!("\u{feff}Trial 4\r\n\r\n{european}"), ""),
        (plain.replace(',', "\t"), ""),
        (prefixed("", |row| row.to_string()), ""),
        (prefixed("site", |_| "North".into()), " --ignore site"),
        (plain.replacen('\n', "\n1,NA,2,3\n", 1), " --skip-missing"),
    ] {
        dir.write("t.csv", &text);
        let found = dir.evolve(&format!("--generations 2{options}"));
        assert_eq!(found["front"], expected["front"], "{text}");
    }
}
