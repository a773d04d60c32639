use clamber_evolve::{Data, EvolveError, Loss, Model, Part, Search, Settings};

use crate::DEVICE;
use crate::search::{noisy, run};

const STORED: &str = include_str!("stored/checkpoint-v1.json");

fn stored_data() -> Data {
    let x = Vec::from_iter((1..=20).map(f64::from));
    Data::new("y", Vec::from_iter(x.iter().map(|x| x * x + x % 3.0))).column("x", x)
}

#[test]
fn a_resumed_search_goes_on_as_if_it_had_never_stopped() {
    let data = noisy(300).data();
    // Long enough for migrations, and for islands to start afresh.
    for (settings, before) in [
        (Settings::new().max_size(9), 95),
        (Settings::new().loss(Loss::Absolute), 7),
    ] {
        let search = run(
            Search::new(&DEVICE, &data, &settings.population(768)).unwrap(),
            before,
        );
        let resumed = Search::resume(&DEVICE, &data, &search.checkpoint()).unwrap();
        assert_eq!(resumed.model(), search.model());
        assert!(run(resumed, 15).checkpoint() == run(search, 15).checkpoint());
    }
}

#[test]
fn version_1_opens_whole() {
    let search = Search::resume(&DEVICE, &stored_data(), STORED).unwrap();
    assert_eq!(search.checkpoint(), STORED.trim_end());
    let test_rows = Vec::from_iter((0..20).filter(|&row| search.parts()[row] == Part::Test));
    assert_eq!(test_rows, [4, 6, 18]);
    let search = run(search, 2);
    assert_eq!(search.progress().generations, 5);
    assert!(search.model().best().all.r2.unwrap() > 0.999);
}

#[test]
fn fuzzed_checkpoints_are_refused_or_go_on() {
    clamber_fuzz::fuzz_text(&[STORED], 1500, |text| {
        let mut search =
            Search::resume(&DEVICE, &stored_data(), text).map_err(|it| it.to_string())?;
        // A large population is valid, and only slow.
        if search.checkpoint().contains("\"population\":32,") {
            search = run(search, 2);
        }
        let model = search.model();
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
        Search::resume(&DEVICE, &stored_data(), &search.checkpoint()).unwrap();
        Ok(format!("{:?}", search.progress().formula))
    });
}

#[test]
fn other_data_and_other_files_are_refused() {
    let model = Search::resume(&DEVICE, &stored_data(), STORED)
        .unwrap()
        .model();
    for (data, text, expected) in [
        (
            stored_data().weights([2.0; 20]),
            STORED.to_owned(),
            "other rows",
        ),
        (stored_data(), STORED[..200].to_owned(), "cut short"),
        (
            stored_data(),
            STORED.replace("\"version\":1", "\"version\":2"),
            "later release",
        ),
        (
            stored_data(),
            STORED.replace("\"column\":0", "\"column\":1"),
            "damaged",
        ),
        (
            stored_data(),
            STORED.replace("\"islands\":2", "\"islands\":1"),
            "damaged",
        ),
        (
            stored_data(),
            STORED.replace("\"islands\":2", "\"islands\":0"),
            "damaged",
        ),
        (stored_data(), model.to_json(), "not a checkpoint"),
    ] {
        let error = Search::resume(&DEVICE, &data, &text).unwrap_err();
        assert!(
            matches!(&error, EvolveError::Stored(text) if text.contains(expected)),
            "{error}"
        );
    }
}

/// Stored trees are in the search's own units, which later releases must work out alike.
#[test]
fn version_1_keeps_its_weights_and_units() {
    let day = Vec::from_iter((0..40).map(|i| 2_460_000.0 + f64::from(i)));
    let mass = Vec::from_iter((0..40).map(|i| 1e24 * f64::from(1 + i * 7 % 11)));
    let law = Vec::from_iter((0..40).map(|i| (day[i] - 2_460_000.0) * mass[i] + 5e25));
    let data = (Data::new("y", &*law).column("day", &*day))
        .column("mass", &*mass)
        .weights(Vec::from_iter((0..40).map(|i| f64::from(i % 5))));
    let stored = include_str!("stored/checkpoint-v1-units.json");
    // Unlike the model's, this formula's constants are not fitted again.
    let progress = Search::resume(&DEVICE, &data, stored).unwrap().progress();
    let predicted = progress.formula.evaluate(&[day, mass], 40).unwrap();
    for (predicted, law) in predicted.iter().zip(law) {
        assert!(
            (predicted / law - 1.0).abs() < 1e-4,
            "{predicted} for {law}"
        );
    }
}

#[test]
fn a_checkpoint_keeps_the_split_that_it_was_made_with() {
    let x = Vec::from_iter((0..60).map(|row| f64::from(row % 20 + 1)));
    let data = Data::new("y", Vec::from_iter(x.iter().map(|x| x * x + x % 3.0))).column("x", x);
    // This one has copies of a row in different parts.
    let stored = include_str!("stored/checkpoint-v1-copies.json");
    let search = Search::resume(&DEVICE, &data, stored).unwrap();
    assert_eq!(search.checkpoint(), stored.trim_end());
    let test_rows = Vec::from_iter((0..60).filter(|&row| search.parts()[row] == Part::Test));
    assert_eq!(test_rows, [4, 18, 20, 34, 35, 36, 40, 44, 50]);

    let search = run(Search::new(&DEVICE, &data, search.settings()).unwrap(), 3);
    let resumed = Search::resume(&DEVICE, &data, &search.checkpoint()).unwrap();
    assert_eq!(resumed.parts()[..20], resumed.parts()[20..40]);
    assert_eq!(resumed.parts(), search.parts());
    assert!(run(resumed, 3).checkpoint() == run(search, 3).checkpoint());
}
