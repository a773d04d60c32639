#include <clamber/append.h>
#include <clamber/stop.h>

// One work-item wins each place, each gets a slot of its own, and all stop once the goal is found.
kernel void expand(global const int *offsets, global const int *targets, global const int *frontier,
                   int level, int goal, global int *distances, global int *next,
                   global uint *count, uint capacity, global uint *found) {
    int from = frontier[get_global_id(0)];
    for (int edge = offsets[from]; edge < offsets[from + 1] && !clamber_stopped(found); edge++) {
        int to = targets[edge];
        uint slot;
        if (atomic_cmpxchg(&distances[to], -1, level) != -1) continue;
        if (clamber_append(count, capacity, &slot)) next[slot] = to;
        if (to == goal) clamber_stop(found);
    }
}
