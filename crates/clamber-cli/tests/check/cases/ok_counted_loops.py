# expect: clean --loop-timeout 0.000001
# Loops that count to a fixed bound must run to their end, however they are spelt.
import numpy as np

from common import build, down, q, up, zeros

prg = build("""
#define STEP x = x * 1664525u + v[x >> 22] + 1; turns++;
kernel void count(global const uint *v, global const int *ends, global uint *o, int n) {
    uint x = 1, turns = 0;
    int i = 0, left = n;
    do { STEP } while (++i < n);
    while (left--) { STEP }
    for (i = 0; i != n; i++) { STEP }
    for (i = 0;;) { if (i >= n) break; STEP i++; }
    i = 0;
    while (true) { STEP if (++i == n) { break; } }
    for (i = 0; x != 0xdeadbeef && n > i; i = i + 1) { STEP }
    left = n;
    while (left-- > 0) { STEP if (x & 1) continue; x++; }
    for (i = 0; i < ends[0]; i++) { STEP }
    i = 0;
    while (!(i >= 2 * n || x == 0xdeadbeef)) { STEP i += 2; }
    for (global const int *p = ends; p != ends + n; p++) { STEP }
    o[0] = turns; o[1] = x;
}""")
n = 20_000
o = zeros(2, np.uint32)
ends = up(np.full(n, n, np.int32))
prg.count(q, (1,), None, zeros(1024, np.uint32), ends, o, np.int32(n))
assert down(o, 2, np.uint32)[0] == 10 * n
