/* Prefix sums for CPUs: after sum_chunks, one work-item scans each chunk, a vector at a time. */

/* Moves each lane `by` places up, with zeros coming in. */
INLINE SUMV shifted(SUMV vector, uint by) {
    const Lanes from = {AS_TV(vector)};
    Lanes to;
    UNROLLED for (uint l = 0; l < WIDTH; l++) to.lane[l] = l < by ? 0 : from.lane[l - by];
    return AS_SUMV(to.all);
}

KERNEL scan_chunks(__global const T *restrict input, ulong count, ulong chunk,
                   __global const T *restrict totals, uint inclusive, __global T *restrict output,
                   __global const T *earlier, __global T *result) {
    const Chunk own = own_chunk(count, chunk);
    /* Each vector starts from this compensated total, so that float errors do not pile up. */
    Total total = total_before(earlier);
    for (uint i = 0; i < get_group_id(0); i++)
        total = total_join(total, ((__global const Total *)totals)[i]);
    ulong at = own.first;
    for (; at + WIDTH <= own.end; at += WIDTH) {
        SUMV running = AS_SUMV(LOAD(input + at));
        UNROLLED for (uint by = 1; by < WIDTH; by *= 2) running += shifted(running, by);
        STORE(AS_TV(total_value(total) + (inclusive ? running : shifted(running, 1))), output + at);
        const Lanes sums = {AS_TV(running)};
        total = total_add(total, AS_SUM(sums.lane[WIDTH - 1]));
    }
    for (; at < own.end; at++) {
        const Total before = total;
        total = total_add(total, AS_SUM(input[at]));
        output[at] = AS_T(inclusive ? total_value(total) : total_value(before));
    }
    if (own.end == count) store_total(total, result);
}
