# expect: clean
# Casts at aligned offsets, and the ways to reach an address that is not aligned.
import numpy as np
import pyopencl as cl

from common import build, down, q, up, zeros

prg = build("""
typedef struct __attribute__((packed)) { char tag; int value; } Entry;
typedef int4 __attribute__((aligned(4))) loose4;
kernel void run(global const uchar *bytes, global int *out, local int4 *given, int one) {
    global const int *v = (global const int *)bytes;
    out[0] = ((global const int4 *)(v + 4 * one))->z;
    out[1] = vload4(0, v + one).w;
    out[2] = ((global const loose4 *)(v + one))[0].w;
    out[3] = ((global const Entry *)(bytes + 3 * one))->value;
    char odd[3] = {1, 2, 3};
    uchar scratch[32] = {0}, more[16];
    ((int4 *)scratch)[one] = *(int4 *)more = (int4)odd[one];
    out[4] = scratch[16] + more[4 * one];
    local uchar own[32] __attribute__((aligned(16)));
    ((local int4 *)own)[one] = given[one] = (int4)3;
    out[5] = own[16] + ((local uchar *)given)[20];
}""")
out, v = zeros(6), np.arange(16, dtype=np.int32)
prg.run(q, (1,), None, up(v.view(np.uint8)), out, cl.LocalMemory(32), np.int32(1))
assert list(down(out, 6)) == [6, 4, 4, 1, 4, 6]
