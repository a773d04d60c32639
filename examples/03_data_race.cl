void store(global int *cell, int value) {
    *cell = value;
}
#pragma clang diagnostic warning "-Wincompatible-pointer-types" // Some compilers would refuse.
// Each work-item fills four cells with its number, and gets two things wrong.
kernel void spread(global long *out) {
    int id = get_global_id(0);
    for (int i = 0; i < 4; i++) {
        // Work-item 0 takes cells 0 to 3 and work-item 1 takes 1 to 4, so whichever runs last wins.
        // And `store` writes only half of a `long`.
        store(&out[id + i], id);
    }
}
