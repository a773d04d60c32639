/* A pull: each vertex not yet reached looks for a neighbour that is, which can only be in the
 * frontier. A tile of vertices goes through three ever wider searches, each of which takes what the
 * one before left over. */

enum { SHORT_LISTS, LONG_LISTS };

/* Tries the hints of ITEMS vertices, GROUP apart. Skips those with `is_all`, and sets it for
 * those whose hints are their whole list. */
INLINE void parents_among_hints(const Walk *walk, uint vertex, uint *parents, bool *is_all) {
    typedef PASTE(uint, HINTS) Hints;
    uint hints[ITEMS][HINTS];
    UNROLLED for (uint k = 0; k < ITEMS; k++) {
        __global const Hints *stored =
            (__global const Hints *)walk->back_hints + vertex + k * GROUP;
        PASTE(vstore, HINTS)(is_all[k] ? (Hints)(NONE) : *stored, 0, hints[k]);
        is_all[k] = hints[k][HINTS - 1] == NONE;
        parents[k] = NONE;
    }
    UNROLLED for (uint h = 0; h < HINTS; h++) {
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint hint = hints[k][h];
            if (parents[k] == NONE && hint != NONE && has(walk->seen, hint)) parents[k] = hint;
        }
    }
}

/* A reached vertex among the aligned run of eight targets at `run`, within `first..end`. */
INLINE uint parent_in_run(const Walk *walk, uint run, uint first, uint end) {
    uint tails[8], parent = NONE;
    vstore8(((__global const uint8 *)walk->back_targets)[run / 8], 0, tails);
    UNROLLED for (uint i = 0; i < 8; i++)
        if (run + i - first < end - first && has(walk->seen, tails[i])) parent = tails[i];
    return parent;
}

/* One work-item for each of `count` lists tries its first PULL_RUNS runs. */
INLINE void scan_short(const Walk *walk, uint base, __local const ushort *lists, uint count,
                       __local uint *parents, __local ushort *longer, __local uint *longer_count) {
    for (uint i = LOCAL_ID; i < count; i += GROUP) {
        const uint item = lists[i];
        const uint first = walk->back_offsets[base + item],
                   end = walk->back_offsets[base + item + 1];
        const uint limit = min(end, first / 8 * 8 + 8 * PULL_RUNS);
        uint parent = NONE;
        for (uint run = first / 8 * 8; run < limit && parent == NONE; run += 8)
            parent = parent_in_run(walk, run, first, end);
        parents[item] = parent;
        if (parent == NONE && limit < end) longer[atomic_inc(longer_count)] = item;
    }
}

/* Teams share the rest of each list. The fewer the lists, the larger the teams. */
INLINE void scan_long(const Walk *walk, uint base, __local const ushort *lists, uint count,
                      __local uint *parents) {
    const uint team = max((uint)GROUP >> (32 - clz(max(count, 1u) - 1)), (uint)PULL_TEAM);
    for (uint i = LOCAL_ID / team; i < count; i += GROUP / team) {
        const uint item = lists[i];
        const uint first = walk->back_offsets[base + item],
                   end = walk->back_offsets[base + item + 1];
        for (uint run = (first / 8 + PULL_RUNS + LOCAL_ID % team) * 8; run < end; run += 8 * team) {
            if (atomic_min(parents + item, parent_in_run(walk, run, first, end)) != NONE) break;
        }
    }
}

INLINE void pull(const Walk *walk, __local Shared *shared) {
    __local uint *parents = shared->words, *counts = shared->counters;
    __local ushort *short_lists = (__local ushort *)(parents + TILE),
                   *long_lists = short_lists + TILE;
    bool has_met = false;
    clear_counters(shared);
    for (uint tile = get_group_id(0); tile < walk->words / (TILE / 32) && !has_met;
         tile += get_num_groups(0)) {
        const uint base = tile * TILE;
        uint found[ITEMS], amounts[TOTALS] = {0};
        bool is_all[ITEMS];
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint vertex = base + k * GROUP + LOCAL_ID;
            is_all[k] = has(walk->seen, vertex) | has(walk->back_empty, vertex);
        }
        parents_among_hints(walk, base + LOCAL_ID, found, is_all);
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint item = k * GROUP + LOCAL_ID;
            parents[item] = found[k];
            if (found[k] == NONE && !is_all[k])
                short_lists[atomic_inc(counts + SHORT_LISTS)] = item;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        scan_short(walk, base, short_lists, counts[SHORT_LISTS], parents, long_lists,
                   counts + LONG_LISTS);
        barrier(CLK_LOCAL_MEM_FENCE);
        scan_long(walk, base, long_lists, counts[LONG_LISTS], parents);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (LOCAL_ID < 2) counts[LOCAL_ID] = 0;
        if (LOCAL_ID < TILE / 32) {
            uint bits = walk->seen[base / 32 + LOCAL_ID];
            /* Each work-item starts at another bit, and so in another bank. */
            for (uint i = 0; i < 32; i++) {
                const uint bit = (LOCAL_ID + i) % 32;
                bits |= (uint)(parents[LOCAL_ID * 32 + bit] != NONE) << bit;
            }
            walk->next_seen[base / 32 + LOCAL_ID] = bits;
        }
        UNROLLED for (uint k = 0; k < ITEMS; k++) {
            const uint item = k * GROUP + LOCAL_ID, parent = parents[item];
            found[k] = parent == NONE ? NONE : base + item;
            if (parent == NONE) continue;
            walk->distances[base + item] = walk->side.level + 1;
            walk->parents[base + item] = parent;
        }
        has_met = enqueue(walk, found, amounts, shared);
    }
}
