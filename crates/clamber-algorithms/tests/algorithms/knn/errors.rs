//! Requests that cannot be met.

use clamber_algorithms::{Engine, KnnMethod, KnnOptions};

use super::METHODS;
use super::oracle::Cloud;
use crate::support::{assert_refused, cases, device, upload};

cases!([native, gpu]:
    points_must_be_whole_rows,
    queries_must_be_whole_rows,
    a_tree_has_at_most_1024_dimensions,
    k_must_be_from_one_to_the_finite_points,
    an_index_of_nothing_has_no_neighbours,
    a_radius_must_be_zero_or_more,
    an_answer_too_large_for_any_memory_is_refused,
);

fn points_must_be_whole_rows(engine: &Engine) {
    let (options, values) = (KnnOptions::new(), upload(&[0.5f32; 10]));
    assert_refused(engine.knn_index(&options, &values, 3), &["10", "3"]);
    assert_refused(engine.knn_index(&options, &values, 0), &["dimension"]);
    assert_refused(
        engine.knn_index(&options, &values, usize::MAX),
        &[&usize::MAX.to_string()],
    );
}

fn queries_must_be_whole_rows(engine: &Engine) {
    for method in METHODS {
        let index = Cloud::<f32>::uniform(20, 3).index(engine, method);
        let queries = [0.5; 7];
        assert_refused(index.query(&queries, 1), &["7", "3"]);
        assert_refused(index.query_buffer(&upload(&queries), 1), &["7", "3"]);
        assert_refused(index.within(&queries, 1.0), &["7", "3"]);
    }
}

fn a_tree_has_at_most_1024_dimensions(engine: &Engine) {
    let options = KnnOptions::new().method(KnnMethod::Tree);
    assert_refused(
        engine.knn_index(&options, &upload(&[0.5f32; 2050]), 1025),
        &["1024", "1025"],
    );
}

fn k_must_be_from_one_to_the_finite_points(engine: &Engine) {
    let points = Cloud::<f32>::uniform(30, 3).spoiled(10);
    let query = Cloud::uniform(1, 3);
    for method in METHODS {
        let index = points.index(engine, method);
        let most = usize::MAX.to_string();
        for (k, words) in [
            (0, &["k"][..]),
            (28, &["28", "27"]),
            (usize::MAX, &[&most, "27"]),
        ] {
            assert_refused(index.query(&query.values, k), words);
            assert_refused(index.query(&[], k), words);
            assert_refused(index.query_buffer(&upload(&query.values), k), words);
        }
        points.check_query(&index, &query, 27);
    }
}

fn an_index_of_nothing_has_no_neighbours(engine: &Engine) {
    let queries = Cloud::<f32>::uniform(5, 3);
    for points in [Cloud::uniform(0, 3), Cloud::uniform(500, 3).spoiled(1)] {
        for method in METHODS {
            let index = points.index(engine, method);
            assert_refused(index.query(&queries.values, 1), &["1", "0"]);
            points.check_within(&index, &queries, f32::INFINITY);
        }
    }
}

fn a_radius_must_be_zero_or_more(engine: &Engine) {
    for method in METHODS {
        let index = Cloud::<f32>::uniform(20, 3).index(engine, method);
        for radius in [-1.5, f32::NEG_INFINITY, f32::NAN] {
            assert_refused(
                index.within(&[0.5; 3], radius),
                &["radius", &radius.to_string()],
            );
        }
    }
}

/// The rows alone would take 2^48 bytes.
fn an_answer_too_large_for_any_memory_is_refused(engine: &Engine) {
    let values = vec![0.5f32; 1 << 23];
    let (options, buffer) = (
        KnnOptions::new().method(KnnMethod::BruteForce),
        upload(&values),
    );
    let index = engine.knn_index(&options, &buffer, 1).unwrap();
    assert_refused(index.query(&values, values.len()), &["fewer queries"]);
    assert_refused(index.query_buffer(&buffer, values.len()), &["bytes"]);
}

#[test]
#[ignore = "reserves 8 GiB of host memory"]
fn more_points_than_the_limit_are_refused() {
    let result = KnnOptions::new().build(device(), &vec![0.0f32; 1 << 31], 1);
    assert_refused(result, &["2147483648", "2147483647"]);
}
