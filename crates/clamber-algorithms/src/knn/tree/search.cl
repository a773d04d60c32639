/* One work-item per query. It starts in the seed leaf, where good neighbours are likely, and climbs
 * to the root, descending into each sibling that could still hold a nearer point. Queries come in
 * curve order, so neighbouring work-items read the same nodes. */

#define SEED_BITS 0x7fffffffu
/* A descent leaves at most WIDTH - 1 siblings behind per level, in a tree of under 2^30 leaves. */
#define STACK ((WIDTH - 1) * (WIDTH == 4 ? 15 : WIDTH == 8 ? 10 : 8) + 1)

/* Boxes and points are scored by the same operations, each of them monotonic, so rounding never
 * puts a box farther than a point inside it. */
INLINE TV scores_of(TV *differences) {
#if WIDE
    TV peak = 0;
    UNROLLED for (uint d = 0; d < DIM; d++) peak = max(peak, fabs(differences[d]));
    const TV factor = RESCALE(TV, peak);
    UNROLLED for (uint d = 0; d < DIM; d++) differences[d] *= factor;
#endif
    TV sum = differences[0] * differences[0];
    UNROLLED for (uint d = 1; d < DIM; d++) sum += differences[d] * differences[d];
#if WIDE
    sum = sqrt(sum) * (factor > 1 ? (TV)(1 / GROW) : factor < 1 ? (TV)(1 / SHRINK) : (TV)1);
#endif
    return sum;
}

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

INLINE uint lowest_bit(uint bits) { return 31 - clz(bits & -bits); }

INLINE void visit_leaf(__global const TV *restrict leaf, const T *query, List *list) {
    Lanes scores[BLOCKS];
    uint passing = 0;
    UNROLLED for (uint b = 0; b < BLOCKS; b++) {
        TV differences[DIM];
        UNROLLED for (uint d = 0; d < DIM; d++)
            differences[d] = leaf[b * BLOCK_VECTORS + d] - query[d];
        scores[b].all = scores_of(differences);
        passing |= lanes_within(scores[b].all, list->worst.score) << (b * WIDTH);
    }
    /* Looping over the passing points alone lets a GPU's work-items insert at the same time. */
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
}

/* Stacks the children of `node` that are within reach, except the child `done`. The nearest ends on
 * top; among equals, the first, which holds the lowest rows of any duplicates. */
INLINE uint stack_children(__global const TV *restrict nodes, uint node, uint done, const T *query,
                           T limit, Entry *stack, uint height) {
    __global const TV *boxes = nodes + (ulong)node * NODE_VECTORS;
    TV gaps[DIM];
    UNROLLED for (uint d = 0; d < DIM; d++)
        gaps[d] = min(max((TV)query[d], boxes[d]), boxes[DIM + d]) - query[d];
    const Lanes scores = {scores_of(gaps)};
    const uint first_child = node * WIDTH + 1;
#if WIDTH == 4
    Entry best = entry_of(FAR, 0);
    UNROLLED for (uint l = WIDTH; l-- > 0;) {
        if (scores.lane[l] > limit || l == done) continue;
        const Entry child = entry_of(scores.lane[l], first_child + l);
        const bool leads = child.score <= best.score;
        if (best.row) stack[height++] = leads ? best : child;
        if (leads) best = child;
    }
    if (best.row) stack[height++] = best;
#else
    const uint floor = height;
    for (uint open = lanes_within(scores.all, limit) & ~(1u << done); open; open &= open - 1) {
        const uint l = lowest_bit(open);
        uint place = height++;
        for (; place > floor && stack[place - 1].score <= scores.lane[l]; place--)
            stack[place] = stack[place - 1];
        stack[place] = entry_of(scores.lane[l], first_child + l);
    }
#endif
    return height;
}

KERNEL tree_search(__global const T *restrict blocks, __global const T *restrict nodes,
                   uint first_leaf, __global const T *restrict queries, uint count,
                   __global const uint *restrict order, __global const uint *restrict seeds,
                   OUTPUT_PARAMETERS) {
    LIST_STORAGE
    if (get_global_id(0) >= count) return;
    const Output output = OUTPUT_FROM_PARAMETERS;
    const uint row = order[get_global_id(0)];
    T query[DIM];
    UNROLLED for (uint d = 0; d < DIM; d++) query[d] = queries[(ulong)row * DIM + d];
    List list;
    list_open(&list, output, row);
    list_clear(&list, output);

    /* Entries on the stack name nodes, not rows. */
    Entry stack[STACK];
    uint height = 0, climbed = first_leaf + (seeds[get_global_id(0)] & SEED_BITS);
    uint node = is_finite_point(queries + (ulong)row * DIM) ? climbed : 0;
    while (node) {
        const ulong leaf = node - first_leaf;
        visit_leaf((__global const TV *)blocks + leaf * BLOCKS * BLOCK_VECTORS, query, &list);
        for (;;) {
            node = 0;
            while (height && !node) {
                const Entry next = stack[--height];
                /* Without the second test, every copy of a duplicated point would be visited. */
                if (next.score < list.worst.score ||
                    (next.score == list.worst.score &&
                     AS_U(nodes[box_start(next.row) + 2 * DIM * WIDTH]) < list.worst.row))
                    node = next.row;
            }
            if (node >= first_leaf || (node | climbed) == 0) break;
            uint done = WIDTH;
            if (!node) {
                done = (climbed - 1) % WIDTH;
                node = climbed = (climbed - 1) / WIDTH;
            }
            height = stack_children((__global const TV *)nodes, node, done, query, list.worst.score,
                                    stack, height);
        }
    }
    list_close(&list, output, row);
}
