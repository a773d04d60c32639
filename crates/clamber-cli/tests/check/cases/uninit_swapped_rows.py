# expect: uninitialized-read
# mentions: in `odd`
# Two rows take turns behind a pair of pointers, and the second never gets its first element.
from common import build, q, zeros

prg = build("""
kernel void paths(global int *out) {
    int even[4], odd[4], *last = even, *next = odd;
    for (int k = 0; k < 4; k++) last[k] = 1;
    for (int row = 0; row < 2; row++) {
        for (int k = 1; k < 4; k++) next[k] = last[k] + last[k - 1]; // FAULT
        int *old = last;
        last = next, next = old;
    }
    *out = last[3];
}""")
prg.paths(q, (1,), None, zeros(1))
