//! Plans for devices of both kinds, whichever is installed.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;

const GPU: Planner = Planner {
    safe_group_size: 256,
    max_group_size: 1024,
    max_group_shape: [1024, 1024, 64],
    compute_units: 132,
    is_cpu: false,
    few_shapes: false,
};

const CPU: Planner = Planner {
    safe_group_size: 4096,
    max_group_size: 4096,
    max_group_shape: [4096; 3],
    compute_units: 8,
    is_cpu: true,
    few_shapes: true,
};

const CRAMPED: Planner = Planner {
    safe_group_size: 24,
    max_group_size: 24,
    max_group_shape: [12, 6, 1],
    ..GPU
};

fn random_ranges() -> impl Iterator<Item = Extent> {
    let mut random = SmallRng::seed_from_u64(1);
    (0..600).map(move |case| {
        let mut side = |limit: usize| random.random_range(1..=limit);
        match case % 3 {
            0 => side(5000).into(),
            1 => [side(150), side(70)].into(),
            _ => [side(40), side(20), side(12)].into(),
        }
    })
}

#[test]
fn pieces_are_legal_and_cover_the_range_once() {
    for global in random_ranges() {
        for (planner, feature) in [(GPU, None), (CPU, None), (CRAMPED, None), (GPU, Some("x"))] {
            let plan = planner.automatic(global, || feature);
            assert!(feature.is_none() || !plan.is_split(), "{plan}");
            let [width, height, _] = global.sizes;
            let mut visits = vec![0; global.count().unwrap()];
            for Grid {
                offset,
                size,
                group,
                ..
            } in plan.pieces(false)
            {
                assert!(
                    group.iter().product::<usize>() <= planner.safe_group_size,
                    "{plan}"
                );
                for axis in 0..3 {
                    assert_eq!(size[axis] % group[axis], 0, "{plan}");
                    assert!(group[axis] <= planner.max_group_shape[axis], "{plan}");
                    assert!(offset[axis] + size[axis] <= global.sizes[axis], "{plan}");
                }
                let [xs, ys, zs] = from_fn(|axis| offset[axis]..offset[axis] + size[axis]);
                for z in zs {
                    for y in ys.clone() {
                        xs.clone()
                            .for_each(|x| visits[(z * height + y) * width + x] += 1);
                    }
                }
            }
            assert!(visits.iter().all(|&count| count == 1), "{plan}");
        }
    }
}

#[test]
fn groups_never_collapse() {
    let primes = [
        1_000_003.into(),
        [1, 1_000_003].into(),
        [3, 5, 100_003].into(),
    ];
    for global in random_ranges().chain(primes) {
        for planner in [GPU, CPU] {
            let plan = planner.automatic(global, || None);
            assert!(
                plan.group.count().unwrap() >= global.count().unwrap().min(5),
                "{plan}"
            );
        }
    }
    assert_eq!(GPU.automatic(1_000_003.into(), || None).group(), [256]);
    assert_eq!(GPU.automatic([1009, 1013].into(), || None).group(), [32, 8]);
}

#[test]
fn cooperating_kernels_get_the_best_divisor() {
    for (global, group) in [(1_000_000, 64), (999_999, 231), (251, 251), (1_000_003, 1)] {
        assert_eq!(GPU.automatic(global.into(), || Some("x")).group(), [group]);
    }
}

#[test]
fn a_requested_group_may_exceed_what_the_driver_reports() {
    let request = |group: usize| GPU.given(4096.into(), group.into(), Reason::Requested, || None);
    assert_eq!(request(1024).unwrap().group(), [1024]);
    assert!(request(2048).is_err());
}
