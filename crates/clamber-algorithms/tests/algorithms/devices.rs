//! Sharing a device between threads, mixing devices, and the functions that need no engine.

use std::thread;

use clamber_algorithms::{self as algorithms, Engine, KnnIndex, KnnOptions};
use clamber_runtime::{Buffer, Device, Error};
use rand::Rng;

use crate::support::data::{self, Sample};
use crate::support::{assert_identical, assert_refused, cases, device, upload};

cases!([native, gpu]:
    threads_share_an_engine,
    threads_share_an_index,
    buffers_of_another_device_are_refused,
);

fn threads_share_an_engine(engine: &Engine) {
    let work = |len: usize| {
        let mut values = data::array(len, u32::any);
        let mut buffer = upload(&values);
        let sum = values.iter().copied().fold(0, u32::wrapping_add);
        assert_eq!(engine.sum(&buffer).unwrap(), sum);
        assert_eq!(
            engine
                .inclusive_scan(&buffer)
                .unwrap()
                .get(len - 1)
                .unwrap(),
            sum
        );
        let top = engine.top_k(&buffer, 1).unwrap();
        engine.sort(&mut buffer).unwrap();
        values.sort_unstable();
        assert_identical(&buffer.to_vec().unwrap(), &values, "sorted");
        assert_eq!(top.values.to_vec().unwrap(), values[len - 1..]);
    };
    thread::scope(|scope| {
        for thread in 0..6 {
            scope.spawn(move || (0..10).for_each(|round| work(20_000 + 1_000 * thread + round)));
        }
    });
}

fn threads_share_an_index(engine: &Engine) {
    let points = data::array(3 * 6_000, |rng| rng.random::<f32>());
    let index = &engine
        .knn_index(&KnnOptions::new(), &upload(&points), 3)
        .unwrap();
    thread::scope(|scope| {
        for (first_row, queries) in (0u32..).step_by(1_000).zip(points.chunks(3 * 1_000)) {
            scope.spawn(move || {
                let found = index.query(queries, 8).unwrap();
                let nearest: Vec<u32> = found.indices.into_iter().step_by(8).collect();
                let themselves = Vec::from_iter(first_row..first_row + 1_000);
                assert_identical(&nearest, &themselves, "nearest rows");
            });
        }
    });
}

fn buffers_of_another_device_are_refused(engine: &Engine) {
    // Opening the same hardware again makes a context of its own.
    let other = Device::open().unwrap();
    let is_wrong_device = |error| matches!(error, Some(Error::WrongDevice { .. }));

    let foreign_flags = other.upload(&[1u8, 0, 1]).unwrap();
    assert!(is_wrong_device(
        engine.compact(&upload(&[1u32, 2, 3]), &foreign_flags).err()
    ));

    let mut keys = upload(&[3.0f32, 2.0, 1.0]);
    let mut foreign_values = other.upload(&[1u32, 2, 3]).unwrap();
    assert!(is_wrong_device(
        engine.sort_pairs(&mut keys, &mut foreign_values).err()
    ));
    assert_eq!(keys.to_vec().unwrap(), [3.0, 2.0, 1.0]);

    let index = engine.knn_index(&KnnOptions::new(), &keys, 3).unwrap();
    let foreign_queries = other.upload(&[0.0f32; 3]).unwrap();
    assert_refused(index.query_buffer(&foreign_queries, 1), &["device"]);
}

#[test]
fn free_functions_run_on_their_buffers_device() {
    let host = |buffer: Buffer<f32>| buffer.to_vec().unwrap();
    let values = upload(&[3.0f32, -1.0, 4.0, 1.0]);
    assert_eq!(algorithms::sum(&values).unwrap(), 7.0);
    assert_eq!(algorithms::min(&values).unwrap(), Some(-1.0));
    assert_eq!(algorithms::max(&values).unwrap(), Some(4.0));
    assert_eq!(algorithms::argmin(&values).unwrap(), Some((1, -1.0)));
    assert_eq!(algorithms::argmax(&values).unwrap(), Some((2, 4.0)));
    assert_eq!(algorithms::reduce(&values, 1.0, "a * b").unwrap(), -12.0);
    assert_eq!(
        host(algorithms::inclusive_scan(&values).unwrap()),
        [3.0, 2.0, 6.0, 7.0]
    );
    assert_eq!(
        host(algorithms::exclusive_scan(&values).unwrap()),
        [0.0, 3.0, 2.0, 6.0]
    );
    assert_eq!(
        host(algorithms::filter(&values, "!(x > 1.0f)").unwrap()),
        [-1.0, 1.0]
    );
    assert_eq!(
        host(algorithms::top_k(&values, 2).unwrap().values),
        [4.0, 3.0]
    );
    assert_eq!(
        host(algorithms::bottom_k(&values, 2).unwrap().values),
        [-1.0, 1.0]
    );

    let (mut keys, mut rows) = (values, upload(&[0u32, 1, 2, 3]));
    algorithms::sort_pairs(&mut keys, &mut rows).unwrap();
    assert_eq!(rows.to_vec().unwrap(), [1, 3, 0, 2]);
    let mut kept = algorithms::compact(&rows, &upload(&[0, 1, 1, 1])).unwrap();
    algorithms::sort(&mut kept).unwrap();
    assert_eq!(kept.to_vec().unwrap(), [0, 2, 3]);
}

#[test]
fn every_constructor_builds_the_same_index() {
    let points = [0.0f32, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0, 0.0, 2.0];
    let indexes = [
        KnnIndex::new(device(), &points, 3),
        KnnIndex::from_buffer(&upload(&points), 3),
        KnnOptions::new().build(device(), &points, 3),
        KnnOptions::new().build_from_buffer(&upload(&points), 3),
    ];
    for index in indexes {
        let found = index.unwrap().query(&[0.0; 3], 3).unwrap();
        assert_eq!(found.indices, [0, 2, 1]);
        assert_eq!(found.distances, [0.0, 2.0, 5.0]);
    }
}
