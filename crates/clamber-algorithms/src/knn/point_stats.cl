/* What must be known of points before indexing or searching for them. */

INLINE bool is_ordinary(T size) {
    return ((size <= ORDINARY_MAX) & (size >= ORDINARY_MIN)) | (size == 0);
}

/* Counts non-finite points in facts[0], sets facts[1] if WIDE is needed, and leaves the complement
 * of the first finite row in facts[2]. `facts` starts as zeros. Each work-group takes RUN points. */
KERNEL point_stats(__global const T *restrict points, uint count, __global uint *facts) {
    __local uint scratch[GROUP];
    const ulong start = (ulong)get_group_id(0) * RUN, end = min(start + RUN, (ulong)count);
    /* Nearly all coordinates are ordinary, which shows without telling the rows apart. */
    uint unusual = 0;
    _Pragma("unroll 8") for (ulong i = start * DIM + LOCAL_ID; i < end * DIM; i += GROUP)
        unusual |= !is_ordinary(fabs(points[i]));
    unusual = clamber_group_reduce_max_uint(unusual, scratch);

    uint skipped = 0, first = unusual ? 0 : ~(uint)start;
    bool wide = false;
    for (ulong row = unusual ? start + LOCAL_ID : end; row < end; row += GROUP) {
        bool finite = true, extreme = false;
        for (uint d = 0; d < DIM; d++) {
            const T size = fabs(points[row * DIM + d]);
            finite &= size < FAR;
            extreme |= !is_ordinary(size);
        }
        skipped += !finite;
        wide |= finite & extreme;
        if (finite) first = max(first, ~(uint)row);
    }
    if (wide) atomic_or(facts + 1, 1u);
    skipped = clamber_group_reduce_add_uint(skipped, scratch);
    first = clamber_group_reduce_max_uint(first, scratch);
    if (LOCAL_ID == 0) {
        if (skipped) atomic_add(facts, skipped);
        atomic_max(facts + 2, first);
    }
}
