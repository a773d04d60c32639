/* One pass over an array at memory speed. Each work-group reads `chunk` consecutive elements, a
 * multiple of STEP, keeping UNROLL vector loads per work-item in flight. */

#define STEP (GROUP * WIDTH * UNROLL)

typedef struct {
    ulong first; /* the group's first element */
    uint steps;  /* whole steps from there */
    ulong end;   /* one past its last element */
} Chunk;

INLINE Chunk own_chunk(ulong count, ulong chunk) {
    Chunk own;
    own.first = get_group_id(0) * chunk;
    own.end = min(own.first + chunk, count);
    own.steps = (own.end - own.first) / STEP;
    return own;
}

/* Where a work-item's `nth` vector of the chunk begins. */
INLINE ulong vector_start(Chunk own, ulong nth) {
    return own.first + (nth * GROUP + LOCAL_ID) * WIDTH;
}

INLINE void load_step(__global const T *input, Chunk own, uint step, TV *vectors) {
    __global const T *start = input + vector_start(own, (ulong)step * UNROLL);
    UNROLLED for (uint u = 0; u < UNROLL; u++) vectors[u] = LOAD(start + u * GROUP * WIDTH);
}

/* The elements after the last whole step, one at a time. */
#define FOR_EACH_LEFTOVER(i, own)                                                                  \
    for (ulong i = own.first + (ulong)own.steps * STEP + LOCAL_ID; i < own.end; i += GROUP)
