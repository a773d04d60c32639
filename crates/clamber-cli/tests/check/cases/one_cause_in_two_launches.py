# expect: out-of-bounds
# The second launch overruns the buffer in only one of the two places.
from common import build, q, zeros

prg = build("""
kernel void pairs(global int *v) {
    int i = 2 * get_global_id(0);
    v[i] = 1; // FAULT
    v[i + 1] = 2; // FAULT
}""")
pairs = prg.pairs
pairs(q, (8,), None, zeros(12))
pairs(q, (8,), None, zeros(15))
