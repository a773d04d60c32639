# expect: barrier-divergence
# mentions: give `wait_group_events` different arguments
# Half of the group waits for one copy first, and half for the other.
from common import build, iota, q, zeros

prg = build("""
kernel void load(global const int *v, global int *out) {
    local int a[8], b[8];
    const int i = get_local_id(0);
    event_t events[2];
    events[0] = async_work_group_copy(a, v, 8, 0);
    events[1] = async_work_group_copy(b, v, 8, 0);
    for (int k = 0; k < 2; k++) wait_group_events(1, events + (i + k) % 2); // FAULT
    out[i] = a[i] + b[i];
}""")
prg.load(q, (8,), (8,), iota(8), zeros(8))
