/* One radix pass for CPUs: each work-item counts, then moves, one chunk. */

KERNEL sort_count_chunks(__global const T *restrict keys, ulong count, ulong chunk, uint shift,
                         __global ulong *restrict counts) {
    const ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    ulong seen[DIGITS];
    for (uint d = 0; d < DIGITS; d++) seen[d] = 0;
    for (ulong i = first; i < end; i++) seen[digit_of(AS_U(keys[i]), shift)]++;
    for (uint d = 0; d < DIGITS; d++) counts[get_group_id(0) * DIGITS + d] = seen[d];
}

KERNEL sort_move_chunks(__global const T *restrict keys, __global const V *restrict values,
                        ulong count, ulong chunk, uint shift, __global const ulong *restrict counts,
                        __global T *restrict sorted_keys, __global V *restrict sorted_values) {
    ulong next[DIGITS], start = 0;
    for (uint d = 0; d < DIGITS; d++) {
        for (uint other = 0; other < get_num_groups(0); other++) {
            if (other == get_group_id(0)) next[d] = start;
            start += counts[other * DIGITS + d];
        }
    }
    const ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    for (ulong i = first; i < end; i++) {
        const T key = keys[i];
        const ulong to = next[digit_of(AS_U(key), shift)]++;
        sorted_keys[to] = key;
#if PAIRS
        sorted_values[to] = values[i];
#endif
    }
}
