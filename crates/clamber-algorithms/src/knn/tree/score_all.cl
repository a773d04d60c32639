/* The tree's side of ranking.rs. One team per block of points. */
KERNEL score_all(__global const T *restrict blocks, uint count, __global const T *restrict queries,
                 uint nth, __global const T *restrict sides, __global T *scores) {
    __global const T *point = queries + (ulong)nth * DIM;
    if (TEAM_ID >= count / TEAM || !is_finite_point(point)) return;
    TAKE_QUERY(query, point);
    __global const TV *block = (__global const TV *)blocks + TEAM_ID * BLOCK_VECTORS;
    const Lanes found = {score_block(block, query)};
    const BitLanes rows = {AS_UV(block[DIM])};
    UNROLLED for (uint l = 0; l < WIDTH; l++)
        if (MEMBER == 0 && rows.lane[l] != NO_ROW) scores[rows.lane[l]] = found.lane[l];
}
