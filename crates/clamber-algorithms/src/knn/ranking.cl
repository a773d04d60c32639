/* Copies one query's `k` winners to the output, as far as they are within its limit. */
KERNEL ranking_take(__global const T *restrict scores, __global const ulong *restrict rows,
                    ulong start, OUTPUT_PARAMETERS) {
    const Output output = OUTPUT_FROM_PARAMETERS;
    const ulong rank = get_global_id(0);
    if (rank >= k) return;
    const bool exists = scores[rank] <= limit;
    found_rows[start + rank] = exists ? rows[rank] : NO_ROW;
    found_distances[start + rank] = exists ? output_value(output, scores[rank]) : FAR;
}
