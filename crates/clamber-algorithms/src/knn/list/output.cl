/* Where a search puts what it finds. One of the files beside this one follows, and defines List:
 *
 *   LIST_STORAGE                      declarations at the top of the kernel
 *   list_open(&list, output, query)   binds the list to a query
 *   list_clear(&list, output)         empties it
 *   list_resume(&list)                or takes up what an earlier launch left in the output
 *   list_insert(&list, entry)         for an entry nearer than list.worst
 *   list_close(&list, output, query)  writes rows and distances, nearest first
 *
 * An empty place holds the score `limit` and NO_ROW, so that any point within the limit beats it. */

typedef struct {
    __global uint *rows;
    __global T *distances;
    __global const ulong *offsets; /* each query's range; null if all have k places */
    uint k;
    T limit;
    uint keeps_scores; /* in place of distances */
} Output;

#define OUTPUT_PARAMETERS                                                                          \
    __global uint *found_rows, __global T *found_distances, __global const ulong *offsets, uint k, \
        T limit, uint keeps_scores
#define OUTPUT_FROM_PARAMETERS {found_rows, found_distances, offsets, k, limit, keeps_scores}

INLINE T output_value(Output output, T score) {
    return output.keeps_scores ? score : distance_of(score);
}
