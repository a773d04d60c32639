//! An index in shards gives the very answers of an index in one piece.

use clamber_algorithms::{Engine, KnnError, KnnOptions};
use clamber_runtime::{Device, internal};

use super::METHODS;
use super::full_order::FullOrder;
use super::oracle::Cloud;
use crate::support::{assert_identical, assert_refused, cases, device, upload};

cases!([native, gpu]: shards_give_the_same_answers, long_lists_are_ranked_in_each_shard);

/// The first shard has no finite point, and one point needs wide scores, which all must then use.
fn shards_give_the_same_answers(engine: &Engine) {
    let other = Engine::with_tuning(&Device::open().unwrap(), engine.tuning);
    internal::skip_binary_cache(&other.device);
    let engines = [engine.clone(), other];
    let mut points = Cloud::<f32>::lattice(100, 3, 3).mixed_with(&Cloud::uniform(103, 3));
    points.values[..3 * 30].fill(f32::NAN);
    points.values[3 * 150] = 1e30;
    let queries = Cloud::<f32>::lattice(20, 3, 3).mixed_with(&Cloud::uniform(21, 3).spoiled(6));
    let queries = &queries.values;
    for method in METHODS {
        let whole = points.index(engine, method);
        let order = FullOrder::of(&whole, queries);
        let among_points = FullOrder::of(&whole, &points.values);
        for (devices, resident_bytes) in [(1, 0), (2, whole.device_bytes() / 2)] {
            let options = KnnOptions::new().method(method).shard_bytes(12 * 30);
            let options = options.resident_bytes(resident_bytes).batch_bytes(40_000);
            let index = Engine::knn_index_on(&engines[..devices], &options, &points.values, 3);
            let index = index.unwrap();
            assert_eq!((index.len(), index.shard_count()), (173, 5 + devices));
            assert!(index.device_bytes() <= devices * resident_bytes);
            assert_identical(&index.points().unwrap(), &points.values, "the points");
            order.check_searches(&index, queries);
            among_points.check_pairs(&index, 0.5);

            let resident = index.query_buffer(&upload(queries), 50).unwrap();
            let expected = whole.query(queries, 50).unwrap();
            assert_eq!(resident.indices.to_vec().unwrap(), expected.indices);

            let mut indices = Vec::new();
            let visited = index.within_chunks(queries, 1.0, 100, |chunk| {
                assert!(chunk.indices.len() <= 100 || chunk.offsets.len() == 2);
                assert_eq!(chunk.offsets.last(), Some(&chunk.distances.len()));
                indices.extend(chunk.indices);
                Ok::<_, KnnError>(())
            });
            visited.unwrap();
            assert_eq!(indices, whole.within(queries, 1.0).unwrap().indices);
        }
    }
}

fn long_lists_are_ranked_in_each_shard(engine: &Engine) {
    let (points, queries) = (Cloud::<f32>::uniform(300, 3), Cloud::uniform(4, 3));
    let mut ranking = engine.clone();
    ranking.tuning.set("knn.ranked_k", 50).unwrap();
    for method in METHODS {
        let order = FullOrder::of(&points.index(engine, method), &queries.values);
        let options = KnnOptions::new().method(method).shard_bytes(12 * 100);
        let index = points.index_with(&ranking, &options);
        order.check_query(&index, &queries.values, 200, order.distance_at(150));
        order.check_within(&index, &queries.values, order.distance_at(150));
    }
}

#[test]
fn an_index_needs_a_device_but_not_a_point_for_each() {
    let options = KnnOptions::new();
    assert_refused(options.build_on(&[], &[1.0f32; 3], 3), &["device"]);
    let devices = [(); 3].map(|()| device().clone());
    let index = options.build_on(&devices, &[1.0f32; 6], 3).unwrap();
    assert_eq!(index.query(&[0.0; 3], 2).unwrap().indices, [0, 1]);
    let empty = options.build_on::<f32>(&devices, &[], 3).unwrap();
    assert!(empty.pairs(1.0).unwrap().is_empty());
}
