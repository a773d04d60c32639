/* Sums of integers in 64 bits. Each is widened as it is read. */

#define WIDE PASTE(ulong, WIDTH)
#define WIDEN PASTE(convert_, WIDE)

INLINE ulong wide_add(ulong a, ulong b) { return a + b; }

CLAMBER_DEFINE_GROUP_REDUCE(wide, ulong, wide_add)

KERNEL wide_sum_chunks(__global const T *restrict input, ulong count, ulong chunk,
                       __global ulong *totals) {
    __local ulong scratch[GROUP];
    const Chunk own = own_chunk(count, chunk);
    WIDE sums = 0;
    for (uint step = 0; step < own.steps; step++) {
        TV vectors[UNROLL];
        load_step(input, own, step, vectors);
        UNROLLED for (uint u = 0; u < UNROLL; u++) sums += WIDEN(vectors[u]);
    }
    const union { WIDE all; ulong lane[WIDTH]; } lanes = {sums};
    ulong total = 0;
    UNROLLED for (uint l = 0; l < WIDTH; l++) total += lanes.lane[l];
    FOR_EACH_LEFTOVER(i, own) total += input[i];
    total = clamber_group_reduce_wide(total, scratch);
    if (LOCAL_ID == 0) totals[get_group_id(0)] = total;
}
