/* Copies the points in the first slots, for the host to choose a centre and a scale from. */
KERNEL brute_sample(__global const T *restrict points, uint count, uint stride, __global T *sample) {
    const ulong slot = get_group_id(0), row = row_in_slot(slot, stride, count);
    for (uint d = LOCAL_ID; d < DIM; d += GROUP) sample[slot * DIM + d] = points[row * DIM + d];
}

INLINE float2 norm_join(float2 a, float2 b) { return (float2)(a.x + b.x, max(a.y, b.y)); }

CLAMBER_DEFINE_GROUP_REDUCE(norm, float2, norm_join)

/* One work-group per slot, padding included. */
KERNEL brute_stage(__global const T *restrict points, uint count, uint stride, uint is_query,
                   __global const T *restrict centre, T scale, __global float *staged,
                   __global float *biases) {
    __local float2 scratch[GROUP];
    const uint slot = get_group_id(0);
    __global const T *point = points + (ulong)row_in_slot(slot, stride, count) * DIM;
    /* The squared norm, and a verdict: 1 for too large, 2 for absent. */
    float2 norm = (float2)(0, slot < count ? 0 : 2);
    _Pragma("unroll 4") for (uint d = LOCAL_ID; d < STAGED_DIM; d += GROUP) {
        const T x = d < DIM ? point[d] : 0, moved = d < DIM ? (x - centre[d]) * scale : 0;
        const bool fits = fabs(moved) <= STAGED_MAX;
        const float value = fits ? moved : 0;
        norm = norm_join(norm, (float2)(value * value, fits ? 0 : fabs(x) < FAR ? 1 : 2));
        put_staged(staged, is_query, slot, d, value);
    }
    norm = clamber_group_reduce_norm(norm, scratch);
    if (LOCAL_ID == 0)
        biases[slot] = norm.y == 2 ? ABSENT : norm.y == 1 ? ALWAYS : norm.x * (SLACK - 1) * 0.5f;
}
