/* The tree's side of ranking.rs. One work-item per block of points. */
KERNEL score_all(__global const T *restrict blocks, uint count, __global const T *restrict queries,
                 uint nth, __global T *scores) {
    __global const T *point = queries + (ulong)nth * DIM;
    if (get_global_id(0) >= count || !is_finite_point(point)) return;
    T query[DIM];
    UNROLLED for (uint d = 0; d < DIM; d++) query[d] = point[d];
    __global const TV *block = (__global const TV *)blocks + get_global_id(0) * BLOCK_VECTORS;
    const Lanes found = {score_block(block, query)};
    const BitLanes rows = {AS_UV(block[DIM])};
    UNROLLED for (uint l = 0; l < WIDTH; l++)
        if (rows.lane[l] != NO_ROW) scores[rows.lane[l]] = found.lane[l];
}
