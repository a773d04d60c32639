# expect: data-race
# A copy out of local memory starts with no barrier after the writes to it.
from common import build, q, zeros

prg = build("""
kernel void emit(global int *out) {
    local int t[16];
    t[get_local_id(0)] = get_local_id(0) + 1; // FAULT
    event_t e = async_work_group_copy(out, t, 16, 0); // FAULT
    wait_group_events(1, &e);
}""")
prg.emit(q, (16,), (16,), zeros(16))
