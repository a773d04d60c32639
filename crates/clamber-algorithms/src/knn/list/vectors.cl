/* The k nearest so far, sorted in CAPACITY lanes of a CPU's vector registers, with no branches.
 * The list takes the last k lanes, so its worst entry is always in the same place. */

#define VECTORS (CAPACITY / WIDTH)
#define ROWV PASTE(uint, WIDTH)
#define ROW_MASK PASTE(convert_int, WIDTH)

/* `vector` moved up a lane, with the last lane of `previous` in front. */
#if WIDTH == 8
#define LAST(vector) (vector).s7
#define SHIFTED(V, previous, vector) (V)(LAST(previous), (vector).s012, (vector).s3456)
#else
#define LAST(vector) (vector).sf
#define SHIFTED(V, previous, vector)                                                               \
    (V)(LAST(previous), (vector).s012, (vector).s3456, (vector).s789abcde)
#endif

typedef struct {
    TV scores[VECTORS];
    ROWV rows[VECTORS];
    Entry worst;
} List;

#define LIST_STORAGE
#define list_open(list, output, query)

INLINE void list_clear(List *list, Output output) {
    UNROLLED for (uint v = 0; v < VECTORS; v++) {
        Lanes scores;
        UNROLLED for (uint l = 0; l < WIDTH; l++)
            scores.lane[l] = v * WIDTH + l + output.k < CAPACITY ? -1 : output.limit;
        list->scores[v] = scores.all;
        list->rows[v] = NO_ROW;
    }
    list->worst = entry_of(output.limit, NO_ROW);
}

INLINE void list_insert(List *list, Entry entry) {
    TV previous_scores = -1;
    ROWV previous_rows = 0;
    PASTE(int, WIDTH) previous_moves = 0;
    UNROLLED for (uint v = 0; v < VECTORS; v++) {
        const TV scores = list->scores[v];
        const ROWV rows = list->rows[v];
        const PASTE(int, WIDTH) moves = ROW_MASK(entry.score < scores) |
                                        (ROW_MASK(entry.score == scores) & (entry.row < rows));
        const ROWV arriving = SHIFTED(PASTE(int, WIDTH), previous_moves, moves) != 0
                                  ? SHIFTED(ROWV, previous_rows, rows)
                                  : (ROWV)entry.row;
        list->rows[v] = moves != 0 ? arriving : rows;
        list->scores[v] = min(scores, max(SHIFTED(TV, previous_scores, scores), (TV)entry.score));
        previous_scores = scores;
        previous_rows = rows;
        previous_moves = moves;
    }
    list->worst = entry_of(LAST(list->scores[VECTORS - 1]), LAST(list->rows[VECTORS - 1]));
}

INLINE void list_close(List *list, Output output, uint query) {
    const ulong start = (ulong)query * output.k;
    UNROLLED for (uint v = 0; v < VECTORS; v++) {
        Lanes distances = {list->scores[v]};
        if (!WIDE && !output.keeps_scores) distances.all = sqrt(max(distances.all, (TV)0));
        const union { ROWV all; uint lane[WIDTH]; } rows = {list->rows[v]};
        if (output.k == CAPACITY) {
            ((__global TV *)(output.distances + start))[v] = distances.all;
            ((__global ROWV *)(output.rows + start))[v] = rows.all;
            continue;
        }
        UNROLLED for (uint l = 0; l < WIDTH; l++) {
            const int rank = v * WIDTH + l + output.k - CAPACITY;
            if (rank < 0) continue;
            output.distances[start + rank] = distances.lane[l];
            output.rows[start + rank] = rows.lane[l];
        }
    }
}
