# expect: clean
# One pointer leads to several arrays, of which two never live at once and so may share their place.
from common import build, down, q, zeros

prg = build("""
kernel void paths(global int *out) {
    int even[4], odd[4], *last = even, *next = odd, *any;
    for (int k = 0; k < 4; k++) last[k] = 1;
    next[0] = 1;
    for (int row = 0; row < 2; row++) {
        for (int k = 1; k < 4; k++) next[k] = last[k] + last[k - 1];
        int *old = last;
        last = next, next = old;
        { int one[8]; any = one; any[*out & 7] = 1; *out += one[*out & 7]; }
        { int other[8]; any = other; any[*out & 7] = 2; *out += other[*out & 7]; }
    }
    *out += last[3];
}""")
out = zeros(1)
prg.paths(q, (1,), None, out)
assert down(out, 1)[0] == 10
