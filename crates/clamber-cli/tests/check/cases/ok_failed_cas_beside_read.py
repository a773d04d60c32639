# expect: clean
# The winner of a compare-and-swap reads the cell. The losers change nothing, so they only read.
from common import build, down, q, zeros

prg = build("""
kernel void elect(global int *leader, global int *out) {
    local int chosen;
    if (get_local_id(0) == 0) chosen = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_cmpxchg(leader, 0, get_global_id(0) + 1) == 0) out[0] = *leader;
    if (atomic_cmpxchg(&chosen, 0, get_global_id(0) + 1) == 0) out[1] = chosen;
}""")
leader, out = zeros(1), zeros(2)
prg.elect(q, (8,), (8,), leader, out)
assert down(out, 2)[0] == down(leader, 1)[0] != 0
assert down(out, 2)[1] != 0
