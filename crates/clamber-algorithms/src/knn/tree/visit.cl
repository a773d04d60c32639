/* The steps of a search: scoring a leaf's points and a node's children.
 *
 * One team serves one query. It starts in the seed leaf, where good neighbours are likely, and
 * climbs to the root, descending into each sibling that could still hold a nearer point. Queries
 * come in the order of the points, so neighbouring work-items read the same nodes. */

/* A descent leaves at most WIDTH - 1 siblings behind per level, in a tree of under 2^30 leaves. */
#define STACK ((WIDTH - 1) * (WIDTH == 4 ? 15 : WIDTH == 8 ? 10 : 8) + 1)

/* A walk returns its cost, in vectors read for each dimension, and stops once that is over its
 * budget. */
#define LEAF_COST BLOCKS
#define NODE_COST 2

/* One bit for each lane that is within `limit`. */
INLINE uint lanes_within(TV scores, T limit) {
#if WIDTH == 16 && defined(__AVX512F__) && !IS_DOUBLE
    return __builtin_ia32_cmpps512_mask(scores, (TV)limit, 2 /* <= */, 0xffff, 4 /* no rounding */);
#else
    BitLanes bits;
    UNROLLED for (uint l = 0; l < WIDTH; l++) bits.lane[l] = 1u << l;
    const UV within = scores <= limit ? bits.all : (UV)0;
    return FOLD(PLUS, within);
#endif
}

INLINE void visit_leaf(__global const T *restrict blocks, uint nth, Query query, List *list) {
    __global const TV *leaf = (__global const TV *)blocks + (ulong)nth * BLOCKS * BLOCK_VECTORS;
    Lanes scores[BLOCKS];
    uint passing = 0;
    UNROLLED for (uint b = 0; b < BLOCKS; b++) {
        scores[b].all = score_block(leaf + b * BLOCK_VECTORS, query);
        passing |= lanes_within(scores[b].all, list->worst.score) << (b * WIDTH);
    }
    /* Looping over the passing points alone lets a GPU's work-items insert at the same time. */
    if (MEMBER) passing = 0;
    for (; passing; passing &= passing - 1) {
        const uint i = lowest_bit(passing);
#if WIDTH == 4
        /* Indexing by a variable would move the scores out of a GPU's registers. */
        TV block = scores[0].all;
        UNROLLED for (uint b = 1; b < BLOCKS; b++) block = i / WIDTH == b ? scores[b].all : block;
        const T score = i & 2 ? (i & 1 ? block.w : block.z) : (i & 1 ? block.y : block.x);
#else
        const T score = scores[i / WIDTH].lane[i % WIDTH];
#endif
        __global const U *rows = (__global const U *)(leaf + i / WIDTH * BLOCK_VECTORS + DIM);
        const Entry entry = entry_of(score, rows[i % WIDTH]);
        if (nearer(entry, list->worst)) list_insert(list, entry);
    }
    FROM_FIRST_MEMBER(list->worst);
}

INLINE TV score_children(__global const T *restrict nodes, uint node, Query query) {
    return scores_of((__global const TV *)nodes + (ulong)node * NODE_VECTORS, true, query);
}

/* Whether a box, whose `row` is its node, could hold a point nearer than `worst`. Without the second
 * test, every copy of a duplicated point would be visited. */
INLINE bool is_promising(__global const T *restrict nodes, Entry box, Entry worst) {
    if (box.score != worst.score) return box.score < worst.score;
    return AS_U(nodes[box_start(box.row) + 2 * DIM * WIDTH]) < worst.row;
}

typedef struct {
    __global const T *blocks, *nodes;
    uint first_leaf, leaves;
} Tree;
