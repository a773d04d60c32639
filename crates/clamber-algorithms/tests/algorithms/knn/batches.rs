//! How queries reach the device: streamed in batches, or resident.

use clamber_algorithms::{Engine, KnnOptions};

use super::METHODS;
use super::oracle::Cloud;
use crate::support::{assert_identical, cases, upload};

cases!([native, gpu]:
    small_batches_give_the_same_answers,
    resident_queries_give_the_same_answers,
    an_index_does_not_depend_on_its_source_buffer,
);

/// A budget too small for even one query must still make progress.
fn small_batches_give_the_same_answers(engine: &Engine) {
    let points = Cloud::<f32>::uniform(1_000, 3);
    for method in METHODS {
        for (bytes, count) in [(1, 7), (2_000, 101), (50_000, 1_009)] {
            let options = KnnOptions::new().method(method).batch_bytes(bytes);
            let index = points.index_with(engine, &options);
            let queries = Cloud::uniform(count, 3).spoiled(5);
            points.check_query(&index, &queries, 8);
            points.check_within(&index, &queries, 0.1);

            let few = queries.sample(20);
            points.check_query(&index, &few, 100);
            points.check_within(&index, &few, f32::INFINITY);
        }
    }
}

fn resident_queries_give_the_same_answers(engine: &Engine) {
    let points = Cloud::<f32>::lattice(2_000, 3, 10).spoiled(9);
    for method in METHODS {
        let index = points.index(engine, method);
        for (count, k) in [(0, 8), (1, 8), (3_001, 8), (70, 100)] {
            let queries = Cloud::<f32>::lattice(count, 3, 10).spoiled(11).values;
            let buffer = upload(&queries);
            let resident = index.query_buffer(&buffer, k).unwrap();
            let streamed = index.query(&queries, k).unwrap();
            let case = format!("{method:?}, {count} queries, k={k}");
            assert_identical(
                &resident.indices.to_vec().unwrap(),
                &streamed.indices,
                &case,
            );
            assert_identical(
                &resident.distances.to_vec().unwrap(),
                &streamed.distances,
                &case,
            );
            assert_identical(
                &buffer.to_vec().unwrap(),
                &queries,
                "the queries afterwards",
            );
        }
    }
}

fn an_index_does_not_depend_on_its_source_buffer(engine: &Engine) {
    let points = Cloud::<f32>::uniform(1_000, 3);
    for method in METHODS {
        let mut buffer = upload(&points.values);
        let index = engine
            .knn_index(&KnnOptions::new().method(method), &buffer, 3)
            .unwrap();
        assert_identical(
            &buffer.to_vec().unwrap(),
            &points.values,
            "the points afterwards",
        );
        buffer.fill(0.0).unwrap();
        points.check_query(&index, &Cloud::uniform(40, 3), 8);
    }
}
