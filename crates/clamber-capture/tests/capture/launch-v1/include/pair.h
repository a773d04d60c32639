typedef struct { short low; int high; } Pair;
