# expect: data-race
# The destination of an async copy is read before waiting for the copy.
import numpy as np

from common import build, down, q, up

prg = build("""
kernel void stage(global const int *v, global int *out) {
    local int t[32];
    event_t e = async_work_group_copy(t, v + 32 * get_group_id(0), 32, 0);
    out[get_global_id(0)] = t[31 - get_local_id(0)]; // FAULT
    wait_group_events(1, &e);
}""")
v = np.arange(64, dtype=np.int32)
o = up(np.zeros(64, np.int32))
prg.stage(q, (64,), (32,), up(v), o)
got = down(o, 64, np.int32)
