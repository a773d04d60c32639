//! The size of a range or of a work-group.

use std::array::from_fn;
use std::fmt;

/// A size in one, two or three dimensions. Made from a `usize` or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(crate) dimensions: usize,
    /// 1 in unused dimensions.
    pub(crate) sizes: [usize; 3],
}

impl From<usize> for Extent {
    fn from(size: usize) -> Self {
        Self {
            dimensions: 1,
            sizes: [size, 1, 1],
        }
    }
}

impl<const N: usize> From<[usize; N]> for Extent {
    fn from(sizes: [usize; N]) -> Self {
        const {
            assert!(
                N >= 1 && N <= 3,
                "OpenCL ranges have one, two or three dimensions"
            )
        };
        Self {
            dimensions: N,
            sizes: from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)),
        }
    }
}

impl Extent {
    /// `None` on overflow.
    pub(crate) fn count(&self) -> Option<usize> {
        self.sizes
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size))
    }

    pub(crate) fn used(&self) -> &[usize] {
        &self.sizes[..self.dimensions]
    }

    pub(crate) fn is_multiple_of(&self, group: [usize; 3]) -> bool {
        self.sizes
            .iter()
            .zip(group)
            .all(|(size, group)| size % group == 0)
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.sizes[0])?;
        self.used()[1..]
            .iter()
            .try_for_each(|size| write!(formatter, " x {size}"))
    }
}
