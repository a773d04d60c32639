//! Tables with copies of rows.

use std::collections::BTreeMap;

use clamber_evolve::{Data, Part, Search};
use fastrand::Rng;

use crate::DEVICE;
use crate::search::{run, settings};

fn data(rows: &[(f64, f64)]) -> Data {
    let (x, y): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
    Data::new("y", y).column("x", x)
}

fn search(data: &Data, seed: u64) -> Search {
    Search::new(&DEVICE, data, &settings().seed(seed)).unwrap()
}

/// How many values of `x` train, validate and test. Fails if one is in two parts.
fn inputs_in_each_part(rows: &[(f64, f64)], parts: &[Part]) -> [usize; 3] {
    let mut of_input = BTreeMap::new();
    for (&(x, _), &part) in rows.iter().zip(parts) {
        if part != Part::Unused {
            assert_eq!(*of_input.entry(x as i64).or_insert(part), part, "{x}");
        }
    }
    [Part::Train, Part::Validation, Part::Test]
        .map(|part| of_input.values().filter(|&&it| it == part).count())
}

#[test]
fn copies_share_a_part_whatever_their_order_and_weights() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let mut rows = Vec::from_iter((0..40).map(|x| (f64::from(x), random.f64())));
        for _ in 0..seed * seed {
            rows.push(rows[random.usize(..40)]);
        }
        rows.push((-0.0, rows[0].1));
        random.shuffle(&mut rows);
        let mut weights = Vec::from_iter(rows.iter().map(|_| 0.5 + random.f64()));
        rows.push(rows[0]);
        weights.push(0.0);

        let search = search(&data(&rows).weights(weights), seed);
        assert_eq!(inputs_in_each_part(&rows, search.parts()), [28, 6, 6]);
        assert_eq!(search.parts().last(), Some(&Part::Unused));
    }
}

#[test]
fn copies_of_noise_show_no_skill() {
    let mut random = Rng::with_seed(1);
    let rows = Vec::from_iter((0..20).map(|x| (f64::from(x), random.f64())));
    let model = |rows: &[_]| run(search(&data(&rows.repeat(10)), 0), 30).model();
    for entry in model(&rows).front() {
        assert!(entry.test.unwrap().r2.unwrap() < 0.5, "{entry:?}");
    }
}

#[test]
fn copies_do_not_make_up_for_too_few_rows() {
    for (count, copies, expected) in [
        (2, 10, [2, 0, 0]),
        (8, 10, [8, 0, 0]),
        (9, 1, [9, 0, 0]),
        (9, 2, [9, 0, 0]),
        (10, 10, [6, 2, 2]),
    ] {
        let rows = Vec::from_iter((0..count).map(|x| (f64::from(x), f64::from(x * x))));
        let rows = rows.repeat(copies);
        let search = search(&data(&rows), 0);
        assert_eq!(inputs_in_each_part(&rows, search.parts()), expected);
    }
}

#[test]
fn a_copy_counts_as_weight() {
    let rows = [(1.0, 0.0), (1.0, 0.0), (1.0, 0.0), (2.0, 4.0), (3.0, 6.0)];
    let model = search(&data(&rows), 0).model();
    let mean = model.best().formula.evaluate(&[[0.0]], 1).unwrap()[0];
    assert!((mean - 2.0).abs() < 1e-12, "{mean}");
}

#[test]
fn repeated_measurements_are_separate_rows() {
    let mut random = Rng::with_seed(1);
    let mut rows = Vec::from_iter((0..100).map(|row| (f64::from(row % 4), random.f64())));
    rows.push(rows[0]);
    let model = search(&data(&rows), 0).model();
    assert!(model.best().test.is_some());
}

#[test]
fn where_most_rows_are_copies_an_input_keeps_all_its_targets() {
    // Of the 20 rows for each x, that many have a target of 1.
    let row = |row: i32| (f64::from(row / 20), f64::from(row % 20 < row / 20));
    let rows = Vec::from_iter((0..400).map(row));
    let search = run(search(&data(&rows), 0), 10);
    assert_eq!(inputs_in_each_part(&rows, search.parts()), [14, 3, 3]);
    let model = search.model();
    let shares = model.best().formula.evaluate(&[[2.0, 18.0]], 2).unwrap();
    assert!(
        (shares[0] - 0.1).abs() + (shares[1] - 0.9).abs() < 1e-3,
        "{shares:?}"
    );
}
