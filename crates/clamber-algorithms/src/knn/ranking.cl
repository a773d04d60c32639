/* Copies one query's `k` winners to the output from `start` on. */
KERNEL ranking_take(__global const T *restrict scores, __global const ulong *restrict rows, uint k,
                    ulong start, __global uint *found_rows, __global T *found_distances) {
    const ulong rank = get_global_id(0);
    if (rank >= k) return;
    const bool exists = !isnan(scores[rank]);
    found_rows[start + rank] = exists ? rows[rank] : NO_ROW;
    found_distances[start + rank] = exists ? distance_of(scores[rank]) : FAR;
}
