# expect: clean
# A helper tests the pointer that it is passed as null.
from common import build, down, iota, q

prg = build("""
int halve(int n, int *rest) {
    if (rest) *rest = n % 2;
    return n / 2;
}
kernel void halves(global int *v) {
    v[get_global_id(0)] = halve(v[get_global_id(0)], 0);
}""")
v = iota(8)
prg.halves(q, (8,), None, v)
assert list(down(v, 8)) == [0, 0, 1, 1, 2, 2, 3, 3]
