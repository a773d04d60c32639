/* The nearest so far, as a binary heap with the worst on top. It lives in local memory if
 * CAPACITY is given, else in the query's own part of the output, which takes any k. With SPILLS,
 * lists differ in length, and only those within CAPACITY are in local memory. */

typedef struct {
    __global uint *rows;
    __global T *scores;
#if CAPACITY
    __local Entry *entries;
    bool is_local;
#endif
    uint size;
    Entry worst;
} List;

INLINE void bind_output(List *list, Output output, uint query) {
    const ulong start = output.offsets ? output.offsets[query] : (ulong)query * output.k;
    list->size = output.offsets ? output.offsets[query + 1] - start : output.k;
    list->rows = output.rows + start;
    list->scores = output.distances + start;
}

#if CAPACITY
/* The teams' heaps are interleaved, so that each keeps to its own banks. */
#define HEAPS (GROUP / TEAM)
#define LIST_STORAGE __local Entry heaps[CAPACITY * HEAPS];
#define list_open(list, output, query)                                                             \
    (bind_output(list, output, query), (list)->entries = heaps + LOCAL_ID / TEAM,                  \
     (list)->is_local = !SPILLS || (list)->size <= CAPACITY)
#else
#define LIST_STORAGE
#define list_open bind_output
#endif

INLINE Entry heap_get(const List *list, uint i) {
#if CAPACITY
    if (list->is_local) return list->entries[i * HEAPS];
#endif
    return entry_of(list->scores[i], list->rows[i]);
}

INLINE void heap_put(List *list, uint i, Entry entry) {
#if CAPACITY
    if (list->is_local) {
        list->entries[i * HEAPS] = entry;
        return;
    }
#endif
    list->scores[i] = entry.score;
    list->rows[i] = entry.row;
}

INLINE void list_resume(List *list) {
    list->worst = entry_of(-FAR, 0);
    if (list->size) list->worst = heap_get(list, 0);
}

INLINE void list_clear(List *list, Output output) {
    for (uint i = 0; i < list->size; i++) heap_put(list, i, entry_of(output.limit, NO_ROW));
    list_resume(list);
}

/* Replaces the top of the heap's first `size` entries. */
INLINE void replace_top(List *list, uint size, Entry entry) {
    uint hole = 0;
    for (uint child = 1; child < size; child = 2 * hole + 1) {
        Entry worse = heap_get(list, child);
        const Entry sibling = heap_get(list, min(child + 1, size - 1));
        if (nearer(worse, sibling)) {
            worse = sibling;
            child++;
        }
        if (!nearer(entry, worse)) break;
        heap_put(list, hole, worse);
        hole = child;
    }
    heap_put(list, hole, entry);
}

INLINE void list_insert(List *list, Entry entry) {
    replace_top(list, list->size, entry);
    list->worst = heap_get(list, 0);
}

INLINE Entry pop_worst(List *list, Output output) {
    const Entry top = heap_get(list, 0);
    list->size--;
    replace_top(list, list->size, heap_get(list, list->size));
    return entry_of(output_value(output, top.score), top.row);
}

INLINE void list_close(List *list, Output output, uint query) {
#if CAPACITY && !SPILLS
    /* On a GPU a vector store costs no more than a scalar one. */
    while (list->size && list->size % 4 == 0 && output.k % 4 == 0) {
        const Entry d = pop_worst(list, output), c = pop_worst(list, output);
        const Entry b = pop_worst(list, output), a = pop_worst(list, output);
        *(__global uint4 *)(list->rows + list->size) = (uint4)(a.row, b.row, c.row, d.row);
        *(__global PASTE(T, 4) *)(list->scores + list->size) =
            (PASTE(T, 4))(a.score, b.score, c.score, d.score);
    }
#endif
    while (list->size) {
        const Entry entry = pop_worst(list, output);
        list->rows[list->size] = entry.row;
        list->scores[list->size] = entry.score;
    }
}
