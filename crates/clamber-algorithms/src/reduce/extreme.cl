/* The smallest or largest element, and where it first occurs. */

/* Writes one Ranked per work-group to `winners`. */
KERNEL extreme_chunks(__global const T *restrict input, ulong count, ulong chunk,
                      __global ulong *winners) {
    __local Ranked scratch[GROUP];
    const Chunk own = own_chunk(count, chunk);
    /* A lane that sees nothing above rank 0 names its first slot, which may lie past the end.
     * That entry can only tie when all ranks are 0, and then element 0 beats it. */
    UV best_rank = 0, best_nth = 0;
    for (uint step = 0; step < own.steps; step++) {
        TV vectors[UNROLL];
        load_step(input, own, step, vectors);
        UNROLLED for (uint u = 0; u < UNROLL; u++) {
            const UV bits = AS_UV(vectors[u]), rank = RANK(bits);
            best_nth = rank > best_rank ? (UV)(step * UNROLL + u) : best_nth;
            best_rank = max(rank, best_rank);
        }
    }
    const BitLanes rank = {best_rank}, nth = {best_nth};
    Ranked best = RANKED_LAST;
    UNROLLED for (uint l = 0; l < WIDTH; l++)
        best = winner(best, ranked(rank.lane[l], vector_start(own, nth.lane[l]) + l));
    FOR_EACH_LEFTOVER(i, own) best = winner(best, ranked_at(input, i));
    best = clamber_group_reduce_winner(best, scratch);
    if (LOCAL_ID == 0) ((__global Ranked *)winners)[get_group_id(0)] = best;
}

/* Writes the winner's index, then its bits. If `input` is a piece that starts at `first` of an array,
 * `result` holds the winner of the earlier pieces. */
KERNEL extreme_finish(__global const T *restrict input, __global const ulong *restrict winners,
                      uint count, ulong first, __global ulong *result) {
    __local Ranked scratch[GROUP];
    Ranked best = RANKED_LAST;
    for (uint i = LOCAL_ID; i < count; i += GROUP)
        best = winner(best, ((__global const Ranked *)winners)[i]);
    best = clamber_group_reduce_winner(best, scratch);
    if (LOCAL_ID == 0) {
        const U earlier = first ? result[1] : 0;
        if (first == 0 || best.rank > (U)RANK(earlier)) {
            result[0] = first + best.index;
            result[1] = AS_U(input[best.index]);
        }
    }
}
