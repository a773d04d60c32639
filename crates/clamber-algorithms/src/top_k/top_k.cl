/* Top-k in one pass over the data: a random sample estimates a threshold that slightly more than k
 * elements reach, a prefilter keeps those, and only they are sorted. Elements are named by their
 * indices. */

/* The finaliser of SplitMix64. */
INLINE ulong splitmix(ulong x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ x >> 27) * 0x94d049bb133111ebul;
    return x ^ x >> 31;
}

/* Each work-group writes the best of `draws` random elements. Groups draw from disjoint residues
 * of the index, so their winners differ. */
KERNEL top_sample(__global const T *restrict input, ulong count, uint draws, ulong seed,
                  __global ulong *winners) {
    __local Ranked scratch[GROUP];
    const ulong groups = get_num_groups(0), group = get_group_id(0), rows = count / groups;
    Ranked best = RANKED_LAST;
    for (uint draw = LOCAL_ID; draw < draws; draw += GROUP) {
        const ulong row =
            mul_hi(splitmix(seed + (group * draws + draw) * 0x9e3779b97f4a7c15ul), rows);
        /* Rotating each row by a random amount keeps periodic data from favouring some groups. */
        const ulong column = (group + splitmix(row)) & (groups - 1);
        best = winner(best, ranked_at(input, row * groups + column));
    }
    best = clamber_group_reduce_winner(best, scratch);
    if (LOCAL_ID == 0) ((__global Ranked *)winners)[group] = best;
}

INLINE void keep_if_passing(Ranked entry, Ranked threshold, uint capacity, __global uint *found,
                            __global ulong *kept) {
    if (beats(threshold, entry)) return;
    const uint slot = atomic_inc(found);
    if (slot < capacity) ((__global Ranked *)kept)[slot] = entry;
    /* Stops the count from wrapping round. */
    else atomic_xchg(found, capacity + 1);
}

/* Keeps the elements that reach element `thresholds[nth]`. `found` starts as zero, and ends above
 * `capacity` if they did not fit. */
KERNEL top_prefilter(__global const T *restrict input, ulong count, ulong chunk,
                     __global const ulong *restrict thresholds, uint nth, uint capacity,
                     __global uint *found, __global ulong *kept) {
    const Chunk own = own_chunk(count, chunk);
    const Ranked threshold = ranked_at(input, thresholds[nth]);
    for (uint step = 0; step < own.steps; step++) {
        TV vectors[UNROLL];
        load_step(input, own, step, vectors);
        UV highest = 0;
        UNROLLED for (uint u = 0; u < UNROLL; u++) {
            const UV bits = AS_UV(vectors[u]);
            highest = max(highest, RANK(bits));
        }
        const ulong start = vector_start(own, (ulong)step * UNROLL);
        /* Past the threshold's own index, a tie is no longer enough. */
        if (!any(start > threshold.index ? highest > threshold.rank : highest >= threshold.rank))
            continue;
        UNROLLED for (uint u = 0; u < UNROLL; u++) {
            const UV bits = AS_UV(vectors[u]);
            const BitLanes ranks = {RANK(bits)};
            UNROLLED for (uint l = 0; l < WIDTH; l++)
                keep_if_passing(ranked(ranks.lane[l], start + u * GROUP * WIDTH + l), threshold,
                                capacity, found, kept);
        }
    }
    FOR_EACH_LEFTOVER(i, own)
        keep_if_passing(ranked_at(input, i), threshold, capacity, found, kept);
}

CLAMBER_DEFINE_GROUP_REDUCE(places, uint8, CLAMBER_ADD_)

/* Writes the best k of a short list in order, by counting the entries that beat each one. The list
 * has `capacity` entries, or `*found` if that is given and smaller. */
KERNEL top_place(__global const T *restrict input, __global const ulong *restrict list,
                 uint capacity, __global const uint *restrict found, uint k, __global T *values,
                 __global ulong *indices) {
    __local uint8 scratch[GROUP];
    __global const Ranked *entries = (__global const Ranked *)list;
    const uint count = found ? min(*found, capacity) : capacity;
    /* Eight entries share each reading of the list. */
    for (uint first = get_group_id(0) * 8; first < count; first += get_num_groups(0) * 8) {
        Ranked own[8];
        UNROLLED for (uint e = 0; e < 8; e++) own[e] = entries[min(first + e, count - 1)];
        union { uint8 all; uint lane[8]; } places = {(uint8)0};
        _Pragma("unroll 4") for (uint other = LOCAL_ID; other < count; other += GROUP) {
            const Ranked rival = entries[other];
            UNROLLED for (uint e = 0; e < 8; e++) places.lane[e] += beats(rival, own[e]);
        }
        places.all = clamber_group_reduce_places(places.all, scratch);
        UNROLLED for (uint e = 0; e < 8; e++) {
            if (LOCAL_ID != e % GROUP || first + e >= count || places.lane[e] >= k) continue;
            values[places.lane[e]] = input[own[e].index];
            indices[places.lane[e]] = own[e].index;
        }
    }
}

/* Longer lists go through the radix sort. The next three kernels take one work-item per entry. */

/* The indices in `list`, or of all elements if there is no list. */
KERNEL top_indices(__global const ulong *restrict list, ulong count, __global ulong *indices) {
    const ulong i = get_global_id(0);
    if (i < count) indices[i] = list ? ((__global const Ranked *)list)[i].index : i;
}

KERNEL top_keys(__global const T *restrict input, __global const ulong *restrict indices,
                ulong count, __global U *keys) {
    const ulong i = get_global_id(0);
    if (i < count) keys[i] = ~ranked_at(input, indices[i]).rank;
}

KERNEL top_take(__global const T *restrict input, __global const ulong *restrict order, ulong k,
                __global T *values, __global ulong *indices) {
    const ulong i = get_global_id(0);
    if (i >= k) return;
    values[i] = input[order[i]];
    indices[i] = order[i];
}
