/* A push: the frontier's arcs are shared evenly among the work-items, which claim their heads. */

/* The first of `GROUP` ascending `ends` that is above `index`. */
INLINE uint owner_of(__local const uint *ends, uint index) {
    uint owner = 0;
    UNROLLED for (uint half_way = GROUP / 2; half_way > 0; half_way /= 2)
        if (ends[owner + half_way - 1] <= index) owner += half_way;
    return owner;
}

INLINE void push(const Walk *walk, __local Shared *shared) {
    __local uint *scratch = shared->words, *ends = scratch + GROUP;
    __local uint *tails = ends + GROUP, *shifts = tails + GROUP;
    const uint segments = segment_count(walk->side), groups = get_num_groups(0);
    /* Segments are assigned round-robin, since the long ones come together. Where there are
     * plenty, a run of neighbours goes to each group, and shares cache lines. */
    const uint run = segments / groups >= 32 ? 8 : 1;
    const uint mine = LOCAL_ID / run * run * groups + LOCAL_ID % run;
    bool has_met = false;
    clear_counters(shared);
    for (uint base = get_group_id(0) * run; base < segments && !has_met; base += GROUP * groups) {
        Segment segment = {NONE, 0, 0};
        if (base + mine < segments) segment = segment_at(walk, base + mine);
        uint arcs;
        const uint length = segment.end - segment.first;
        const uint before = clamber_group_scan_exclusive_add_uint(length, &arcs, scratch);
        ends[LOCAL_ID] = before + length;
        tails[LOCAL_ID] = segment.vertex;
        shifts[LOCAL_ID] = segment.first - before;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint done = 0; done < arcs && !has_met; done += TILE) {
            uint found[ITEMS], owners[ITEMS], amounts[TOTALS] = {0};
            UNROLLED for (uint k = 0; k < ITEMS; k++) {
                const uint index = done + k * GROUP + LOCAL_ID;
                owners[k] = index < arcs ? owner_of(ends, index) : 0;
                found[k] = index < arcs ? walk->targets[shifts[owners[k]] + index] : NONE;
            }
            UNROLLED for (uint k = 0; k < ITEMS; k++)
                if (found[k] != NONE && seems_claimed(walk->seen, found[k])) found[k] = NONE;
            UNROLLED for (uint k = 0; k < ITEMS; k++)
                if (found[k] != NONE && !claim(walk->seen, found[k])) found[k] = NONE;
            UNROLLED for (uint k = 0; k < ITEMS; k++) {
                if (found[k] == NONE) continue;
                walk->distances[found[k]] = walk->side.level + 1;
                walk->parents[found[k]] = tails[owners[k]];
            }
            has_met = enqueue(walk, found, amounts, shared);
        }
    }
}
