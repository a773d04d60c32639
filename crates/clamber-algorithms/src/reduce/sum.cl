/* Sums. The order of additions depends only on the length and the tuning. */

CLAMBER_DEFINE_GROUP_REDUCE(total, Total, total_join)

/* Writes one Total per work-group to `totals`. */
KERNEL sum_chunks(__global const T *restrict input, ulong count, ulong chunk, __global T *totals) {
    __local Total scratch[GROUP];
    const Chunk own = own_chunk(count, chunk);
    SUMV sums = 0, errors = 0;
    for (uint step = 0; step < own.steps; step++) {
        TV vectors[UNROLL];
        load_step(input, own, step, vectors);
        UNROLLED for (uint u = 0; u < UNROLL; u++) {
            const SUMV terms = AS_SUMV(vectors[u]);
            ACCUMULATE(SUMV, sums, errors, terms)
        }
    }
    const Lanes sum = {AS_TV(sums)}, error = {AS_TV(errors)};
    Total total = {0, 0};
    /* This is total_join. Mesa 25.0 loses stores to a struct that an unrolled loop passes by value. */
    UNROLLED for (uint l = 0; l < WIDTH; l++) {
        total.error += AS_SUM(error.lane[l]);
        ACCUMULATE(SUM, total.sum, total.error, AS_SUM(sum.lane[l]))
    }
    FOR_EACH_LEFTOVER(i, own) total = total_add(total, AS_SUM(input[i]));
    total = clamber_group_reduce_total(total, scratch);
    if (LOCAL_ID == 0) ((__global Total *)totals)[get_group_id(0)] = total;
}

KERNEL sum_finish(__global const T *restrict totals, uint count, __global const T *earlier,
                  __global T *result) {
    __local Total scratch[GROUP];
    Total total = {0, 0};
    _Pragma("unroll 8") for (uint i = LOCAL_ID; i < count; i += GROUP)
        total = total_join(total, ((__global const Total *)totals)[i]);
    total = clamber_group_reduce_total(total, scratch);
    if (LOCAL_ID == 0) store_total(total_join(total, total_before(earlier)), result);
}
