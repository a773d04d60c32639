# expect: barrier-divergence,data-race*
# mentions: give `barrier` different arguments
# The work-item that writes passes no fence flag to the barrier, and the others do.
from common import build, q, zeros

prg = build("""
kernel void spread(global int *out) {
    local int chosen;
    int i = get_local_id(0);
    if (i == 0) chosen = 9; // FAULT
    barrier(i == 0 ? 0 : CLK_LOCAL_MEM_FENCE); // FAULT
    out[i] = chosen;
}""")
prg.spread(q, (8,), (8,), zeros(8))
