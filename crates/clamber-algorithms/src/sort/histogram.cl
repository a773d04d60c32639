/* Where each digit's keys begin, for all passes, from one reading of the keys. */

INLINE void count_digits(__local uint *seen, U bits, uint first_bit) {
    UNROLLED for (uint pass = 0; pass < PASSES; pass++)
        atomic_inc(seen + pass * DIGITS + digit_of(bits, first_bit + 8 * pass));
}

/* Adds to `counts`, which starts as zeros. Every `groups_per_table` groups share a table of
 * PASSES x DIGITS, so that no count overflows. */
KERNEL sort_histogram(__global const T *restrict keys, ulong count, ulong chunk, uint first_bit,
                      uint groups_per_table, __global uint *counts) {
    __local uint seen[PASSES * DIGITS];
    for (uint i = LOCAL_ID; i < PASSES * DIGITS; i += GROUP) seen[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const Chunk own = own_chunk(count, chunk);
    for (uint step = 0; step < own.steps; step++) {
        TV vectors[UNROLL];
        load_step(keys, own, step, vectors);
        UNROLLED for (uint u = 0; u < UNROLL; u++) {
            const BitLanes bits = {AS_UV(vectors[u])};
            UNROLLED for (uint l = 0; l < WIDTH; l++) count_digits(seen, bits.lane[l], first_bit);
        }
    }
    FOR_EACH_LEFTOVER(i, own) count_digits(seen, AS_U(keys[i]), first_bit);
    barrier(CLK_LOCAL_MEM_FENCE);
    counts += (uint)get_group_id(0) / groups_per_table * PASSES * DIGITS;
    for (uint i = LOCAL_ID; i < PASSES * DIGITS; i += GROUP)
        if (seen[i]) atomic_add(counts + i, seen[i]);
}

/* One work-group per pass; writes the first of its `portions` rows of `starts`. */
KERNEL sort_starts(__global const uint *restrict counts, uint tables, uint portions,
                   __global ulong *starts) {
    __local ulong scratch[GROUP];
    const uint pass = get_group_id(0);
    ulong before[OWN_DIGITS], count = 0, total;
    FOR_OWN_DIGITS(n) {
        before[n] = count;
        for (uint table = 0; table < tables && HAS_DIGITS; table++)
            count += counts[(table * PASSES + pass) * DIGITS + OWN_DIGIT(n)];
    }
    const ulong start = clamber_group_scan_exclusive_add_ulong(count, &total, scratch);
    if (HAS_DIGITS) {
        FOR_OWN_DIGITS(n) starts[(ulong)pass * portions * DIGITS + OWN_DIGIT(n)] = start + before[n];
    }
}
