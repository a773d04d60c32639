/* The portable prefilter. */

/* Nothing here needs exact rounding. */
#pragma OPENCL FP_CONTRACT ON

/* A work-item takes QUERIES queries by 16 points at a time. */
KERNEL brute_prefilter(PREFILTER_PARAMETERS) {
    const Passes passes = PASSES_FROM_PARAMETERS;
    const uint query = get_global_id(0) * QUERIES;
    __global const float4 *own = (__global const float4 *)(queries +
        (ulong)(query / QUERY_BLOCK) * DIM * QUERY_BLOCK + query % QUERY_BLOCK);
    const uint16 bits = (uint16)(1) << (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

    const Span slots = OWN_SPAN(query);
    for (uint slot = slots.start; slot < slots.end; slot += 16) {
        __global const float16 *columns = (__global const float16 *)(points + (ulong)slot * DIM);
        float16 sums[QUERIES];
        UNROLLED for (uint q = 0; q < QUERIES; q++)
            sums[q] = *(__global const float16 *)(point_biases + slot) + query_biases[query + q];
        _Pragma("unroll 2") for (uint d = 0; d < DIM; d++) {
            const float16 column = columns[d];
            UNROLLED for (uint q = 0; q < QUERIES; q += 4) {
                const float4 factors = own[d * (QUERY_BLOCK / 4) + q / 4];
                sums[q] += column * factors.x;
                sums[q + 1] += column * factors.y;
                sums[q + 2] += column * factors.z;
                sums[q + 3] += column * factors.w;
            }
        }
        /* Usually no sum has lost its sign, which one test shows. */
        int16 signs = as_int16(sums[0]);
        UNROLLED for (uint q = 1; q < QUERIES; q++) signs &= as_int16(sums[q]);
        if (FOLD16(max, signs) < 0) continue;
        UNROLLED for (uint q = 0; q < QUERIES; q++) {
            const uint16 passed = as_int16(sums[q]) >= 0 ? bits : (uint16)0;
            record_passes(passes, query + q, (slot - slots.chunk) / 16, FOLD16(PLUS, passed));
        }
    }
}
