# expect: out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds
# mentions: null pointer
# Pointers that are only ever null are used in each way.
from common import build, q, zeros

prg = build("""
typedef struct { int count; global int *items; } List;
kernel void number(global int *out) {
    const int i = get_global_id(0);
    global int *slot = 0;
    local int *tile = 0;
    List list = {4, 0};
    slot[i] = 1; // FAULT
    out[i] = tile[i]; // FAULT
    atomic_inc(slot); // FAULT
    out[i] += vload2(0, list.items).x; // FAULT
}""")
prg.number(q, (8,), None, zeros(8))
