//! The model file, and predictions from it.

use clamber_evolve::{EvolveError, Formula, Loss, Model};
use serde_json::{Value, json};

use crate::cases::Cases;
use crate::model;

const SAMPLE: &str = include_str!("version-1.json");

fn sample() -> Value {
    serde_json::from_str(SAMPLE).unwrap()
}

fn assert_refused(text: &str, reason: &str) {
    match Model::from_json(text) {
        Err(EvolveError::Stored(message)) => assert!(message.contains(reason), "{message}"),
        other => panic!("{other:?} where `{reason}` was due"),
    }
}

#[test]
fn version_1_is_read_and_written() {
    let model = Model::from_json(SAMPLE).unwrap();
    assert_eq!((model.target(), model.loss()), ("Head (m)", Loss::Absolute));
    assert_eq!(model.columns(), ["Flow rate (m3/s)", "age", "lambda"]);
    assert_eq!(model.symbols(), ["Flow_rate_m3_s", "age", "lambda_"]);
    assert_eq!((model.best_index(), model.front().len()), (1, 2));
    assert_eq!(model.best().test.unwrap().r2, Some(0.996));
    let written: Value = serde_json::from_str(&model.to_json()).unwrap();
    assert_eq!(written, sample());
    assert_eq!(
        Model::from_json(&format!("\u{feff}{SAMPLE}")).unwrap(),
        model
    );
}

#[test]
fn predictions_need_only_the_columns_that_are_read() {
    let model = Model::from_json(SAMPLE).unwrap();
    let columns = [vec![2.0, 4.0], vec![], vec![1.0, 8.0]];
    assert_eq!(model.predict(&columns, 2).unwrap(), [30.0, 35.0]);
    for refused in [model.predict(&columns, 3), model.predict(&columns[..2], 2)] {
        assert!(matches!(refused, Err(EvolveError::Data(_))));
    }
}

#[test]
fn every_bit_survives() {
    let mut random = fastrand::Rng::with_seed(6);
    let values = (0..2000).map(|_| f64::from_bits(random.u64(..)));
    for value in values.chain([-0.0, 5e-324, f64::MAX]) {
        if value.is_finite() {
            let text = model(&[], &Formula::constant(value)).to_json();
            let restored = Model::from_json(&text).unwrap();
            let predicted = restored.predict(&[[0.0]], 1).unwrap();
            assert_eq!(predicted[0].to_bits(), value.to_bits());
        }
    }
    let cases = Cases::new(7, 10);
    for case in &cases.cases[cases.columns.len()..] {
        let model = model(cases.model.columns(), &case.formula);
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
    }
}

#[test]
fn other_files_are_told_apart_from_models() {
    for (text, reason) in [
        (" \n", "empty"),
        ("a,b\n1,2\n", "not JSON"),
        ("[1, 2]", "not a model"),
        (r#"{"best": {}, "front": []}"#, "not a model"),
        (r#"{"format": "clamber-checkpoint"}"#, "clamber-checkpoint"),
        (r#"{"format": "clamber-model", "version": 2}"#, "later"),
        (&SAMPLE[..SAMPLE.len() / 2], "cut short"),
        (&"[".repeat(100_000), "recursion limit"),
    ] {
        assert_refused(text, reason);
    }
}

#[test]
fn damage_is_named() {
    let long = [vec![json!(1.0)], vec![json!("sin"); 1000]].concat();
    for (place, value, reason) in [
        ("/version", json!("1"), "`version`"),
        ("/best", json!(2), "number 2, from 0, in a front of 2"),
        ("/front", json!([]), "front of 0"),
        ("/loss", json!("huber"), "huber"),
        ("/symbols", json!(["a"]), "1 symbols for 3 columns"),
        ("/symbols/0", json!("exit(1)"), "cannot be a symbol"),
        ("/symbols/0", json!("age"), "two symbols"),
        ("/columns/0", json!("age"), "two columns"),
        ("/front/1/nodes/2/column", json!(3), "reads column 3"),
        ("/front/1/nodes/3", json!("add"), "one expression"),
        (
            "/front/1/nodes/3",
            json!("cube"),
            "known operator at line 1",
        ),
        ("/front/1/nodes", json!(long), "the limit is 1000"),
        ("/front/0/nodes", json!(long[..20]), "ascend"),
        ("/front/0/train", json!({}), "missing field `loss`"),
    ] {
        let mut damaged = sample();
        *damaged.pointer_mut(place).unwrap() = value;
        assert_refused(&damaged.to_string(), reason);
    }
}
