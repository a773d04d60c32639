/* The line of each entry of a compressed matrix: the last whose offset is not above the entry. */
KERNEL line_numbers(__global const ulong *offsets, ulong offset_count, __global uint *lines,
                    ulong count) {
    const ulong entry = get_global_id(0);
    if (entry >= count) return;
    uint low = 0, high = offset_count;
    while (high - low > 1) {
        const uint middle = low + (high - low) / 2;
        if (offsets[middle] <= entry) low = middle;
        else high = middle;
    }
    lines[entry] = low;
}
