/* What a CPU's steps share. A work-item gathers the vertices that it finds, and adds them all at
 * once. */

#define TILE 2048

typedef struct {
    uint found[TILE];
} Shared;

INLINE void enqueue(const Walk *walk, __local const uint *found, uint count) {
    if (count == 0) return;
    __global uint *totals = walk->stats->totals;
    __global uint *order = walk->order + walk->side.end + atomic_add(totals + FOUND, count);
    uint arcs = 0;
    for (uint i = 0; i < count; i++) {
        const uint vertex = order[i] = found[i];
        const uint first = walk->offsets[vertex], end = walk->offsets[vertex + 1];
        const uint tasks = task_count(end - first);
        if (tasks) {
            const uint place = walk->side.task_end + atomic_add(totals + TASKS, tasks);
            write_tasks(walk->tasks, place, vertex, first, end);
        }
        arcs += end - first;
        if (meets(walk, vertex)) atomic_min(&walk->stats->meeting, vertex);
    }
    atomic_add(totals + ARCS, arcs);
}
