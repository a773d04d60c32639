/* The k nearest so far, sorted in a GPU's registers; CAPACITY is a multiple of 4.
 * The list takes the last k places, so its worst entry is always in the same one. */

typedef struct {
    Entry others[CAPACITY - 1];
    Entry worst;
} List;

#define LIST_STORAGE
#define list_open(list, output, query)

INLINE void list_clear(List *list, Output output) {
    UNROLLED for (uint i = 0; i < CAPACITY - 1; i++)
        list->others[i] = entry_of(i + output.k < CAPACITY ? -1 : output.limit, NO_ROW);
    list->worst = entry_of(output.limit, NO_ROW);
}

/* Each place keeps the nearer of its own entry and the one handed up, and hands up the other. */
INLINE void list_insert(List *list, Entry entry) {
    UNROLLED for (uint i = 0; i < CAPACITY - 1; i++) {
        const Entry held = list->others[i];
        const bool swaps = nearer(entry, held);
        list->others[i] = entry_of(min(entry.score, held.score), swaps ? entry.row : held.row);
        entry = entry_of(max(entry.score, held.score), swaps ? held.row : entry.row);
    }
    list->worst = entry;
}

INLINE void list_close(List *list, Output output, uint query) {
    const ulong start = (ulong)query * output.k;
    UNROLLED for (uint four = 0; four < CAPACITY; four += 4) {
        union { PASTE(T, 4) all; T lane[4]; } distances;
        union { uint4 all; uint lane[4]; } rows;
        UNROLLED for (uint l = 0; l < 4; l++) {
            const Entry entry = four + l + 1 < CAPACITY ? list->others[four + l] : list->worst;
            const int rank = four + l + output.k - CAPACITY;
            distances.lane[l] = output_value(output, fabs(entry.score));
            rows.lane[l] = entry.row;
            if (output.k == CAPACITY || rank < 0) continue;
            output.distances[start + rank] = distances.lane[l];
            output.rows[start + rank] = entry.row;
        }
        /* On a GPU a vector store costs no more than a scalar one. */
        if (output.k != CAPACITY) continue;
        *(__global PASTE(T, 4) *)(output.distances + start + four) = distances.all;
        *(__global uint4 *)(output.rows + start + four) = rows.all;
    }
}
