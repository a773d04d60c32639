# expect: clean
# Events that are shared, listed twice, passed to helpers and used again, and many copies at once.
import numpy as np

from common import build, down, iota, q, zeros

prg = build("""
#define LOAD(name) kernel void name(global const int *v, global int *out, int n)
event_t fetch(local int *to, global const int *from) { return async_work_group_copy(to, from, 8, 0); }
void await(int n, event_t *events) { wait_group_events(n, events); }
LOAD(listed_twice) {
    local int t[2][8];
    event_t events[3];
    events[0] = fetch(t[0], v);
    events[1] = async_work_group_copy(t[1], v, 8, events[0]);
    await(0, events + 2);
    await(n + 1, events);
    out[get_local_id(0)] = t[1][7 - get_local_id(0)];
}
LOAD(rows) {
    local int t[64][8];
    event_t e = 0;
    for (int turn = 0; turn < 2; turn++) {
        for (int row = 0; row < 64; row++) e = async_work_group_copy(t[row], v, 8, e);
        wait_group_events(1, &e);
    }
    out[get_local_id(0)] = t[63][7 - get_local_id(0)];
}""")
for kernel in prg.all_kernels():
    o = zeros(8)
    kernel(q, (8,), (8,), iota(8), o, np.int32(1))
    assert (down(o, 8) == np.arange(8)[::-1]).all()
