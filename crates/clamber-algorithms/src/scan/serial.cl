/* Prefix sums for CPUs: after sum_chunks, one work-item scans each chunk. */

/* Float sums restart from the compensated total this often, so that errors do not pile up. */
#define BLOCK 32

KERNEL scan_chunks(__global const T *restrict input, ulong count, ulong chunk,
                   __global const T *restrict totals, uint inclusive, __global T *restrict output) {
    const Chunk own = own_chunk(count, chunk);
    Total total = {0, 0};
    for (uint i = 0; i < get_group_id(0); i++)
        total = total_join(total, ((__global const Total *)totals)[i]);
    for (ulong block = own.first; block < own.end; block += BLOCK) {
        const SUM carry = total_value(total);
        const ulong end = min(block + BLOCK, own.end);
        SUM running = 0;
        for (ulong i = block; i < end; i++) {
            const SUM before = running;
            running += AS_SUM(input[i]);
            output[i] = AS_T(carry + (inclusive ? running : before));
        }
        total = total_add(total, running);
    }
}
