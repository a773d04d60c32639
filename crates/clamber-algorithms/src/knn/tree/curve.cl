/* Orders points along a Hilbert curve, and finds a query's place on it.
 *
 * No single grid can resolve every cloud: one far outlier puts all other points in one cell. So
 * ordering goes in rounds. A run of equal keys that spans CLUSTER leaves is a cluster, and in the
 * next round gets a grid of its own size. In the first round all points are one cluster. Rounds end
 * when clusters are few and none spans LONG_CLUSTER leaves.
 *
 * A round keeps the key of each leaf's first point, and each cluster's grid at index (first leaf) /
 * CLUSTER. The order affects speed only: the tree is right for any order. */

#define CLUSTER 4
#define LONG_CLUSTER 32
#define NO_CLUSTER UINT_MAX
#define IN_CLUSTER 0x80000000u
#define CELLV PASTE(uint, WIDTH)
#define CODEV PASTE(ulong, WIDTH)

typedef union { CELLV all; uint lane[WIDTH]; } Cells;
typedef union { CODEV all; ulong lane[WIDTH]; } Codes;

/* A grid's reach is half the largest coordinate difference from its anchor, kept as the top 32 bits
 * of a T and rounded up, so that atomic_max can find it. Zero means all its points are the same. */
#if IS_DOUBLE
INLINE uint pack_reach(T reach) { return (AS_U(reach) + UINT_MAX) >> 32; }
INLINE T unpack_reach(uint reach) { return AS_T(min((U)reach << 32, AS_U(DBL_MAX))); }
#else
INLINE uint pack_reach(T reach) { return AS_U(reach); }
INLINE T unpack_reach(uint reach) { return AS_T(reach); }
#endif

/* Halved first, so that it cannot overflow. */
INLINE T half_offset(T x, T anchor) { return x * 0.5f - anchor * 0.5f; }

/* The anchor lies a third of the way along each axis. That is as far as can be from the cuts
 * between cells, so a flat surface through it is not split into layers. */
INLINE void find_cell(__global const T *point, __global const T *anchor, uint reach, uint bits,
                      uint lane, Cells *cells) {
    const float side = 1u << bits;
    UNROLLED for (uint d = 0; d < DIM; d++) {
        const float along = (half_offset(point[d], anchor[d]) / unpack_reach(reach) + 1);
        const float cell = along * (side / 3);
        cells[d].lane[lane] = cell > 0 ? min((uint)min(cell, side), (1u << bits) - 1) : 0;
    }
}

/* Skilling's transform ("Programming the Hilbert curve", 2004), on WIDTH points at once. */
INLINE CODEV hilbert_codes(Cells *cells, uint bits) {
    CODEV codes = 0;
    CELLV parity = 0;
    for (uint level = bits; level-- > 0;) {
        const uint below = (1u << level) - 1;
        CELLV digit = 0, gray = 0;
        UNROLLED for (uint d = 0; d < DIM; d++) {
            const CELLV set = cells[d].all >> level & 1;
            const CELLV differing = (cells[0].all ^ cells[d].all) & below & (set - 1);
            cells[0].all ^= differing | (below & -set);
            if (d) cells[d].all ^= differing;
            gray ^= set;
            digit = digit << 1 | (gray ^ parity);
        }
        parity ^= gray;
        codes = codes << DIM | PASTE(convert_, CODEV)(digit);
    }
    return codes;
}

/* The first leaf whose key is not below `key`, for `lanes` keys at once to overlap the loads. */
INLINE void lower_bounds(__global const ulong *leaf_keys, uint leaves, const ulong *keys,
                         uint lanes, uint *bounds) {
    UNROLLED for (uint l = 0; l < lanes; l++) bounds[l] = 0;
    for (uint span = leaves; span > 1; span -= span / 2) {
        UNROLLED for (uint l = 0; l < lanes; l++)
            bounds[l] += (span / 2) & -(uint)(leaf_keys[bounds[l] + span / 2 - 1] < keys[l]);
    }
    UNROLLED for (uint l = 0; l < lanes; l++) bounds[l] += leaf_keys[bounds[l]] < keys[l];
}

INLINE bool starts_cluster(__global const ulong *leaf_keys, uint leaves, uint leaf, ulong key) {
    return leaf + CLUSTER <= leaves && leaf_keys[leaf + CLUSTER - 1] == key;
}

/* Keys keep the previous round's order: a prefix for the place reached, then the code within the
 * cluster's grid. The first round has no prefix, and gives non-finite points the highest key. */
INLINE ulong curve_key(bool first_round, uint leaf, bool crowded, ulong code, uint bits) {
    if (first_round) return min(code, ((ulong)1 << (bits * DIM)) - 2);
    return (2 * (ulong)leaf + crowded) << (bits * DIM) | (crowded ? code : 0);
}

/* Finds each cluster's anchor and reach; `reaches` starts as zeros. After the first round, which
 * has no `leaf_keys` and the anchor `first_row`, also writes each point's cluster, and sets
 * `*splits` if any cluster has a reach. Each work-item takes RUN points. */
KERNEL curve_measure(__global const T *restrict points, __global const uint *restrict order,
                     __global const ulong *restrict keys, uint count,
                     __global const ulong *restrict leaf_keys, uint leaves, uint first_row,
                     __global uint *clusters, __global T *anchors, __global uint *reaches,
                     __global uint *splits) {
    __local uint scratch[GROUP];
    uint current = NO_CLUSTER, reach = 0, cluster = 0;
    ulong crowd_key = ULONG_MAX;
    for (uint step = 0; step < RUN; step++) {
        const ulong i = ((ulong)get_group_id(0) * RUN + step) * GROUP + LOCAL_ID;
        if (i >= count) break;
        uint row = i, anchor_row = first_row;
        if (leaf_keys) {
            const ulong key = keys[i];
            if (key != crowd_key) {
                lower_bounds(leaf_keys, leaves, &key, 1, &cluster);
                if (!starts_cluster(leaf_keys, leaves, cluster, key)) cluster = NO_CLUSTER;
                crowd_key = key;
            }
            clusters[i] = cluster;
            if (cluster == NO_CLUSTER) continue;
            row = order[i];
            anchor_row = order[cluster * LEAF];
        }
        __global const T *point = points + (ulong)row * DIM;
        if (!is_finite_point(point)) continue;
        if (cluster != current) {
            if (reach) atomic_max(reaches + current / CLUSTER, reach);
            if (reach) atomic_or(splits, 1u);
            current = cluster;
            reach = 0;
        }
        UNROLLED for (uint d = 0; d < DIM; d++) {
            const T anchor = points[(ulong)anchor_row * DIM + d];
            reach = max(reach, pack_reach(fabs(half_offset(point[d], anchor))));
            if (row == anchor_row) anchors[(ulong)(cluster / CLUSTER) * DIM + d] = anchor;
        }
    }
    /* Most groups lie in one cluster, which then costs one atomic, not one per work-item. */
    const uint common = clamber_group_reduce_min_uint(current, scratch);
    const uint shared = clamber_group_reduce_max_uint(current == common ? reach : 0, scratch);
    if (reach && current != common) atomic_max(reaches + current / CLUSTER, reach);
    if (reach && current != common) atomic_or(splits, 1u);
    if (shared && LOCAL_ID == 0) atomic_max(reaches + common / CLUSTER, shared);
    if (shared && LOCAL_ID == 0) atomic_or(splits, 1u);
}

/* Gives WIDTH points per work-item their keys. The first round has no `clusters`, and starts
 * `order`. */
KERNEL curve_keys(__global const T *restrict points, __global uint *order, uint count,
                  __global const uint *restrict clusters, __global const T *restrict anchors,
                  __global const uint *restrict reaches, uint bits, __global ulong *keys) {
    const ulong start = (ulong)get_group_id(0) * GROUP * WIDTH + LOCAL_ID;
    if (start >= count) return;
    Cells cells[DIM];
    uint cluster[WIDTH];
    bool finite[WIDTH];
    UNROLLED for (uint l = 0; l < WIDTH; l++) {
        const uint i = start + l * GROUP < count ? start + l * GROUP : start;
        cluster[l] = clusters ? clusters[i] : 0;
        finite[l] = true;
        UNROLLED for (uint d = 0; d < DIM; d++) cells[d].lane[l] = 0;
        if (cluster[l] == NO_CLUSTER) continue;
        __global const T *point = points + (ulong)(clusters ? order[i] : i) * DIM;
        const uint grid = cluster[l] / CLUSTER;
        finite[l] = is_finite_point(point);
        find_cell(point, anchors + (ulong)grid * DIM, reaches[grid], bits, l, cells);
    }
    const Codes codes = {hilbert_codes(cells, bits)};
    UNROLLED for (uint l = 0; l < WIDTH; l++) {
        const ulong i = start + l * GROUP;
        if (i >= count) continue;
        const bool crowded = cluster[l] != NO_CLUSTER;
        const uint leaf = crowded ? cluster[l] : (i + LEAF - 1) / LEAF;
        keys[i] = finite[l] ? curve_key(!clusters, leaf, crowded, codes.lane[l], bits) : ULONG_MAX;
        if (!clusters) order[i] = i;
    }
}

/* Keeps each leaf's first key. `cluster_counts` starts as zeros, and ends with the number of leaves
 * that begin CLUSTER equal keys, and the number that begin LONG_CLUSTER. */
KERNEL curve_leaf_keys(__global const ulong *restrict keys, uint leaves, __global ulong *leaf_keys,
                       __global uint *cluster_counts) {
    const ulong leaf = get_global_id(0);
    if (leaf >= leaves) return;
    const ulong key = keys[leaf * LEAF];
    leaf_keys[leaf] = key;
    if (leaf + CLUSTER > leaves || keys[(leaf + CLUSTER - 1) * LEAF] != key) return;
    atomic_inc(cluster_counts);
    if (leaf + LONG_CLUSTER <= leaves && keys[(leaf + LONG_CLUSTER - 1) * LEAF] == key)
        atomic_inc(cluster_counts + 1);
}

/* Takes WIDTH queries per work-item through one round. A query's seed is the leaf at its place on
 * the curve, flagged IN_CLUSTER if the next round can do better. The first round starts `order`. */
KERNEL curve_locate(__global const T *restrict queries, uint count, uint first_round,
                    __global const T *restrict anchors, __global const uint *restrict reaches,
                    uint bits, __global const ulong *restrict leaf_keys, uint leaves,
                    __global uint *seeds, __global uint *order) {
    const ulong start = (ulong)get_group_id(0) * GROUP * WIDTH + LOCAL_ID;
    if (start >= count) return;
    Cells cells[DIM];
    uint seed[WIDTH], bounds[WIDTH];
    UNROLLED for (uint l = 0; l < WIDTH; l++) {
        const uint i = start + l * GROUP < count ? start + l * GROUP : start;
        seed[l] = first_round ? IN_CLUSTER : seeds[i];
        const uint grid = (seed[l] & ~IN_CLUSTER) / CLUSTER;
        UNROLLED for (uint d = 0; d < DIM; d++) cells[d].lane[l] = 0;
        if (seed[l] & IN_CLUSTER)
            find_cell(queries + (ulong)i * DIM, anchors + (ulong)grid * DIM, reaches[grid], bits, l,
                      cells);
    }
    Codes keys = {hilbert_codes(cells, bits)};
    UNROLLED for (uint l = 0; l < WIDTH; l++)
        keys.lane[l] = curve_key(first_round, seed[l] & ~IN_CLUSTER, true, keys.lane[l], bits);
    lower_bounds(leaf_keys, leaves, keys.lane, WIDTH, bounds);
    UNROLLED for (uint l = 0; l < WIDTH; l++) {
        const ulong i = start + l * GROUP;
        if (i >= count || !(seed[l] & IN_CLUSTER)) continue;
        const bool crowded = starts_cluster(leaf_keys, leaves, bounds[l], keys.lane[l]);
        seeds[i] = crowded ? bounds[l] | IN_CLUSTER : max(bounds[l], 1u) - 1;
        if (first_round) order[i] = i;
    }
}
