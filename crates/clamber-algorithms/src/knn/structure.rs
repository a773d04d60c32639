//! Points arranged for search on one device, by either method.

use clamber_runtime::{Buffer, Result};

use super::brute::BruteForce;
use super::error::MAX_TREE_DIMENSIONS;
use super::list::{Goal, Output};
use super::rows::{Points, Prepared};
use super::space::{PointStats, Space};
use super::survey::Survey;
use super::tree::Tree;
use super::{Coordinate, DeviceNeighbors, KnnMethod, ranking};

#[derive(Debug)]
pub(super) struct Structure<T: Coordinate> {
    arrangement: Arrangement<T>,
    /// Skipped ones too.
    rows: usize,
    /// The user's rows, if the points that are searched would not serve in their place.
    original: Option<Buffer<T>>,
}

#[derive(Debug)]
enum Arrangement<T: Coordinate> {
    Tree(Box<Tree<T>>),
    BruteForce(Box<BruteForce<T>>),
}

/// Up to here the tree is taken unseen: it wins even if the points fill all their dimensions.
const FEW_DIMENSIONS: usize = 8;

impl<T: Coordinate> Arrangement<T> {
    /// Without a `method`, points that fill few dimensions get a tree, and keep it if it prunes well.
    fn build(
        space: &Space,
        points: Points<'_, T>,
        stats: PointStats,
        method: Option<KnnMethod>,
    ) -> Result<Self> {
        let buffer = points.buffer();
        if method.map_or(space.dimensions <= FEW_DIMENSIONS, |method| {
            method == KnnMethod::Tree
        }) {
            return Ok(Self::Tree(Tree::build(space, buffer, stats)?.into()));
        }
        let survey = Survey::take(space, buffer, stats)?;
        let most = space.engine.tuning.tree_intrinsic as f32;
        let promising = space.dimensions <= MAX_TREE_DIMENSIONS
            && survey
                .intrinsic_dimensions()
                .is_some_and(|filled| filled <= most);
        if method.is_none() && promising {
            let tree = Tree::build(space, buffer, stats)?;
            let len = space.rows(buffer) - stats.skipped;
            if tree.beats_brute_force(space, &survey, len, stats.wide)? {
                return Ok(Self::Tree(tree.into()));
            }
        }
        let brute = BruteForce::build(space, points.into_owned()?, stats, &survey)?;
        Ok(Self::BruteForce(brute.into()))
    }
}

impl<T: Coordinate> Structure<T> {
    /// At least one point is finite. Without a `method`, one is chosen.
    pub fn build(
        space: &Space,
        prepared: Prepared<'_, T>,
        method: Option<KnnMethod>,
    ) -> Result<Self> {
        let rows = space.rows(prepared.points.buffer());
        Ok(Self {
            arrangement: Arrangement::build(space, prepared.points, prepared.stats, method)?,
            rows,
            original: prepared.original.map(|it| it.into_owned()).transpose()?,
        })
    }

    pub fn method(&self) -> KnnMethod {
        match self.arrangement {
            Arrangement::Tree(_) => KnnMethod::Tree,
            Arrangement::BruteForce(_) => KnnMethod::BruteForce,
        }
    }

    pub fn bytes(&self) -> usize {
        let original = self.original.as_ref().map_or(0, Buffer::len) * size_of::<T>();
        match &self.arrangement {
            Arrangement::Tree(tree) => original + tree.bytes(),
            Arrangement::BruteForce(brute) => original + brute.bytes(),
        }
    }

    pub fn kept_points(&self) -> Option<&Buffer<T>> {
        match &self.arrangement {
            Arrangement::BruteForce(brute) => Some(&brute.points),
            Arrangement::Tree(_) => None,
        }
    }

    /// Downloads rows from which the same structure can be built.
    pub fn read_rows(&self, space: &Space, rows: &mut [T]) -> Result<()> {
        match (&self.original, &self.arrangement) {
            (Some(original), _) => original.read(0, rows),
            (None, Arrangement::BruteForce(brute)) => brute.points.read(0, rows),
            (None, Arrangement::Tree(tree)) => {
                let mut points = space.engine.scratch::<T>(rows.len())?;
                points.fill(T::from_f64(f64::NAN))?;
                tree.scatter(space, &mut points)?;
                points.read(0, rows)
            }
        }
    }

    pub fn search(
        &self,
        space: &Space,
        queries: &Buffer<T>,
        mut output: Output<T>,
    ) -> Result<DeviceNeighbors<T>> {
        let is_ranked = |k| ranking::pays(space, k, self.rows);
        match (&self.arrangement, output.goal) {
            _ if output.found.indices.is_empty() => {}
            (Arrangement::Tree(tree), Goal::Nearest(k)) if is_ranked(k) => {
                let scorer = tree.scorer(space, output.wide)?;
                scorer.search(space, self.rows, queries, k, &mut output)?;
            }
            (Arrangement::BruteForce(brute), Goal::Nearest(k)) if is_ranked(k) => {
                let scorer = brute.scorer(space, output.wide)?;
                scorer.search(space, self.rows, queries, k, &mut output)?;
            }
            (Arrangement::Tree(tree), _) => tree.search(space, queries, &mut output)?,
            (Arrangement::BruteForce(brute), _) => brute.search(space, queries, &mut output)?,
        }
        Ok(output.found)
    }
}
