# expect: barrier-divergence,barrier-divergence
# Every work-item reaches a barrier, but not the same one.
from common import build, q, zeros

prg = build("""
kernel void halves(global int *v) {
    int i = get_global_id(0);
    if (i & 1) { // FAULT
        v[i] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // FAULT
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE); // FAULT
        v[i] = 2;
    }
}""")
prg.halves(q, (16,), (16,), zeros(16))
