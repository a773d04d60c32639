# expect: uninitialized-read,uninitialized-read,uninitialized-read,use-after-release,out-of-bounds
# mentions: wait for an event that no copy returned
# Waits for an event that is null, never set, set for only some copies or released, and past a list.
import numpy as np

from common import build, iota, q, zeros

prg = build("""
#define LOAD(name) kernel void name(global const int *v, global int *out, int n)
LOAD(null) {
    event_t e = 0;
    wait_group_events(1, &e); // FAULT
}
LOAD(dropped) {
    local int t[8];
    event_t e;
    async_work_group_copy(t, v, 8, 0);
    wait_group_events(1, &e); // FAULT
    out[get_local_id(0)] = t[7 - get_local_id(0)];
}
LOAD(partly_set) {
    local int t[2][8];
    event_t events[2];
    for (int k = 0; k < n; k++) events[k] = async_work_group_copy(t[k], v, 8, 0);
    wait_group_events(2, events); // FAULT
}
LOAD(twice) {
    local int t[8];
    event_t e = async_work_group_copy(t, v, 8, 0);
    wait_group_events(1, &e);
    wait_group_events(1, &e); // FAULT
}
LOAD(too_many) {
    local int t[8];
    event_t e = async_work_group_copy(t, v, 8, 0);
    wait_group_events(n + 1, &e); // FAULT
    out[get_local_id(0)] = t[7 - get_local_id(0)];
}""")
for kernel in prg.all_kernels():
    kernel(q, (8,), (8,), iota(8), zeros(8), np.int32(1))
