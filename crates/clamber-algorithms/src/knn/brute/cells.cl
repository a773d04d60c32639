/* Puts points into cells, and chooses the cells that a query visits. Cell 0 has no bounds, and takes
 * the points that no other does. */

#define NO_CELL 255u

/* One work-item per point, in scattered order. A point joins the cell that is nearest along `axes`,
 * if it is within that cell's capture radius. `extents` starts as zeros, and ends with the bits of
 * the largest share of each radius that is used. */
KERNEL cells_assign(__global const T *restrict points, uint count, uint stride,
                    __global const uint *restrict axes, __global const T *restrict centres,
                    __global const T *restrict captures, uint cells, __global uint *keys,
                    __global uint *rows, __global uint *extents) {
    __local uint own_extents[NO_CELL];
    for (uint cell = LOCAL_ID; cell < cells; cell += GROUP) own_extents[cell] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong place = get_global_id(0);
    if (place < count) {
        const uint row = scattered_row(place, stride, count);
        __global const T *point = points + (ulong)row * DIM;
        T leading[AXES], least = FAR;
        UNROLLED for (uint a = 0; a < AXES; a++) leading[a] = point[axes[a]];
        uint nearest = 1;
        for (uint cell = 1; cell < cells; cell++) {
            T score = 0;
            UNROLLED for (uint a = 0; a < AXES; a++) {
                const T difference = leading[a] - centres[cell * DIM + axes[a]];
                score += difference * difference;
            }
            nearest = score < least ? cell : nearest;
            least = fmin(least, score);
        }
        const float share = sqrt(score_between(point, centres + nearest * DIM)) / captures[nearest];
        if (share <= 1) atomic_max(own_extents + nearest, as_uint(share));
        keys[place] = share <= 1 ? nearest : 0;
        rows[place] = row;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = LOCAL_ID; cell < cells; cell += GROUP)
        if (own_extents[cell]) atomic_max(extents + cell, own_extents[cell]);
}

/* One work-group per query. Its first cell is the one with the nearest centre, and the others
 * follow in order, as far as they reach within its bound. `tours` has each query's first cell, and
 * above that the next to consider. */
KERNEL cells_choose(__global const T *restrict queries, __global const T *restrict bounds,
                    __global const T *restrict centres, __global const T *restrict radii,
                    __global const uint *restrict cell_starts, uint cells, uint first_round,
                    __global uint *tours, __global uint *keys, __global uint *rows) {
    /* Far more than the rounding of a distance. */
    const T margin = 1 + 0x1p-9f;
    __local uint scratch[GROUP];
    const uint query = get_group_id(0), tour = first_round ? NO_CELL : tours[query];
    uint least = UINT_MAX;
    for (uint cell = tour / 256 + LOCAL_ID; cell < cells; cell += GROUP) {
        if (cell == tour % 256 || cell_starts[cell] == cell_starts[cell + 1]) continue;
        const T distance = distance_of(score_between(queries + (ulong)query * DIM, centres + cell * DIM));
        if (first_round) {
            least = min(least, (as_uint((float)distance) & 0x7fffff00) | cell);
        } else if (!(distance > (distance_of(bounds[query]) + radii[cell]) * margin)) {
            least = cell;
            break;
        }
    }
    const uint chosen = clamber_group_reduce_min_uint(least, scratch) % 256;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (LOCAL_ID) return;
    tours[query] = first_round ? chosen : (chosen + 1) * 256 + tour % 256;
    keys[query] = chosen;
    rows[query] = query;
}
