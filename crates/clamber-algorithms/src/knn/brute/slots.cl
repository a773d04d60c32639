/* Gives rows their slots: cell by cell, each cell padded to whole tiles. */

/* Finds where each of the sorted `keys` ends. `ends` starts as zeros. */
KERNEL slots_ends(__global const uint *restrict keys, uint count, __global uint *ends) {
    const ulong i = get_global_id(0);
    if (i < count && (i + 1 == count || keys[i + 1] != keys[i])) ends[keys[i]] = i + 1;
}

/* One work-item per slot. `cell_starts` has each cell's first slot, and `sorted_starts` its first
 * place in `sorted`. With one cell there are neither, and `count` rows are scattered by `stride`. */
KERNEL slots_fill(__global const uint *restrict sorted, __global const uint *restrict sorted_starts,
                  __global const uint *restrict cell_starts, uint count, uint stride, uint slots,
                  uint tile, __global uint *slot_rows, __global uint *tile_cells) {
    const uint slot = get_global_id(0);
    if (slot >= slots) return;
    uint cell = 0, row = slot < count ? scattered_row(slot, stride, count) : UINT_MAX;
    if (sorted) {
        while (cell_starts[cell + 1] <= slot) cell++;
        const uint place = sorted_starts[cell] + slot - cell_starts[cell];
        row = place < sorted_starts[cell + 1] ? sorted[place] : UINT_MAX;
    }
    slot_rows[slot] = row;
    if (slot % tile == 0) tile_cells[slot / tile] = cell;
}
