# expect: data-race
# mentions: the earlier access is in this call of
# The two sides of a race are in helpers, each of which has an innocent call too.
from common import build, q, zeros

prg = build("""
int get(local int *p, int i) { return p[i]; }
void put(local int *p, int i, int x) { p[i] = x; }
kernel void shift(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    put(tile, i, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = get(tile, (i + 1) % 16); // FAULT
    put(tile, i, next); // FAULT
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = get(tile, i);
}""")
prg.shift(q, (16,), (16,), zeros(16))
