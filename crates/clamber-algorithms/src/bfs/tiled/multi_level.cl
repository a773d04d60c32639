/* Many levels of a thin frontier in two launches.
 *
 * In the first launch, each participating work-group takes a share of the frontier and searches on
 * from it alone, waiting for no other. One that runs ahead may give a vertex too high a label. A
 * later and lower label replaces that one and is searched on from too, so all labels are right up
 * to the level that the slowest group reached. The second launch, `commit`, keeps those and erases
 * the rest.
 *
 * Each group logs its labels in its own LOG_ENTRIES entries: vertex, label, parent and the vertex's
 * arcs. The first entry holds their count. */

/* Counters. Those for the arcs to follow and for the labels logged are triple-buffered: a level
 * reads one, adds to the next and clears the third. */
enum { QUEUED = 0, LOGGED = 3, LIMIT = 6 };

/* A load that the compiler may not put off until its value is known to be needed. */
INLINE uint eager_load(volatile __global const uint *word) { return *word; }

INLINE __global uint4 *own_log(__global uint *log) {
    return (__global uint4 *)log + get_group_id(0) * LOG_ENTRIES;
}

/* Queues a vertex's arcs, each with its tail. Too many leave `count` above QUEUE_ARCS. */
INLINE void queue_arcs(__local uint *queue, __local uint *count, uint vertex, uint first,
                       uint end) {
    const uint length = min(end - first, QUEUE_ARCS + 1u), place = atomic_add(count, length);
    if (place + length > QUEUE_ARCS) return;
    for (uint i = 0; i < length; i++) vstore2((uint2)(first + i, vertex), place + i, queue);
}

INLINE void multi_level(const Walk *walk, uint multi_groups, uint bound, __global uint *all_logs,
                        __local Shared *shared) {
    __local uint *counters = shared->counters;
    __global uint4 *log = own_log(all_logs);
    const ulong size = walk->side.end - walk->side.begin;
    const uint begin = size * get_group_id(0) / multi_groups,
               end = size * (get_group_id(0) + 1) / multi_groups;
    clear_counters(shared);
    for (uint i = begin + LOCAL_ID; i < end; i += GROUP) {
        const Segment whole = segment_at(walk, i);
        queue_arcs(shared->words, counters + QUEUED, whole.vertex, whole.first, whole.end);
    }
    if (LOCAL_ID == GROUP - 1) counters[LIMIT] = bound;

    uint level = walk->side.level, logged = 1, arcs;
    /* With the test in the loop's head, before the barrier, PoCL 7.1 makes code that hangs. */
    for (uint now = 0, parity = 0;; now = now == 2 ? 0 : now + 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        arcs = counters[QUEUED + now];
        logged += counters[LOGGED + now];
        const bool fits = arcs <= QUEUE_ARCS && logged + arcs <= LOG_ENTRIES;
        if (arcs == 0 || !fits || level >= counters[LIMIT + parity]) break;

        const uint next = now == 2 ? 0 : now + 1, idle = next == 2 ? 0 : next + 1;
        __local uint *queue = shared->words + parity * 2 * QUEUE_ARCS;
        parity ^= 1;
        level++;
        /* The last work-item is the least likely to have an arc to follow. */
        if (LOCAL_ID == GROUP - 1) {
            counters[QUEUED + idle] = counters[LOGGED + idle] = 0;
            counters[LIMIT + parity] = min(bound, clamber_look_uint_(&walk->stats->reach));
        }
        for (uint i = LOCAL_ID; i < arcs; i += GROUP) {
            const uint2 arc = vload2(i, queue);
            const uint head = walk->targets[arc.x];
            /* These loads are often wasted, but their latency hides behind the atomic's. */
            const uint first = eager_load(walk->offsets + head),
                       last = eager_load(walk->offsets + head + 1);
            const uint far = GOALS ? eager_load(walk->far_seen + head / 32) : 0;
            if (atomic_min(walk->distances + head, level) <= level) continue;
            queue_arcs(shared->words + parity * 2 * QUEUE_ARCS, counters + QUEUED + next, head,
                       first, last);
            log[logged + atomic_inc(counters + LOGGED + next)] =
                (uint4)(head, level, arc.y, last - first);
            if (far & bit_of(head)) atomic_min(&walk->stats->reach, level);
        }
    }
    if (LOCAL_ID == 0) {
        log[0] = logged;
        if (arcs > 0) atomic_min(&walk->stats->reach, level);
    }
}

/* A vertex is logged at most once with each label, so one entry matches its final label. */
INLINE void commit(const Walk *walk, uint reach, __global uint *all_logs, __local Shared *shared) {
    __global const uint4 *log = own_log(all_logs);
    const uint logged = log[0].x;
    clear_counters(shared);
    for (uint base = 1; base < logged; base += TILE) {
        uint4 entries[ITEMS];
        uint found[ITEMS], retired[ITEMS], amounts[TOTALS] = {0};
        bool is_final[ITEMS];
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint i = base + k * GROUP + LOCAL_ID;
            entries[k] = i < logged ? log[i] : (uint4)(NONE);
        }
        UNROLLED for (uint k = 0; k < ITEMS; k++)
            is_final[k] = entries[k].x != NONE &&
                        clamber_look_uint_(walk->distances + entries[k].x) == entries[k].y;
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint vertex = entries[k].x, label = entries[k].y;
            found[k] = is_final[k] && label == reach ? vertex : NONE;
            retired[k] = is_final[k] && label < reach ? vertex : NONE;
            if (is_final[k] && label > reach) publish(walk->distances + vertex, NONE);
            if (is_final[k] && label <= reach) {
                walk->parents[vertex] = entries[k].z;
                claim(walk->seen, vertex);
            }
            if (retired[k] != NONE) amounts[RETIRED]++, amounts[INNER_ARCS] += entries[k].w;
        }
        enqueue(walk, found, amounts, shared);
        uint place = walk->vertices - walk->side.retired - amounts[RETIRED];
        UNROLLED for (uint k = 0; k < ITEMS; k++)
            if (retired[k] != NONE) walk->order[--place] = retired[k];
    }
}
