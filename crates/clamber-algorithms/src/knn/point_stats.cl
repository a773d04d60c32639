/* What must be known of points before indexing or searching for them. */

/* Counts non-finite points in facts[0], sets facts[1] if WIDE is needed, and leaves the complement
 * of the first finite row in facts[2]. `facts` starts as zeros. Each work-item takes RUN points. */
KERNEL point_stats(__global const T *restrict points, uint count, __global uint *facts) {
    __local uint scratch[GROUP];
    uint skipped = 0, first = 0;
    bool wide = false;
    for (uint i = 0; i < RUN; i++) {
        const ulong row = ((ulong)get_group_id(0) * RUN + i) * GROUP + LOCAL_ID;
        if (row >= count) break;
        bool finite = true, extreme = false;
        _Pragma("unroll 8") for (uint d = 0; d < DIM; d++) {
            const T size = fabs(points[row * DIM + d]);
            finite &= size < FAR;
            extreme |= (size > ORDINARY_MAX) | ((size < ORDINARY_MIN) & (size != 0));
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
