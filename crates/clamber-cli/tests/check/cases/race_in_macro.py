# expect: data-race+
# The finding shows the line as written, not as expanded.
from common import build, iota, q

prg = build("""
#define SWAP(a, b) do { int t = (a); (a) = (b); (b) = t; } while (0)
kernel void reverse(global int *v) {
    int i = get_global_id(0);
    SWAP(v[i], v[31 - i]); // FAULT
}""")
prg.reverse(q, (32,), (8,), iota(32))
