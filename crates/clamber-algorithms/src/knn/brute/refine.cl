/* Scores the points that passed the prefilter exactly, and tightens the prefilter for the next
 * chunk. The lists live in the output, and `bounds` has the score of each one's worst entry. */

/* One work-item per query. */
KERNEL brute_open(uint count, __global T *bounds, OUTPUT_PARAMETERS) {
    const Output output = OUTPUT_FROM_PARAMETERS;
    const uint query = get_global_id(0);
    if (query >= count) return;
    List list;
    list_open(&list, output, query);
    list_clear(&list, output);
    bounds[query] = list.worst.score;
}

/* One work-item per query. */
KERNEL brute_close(uint count, OUTPUT_PARAMETERS) {
    const Output output = OUTPUT_FROM_PARAMETERS;
    const uint query = get_global_id(0);
    if (query >= count) return;
    List list;
    list_open(&list, output, query);
    list_close(&list, output, query);
}

/* A work-item's walk over its share of a query's passes. */
typedef struct {
    uint next_word, marks, unit, bits;
} Cursor;

/* Whether any pass is left, in the first `words` of the query's summary. */
INLINE bool seek_pass(Cursor *cursor, Passes passes, uint query, uint words) {
    if (cursor->bits) return true;
    __global uint *summary = passes.summary + query * (passes.units / 32);
    for (; !cursor->marks && cursor->next_word < words; cursor->next_word += GROUP) {
        cursor->marks = summary[cursor->next_word];
        if (cursor->marks) summary[cursor->next_word] = 0;
    }
    if (!cursor->marks) return false;
    cursor->unit = (cursor->next_word - GROUP) * 32 + lowest_bit(cursor->marks);
    cursor->marks &= cursor->marks - 1;
    cursor->bits = passes.bits[query * passes.units + cursor->unit];
    return true;
}

#define QUEUE 128

/* One work-group per staged query. Its work-items queue the passes and score them side by side;
 * the first keeps the list. `needless` counts the passes that were no candidates. */
KERNEL brute_refine(__global const T *restrict points, __global const uint *restrict point_rows,
                    __global const float *restrict point_biases,
                    __global const uint *restrict cell_starts, __global const T *restrict scales,
                    __global const T *restrict queries, __global const uint *restrict query_rows,
                    __global const uint *restrict tile_cells, uint first_query,
                    __global const float *restrict all_terms, uint first, uint len,
                    __global float *query_biases, __global T *bounds, __global uint *needless,
                    PASSES_PARAMETERS, OUTPUT_PARAMETERS) {
    __local uint queue[QUEUE], queued, offered;
    __local T parts[QUEUE * PARTS];
    __local Entry offers[QUEUE], worst;
    const Passes passes = PASSES_FROM_PARAMETERS;
    const Output output = OUTPUT_FROM_PARAMETERS;
    const uint slot = get_group_id(0);
    const float2 terms = vload2(slot, all_terms);
    /* An absent query goes through the barriers with nothing to do: PoCL miscompiles barriers that
     * are under a condition. */
    const bool present = terms.x != ABSENT;
    const uint query = present ? query_rows[first_query + slot] : 0, words = present ? (len + 511) / 512 : 0;
    const uint cell = tile_cells[(first_query + slot) / QUERY_BLOCK], chunk = cell_starts[cell] + first;
    __global const T *own = queries + (ulong)query * DIM;
    List list = {0};
    list_open(&list, output, query);
    if (LOCAL_ID == 0) {
        if (present) list_resume(&list);
        worst = list.worst;
        queued = offered = 0;
    }
    Cursor cursor = {LOCAL_ID, 0, 0, 0};
    uint total;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        while (seek_pass(&cursor, passes, slot, words)) {
            uint place = atomic_add(&queued, popcount(cursor.bits));
            for (; cursor.bits && place < QUEUE; cursor.bits &= cursor.bits - 1)
                queue[place++] = chunk + cursor.unit * 16 + lowest_bit(cursor.bits);
            if (cursor.bits) break;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        total = queued;
        const uint count = min(total, (uint)QUEUE);
        for (uint i = LOCAL_ID; i < count; i += GROUP) {
            /* Once the list is full of the query's duplicates, only lower rows are worth scoring. */
            const Entry best = entry_of(lowest_score(terms), point_rows[queue[i]]);
            queue[i] = point_biases[queue[i]] != to_bias(ABSENT) && nearer(best, worst) ? best.row : NO_ROW;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = LOCAL_ID; i < count * PARTS; i += GROUP) {
            const ulong row = queue[i / PARTS];
            if (row != NO_ROW) parts[i] = part_of_terms(points + row * DIM, own, 1, i % PARTS);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = LOCAL_ID; i < count; i += GROUP) {
            const ulong row = queue[i];
            if (row == NO_ROW) continue;
            T sum = 0;
            for (uint part = 0; part < PARTS; part++) sum += parts[i * PARTS + part];
            const Entry entry = entry_of(score_of_sum(sum, points + row * DIM, own), row);
            if (nearer(entry, worst)) offers[atomic_inc(&offered)] = entry;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LOCAL_ID == 0 && total) {
            for (uint i = 0; i < offered; i++)
                if (nearer(offers[i], list.worst)) list_insert(&list, offers[i]);
            worst = list.worst;
            bounds[query] = list.worst.score;
            query_biases[slot] = query_bias(terms, list.worst.score, scales[cell]);
            if (BYTES) atomic_add(needless, count - offered);
            queued = offered = 0;
        }
    } while (total > QUEUE);
}
