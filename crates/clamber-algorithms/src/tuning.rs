//! Every number that shapes a kernel, per class of device.
//!
//! A work-group size is the most that is asked for: a [build](crate::ProgramBuilder::build) lowers
//! it to what the driver allows.

use clamber_runtime::{Device, DeviceKind, internal};

macro_rules! tuning_table {
    ($($(#[$doc:meta])* $field:ident $name:literal: $gpu:expr, $cpu:expr;)*) => {
        /// The values that an [`Engine`](crate::Engine) builds its kernels with.
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning {
            /// Whether work-items cooperate on tiles (GPUs) or each take a long chunk (CPUs).
            pub tiled: bool,
            $($(#[$doc])* pub $field: usize,)*
        }

        impl Tuning {
            const GPU: Self = Self { tiled: true, $($field: $gpu,)* };
            const CPU: Self = Self { tiled: false, $($field: $cpu,)* };

            /// Changes one value, for benchmarks and tests. Not every combination builds.
            pub fn set(&mut self, name: &str, value: usize) -> Result<(), String> {
                match name {
                    $($name => self.$field = value,)*
                    _ => {
                        let known = [$($name),*].join(", ");
                        return Err(format!("no tuning value is called `{name}`; there are {known}"));
                    }
                }
                Ok(())
            }
        }
    };
}

// The first column was swept on an H100, the second on PoCL with AVX-512. Zero marks a value that
// the class's kernels do not use.
tuning_table! {
    /// Lanes in a vector: 4 on a GPU, 8 or 16 on a CPU. Also the children of a tree node.
    width "width": 4, 16;
    /// The work-group size of kernels with one work-item per element.
    map_group "map.group": 256, 64;

    /// The work-group size of passes over a whole array.
    stream_group "stream.group": 256, 1;
    /// Vector loads in flight per work-item.
    stream_unroll "stream.unroll": 4, 4;
    /// Work-groups per compute unit.
    stream_groups "stream.groups": 16, 16;

    /// How often a look-back polls for an earlier work-group's result before it recomputes that
    /// result.
    spin_limit "lookback.spin_limit": 1000, 0;
    /// A power of two.
    scan_group "scan.group": 512, 0;
    /// Vectors of 32-bit elements per work-item.
    scan_rows "scan.rows": 16, 0;

    /// Rounds of four elements per work-item.
    compact_batches "compact.batches": 4, 4096;

    /// A power of two, at least 32.
    sort_group "sort.group": 256, 0;
    /// Keys per work-item, if they are 32 bits wide and alone.
    sort_items "sort.items": 28, 0;
    /// Keys per work-item, if they and their values are 32 bits wide.
    sort_pair_items "sort.pair_items": 20, 0;
    /// Keys per work-item otherwise.
    sort_wide_items "sort.wide_items": 16, 0;
    /// Earlier tiles polled at once.
    sort_look "sort.look": 2, 0;
    /// Work-groups per compute unit that count digits.
    sort_count_groups "sort.count_groups": 8, 4;
    /// The most tiles in one launch.
    sort_portion_tiles "sort.portion_tiles": 1 << 20, 0;

    /// The most elements that each of the sample's buckets draws.
    top_draws "top.draws": 512, 16;

    /// The smallest k for which queries are ranked one at a time.
    knn_ranked_k "knn.ranked_k": 1 << 14, 1 << 14;

    /// The most dimensions that points may fill locally for a tree to be tried.
    tree_intrinsic "tree.intrinsic": 11, 18;
    /// The pairs that brute force tests in the time that the tree takes for `width` points, where
    /// dimensions are many.
    tree_vector_pairs "tree.vector_pairs": 2600, 400;
    /// What a pair costs brute force besides its products, in dimensions.
    brute_overhead "brute.overhead": 100, 8;

    /// The most dimensions in which points are ordered along a curve, and not by splits. Up to 8.
    tree_curve_dimensions "tree.curve_dimensions": 4, 4;
    /// The work-items that choose one split's axis.
    tree_split_team "tree.split_team": 32, 1;
    /// The most dimensions in which one work-item searches alone.
    tree_solo_dimensions "tree.solo_dimensions": 10, 0;
    /// The coordinates for each member of a team in more.
    tree_share "tree.share": 4, 1;
    /// The largest team. More than 1 needs NVIDIA's shuffles.
    tree_team "tree.team": 32, 1;
    /// The most coordinates of one work-item for which loops over them are written out.
    tree_unrolled "tree.unrolled": 32, 16;
    /// Points in a leaf: a multiple of `width`, up to 32.
    tree_leaf "tree.leaf": 16, 32;
    /// Bits in the curve's first keys.
    tree_key_bits "tree.key_bits": 48, 32;
    /// The queries in a work-group of the search.
    tree_group "tree.group": 64, 64;
    /// Leaves that a work-item gathers before visiting them; at least `width`.
    tree_queue "tree.queue": 16, 0;
    /// Leaves around the query's own that are visited first, beyond those that k points fill.
    tree_spare_leaves "tree.spare_leaves": 2, 0;
    /// The largest k kept sorted in registers.
    tree_sorted_k "tree.sorted_k": 16, 64;
    /// KiB of local memory for a work-group's heaps, which hold a larger k.
    tree_heap_kib "tree.heap_kib": 16, 0;

    /// Queries per work-item of the portable prefilter.
    brute_queries "brute.queries": 8, 16;
    /// Its work-group size.
    brute_group "brute.group": 64, 1;
    /// Points that a work-group of the prefilter takes: a multiple of 128.
    brute_span "brute.span": 1024, 256;
    /// The work-group size of staging. The rows that its teams take must divide a tile.
    brute_stage_group "brute.stage_group": 256, 16;
    /// Work-items that share one point when staging: a power of two.
    brute_stage_team "brute.stage_team": 8, 1;
    /// Work-items that share one query when refining.
    brute_team "brute.team": 32, 1;
    /// The most that do so for long rows.
    brute_largest_team "brute.largest_team": 128, 1;
    /// The most work-items that share one exact score: a power of two.
    brute_parts "brute.parts": 8, 1;
    /// How many times longer each chunk of points is than all before it, at most.
    brute_growth "brute.growth": 3, 1;
    /// MiB for the prefilter's output.
    brute_prefilter_mib "brute.prefilter_mib": 256, 8;
    /// 1 to multiply on NVIDIA's matrix units.
    brute_matrix_units "brute.matrix_units": 1, 0;
    /// The fewest points that are rounded to bytes first, or 0 for never.
    brute_byte_points "brute.byte_points": 1 << 15, 0;
    /// The pairs on which bytes save the time that one exact score takes.
    brute_score_pairs "brute.score_pairs": 600, 0;

    /// The work-group size of a graph search: a power of two.
    bfs_group "bfs.group": 256, 1;
    /// Work-groups per compute unit.
    bfs_groups "bfs.groups": 4, 8;
    /// Steps that are enqueued before the host first looks, in a search without goals.
    bfs_first_batch "bfs.first_batch": 10, 3;
    /// The microseconds that a batch of steps should take at most, since a search can be cancelled
    /// only between batches.
    bfs_batch_micros "bfs.batch_micros": 5000, 5000;
    /// Arcs or vertices that a work-item handles at a time: a power of two up to 16.
    bfs_items "bfs.items": 8, 0;
    /// The most arcs of one list that a push deals out together.
    bfs_segment "bfs.segment": 256, 4096;
    /// A pull is chosen if it could cost less than this many times the frontier's arcs.
    bfs_pull_factor "bfs.pull_factor": 16, 32;
    /// Neighbours stored beside each vertex for a pull to try first: 2 or 4.
    bfs_hints "bfs.hints": 2, 2;
    /// Runs of eight arcs that one work-item of a pull tries before a team takes over.
    bfs_pull_runs "bfs.pull_runs": 8, 0;
    /// The smallest such team: a power of two.
    bfs_pull_team "bfs.pull_team": 4, 0;
    /// The most arcs in a frontier that starts a multi-level step, for each work-group that a
    /// multi-level step can have.
    bfs_thin_arcs "bfs.thin_arcs": 256, 1 << 14;
    /// The most work-groups in a multi-level step, per compute unit.
    bfs_multi_groups "bfs.multi_groups": 4, 0;
    /// The frontier's arcs for each work-group of a multi-level step, while there are groups to
    /// spare.
    bfs_multi_arcs "bfs.multi_arcs": 32, 1;
    /// The most levels in a multi-level step of several work-groups.
    bfs_multi_levels "bfs.multi_levels": 128, 0;
    /// The most arcs that one of them follows in a level.
    bfs_queue_arcs "bfs.queue_arcs": 1024, 0;
    /// The most vertices that one of them labels.
    bfs_log_entries "bfs.log_entries": 2048, 0;

    /// Lanes in the interpreter's vectors of rows.
    formula_width "formula.width": 4, 16;
    /// The work-items that score one formula together, and so fetch its instructions together.
    score_group "score.group": 128, 1;
    /// Vectors of rows that each of them scores at a time.
    score_vectors "score.vectors": 4, 16;
    /// Such tiles of rows that a work-group scores a formula on.
    score_tiles "score.tiles": 1, 8;
    /// Formulas for one work-group.
    score_trees "score.trees": 8, 16;
    /// How many of the interpreter's stack slots are registers.
    score_places "score.places": 2, 0;
    /// The work-items that fit one formula's constants.
    fit_group "fit.group": 32, 1;
    /// Vectors of rows whose gradients each of them takes at a time.
    fit_vectors "fit.vectors": 1, 8;
    /// The default number of trees in a generation.
    population "formula.population": 16384, 2048;
    /// Parts of a generation. The host selects and breeds for one while the device scores another.
    waves "formula.waves": 2, 1;
}

impl Tuning {
    /// The values for `device`. The CPU kernels ask so little that they also serve small GPUs.
    pub fn for_device(device: &Device) -> Self {
        let info = device.info();
        let roomy = info.max_group_size >= 64 && info.local_memory >= 32 << 10;
        if info.kind != DeviceKind::Cpu && roomy {
            return Self::gpu(device);
        }
        if info.vector_width > 1 {
            return Self::CPU;
        }
        // This compiler splits vectors into scalars and puts work-items in the lanes, as Mesa's
        // does on a CPU too. It would write each of the interpreter's operators out for 256 rows,
        // which takes minutes, and then run them in one lane.
        let gpu = Self::gpu(device);
        Self {
            formula_width: gpu.formula_width,
            score_group: gpu.score_group,
            score_vectors: gpu.score_vectors,
            score_tiles: gpu.score_tiles,
            score_trees: gpu.score_trees,
            score_places: gpu.score_places,
            // Within 16 KiB of local memory.
            fit_group: 8,
            fit_vectors: gpu.fit_vectors,
            ..Self::CPU
        }
    }

    /// The GPU kernels, whatever `device` is.
    pub fn gpu(device: &Device) -> Self {
        let arch = internal::nvidia_arch(device).unwrap_or(0);
        if arch >= MATRIX_ARCH {
            return Self::GPU;
        }
        let scalar = Self {
            brute_matrix_units: 0,
            brute_byte_points: 0,
            tree_vector_pairs: 400,
            brute_overhead: 4,
            ..Self::GPU
        };
        if arch >= WARP_ARCH {
            return scalar;
        }
        // Within the 32 KiB of local memory that every such GPU has, and the usual 256 work-items.
        Self {
            stream_group: 256,
            scan_group: 256,
            scan_rows: 8,
            sort_group: 256,
            sort_items: 12,
            sort_pair_items: 12,
            sort_wide_items: 6,
            bfs_items: 4,
            score_group: 64,
            score_vectors: 2,
            tree_team: 1,
            ..scalar
        }
    }
}

/// The first NVIDIA architecture on which `group.h` takes its PTX path.
const WARP_ARCH: u32 = 70;
/// The first with the matrix instructions of `knn/brute/matrix.cl`.
const MATRIX_ARCH: u32 = 80;
