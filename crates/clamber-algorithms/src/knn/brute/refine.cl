/* Scores the points that passed the prefilter exactly, and tightens the prefilter for the next
 * chunk. */

/* A work-item's walk over its share of a query's row of the prefilter, 128 bits at a time. */
typedef struct {
    uint next; /* the next uint4 to read */
    ulong low, high;
} Cursor;

/* The next passing slot of the chunk, or NO_ROW. */
INLINE uint next_pass(Cursor *cursor, __global const uint4 *passes, uint count) {
    while (!(cursor->low | cursor->high) && cursor->next < count) {
        const uint4 bits = passes[cursor->next];
        cursor->low = upsample(bits.y, bits.x);
        cursor->high = upsample(bits.w, bits.z);
        cursor->next += GROUP;
    }
    const bool in_low = cursor->low != 0;
    const ulong bits = in_low ? cursor->low : cursor->high, lowest = bits & -bits;
    if (in_low) cursor->low ^= lowest;
    else cursor->high ^= lowest;
    return bits ? (cursor->next - GROUP) * 128 + (in_low ? 63 : 127) - clz(lowest) : NO_ROW;
}

/* One work-group per query. Its work-items score side by side; the first keeps the list. A launch
 * with no `words` opens the search, and the `last` one closes it. */
KERNEL brute_refine(__global const T *restrict points, __global const float *restrict point_biases,
                    uint count, uint stride, __global const T *restrict queries,
                    __global const float *restrict norm_biases, T scale,
                    __global const uint *restrict passes, uint first_slot, uint words, uint last,
                    __global float *query_biases, OUTPUT_PARAMETERS) {
    __local uint scratch[GROUP];
    __local Entry offers[GROUP], worst;
    const Output output = OUTPUT_FROM_PARAMETERS;
    const uint query = get_group_id(0);
    List list;
    list_open(&list, output, query);
    if (LOCAL_ID == 0) {
        if (words == 0) list_clear(&list, output);
        list_resume(&list);
        worst = list.worst;
    }
    const float norm_bias = norm_biases[query];
    __global const uint4 *row = (__global const uint4 *)(passes + (ulong)query * words);
    Cursor cursor = {LOCAL_ID, 0, 0};
    uint totals;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        /* Once the list is full of the query's duplicates, only lower rows are worth scoring. */
        uint pass, candidate;
        do {
            pass = next_pass(&cursor, row, norm_bias == ABSENT ? 0 : words / 4);
            candidate = row_in_slot(first_slot + pass, stride, count);
        } while (pass != NO_ROW && !nearer(entry_of(0, candidate), worst));
        Entry entry = entry_of(FAR, NO_ROW);
        if (pass != NO_ROW && point_biases[first_slot + pass] != ABSENT) {
            entry.row = candidate;
            entry.score = score_between(points + (ulong)entry.row * DIM, queries + (ulong)query * DIM);
        }
        /* The low half of `totals` counts offers, and the high half work-items that have more to
         * read. */
        const bool offered = nearer(entry, worst);
        const uint place = clamber_group_scan_exclusive_add_uint(
            offered | (pass != NO_ROW) << 16, &totals, scratch);
        if (offered) offers[place & 0xffff] = entry;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LOCAL_ID == 0) {
            for (uint i = 0; i < (totals & 0xffff); i++)
                if (nearer(offers[i], list.worst)) list_insert(&list, offers[i]);
            worst = list.worst;
        }
    } while (totals);
    if (LOCAL_ID == 0) {
        query_biases[query] = query_bias(norm_bias, list.worst.score, scale);
        if (last) list_close(&list, output, query);
    }
}
