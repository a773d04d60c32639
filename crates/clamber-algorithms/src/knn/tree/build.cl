/* Fills the leaves in order, then the boxes from the bottom up. */

/* One work-item per place in a leaf. */
KERNEL tree_gather(__global const T *restrict points, __global const uint *restrict order,
                   uint count, uint places, __global T *blocks) {
    const ulong i = get_global_id(0);
    if (i >= places) return;
    const uint row = i < count ? order[i] : NO_ROW;
    __global T *lane = blocks + i / WIDTH * BLOCK_VECTORS * WIDTH + i % WIDTH;
    _Pragma("unroll 8") for (uint d = 0; d < DIM; d++)
        lane[d * WIDTH] = i < count ? points[(ulong)row * DIM + d] : FAR;
    lane[DIM * WIDTH] = AS_T((U)row);
}

INLINE void bound_node(__global const T *blocks, __global T *nodes, uint node, uint first_leaf,
                       bool exists) {
    const bool is_leaf = node >= first_leaf;
    __global const TV *below =
        is_leaf ? (__global const TV *)blocks + (ulong)(node - first_leaf) * BLOCKS * BLOCK_VECTORS
                : (__global const TV *)nodes + (ulong)node * NODE_VECTORS;
    __global T *box = nodes + box_start(node);
    _Pragma("unroll 8") for (uint d = 0; d < DIM; d++) {
        TV low = FAR, high = -FAR;
        if (exists && is_leaf) {
            UNROLLED for (uint b = 0; b < BLOCKS; b++) {
                const TV values = below[b * BLOCK_VECTORS + d];
                low = min(low, values);
                high = values < FAR ? max(high, values) : high;
            }
        } else if (exists) {
            low = below[d];
            high = below[DIM + d];
        }
        box[d * WIDTH] = FOLD(min, low);
        box[(DIM + d) * WIDTH] = FOLD(max, high);
    }
    UV rows = NO_ROW;
    if (exists && is_leaf) {
        UNROLLED for (uint b = 0; b < BLOCKS; b++) rows = min(rows, AS_UV(below[b * BLOCK_VECTORS + DIM]));
    } else if (exists) {
        rows = AS_UV(below[2 * DIM]);
    }
    box[2 * DIM * WIDTH] = AS_T(FOLD(min, rows));
}

/* Bounds the `count` nodes from `first` on, and as many levels above as each work-group can alone.
 * GROUP is a power of WIDTH. */
KERNEL tree_bound(__global const T *blocks, __global T *nodes, uint first_leaf, uint first,
                  uint count) {
    uint level_first = first, level_count = count;
    for (uint span = GROUP; span >= WIDTH; span /= WIDTH) {
        const uint index = get_group_id(0) * span + LOCAL_ID;
        const uint parents = (level_count + WIDTH - 1) / WIDTH;
        if (level_first > 0 && LOCAL_ID < span && index < parents * WIDTH)
            bound_node(blocks, nodes, level_first + index, first_leaf, index < level_count);
        level_first /= WIDTH;
        level_count = parents;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
