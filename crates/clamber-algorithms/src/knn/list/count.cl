/* Counts the points within the limit, in the query's element of `rows`. */

typedef struct {
    __global uint *count;
    Entry worst;
} List;

#define LIST_STORAGE

INLINE void list_open(List *list, Output output, uint query) {
    list->count = output.rows + query;
    list->worst = entry_of(output.limit, NO_ROW);
}

INLINE void list_clear(List *list, Output output) { *list->count = 0; }
INLINE void list_resume(List *list) {}
INLINE void list_insert(List *list, Entry entry) { ++*list->count; }
INLINE void list_close(List *list, Output output, uint query) {}
