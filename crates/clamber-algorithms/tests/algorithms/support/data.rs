//! Seeded arrays of the six number types, and the order they are promised to follow.

use std::cmp::Ordering;
use std::fmt::Debug;

use clamber_algorithms::Number;
use clamber_runtime::Element;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Nothing, primes, and both sides of the sizes that vectors, groups and tiles tend to have.
pub const LENGTHS: &[usize] = &[
    0, 1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 97, 255, 256, 257, 1021, 1024, 1025, 4095, 4096, 4097,
    6143, 8191, 8192, 8193, 16_385, 65_535, 65_536, 65_537, 262_143, 262_144, 262_145, 300_007,
];

/// Lengths for the inputs that differ in content: less than a tile, and many tiles.
const PATTERN_LENGTHS: [usize; 2] = [1_009, 70_001];

pub fn rng(seed: usize) -> StdRng {
    StdRng::seed_from_u64(seed as u64)
}

/// A number type as the oracles see it.
pub trait Sample: Number + Element + Debug + PartialOrd {
    /// The values most likely to be mistaken for padding or to break an ordering.
    const EDGES: &[Self];

    /// Any value but NaN.
    fn any(rng: &mut StdRng) -> Self;

    /// A value whose sums do not depend on their order: integers wrap, floats are small and whole.
    fn summand(rng: &mut StdRng) -> Self;

    fn plus(self, other: Self) -> Self;

    fn is_unordered(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// NumPy's order: the zeros are equal, and every NaN is equal to any other and last.
    fn order(self, other: Self) -> Ordering {
        let by_nan = self.is_unordered().cmp(&other.is_unordered());
        self.partial_cmp(&other).unwrap_or(by_nan)
    }
}

macro_rules! integer_samples {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            const EDGES: &[Self] =
                &[0, 1, !0, Self::MIN, Self::MIN + 1, Self::MAX / 2, Self::MAX - 1, Self::MAX];

            fn any(rng: &mut StdRng) -> Self {
                rng.random()
            }

            fn summand(rng: &mut StdRng) -> Self {
                rng.random()
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
integer_samples!(u32, i32, u64, i64);

macro_rules! float_samples {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            const EDGES: &[Self] = &[
                0.0, -0.0, 1.0, -1.0, Self::MIN, Self::MAX, Self::MIN_POSITIVE, Self::from_bits(1),
                Self::NEG_INFINITY, Self::INFINITY, Self::NAN, -Self::NAN, Self::from_bits(!0),
            ];

            fn any(rng: &mut StdRng) -> Self {
                let value = Self::from_bits(rng.random());
                if value.is_nan() { 0.5 } else { value }
            }

            fn summand(rng: &mut StdRng) -> Self {
                rng.random_range(-8i8..=9).into()
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }
        }
    )*};
}
float_samples!(f32, f64);

/// `len` values of `draw`, seeded by the length.
pub fn array<T>(len: usize, mut draw: impl FnMut(&mut StdRng) -> T) -> Vec<T> {
    let mut rng = rng(len);
    (0..len).map(|_| draw(&mut rng)).collect()
}

pub fn pick<T: Copy>(choices: &[T], rng: &mut StdRng) -> T {
    *choices.choose(rng).unwrap()
}

/// Named inputs for whatever compares elements: random at every length, then [`patterns`].
pub fn inputs<T: Sample>() -> impl Iterator<Item = (String, Vec<T>)> {
    let random = LENGTHS
        .iter()
        .map(|&len| (format!("{len} random"), array(len, T::any)));
    random.chain(patterns())
}

/// Named inputs that are in order, full of ties, or full of edge values.
pub fn patterns<T: Sample>() -> impl Iterator<Item = (String, Vec<T>)> {
    PATTERN_LENGTHS.into_iter().flat_map(|len| {
        let mut ascending = array(len, T::any);
        ascending.sort_by(|a, b| a.order(*b));
        let few = array(5, T::any);
        let ordered_edges: Vec<T> = T::EDGES
            .iter()
            .copied()
            .filter(|x| !x.is_unordered())
            .collect();
        let rare_edge = |rng: &mut StdRng| {
            if rng.random_ratio(1, 100) {
                pick(T::EDGES, rng)
            } else {
                T::any(rng)
            }
        };
        let varied = [
            ("descending", ascending.iter().rev().copied().collect()),
            ("ascending", ascending),
            ("of five values", array(len, |rng| pick(&few, rng))),
            ("whole numbers", array(len, T::summand)),
            ("edges", array(len, |rng| pick(T::EDGES, rng))),
            ("edges but NaN", array(len, |rng| pick(&ordered_edges, rng))),
            ("with rare edges", array(len, rare_edge)),
        ];
        let varied = varied.map(|(name, values)| (format!("{len} {name}"), values));
        let constant = T::EDGES
            .iter()
            .map(move |&x| (format!("{len} of {x:?}"), vec![x; len]));
        varied.into_iter().chain(constant)
    })
}

/// The positions of `values` in stable ascending order.
pub fn ascending_positions<T: Sample>(values: &[T]) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..values.len()).collect();
    positions.sort_by(|&a, &b| values[a].order(values[b]));
    positions
}

pub fn gather<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| values[position]).collect()
}

/// The map `x -> scale * x + shift` on wrapping integers. Composing these is associative and does
/// not commute, and with an odd scale no term is ever forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

impl Affine {
    pub const IDENTITY: Self = Self { scale: 1, shift: 0 };

    /// [`Self::then`] as the body of an OpenCL C function of `a` and `b`.
    pub const THEN: &str = "Affine c = {a.scale * b.scale, a.shift * b.scale + b.shift}; return c;";

    pub fn any(rng: &mut StdRng) -> Self {
        Self {
            scale: rng.random::<u32>() | 1,
            shift: rng.random(),
        }
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(next.scale),
            shift: self.shift.wrapping_mul(next.scale).wrapping_add(next.shift),
        }
    }
}
