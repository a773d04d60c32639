/* A push: each work-item follows runs of the frontier's segments, and claims their heads. */

INLINE void push(const Walk *walk, __local Shared *shared) {
    const uint segments = segment_count(walk->side), groups = get_num_groups(0);
    const uint run = clamp(segments / groups / 8, 1u, 64u);
    uint count = 0;
    for (uint base = get_group_id(0) * run; base < segments && !has_met(walk);
         base += groups * run) {
        for (uint i = base; i < min(base + run, segments); i++) {
            const Segment segment = segment_at(walk, i);
            for (uint arc = segment.first; arc < segment.end; arc++) {
                const uint head = walk->targets[arc];
                if (seems_claimed(walk->seen, head) || !claim(walk->seen, head)) continue;
                walk->distances[head] = walk->side.level + 1;
                walk->parents[head] = segment.vertex;
                shared->found[count++] = head;
                if (count == TILE || meets(walk, head)) {
                    enqueue(walk, shared->found, count);
                    count = 0;
                }
            }
        }
    }
    enqueue(walk, shared->found, count);
}
