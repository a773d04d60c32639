/* What a GPU's steps share: local memory, and adding the vertices that a work-group found to the
 * frontier. Each work-item handles ITEMS arcs or vertices at a time, so that their loads
 * overlap. */

/* Unrolled, and with the checker's code at every access, the steps take minutes to compile. */
#if CHECKED
#undef UNROLLED
#define UNROLLED _Pragma("unroll 1")
#endif

#define TILE (GROUP * ITEMS)

/* The two arrays of a multi-level step are the largest user of `words`. */
#define SHARED_WORDS (4 * QUEUE_ARCS > 2 * TILE ? 4 * QUEUE_ARCS : 2 * TILE)

typedef struct {
    /* The group's part of each total, and where that part starts. */
    uint sums[TOTALS], starts[TOTALS], has_met;
    uint counters[8];
    uint words[SHARED_WORDS];
} Shared;

INLINE void clear_counters(__local Shared *shared) {
    if (LOCAL_ID < TOTALS) shared->sums[LOCAL_ID] = 0;
    if (LOCAL_ID < 8) shared->counters[LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Puts the vertices in `found` that are not NONE in the new frontier. Adds the other `amounts` to
 * the step's totals, and replaces each with the total before this work-item's. Returns `has_met`,
 * the same for the whole group, which must make the call together. */
INLINE bool enqueue(const Walk *walk, const uint *found, uint *amounts, __local Shared *shared) {
    uint first[ITEMS], end[ITEMS];
    UNROLLED for (uint k = 0; k < ITEMS; k++) {
        first[k] = found[k] == NONE ? 0 : walk->offsets[found[k]];
        end[k] = found[k] == NONE ? 0 : walk->offsets[found[k] + 1];
    }
    UNROLLED for (uint k = 0; k < ITEMS; k++) {
        amounts[FOUND] += found[k] != NONE;
        amounts[TASKS] += task_count(end[k] - first[k]);
        amounts[ARCS] += end[k] - first[k];
        if (found[k] != NONE && meets(walk, found[k])) atomic_min(&walk->stats->meeting, found[k]);
    }
    UNROLLED for (uint t = 0; t < TOTALS; t++)
        if (amounts[t]) amounts[t] = atomic_add(shared->sums + t, amounts[t]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID < TOTALS) {
        const uint sum = shared->sums[LOCAL_ID];
        shared->sums[LOCAL_ID] = 0;
        shared->starts[LOCAL_ID] = sum ? atomic_add(walk->stats->totals + LOCAL_ID, sum) : 0;
    }
    if (GOALS && LOCAL_ID == GROUP - 1) shared->has_met = has_met(walk);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (uint t = 0; t < TOTALS; t++) amounts[t] += shared->starts[t];

    uint place = walk->side.end + amounts[FOUND], task = walk->side.task_end + amounts[TASKS];
    UNROLLED for (uint k = 0; k < ITEMS; k++) {
        if (found[k] != NONE) walk->order[place++] = found[k];
        task = write_tasks(walk->tasks, task, found[k], first[k], end[k]);
    }
    return GOALS && shared->has_met;
}
