/* A query's range among lists that have `offsets`, or else `length` places each. */
INLINE ulong2 range_of(__global const ulong *offsets, uint length, ulong query) {
    if (offsets) return (ulong2)(offsets[query], offsets[query + 1]);
    return (ulong2)(query * length, (query + 1) * length);
}

#define LISTS(name)                                                                                \
    __global const uint *restrict name##_rows, __global const T *restrict name##_scores,           \
        __global const ulong *restrict name##_offsets, uint name##_length, uint name##_first_row

INLINE Entry entry_at(LISTS(list), ulong2 range) {
    if (range.x == range.y || list_rows[range.x] == NO_ROW) return entry_of(FAR, NO_ROW);
    return entry_of(list_scores[range.x], list_first_row + list_rows[range.x]);
}

#define FIRST_OF(name)                                                                             \
    entry_at(name##_rows, name##_scores, name##_offsets, name##_length, name##_first_row, name)

/* One work-item per query. It keeps the nearest `length` of both lists, or all if that is zero. */
KERNEL merge_lists(uint queries, LISTS(a), LISTS(b), uint length, __global uint *restrict rows,
                   __global T *restrict scores) {
    const ulong query = get_global_id(0);
    if (query >= queries) return;
    ulong2 a = range_of(a_offsets, a_length, query), b = range_of(b_offsets, b_length, query);
    const ulong2 merged = length ? range_of(0, length, query) : a + b;
    for (ulong place = merged.x; place < merged.y; place++) {
        Entry entry = FIRST_OF(a);
        const Entry other = FIRST_OF(b);
        if (nearer(other, entry)) {
            entry = other;
            b.x++;
        } else if (entry.row != NO_ROW) {
            a.x++;
        }
        rows[place] = entry.row;
        scores[place] = entry.score;
    }
}
