/* Copies the points of a tree's blocks back to their rows. One work-item per block. */
KERNEL tree_scatter(__global const T *restrict blocks, uint count, __global T *points) {
    if (get_global_id(0) >= count) return;
    __global const T *block = blocks + get_global_id(0) * (DIM + 1) * WIDTH;
    for (uint l = 0; l < WIDTH; l++) {
        const ulong row = AS_U(block[DIM * WIDTH + l]);
        for (uint d = 0; d < DIM && row != NO_ROW; d++) points[row * DIM + d] = block[d * WIDTH + l];
    }
}
