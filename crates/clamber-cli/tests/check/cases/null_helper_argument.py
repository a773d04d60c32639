# expect: out-of-bounds
# mentions: null pointer
# A helper is passed null for an output that it always writes.
from common import build, down, iota, q

prg = build("""
int halve(int n, int *rest) {
    *rest = n % 2; // FAULT
    return n / 2;
}
kernel void halves(global int *v) {
    v[get_global_id(0)] = halve(v[get_global_id(0)], 0);
}""")
v = iota(8)
prg.halves(q, (8,), None, v)
assert list(down(v, 8)) == [0, 0, 1, 1, 2, 2, 3, 3]
