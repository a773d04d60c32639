/* Many levels of a thin frontier in one launch: one work-item runs the textbook search. */

/* About a millisecond's worth of arcs, after which the host gets its chance to cancel. */
#define MAX_WORK (1u << 18)

INLINE void multi_level(const Walk *walk, uint bound, uint thin_arcs) {
    __global uint *order = walk->order, *seen = walk->seen;
    uint begin = walk->side.begin, end = walk->side.end, level = walk->side.level;
    uint arcs = 0, all_arcs = 0, meeting = NONE;
    do {
        uint tail = end;
        level++;
        arcs = 0;
        for (uint i = begin; i < end; i++) {
            const uint vertex = order[i], last = walk->offsets[vertex + 1];
            for (uint arc = walk->offsets[vertex]; arc < last; arc++) {
                const uint head = walk->targets[arc];
                if (has(seen, head)) continue;
                seen[head / 32] |= bit_of(head);
                walk->distances[head] = level;
                walk->parents[head] = vertex;
                order[tail++] = head;
                arcs += walk->offsets[head + 1] - walk->offsets[head];
                if (meets(walk, head)) meeting = min(meeting, head);
            }
        }
        begin = end, end = tail;
        all_arcs += arcs;
    } while (arcs > 0 && arcs <= thin_arcs && all_arcs < MAX_WORK && level < bound &&
             meeting == NONE);

    uint task = walk->side.task_end;
    for (uint i = begin; i < end; i++) {
        const uint vertex = order[i];
        task = write_tasks(walk->tasks, task, vertex, walk->offsets[vertex],
                           walk->offsets[vertex + 1]);
    }
    const Stats stats = {
        .totals = {[FOUND] = end - begin,
                   [TASKS] = task - walk->side.task_end,
                   [ARCS] = arcs,
                   [INNER_ARCS] = all_arcs - arcs,
                   [PASSED] = begin - walk->side.end},
        .meeting = meeting,
        .reach = level,
    };
    *walk->stats = stats;
}
