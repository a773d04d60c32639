//! The workloads by name, and their sizes.

use anyhow::Result;
use clap::ValueEnum;

use crate::arrays::Array;
use crate::bfs::{self, HostGraph};
use crate::clouds::{self, Cloud};
use crate::knn::{Real, Search};
use crate::session::Session;
use crate::vectors::{self, Vectors};

const POINT_SEED: u64 = 3;
const QUERY_SEED: u64 = 4;

/// Arrays are uniformly random and 2^28 long, or 2^26 on a CPU. Clouds have a million points and
/// a million other queries, and their times include building the index. Random graphs have 2^22
/// vertices, or 2^20 on a CPU, and 16 edges for each.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// Copy an array on the device: the ceiling for a scan
    Copy,
    /// Sum of f32; on a CPU, also the host's own reading speed
    Sum,
    /// Sum of u32
    SumU32,
    /// Position of the largest f32
    Argmax,
    /// Inclusive scan of u32
    Scan,
    /// Inclusive scan of f32
    ScanF32,
    /// Keep a random half of an array of u32
    Compact,
    /// Sort u32
    Sort,
    /// Sort 2^24 u32
    #[value(name = "sort-24")]
    Sort24,
    /// Sort 2^20 u32
    #[value(name = "sort-20")]
    Sort20,
    /// Sort u32 keys with u32 values
    SortPairs,
    /// The 100 largest f32
    TopK,
    /// 8 neighbours in a uniform cloud
    Knn8,
    /// 32 neighbours in a uniform cloud
    Knn32,
    /// 8 neighbours among 100 tight clusters
    Knn8Clustered,
    /// 8 neighbours on the noisy surfaces of a room
    Knn8Surface,
    /// 8 neighbours in a uniform cloud with ten points near 1e12
    Knn8Outliers,
    /// 8 neighbours where half the points are copies of 100
    Knn8Duplicates,
    /// 8 neighbours in f64 map coordinates
    Knn8Survey,
    /// 10 neighbours among 2^20 vectors of 128 f32, for 10,000 queries (1,000 on a CPU)
    Knn128,
    /// The same among 20 tight clusters
    Knn128Clusters,
    /// The same among unit vectors of 768 around 1,000 centres
    Knn768Embeddings,
    /// 8 neighbours on a curved 3-D space in 9 dimensions, for 2^20 points and as many queries
    Knn9Manifold,
    /// The same in 32 dimensions
    Knn32Manifold,
    /// The same for uniform points in 16 dimensions (10,000 queries on a CPU)
    Knn16Uniform,
    /// Full searches of an RMAT graph, from sources in its giant component
    BfsRmat,
    /// The same with the lowest parents
    BfsRmatLowest,
    /// Paths between random vertices of that component
    BfsRmatPath,
    /// Full searches of a uniformly random graph
    BfsUniform,
    /// A full search of a 2048 x 2048 grid from a corner
    BfsGrid,
    /// Paths of 10 steps in that grid, from its corner and from inside it
    BfsGridPath,
    /// Full searches of that grid with 30% of its edges left out, like a road map
    BfsRoads,
    /// Full searches of a 160 x 160 x 160 grid
    BfsCube,
    /// Full searches of a 1024 x 1024 mesh of degree 24, with shuffled vertices
    BfsMesh,
    /// Full searches of a star, from its leaves
    BfsStar,
    /// A full search of a chain of 65,536 vertices from one end
    BfsChain,
    /// Sum, scan, compact, sort and top-k of more than 2^32 bytes
    Huge,
}

/// The sizes of the inputs, in elements or rows.
pub struct Sizes {
    array: usize,
    huge_array: usize,
    cloud: usize,
    cloud_queries: usize,
    vectors: usize,
    /// Queries for vectors that a tree suits, for those in few dimensions, and for the rest.
    vector_queries: [usize; 3],
    graph_scale: u32,
    grid_side: u32,
    cube_side: u32,
    /// Replaces each search's own k.
    k: Option<usize>,
    /// Replaces the dimensions of vectors.
    dimensions: Option<usize>,
}

impl Sizes {
    pub fn new(on_cpu: bool, quick: bool) -> Self {
        if quick {
            return Self {
                array: 1 << 18,
                huge_array: (1 << 19) + 12_345,
                cloud: 10_000,
                cloud_queries: 10_000,
                k: None,
                dimensions: None,
                vectors: 1 << 12,
                vector_queries: [100; 3],
                graph_scale: 12,
                grid_side: 128,
                cube_side: 20,
            };
        }
        Self {
            array: if on_cpu { 1 << 26 } else { 1 << 28 },
            huge_array: (1 << 30) + 12_345,
            cloud: 1_000_000,
            cloud_queries: 1_000_000,
            k: None,
            dimensions: None,
            vectors: 1 << 20,
            vector_queries: if on_cpu {
                [1 << 20, 10_000, 1_000]
            } else {
                [1 << 20, 1 << 20, 10_000]
            },
            graph_scale: if on_cpu { 20 } else { 22 },
            grid_side: 2048,
            cube_side: 160,
        }
    }

    /// Changes what the searches ask for.
    pub fn searching(self, [k, queries, points, dimensions]: [Option<usize>; 4]) -> Self {
        Self {
            cloud_queries: queries.unwrap_or(self.cloud_queries),
            vector_queries: self.vector_queries.map(|usual| queries.unwrap_or(usual)),
            cloud: points.unwrap_or(self.cloud),
            vectors: points.unwrap_or(self.vectors),
            dimensions,
            k,
            ..self
        }
    }
}

impl Workload {
    /// All but the one that needs some 20 GB of memory.
    pub fn defaults() -> Vec<Self> {
        let all = Self::value_variants().iter().copied();
        all.filter(|&workload| workload != Self::Huge).collect()
    }

    pub fn name(self) -> String {
        let value = self.to_possible_value().expect("no workload is hidden");
        value.get_name().to_owned()
    }

    /// Makes the input once and times it under each of the session's tunings.
    pub fn run(self, session: &Session, sizes: &Sizes) -> Result<()> {
        let name = &self.name();
        let integers = |len| Array::<u32>::random(session, len);
        let floats = |len| Array::<f32>::random(session, len);
        let rmat = || HostGraph::rmat(sizes.graph_scale);
        let grid = |gaps| HostGraph::lattice(sizes.grid_side, 2, gaps);
        let trees = |graph: HostGraph| {
            let sources = graph.sample_giant(session.repeats());
            bfs::trees(session, name, &graph, &sources, self == Self::BfsRmatLowest);
        };
        let [all, many, few] = sizes.vector_queries;
        let among = |vectors: Vectors, dimensions, queries, k| {
            let dimensions = sizes.dimensions.unwrap_or(dimensions);
            let search = Search {
                points: vectors(sizes.vectors, dimensions, POINT_SEED),
                queries: vectors(queries, dimensions, QUERY_SEED),
                dimensions,
                k: sizes.k.unwrap_or(k),
            };
            search.measure(session, name)
        };
        match self {
            Self::Copy => integers(sizes.array)?.copy(name),
            Self::Sum => {
                let array = floats(sizes.array)?;
                array.sum(name);
                if session.on_cpu() {
                    array.host_read();
                }
            }
            Self::SumU32 => integers(sizes.array)?.sum(name),
            Self::Argmax => floats(sizes.array)?.argmax(name),
            Self::Scan => integers(sizes.array)?.scan(name),
            Self::ScanF32 => floats(sizes.array)?.scan(name),
            Self::Compact => integers(sizes.array)?.compact(name)?,
            Self::Sort => integers(sizes.array)?.sort(name),
            Self::Sort24 => integers(sizes.array.min(1 << 24))?.sort(name),
            Self::Sort20 => integers(sizes.array.min(1 << 20))?.sort(name),
            Self::SortPairs => integers(sizes.array)?.sort_pairs(name)?,
            Self::TopK => floats(sizes.array)?.top_k(name, 100),
            Self::Knn8 => search(clouds::uniform, sizes, 8).measure(session, name)?,
            Self::Knn32 => search(clouds::uniform, sizes, 32).measure(session, name)?,
            Self::Knn8Clustered => search(clouds::clustered, sizes, 8).measure(session, name)?,
            Self::Knn8Surface => search(clouds::surface, sizes, 8).measure(session, name)?,
            Self::Knn8Outliers => search(clouds::outliers, sizes, 8).measure(session, name)?,
            Self::Knn8Duplicates => search(clouds::duplicates, sizes, 8).measure(session, name)?,
            Self::Knn8Survey => search(clouds::survey, sizes, 8).measure(session, name)?,
            Self::Knn128 => among(vectors::uniform, 128, few, 10)?,
            Self::Knn128Clusters => among(vectors::clusters, 128, few, 10)?,
            Self::Knn768Embeddings => among(vectors::embeddings, 768, few, 10)?,
            Self::Knn9Manifold => among(vectors::manifold, 9, all, 8)?,
            Self::Knn32Manifold => among(vectors::manifold, 32, all, 8)?,
            Self::Knn16Uniform => among(vectors::uniform, 16, many, 8)?,
            Self::BfsRmat | Self::BfsRmatLowest => trees(rmat()),
            Self::BfsRmatPath => {
                let graph = rmat();
                let ends = graph.sample_giant(2 * session.repeats());
                bfs::paths(session, name, &graph, ends.as_chunks().0);
            }
            Self::BfsUniform => trees(HostGraph::uniform(sizes.graph_scale)),
            Self::BfsGrid => bfs::trees(session, name, &grid(0.0), &[0], false),
            Self::BfsGridPath => {
                let side = sizes.grid_side;
                let pair = |place: u32| [place, place + 5].map(|place| place * (side + 1));
                let pairs = [0, side / 4, side / 2].map(pair);
                bfs::paths(session, name, &grid(0.0), &pairs);
            }
            Self::BfsRoads => trees(grid(0.3)),
            Self::BfsCube => trees(HostGraph::lattice(sizes.cube_side, 3, 0.0)),
            Self::BfsMesh => trees(HostGraph::mesh(sizes.grid_side / 2)),
            Self::BfsStar => trees(HostGraph::star(sizes.graph_scale)),
            Self::BfsChain => {
                let chain = HostGraph::lattice(32 * sizes.grid_side, 1, 0.0);
                bfs::trees(session, name, &chain, &[0], false);
            }
            Self::Huge => {
                let array = integers(sizes.huge_array)?;
                array.sum("huge-sum");
                array.scan("huge-scan");
                array.compact("huge-compact")?;
                array.sort("huge-sort");
                array.top_k("huge-top-k", 100);
            }
        }
        Ok(())
    }
}

fn search<T: Real>(cloud: Cloud<T>, sizes: &Sizes, k: usize) -> Search<T> {
    Search {
        points: cloud(sizes.cloud, POINT_SEED),
        queries: cloud(sizes.cloud_queries, QUERY_SEED),
        dimensions: 3,
        k: sizes.k.unwrap_or(k),
    }
}
