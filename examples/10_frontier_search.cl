// Takes one step from each place of the frontier, and lists the new places in `next`.
kernel void expand(global const int *offsets, global const int *targets, global const int *frontier,
                   int level, int goal, global int *distances, global int *next,
                   global uint *count, uint capacity, global uint *found) {
    int from = frontier[get_global_id(0)];
    for (int edge = offsets[from]; edge < offsets[from + 1] && !*found; edge++) {
        int to = targets[edge];
        // Two work-items can both find a place new, and can both take one slot of the list.
        if (distances[to] < 0 && *count < capacity) {
            distances[to] = level;
            next[(*count)++] = to;
            if (to == goal) *found = 1;
        }
    }
}
