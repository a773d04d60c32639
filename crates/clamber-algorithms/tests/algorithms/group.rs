//! `<clamber/group.h>`, included by a user's kernel.

use clamber_runtime::{Element, Kernel, Local, Source};

use crate::support::data::{self, Affine, Sample};
use crate::support::{assert_identical, device, upload};

const GROUPS: usize = 3;

fn build(name: &str, configure: impl FnOnce(Source) -> Source) -> Kernel {
    let source = configure(Source::new(include_str!("group.cl")).name("group.cl"));
    device().build(&source).unwrap().kernel(name).unwrap()
}

/// Runs a kernel of `group.cl` that writes `results_each` results for each value.
fn run<T: Element>(
    kernel: &Kernel,
    shape: [usize; 2],
    values: &[T],
    results_each: usize,
) -> Vec<T> {
    let [width, height] = shape;
    assert_eq!(values.len(), GROUPS * width * height);
    let input = upload(values);
    let mut results = device().zeros::<T>(values.len() * results_each).unwrap();
    let launch = kernel
        .launch([GROUPS * width, height])
        .group(shape)
        .arg(&input)
        .arg(&mut results)
        .arg(Local::<T>::new(width * height));
    // SAFETY: each work-item has one value, one element of scratch and results of its own.
    unsafe { launch.run() }.unwrap();
    results.to_vec().unwrap()
}

fn check_built_in<T: Sample>(shapes: &[[usize; 2]]) {
    let kernel = build("built_in", |source| source.define("NUMBER", T::type_name()));
    for &shape in shapes {
        let size = shape[0] * shape[1];
        let mut values = data::array(GROUPS * size, T::summand);
        // Negative values end up in the first group and positive in the last, where a zero that
        // stood in for a missing work-item would win.
        values.sort_by_key(|&value| value.order(T::zeroed()));
        let mut expected = Vec::new();
        for group in values.chunks(size) {
            let sum = |values: &[T]| values.iter().copied().fold(T::zeroed(), T::plus);
            let min = group.iter().copied().min_by(|a, b| a.order(*b)).unwrap();
            let max = group.iter().copied().max_by(|a, b| a.order(*b)).unwrap();
            for item in 0..size {
                let (inclusive, exclusive) = (sum(&group[..=item]), sum(&group[..item]));
                expected.extend([sum(group), min, max, inclusive, exclusive, sum(group)]);
            }
        }
        let case = format!("{} in groups of {shape:?}", T::type_name());
        assert_identical(&run(&kernel, shape, &values, 6), &expected, &case);
    }
}

#[test]
fn groups_may_have_any_size_and_shape() {
    check_built_in::<i32>(&[[1, 1], [3, 1], [32, 1], [100, 1], [256, 1], [12, 5]]);
}

#[test]
fn every_number_type_has_the_operations() {
    check_built_in::<u32>(&[[100, 1]]);
    check_built_in::<i64>(&[[100, 1]]);
    check_built_in::<u64>(&[[100, 1]]);
    check_built_in::<f32>(&[[100, 1]]);
    check_built_in::<f64>(&[[100, 1]]);
}

#[test]
fn a_users_operator_is_applied_in_order() {
    let kernel = build("users_own", Source::declare::<Affine>);
    for shape in [[3, 1], [256, 1], [12, 5]] {
        let size = shape[0] * shape[1];
        let maps = data::array(GROUPS * size, Affine::any);
        let mut expected = Vec::new();
        for group in maps.chunks(size) {
            let first = |count| {
                group
                    .iter()
                    .copied()
                    .take(count)
                    .fold(Affine::IDENTITY, Affine::then)
            };
            for item in 0..size {
                expected.extend([first(size), first(item + 1), first(item), first(size)]);
            }
        }
        let case = format!("groups of {shape:?}");
        assert_identical(&run(&kernel, shape, &maps, 4), &expected, &case);
    }
}
