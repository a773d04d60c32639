//! Keeping elements by flag or by predicate.

use std::fmt::Debug;

use clamber_algorithms::Engine;
use clamber_runtime::{Element, Error};
use proptest::collection::vec;
use proptest::prelude::any;
use rand::Rng;
use rand::rngs::StdRng;

use crate::support::data::{self, Affine, LENGTHS, Sample};
use crate::support::{assert_identical, assert_refused, cases, for_all, upload};

cases!([native, gpu, stalled]: keeps_words, runs_of_empty_and_full_tiles, filters_floats);
cases!([native, gpu]:
    keeps_bytes,
    keeps_doubles_bit_for_bit,
    keeps_and_filters_large_records,
    arbitrary_flags,
    flags_must_match_the_values,
    a_faulty_predicate_is_quoted,
    stores_that_only_a_copy_reads_are_kept,
    comments_in_a_predicate_mean_nothing,
    every_path_of_a_users_function_must_return,
);

/// 300 bytes: a tile of these fits neither registers nor a GPU's local memory.
#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
struct Record {
    id: u32,
    samples: [f32; 74],
}

fn check<T: Element + Debug>(engine: &Engine, values: &[T], flags: &[u8], case: &str) {
    let flagged = values.iter().zip(flags).filter(|(_, flag)| **flag != 0);
    let expected: Vec<T> = flagged.map(|(&value, _)| value).collect();
    let kept = engine.compact(&upload(values), &upload(flags)).unwrap();
    assert_identical(&kept.to_vec().unwrap(), &expected, case);
}

fn check_lengths<T: Element + Debug>(engine: &Engine, draw: fn(&mut StdRng) -> T) {
    for &len in LENGTHS {
        let values = data::array(len, draw);
        for share in [0.0, 0.001, 0.5, 1.0] {
            // Any flag but zero means keep.
            let flags = data::array(len, |rng| {
                u8::from(rng.random_bool(share)) * rng.random_range(1..=255)
            });
            check(engine, &values, &flags, &format!("{share} of {len}"));
        }
    }
}

fn keeps_words(engine: &Engine) {
    check_lengths(engine, u32::any);
}

fn keeps_bytes(engine: &Engine) {
    check_lengths(engine, |rng| rng.random::<u8>());
}

fn keeps_doubles_bit_for_bit(engine: &Engine) {
    check_lengths(engine, |rng| data::pick(f64::EDGES, rng));
}

fn runs_of_empty_and_full_tiles(engine: &Engine) {
    let values = data::array(300_007, u32::any);
    let flags = |keep: fn(usize) -> bool| (0..values.len()).map(|i| keep(i).into()).collect();
    let patterns: [(&str, Vec<u8>); 3] = [
        ("the first", flags(|i| i == 0)),
        ("the last", flags(|i| i == 300_006)),
        ("long runs", flags(|i| i / 40_000 % 2 == 1)),
    ];
    for (case, flags) in patterns {
        check(engine, &values, &flags, case);
    }
}

fn arbitrary_flags(engine: &Engine) {
    for_all(vec(any::<bool>(), 0..20_000), |flags| {
        let flags: Vec<u8> = flags.into_iter().map(u8::from).collect();
        check(
            engine,
            &data::array(flags.len(), u32::any),
            &flags,
            "generated",
        );
    });
}

fn filters_floats(engine: &Engine) {
    for (case, mut values) in data::inputs::<f32>() {
        // This holds for zero, so it would keep any padding that it was shown.
        let kept = engine.filter(&upload(&values), "!(x > 1.0f)").unwrap();
        values.retain(|&x| x <= 1.0 || x.is_nan());
        assert_identical(&kept.to_vec().unwrap(), &values, &case);
    }
}

fn keeps_and_filters_large_records(engine: &Engine) {
    let mut records = data::array(10_007, |rng| Record {
        id: rng.random(),
        samples: rng.random(),
    });
    let flags = data::array(records.len(), |rng| rng.random_range(0..2));
    check(engine, &records, &flags, "flagged records");

    // As in C, any value but zero is true.
    let kept = engine.filter(&upload(&records), "x.id & 0x300").unwrap();
    records.retain(|record| record.id & 0x300 != 0);
    assert_identical(&kept.to_vec().unwrap(), &records, "filtered records");
}

fn flags_must_match_the_values(engine: &Engine) {
    for (values, flags) in [(3, 2), (3, 4), (0, 1), (1, 0)] {
        let result = engine.compact(&upload(&vec![7u32; values]), &upload(&vec![1; flags]));
        let Err(Error::LengthMismatch {
            expected, found, ..
        }) = result
        else {
            panic!("{values} values and {flags} flags were not refused for their lengths");
        };
        assert_eq!((expected, found), (values, flags));
    }
}

fn a_faulty_predicate_is_quoted(engine: &Engine) {
    assert_refused(
        engine.filter(&upload(&[1u32]), "x > misspelt"),
        &["x > misspelt"],
    );
}

fn comments_in_a_predicate_mean_nothing(engine: &Engine) {
    for predicate in [
        "x > 1 // return the big ones",
        "/* return */ x > 1; /* ; */",
        "return x > 1; // done \\",
    ] {
        let kept = engine.filter(&upload(&[2u32, 0, 256, 1]), predicate);
        assert_eq!(kept.unwrap().to_vec().unwrap(), [2, 256], "{predicate}");
    }
}

fn every_path_of_a_users_function_must_return(engine: &Engine) {
    let values = upload(&[2u32, 0]);
    let cause = ["non-void function"];
    assert_refused(engine.filter(&values, "if (x > 1) return true;"), &cause);
    assert_refused(engine.reduce(&values, 0, "if (a > b) return a;"), &cause);
}

/// Mesa 25.0.7 loses the earlier turns' stores to `turned` unless they are volatile.
fn stores_that_only_a_copy_reads_are_kept(engine: &Engine) {
    const PREDICATE: &str = "
        for (int i = 0; i < 3; i++) {
            Affine turned = {x.shift, x.scale};
            Affine copy = turned;
            x.scale = copy.scale;
            x.shift = copy.shift;
        }
        return x.scale < x.shift;";
    let mut maps = data::array(1_000, Affine::any);
    let kept = engine.filter(&upload(&maps), PREDICATE).unwrap();
    maps.retain(|map| map.shift < map.scale);
    assert_identical(&kept.to_vec().unwrap(), &maps, "maps");
}
