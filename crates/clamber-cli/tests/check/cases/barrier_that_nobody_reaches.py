# expect: data-race
# A barrier in a branch that no work-item takes orders nothing.
from common import build, q, zeros

prg = build("""
kernel void shift(global const int *wanted, global int *out) {
    local int tile[8];
    const int i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // FAULT
    if (wanted[i]) barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[(i + 1) % 8]; // FAULT
}""")
prg.shift(q, (8,), (8,), zeros(8), zeros(8))
