/* Brute force's side of ranking.rs. One work-item per point. */
KERNEL score_all(__global const T *restrict points, uint count, __global const T *restrict queries,
                 uint nth, __global const T *restrict sides, __global T *scores) {
    const ulong row = get_global_id(0);
    __global const T *point = points + row * DIM, *query = queries + (ulong)nth * DIM;
    if (row < count && is_finite_point(point) && is_finite_point(query))
        scores[row] = score_between(point, query);
}
