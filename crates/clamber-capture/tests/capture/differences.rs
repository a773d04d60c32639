use std::path::Path;

use clamber_capture::{Capture, Comparison, Criteria, Difference, Launch, Tolerance};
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
    launch.memory.truncate(1);
    launch.arguments.clear();
    launch
}

fn with_random_padding(points: &[Point], random: &mut Rng) -> Vec<u8> {
    let bytes = |(id, [x, y]): &Point| {
        let (id, padding) = (id.to_le_bytes(), random.u16(..).to_le_bytes());
        [&id[..], &padding, &x.to_le_bytes(), &y.to_le_bytes()].concat()
    };
    points.iter().flat_map(bytes).collect()
}

/// How two results differ that both began as `before`, and whether only in their order.
fn compare(all: [&[Point]; 3], tolerance: Tolerance) -> (Difference, bool) {
    let (launch, random) = (launch(all[0].len()), &mut Rng::with_seed(1));
    let [before, one, other] = all.map(|it| vec![with_random_padding(it, random)]);
    let criteria = Criteria {
        tolerance,
        ignored: Vec::new(),
    };
    let comparison = Comparison::new(&launch, &before, &criteria, 0, [&one, &other]);
    (
        comparison.difference().unwrap_or_default(),
        comparison.is_reordering(),
    )
}

/// How many numbers differ by default. Each point is given by its two floats.
fn differing(all: [&[[f32; 2]]; 3]) -> u64 {
    let all = all.map(|it| Vec::from_iter(it.iter().map(|&it| (0, it))));
    compare([&all[0], &all[1], &all[2]], Tolerance::default())
        .0
        .count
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

        let tolerance = Tolerance {
            relative: Some(relative),
            absolute: Some(absolute),
        };
        let difference = compare([&expected, &expected, &found], tolerance).0;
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
        let mut found = expected.clone();
        random.shuffle(&mut found);
        let is_reordering =
            |found: &[Point]| compare([&expected, &expected, found], Tolerance::default()).1;
        assert!(is_reordering(&found), "seed {seed}");
        found[0].0 ^= 1;
        assert!(!is_reordering(&found), "seed {seed}");
    }
}

#[test]
fn unrelated_numbers_do_not_hide_an_error() {
    let large = Vec::from_iter((0..100).map(|it| [1e5 + it as f32; 2]));
    for marker in [1e9, f32::MAX] {
        let mut expected = vec![[marker; 2]; 100];
        (expected[3][0], expected[4][0]) = (1.5, 2.5);
        let mut found = expected.clone();
        found[3][0] = 1.6;
        assert_eq!(differing([&[[7.0; 2]; 100], &expected, &found]), 1);
    }

    // A marker that the input's sum could reach.
    let marked =
        |real: f32| Vec::from_iter((0..100).map(|it| [[1e6, real * it as f32][it % 2]; 2]));
    assert_eq!(differing([&large, &marked(1e-3), &marked(0.0)]), 100);

    // One true result that is far above the others.
    let peaked =
        |step: f32| Vec::from_iter((0..100).map(|it| [if it > 0 { step } else { 9e4 }; 2]));
    assert_eq!(differing([&large, &peaked(1.0), &peaked(1.01)]), 198);

    // Many distinct ones that are vastly larger.
    let vast = |real: f32| {
        Vec::from_iter((0..100).map(|it| [if it % 10 > 0 { 1e30 * it as f32 } else { real }; 2]))
    };
    assert_eq!(differing([&large, &vast(2.0), &vast(0.0)]), 20);

    // Those that the kernel leaves alone.
    let (mut expected, mut found) = (large.clone(), large.clone());
    (expected[50][0], found[50][0]) = (1.0, 1.01);
    assert_eq!(differing([&large, &expected, &found]), 1);

    // Those in another component.
    let with_mass = |step, mass| Vec::from_iter(large.iter().map(|it| [it[0] + step, mass]));
    let all = [
        with_mass(0.0, 1e-3),
        with_mass(1.0, 2e-3),
        with_mass(1.0, 2.01e-3),
    ];
    assert_eq!(differing([&all[0], &all[1], &all[2]]), 100);
}

#[test]
fn integers_in_floats_are_told_from_underflow() {
    let (before, bits) = ([[0.0; 2]; 3], |it| [f32::from_bits(it), 1.0]);
    for (one, other) in [(5, 6), (0, 1), (1_000_000, 1_000_001)] {
        let [expected, found] = [one, other].map(|it| [[2.0; 2], [3.0; 2], bits(it)]);
        assert_eq!(differing([&before, &expected, &found]), 1);
        let [expected, found] = [one, other].map(|it| [[1e-20; 2], [1e-35; 2], bits(it)]);
        assert_eq!(differing([&before, &expected, &found]), 0);
    }
}

#[test]
fn the_spectrum_of_a_sine_matches_in_any_order_of_summing() {
    const N: usize = 256;
    let angle = |step: usize| std::f64::consts::TAU * (step % N) as f64 / N as f64;
    let sine = Vec::from_iter((0..N).map(|it| [angle(5 * it).sin() as f32, 0.0]));
    let spectrum = |order: &[usize]| {
        let bin = |k: usize| {
            let term = |n: usize, part: fn(f64) -> f64| sine[n][0] * part(angle(k * n)) as f32;
            [f64::cos, f64::sin].map(|part| order.iter().map(|&n| term(n, part)).sum::<f32>())
        };
        Vec::from_iter((0..N).map(bin))
    };
    let mut order = Vec::from_iter(0..N);
    let expected = spectrum(&order);
    Rng::with_seed(1).shuffle(&mut order);
    let mut found = spectrum(&order);
    assert_ne!(expected, found);
    assert_eq!(differing([&sine, &expected, &found]), 0);
    found[77][0] = 0.001;
    assert_eq!(differing([&sine, &expected, &found]), 1);
}
