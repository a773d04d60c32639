use std::path::Path;

use clamber_capture::{Capture, Comparison, Launch, Tolerance};
use fastrand::Rng;
use serde_json::json;

use crate::STORED;

/// The bytes of `struct { short id; float at[2]; }`, of which two are padding.
const STRIDE: usize = 12;

type Point = (i16, [f32; 2]);

/// A launch whose first memory, `pairs`, has this many points.
fn launch(points: usize) -> Launch {
    let mut launch = Capture::open(Path::new(STORED)).unwrap().launch;
    let at = json!({"of": "float32", "length": 2, "bytes": 8});
    let element = json!({"bytes": STRIDE, "fields": [
        {"name": "id", "offset": 0, "element": "int16"},
        {"name": "at", "offset": 4, "element": at},
    ]});
    launch.memory[0].element = serde_json::from_value(element).unwrap();
    launch.memory[0].bytes = points * STRIDE;
    launch
}

fn with_random_padding(points: &[Point], random: &mut Rng) -> Vec<u8> {
    let bytes = |(id, [x, y]): &Point| {
        let (id, padding) = (id.to_le_bytes(), random.u16(..).to_le_bytes());
        [&id[..], &padding, &x.to_le_bytes(), &y.to_le_bytes()].concat()
    };
    points.iter().flat_map(bytes).collect()
}

fn float(random: &mut Rng) -> f32 {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::MAX];
    match random.u8(..4) {
        0 => special[random.usize(..special.len())],
        _ => random.f32() * 20.0 - 10.0,
    }
}

fn points(random: &mut Rng) -> Vec<Point> {
    let count = random.usize(1..60);
    let point = |_| (random.i16(..), [float(random), float(random)]);
    (0..count).map(point).collect()
}

#[test]
fn differences_are_those_of_a_plain_loop() {
    let mut counts = [0, 0];
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let expected = points(random);
        let mut found = expected.clone();
        for _ in 0..random.usize(..8) {
            let ((id, at), axis) = (
                &mut found[random.usize(..expected.len())],
                random.usize(..2),
            );
            match random.u8(..3) {
                0 => *id = id.wrapping_add(random.i16(-2..=2)),
                1 => at[axis] *= 1.0 + random.f32() * 0.02,
                _ => at[axis] = float(random),
            }
        }

        let (relative, absolute) = (random.f64() * 0.02, random.f64().powi(4) * 2.0);
        let is_close = |a: f64, b: f64| match a.is_finite() && b.is_finite() {
            true => (a - b).abs() <= absolute + relative * a.abs().max(b.abs()),
            false => a == b || (a.is_nan() && b.is_nan()),
        };
        let mut places = Vec::new();
        for (index, (one, other)) in expected.iter().zip(&found).enumerate() {
            if f64::from(one.0.abs_diff(other.0)) > absolute {
                places.push(format!("pairs[{index}].id"));
            }
            for axis in (0..2).filter(|&it| !is_close(one.1[it].into(), other.1[it].into())) {
                places.push(format!("pairs[{index}].at[{axis}]"));
            }
        }

        let launch = launch(expected.len());
        let [one, other] = [&expected, &found].map(|it| with_random_padding(it, random));
        let tolerance = Tolerance {
            relative: Some(relative),
            absolute: Some(absolute),
        };
        let comparison = Comparison::new(&launch, 0, [&one, &other], tolerance);
        let difference = comparison.difference().unwrap_or_default();
        assert_eq!(difference.count, places.len() as u64, "seed {seed}");
        let shown = Vec::from_iter(difference.examples.into_iter().map(|it| it.place));
        assert_eq!(shown, places[..places.len().min(5)], "seed {seed}");
        counts[usize::from(places.is_empty())] += 1;
    }
    assert!(counts.iter().all(|&it| it > 100), "{counts:?}");
}

#[test]
fn a_shuffle_is_a_reordering_until_a_value_changes() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let expected = points(random);
        let launch = launch(expected.len());
        let mut found = expected.clone();
        random.shuffle(&mut found);
        let mut is_reordering = |found: &[Point]| {
            let [one, other] = [&expected, found].map(|it| with_random_padding(it, random));
            Comparison::new(&launch, 0, [&one, &other], Tolerance::default()).is_reordering()
        };
        assert!(is_reordering(&found), "seed {seed}");
        found[0].0 ^= 1;
        assert!(!is_reordering(&found), "seed {seed}");
    }
}

#[test]
fn a_marker_does_not_hide_an_error_by_default() {
    let mut expected = vec![(0, [f32::MAX; 2]); 100];
    (expected[3].1[0], expected[4].1[0]) = (1.5, 2.5);
    let mut found = expected.clone();
    found[3].1[0] = 1.6;
    let random = &mut Rng::with_seed(1);
    let [one, other] = [&expected, &found].map(|it| with_random_padding(it, random));
    let launch = launch(expected.len());
    let comparison = Comparison::new(&launch, 0, [&one, &other], Tolerance::default());
    assert_eq!(comparison.difference().unwrap().count, 1);
}
