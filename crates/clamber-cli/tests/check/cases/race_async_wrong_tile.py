# expect: data-race
# Double buffering reads the tile that is being filled.
from common import build, iota, q, zeros

prg = build("""
kernel void stream(global const int *v, global int *out) {
    local int t[2][8];
    int me = get_local_id(0), sum = 0;
    event_t e = async_work_group_copy(t[0], v, 8, 0);
    for (int k = 0; k < 3; k++) {
        wait_group_events(1, &e);
        barrier(CLK_LOCAL_MEM_FENCE);
        e = async_work_group_copy(t[(k + 1) & 1], v + 8 * (k + 1), 8, 0);
        sum += t[(k + 1) & 1][7 - me]; // FAULT
    }
    wait_group_events(1, &e);
    out[me] = sum;
}""")
prg.stream(q, (8,), (8,), iota(32), zeros(8))
