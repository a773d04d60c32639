# expect: clean
# A first value may name its variable without reading it, or read what it has already set.
from common import build, down, q, zeros

prg = build("""
int set(int *to) { return *to = 5; }
kernel void own(global int *out) {
    int size = sizeof size, twice = (twice = 3, 2 * twice), more = (set(&more), more + 2);
    int never = out[0] ? never : 8;
    vstore4((int4)(size, twice, more, never), 0, out);
}""")
out = zeros(4)
prg.own(q, (1,), None, out)
assert list(down(out, 4)) == [4, 6, 7, 8]
