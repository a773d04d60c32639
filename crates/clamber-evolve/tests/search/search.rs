use clamber_algorithms::{Engine, Tuning};
use clamber_evolve::Operator::*;
use clamber_evolve::{Data, Formula, Loss, Model, Part, Search, Settings, internal};

use crate::{DEVICE, Table, engines};

/// The same on every device.
pub fn settings() -> Settings {
    Settings::new().population(1024)
}

pub fn run(mut search: Search, generations: usize) -> Search {
    (0..generations).for_each(|_| search.step().unwrap());
    search
}

fn search(table: &Table, settings: &Settings, generations: usize) -> Search {
    run(
        Search::new(&DEVICE, &table.data(), settings).unwrap(),
        generations,
    )
}

fn best(table: &Table, model: &Model) -> String {
    model.best().formula.display(&table.names(), 5)
}

fn predictions(table: &Table, formula: &Formula) -> Vec<f64> {
    formula
        .evaluate(&table.columns, table.target.len())
        .unwrap()
}

pub fn noisy(rows: usize) -> Table {
    Table::new(rows, 3, |x, noise| {
        x[0] * x[1].sin() + x[2].sqrt() + 0.3 * noise
    })
}

#[test]
fn laws_are_recovered_in_their_shortest_form() {
    type Law = fn(&[f64], f64) -> f64;
    let laws: [(Law, &str); 4] = [
        (|x, _| x[0] * x[1] / x[2], "x0*x1/x2"),
        (|x, _| 2.5 * x[0].powi(3) - 7.0, "2.5*x0**3.0 - 7.0"),
        (|x, _| x[1] * (-0.37 * x[0]).exp(), "x1*exp(-0.37*x0)"),
        (|x, _| x[0].hypot(x[2]), "sqrt(x0**2 + x2**2)"),
    ];
    for (law, expected) in laws {
        let table = Table::new(200, 3, law);
        let model = search(&table, &settings(), 60).model();
        let entry = model.best();
        let size = expected
            .split(['*', '/', '(', '+', ' '])
            .filter(|word| !word.is_empty())
            .count();
        assert!(
            entry.formula.size() <= 2 * size,
            "{} for {expected}",
            best(&table, &model)
        );
        assert!(
            1.0 - entry.test.unwrap().r2.unwrap() < 1e-14,
            "{entry:?} for {expected}"
        );
    }
}

#[test]
fn under_noise_the_law_is_on_the_front_and_the_best_stays_short() {
    let mut table = Table::new(300, 1, |x, noise| 7.0 * x[0] / (x[0] + 0.5) + 0.05 * noise);
    table.columns[0].iter_mut().for_each(|x| *x *= 5.0);
    let law = |row: usize| 7.0 * table.columns[0][row] / (table.columns[0][row] + 2.5);
    for seed in 0..3 {
        let search = search(&table, &settings().seed(seed), 150);
        let (model, parts) = (search.model(), search.parts());
        let error = |row: usize| (law(row) - table.target[row]).powi(2);
        let loss = table.mean(|row| (parts[row] == Part::Train).then(|| error(row)));
        let rival = model.front().iter().rfind(|it| it.formula.size() <= 7);
        assert!(rival.unwrap().train.loss < 1.01 * loss, "{rival:?}, {loss}");
        assert!(model.best().formula.size() <= 9, "{}", best(&table, &model));
    }
}

#[test]
fn every_score_is_that_of_its_formula_on_its_rows() {
    // The last has more rows than constants are fitted to.
    for (rows, loss, fits) in [
        (300, Loss::Squared, true),
        (300, Loss::Absolute, true),
        (300, Loss::Squared, false),
        (13_000, Loss::Squared, true),
    ] {
        let mut table = noisy(rows);
        (0..rows).for_each(|row| table.weights[row] = (row % 4) as f64);
        for engine in &engines()[..if rows < 1000 { 2 } else { 1 }] {
            let settings = Settings::new()
                .population(256)
                .loss(loss)
                .fit_constants(fits)
                .max_size(24);
            let search = run(
                internal::search(engine, &table.data(), &settings).unwrap(),
                12,
            );
            let (model, parts) = (search.model(), search.parts());
            assert!((0..rows).all(|row| (parts[row] == Part::Unused) == (row % 4 == 0)));
            for entry in model.front() {
                let values = predictions(&table, &entry.formula);
                let scores = [
                    (Part::Train, entry.train),
                    (Part::Validation, entry.validation.unwrap()),
                    (Part::Test, entry.test.unwrap()),
                ];
                for (part, score) in scores {
                    let mean = |of: &dyn Fn(f64, f64) -> f64| {
                        table.mean(|r| (parts[r] == part).then(|| of(values[r], table.target[r])))
                    };
                    let (centre, squared) = (mean(&|_, y| y), mean(&|f, y| (f - y).powi(2)));
                    let expected = if loss == Loss::Squared {
                        squared
                    } else {
                        mean(&|f, y| (f - y).abs())
                    };
                    assert!((score.loss / expected - 1.0).abs() < 1e-10);
                    let r2 = 1.0 - squared / mean(&|_, y| (y - centre).powi(2));
                    assert!((score.r2.unwrap() - r2).abs() < 1e-10);
                }
            }
            let (front, progress) = (model.front(), search.progress());
            assert!(front.is_sorted_by(
                |a, b| a.formula.size() < b.formula.size() && a.train.loss > b.train.loss
            ));
            let last = front.last().unwrap();
            assert!(front[0].formula.size() == 1 && last.formula.size() <= 24);
            assert!(
                (progress.loss / last.train.loss - 1.0).abs() < 0.05,
                "{progress:?}, {last:?}"
            );
            assert!(last.test.unwrap().r2.unwrap() > 0.9, "{last:?}");
        }
    }
}

#[test]
fn the_seed_decides_and_the_threads_do_not() {
    let table = noisy(400);
    let model = |seed, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap()
            .install(|| search(&table, &settings().seed(seed), 8).model())
    };
    assert_eq!(model(1, 1), model(1, 5));
    assert_ne!(model(1, 1), model(2, 1));
}

#[test]
fn the_waves_have_no_bearing_on_the_result() {
    let data = noisy(100).data();
    // Long enough for migrations, and for islands to start afresh.
    for fits in [true, false] {
        let checkpoint = |waves| {
            let mut tuning = Tuning::for_device(&DEVICE);
            tuning.set("formula.waves", waves).unwrap();
            let settings = Settings::new()
                .population(1280)
                .max_size(9)
                .fit_constants(fits);
            let search = internal::search(&Engine::with_tuning(&DEVICE, tuning), &data, &settings);
            run(search.unwrap(), 105).checkpoint()
        };
        let expected = checkpoint(1);
        assert!(
            [2, 3, 9]
                .into_iter()
                .all(|waves| checkpoint(waves) == expected)
        );
    }
}

#[test]
fn held_out_targets_shape_no_formula_and_test_targets_make_no_choice() {
    let table = noisy(200);
    let first = search(&table, &settings(), 8);
    let formulas = |model: &Model| Vec::from_iter(model.front().iter().map(|e| e.formula.clone()));
    for part in [Part::Test, Part::Validation] {
        let mut other = noisy(200);
        let rows = Vec::from_iter((0..200).filter(|&row| first.parts()[row] == part));
        assert_eq!(rows.len(), 30);
        rows.iter()
            .for_each(|&row| other.target[row] = -table.target[row]);
        let (before, after) = (first.model(), search(&other, &settings(), 8).model());
        assert_eq!(formulas(&before), formulas(&after));
        assert_eq!(
            before.best_index() == after.best_index(),
            part == Part::Test
        );
    }
}

#[test]
fn absolute_error_and_weights_each_get_past_outliers() {
    let mut table = Table::new(400, 2, |x, _| 3.0 * x[0] / x[1]);
    let clean = table.target.clone();
    (table.target.iter_mut().step_by(10)).for_each(|y| *y += 25.0);
    let worst_error = |table: &Table, loss| {
        let model = search(table, &settings().loss(loss).max_size(9), 25).model();
        let errors = predictions(table, &model.best().formula)
            .into_iter()
            .zip(&clean);
        errors
            .map(|(found, y)| (found - y).abs())
            .fold(0.0, f64::max)
    };
    assert!(worst_error(&table, Loss::Squared) > 1.0);
    assert!(worst_error(&table, Loss::Absolute) < 0.05);
    (table.weights.iter_mut().step_by(10)).for_each(|weight| *weight = 1e-6);
    assert!(worst_error(&table, Loss::Squared) < 0.05);
}

#[test]
fn values_beyond_single_precision_are_no_obstacle() {
    let mut stars = Table::new(200, 3, |x, _| {
        6.674e-11 * x[0] * 1e30 * x[1] * 1e41 / (x[2] * 1e-9).powi(2)
    });
    for (column, unit) in stars.columns.iter_mut().zip([1e30, 1e41, 1e-9]) {
        column.iter_mut().for_each(|value| *value *= unit);
    }
    assert_eq!(
        best(&stars, &search(&stars, &settings(), 40).model()),
        "6.674e-11*x0*x1/x2**2"
    );

    let mut dates = Table::new(200, 1, |x, _| (x[0] - 2.0).powi(2));
    dates.columns[0]
        .iter_mut()
        .for_each(|value| *value += 1.7e9);
    let model = search(&dates, &settings(), 20).model();
    assert!(
        model.best().test.unwrap().r2.unwrap() > 1.0 - 1e-9,
        "{}",
        best(&dates, &model)
    );
}

#[test]
fn only_the_chosen_operators_and_the_line_appear() {
    let table = noisy(100);
    for operators in [&[Add, Mul][..], &[Sin], &[Div, Sub, Sqrt], &[Pow]] {
        let model = search(&table, &settings().operators(operators), 6).model();
        let text = serde_json::to_string(&Vec::from_iter(model.front().iter().map(|e| &e.formula)))
            .unwrap();
        assert!(model.front().len() > 1);
        for operator in clamber_evolve::Operator::ALL {
            let is_allowed = operators.contains(operator) || [Add, Mul].contains(operator);
            assert!(
                is_allowed || !text.contains(&format!("\"{operator}\"")),
                "{text}"
            );
        }
    }
}

#[test]
fn small_limits_and_small_tables_still_give_a_model() {
    let table = Table::new(50, 2, |x, _| x[0] * x[1]);
    assert_eq!(search(&table, &settings(), 0).model().front().len(), 1);
    assert_eq!(
        search(&table, &settings().max_size(1), 2)
            .model()
            .best()
            .formula
            .size(),
        1
    );
    assert_eq!(
        best(&table, &search(&table, &settings().max_size(3), 5).model()),
        "x0*x1"
    );

    let planets = Table::new(6, 1, |x, _| x[0].powf(1.5));
    let model = search(&planets, &settings(), 10).model();
    assert_eq!(
        (best(&planets, &model).as_str(), model.best().test),
        ("x0**1.5", None)
    );
}

#[test]
fn an_exact_formula_ends_the_search_and_noise_does_not() {
    let is_solved = |table: &Table| {
        let mut search = search(table, &Settings::new().population(8192).max_size(9), 0);
        (0..70).any(|_| search.step().is_ok() && search.progress().is_solved)
    };
    assert!(is_solved(&Table::new(40, 2, |x, _| x[0] / x[1])));
    assert!(!is_solved(&noisy(40)));
}

#[test]
fn unfit_data_and_settings_are_refused_by_name() {
    let (y, x) = ([1.0, 2.0, 4.0, 8.0], [1.0, 2.0, 3.0, 4.0]);
    let good = || Data::new("y", y).column("x", x);
    let refusal = |data: Data, settings| {
        Search::new(&DEVICE, &data, &settings)
            .unwrap_err()
            .to_string()
    };
    for (data, expected) in [
        (Data::new("y", y), "0 input columns"),
        (good().column("x", x), "two input columns are called `x`"),
        (good().column("z", [1.0]), "`z` has 1 values for 4 rows"),
        (
            good().column("z", [1.0, f64::NAN, 0.0, 0.0]),
            "`z` is NaN in row 1",
        ),
        (good().column("z", [1e200; 4]), "within"),
        (good().weights([1.0, -1.0, 1.0, 1.0]), "negative in row 1"),
        (good().weights([0.0; 4]), "no row"),
        (good().weights([1.0, 1.0, 0.0, 0.0]), "needs 3"),
        (Data::new("y", [2.0; 4]).column("x", x), "`y` is 2 in every"),
        (Data::new("y", y).column("x", [7.0; 4]), "constant"),
        (
            Data::new("y", y.map(|y| y * 1e-170)).column("x", x),
            "varies by less",
        ),
    ] {
        let text = refusal(data, settings());
        assert!(text.contains(expected), "{text}");
    }
    for (settings, expected) in [
        (settings().operators(&[]), "operators"),
        (settings().max_size(251), "size"),
        (settings().population(3), "population"),
        (settings().islands(65), "islands"),
        (settings().test_share(f64::NAN), "shares"),
        (settings().test_share(0.9), "shares"),
    ] {
        let text = refusal(good(), settings);
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn a_held_out_row_outside_the_training_range_does_not_empty_the_front() {
    let mut table = Table::new(200, 2, |x, noise| x[0].ln() * x[1] + 0.2 * noise);
    let parts = search(&table, &settings(), 0).parts().to_vec();
    let row = parts.iter().position(|&part| part == Part::Test).unwrap();
    table.columns[0][row] = -1.0;
    let model = search(&table, &settings(), 20).model();
    assert!(
        model.best().train.r2.unwrap() > 0.98,
        "{}",
        best(&table, &model)
    );
}
