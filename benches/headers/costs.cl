// Every work-item contends for the one word `*cell`. `spare` has a word for each work-item.

#include <clamber/append.h>
#include <clamber/argmin.h>
#include <clamber/atomic.h>
#include <clamber/group.h>
#include <clamber/lock.h>
#include <clamber/stop.h>

#define ID ((uint)get_global_id(0))

kernel void append(global uint *cell, global uint *spare) {
    uint slot;
    if (clamber_append(cell, get_global_size(0), &slot)) spare[slot] = ID;
}

kernel void stop(global uint *cell, global uint *spare) {
    if (clamber_stop(spare)) atomic_inc(cell);
}

kernel void maximum(global float *cell, global uint *spare) {
    clamber_atomic_max_float(cell, ID + 1);
}

kernel void argmin(global ulong *cell, global uint *spare) {
    clamber_atomic_argmin_uint(cell, get_global_size(0) - 1 - ID, ID + 1);
}

kernel void add(global float *cell, global uint *spare) {
    clamber_atomic_add_float(cell, 1);
}

kernel void reduce_and_add(global float *cell, global uint *spare) {
    local float scratch[GROUP];
    const float sum = clamber_group_reduce_add_float(1, scratch);
    if (get_local_id(0) == 0) clamber_atomic_add_float(cell, sum);
}

// What is usually written for a float sum, for comparison.
kernel void compare_and_swap(volatile global float *cell, global uint *spare) {
    uint seen = as_uint(*cell), guess;
    do {
        guess = seen;
        seen = atomic_cmpxchg((volatile global uint *)cell, guess, as_uint(as_float(guess) + 1));
    } while (seen != guess);
}

kernel void critical(volatile global uint *cell, global uint *spare) {
    CLAMBER_CRITICAL(spare) *cell += 1;
}
