//! The launches that the tests make.

use std::ops::Range;

use clamber_runtime::{Kernel, Launch};

use crate::DEVICE;

/// A row of work-groups.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    shape: [usize; 3],
    pub groups: usize,
}

impl Grid {
    /// The work-items in a group.
    pub fn size(self) -> usize {
        self.shape.iter().product()
    }

    pub fn items(self) -> usize {
        self.groups * self.size()
    }

    /// The work-items of each group.
    pub fn members(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.groups).map(move |group| group * self.size()..(group + 1) * self.size())
    }

    pub fn launch<'a>(self, kernel: &Kernel) -> Launch<'a> {
        let [width, height, depth] = self.shape;
        let range = [self.groups * width, height, depth];
        kernel.launch(range).group(self.shape)
    }
}

fn grids(shapes: &[[usize; 3]], items: usize) -> Vec<Grid> {
    let largest = DEVICE.info().max_group_size;
    let all = shapes.iter().copied().chain([[largest, 1, 1]]);
    let grid = |shape: [usize; 3]| Grid {
        shape,
        groups: items.div_ceil(shape.iter().product()),
    };
    all.map(grid).filter(|it| it.size() <= largest).collect()
}

/// Few shapes, since PoCL compiles a kernel again for each.
pub fn quick() -> Vec<Grid> {
    grids(&[[1, 1, 1], [7, 5, 1]], 20_000)
}

pub fn stress() -> Vec<Grid> {
    let rows = [1, 2, 3, 31, 32, 33, 64, 256, 1023].map(|width| [width, 1, 1]);
    let blocks = [[16, 16, 1], [1, 37, 1], [5, 4, 3]];
    grids(&[&rows[..], &blocks].concat(), 1 << 20)
}
