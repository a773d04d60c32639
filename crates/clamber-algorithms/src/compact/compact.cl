/* Compaction: count what each tile keeps, scan the counts, then move. The choice is made by
 * `flags`, or by the user's `clamber_predicate`. A tile is BATCHES batches of four rows. */

#define CLAMBER_TILE_ (BATCHES * 4 * GROUP)

INLINE bool clamber_keeps(__global const ITEM *input, __global const uchar *flags, ulong count,
                          uint row) {
    const ulong i = (ulong)get_group_id(0) * CLAMBER_TILE_ + row * GROUP + LOCAL_ID;
#if BY_FLAGS
    return i < count && flags[i];
#else
    return i < count && clamber_predicate(input[i]);
#endif
}

KERNEL clamber_count_kept(__global const ITEM *restrict input, __global const uchar *restrict flags,
                          ulong count, __global ulong *counts) {
    __local uint scratch[GROUP];
    uint kept = 0;
    if ((ulong)(get_group_id(0) + 1) * CLAMBER_TILE_ <= count) {
        /* With no bound to check, a CPU takes a vector at a time. */
        for (uint row = 0; row < BATCHES * 4; row++) kept += clamber_keeps(input, flags, ULONG_MAX, row);
    } else {
        for (uint row = 0; row < BATCHES * 4; row++) kept += clamber_keeps(input, flags, count, row);
    }
    kept = clamber_group_reduce_add_uint(kept, scratch);
    if (LOCAL_ID == 0) counts[get_group_id(0)] = kept;
}

/* `ends` is the inclusive scan of the counts. */
KERNEL clamber_move_kept(__global const ITEM *restrict input, __global const uchar *restrict flags,
                         ulong count, __global const ulong *restrict ends,
                         __global ITEM *restrict output) {
    const ulong tile = get_group_id(0), end = ends[tile];
    ulong next = tile ? ends[tile - 1] : 0;
#if GROUP == 1
    /* Copying a small element that the next will overwrite costs less than a mispredicted branch. */
    const uint size = min(count - tile * CLAMBER_TILE_, (ulong)CLAMBER_TILE_);
    for (uint row = 0; row < size && next < end; row++) {
        const bool keeps = clamber_keeps(input, flags, count, row);
        if (sizeof(ITEM) <= 32 || keeps) output[next] = input[tile * CLAMBER_TILE_ + row];
        next += keeps;
    }
#else
    __local ulong scratch[GROUP];
    for (uint batch = 0; batch < BATCHES; batch++) {
        /* Four rows share one scan, in 16 bits each. */
        ulong kept = 0, totals;
        UNROLLED for (uint r = 0; r < 4; r++)
            kept |= (ulong)clamber_keeps(input, flags, count, batch * 4 + r) << (16 * r);
        const ulong before = clamber_group_scan_exclusive_add_ulong(kept, &totals, scratch);
        UNROLLED for (uint r = 0; r < 4; r++) {
            const ulong to = next + (ushort)(before >> (16 * r));
            /* The bound holds even if a predicate answers differently the second time. */
            if ((kept >> (16 * r) & 1) && to < end)
                output[to] = input[tile * CLAMBER_TILE_ + (batch * 4 + r) * GROUP + LOCAL_ID];
            next += (ushort)(totals >> (16 * r));
        }
    }
#endif
}
