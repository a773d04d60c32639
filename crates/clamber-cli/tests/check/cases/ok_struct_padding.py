# expect: clean
# The padding of a struct that is made in private memory is stored as zeros, and that of a copy is kept.
import numpy as np
import pyopencl as cl

from common import build, dev, down, q, up, zeros

prg = build("""
typedef struct { char tag; int value; short rest; } Item;
__attribute__((noinline)) int soil(int n) {
    volatile int junk[64];
    for (int i = 0; i < 64; i++) junk[i] = -1;
    return junk[n];
}
__attribute__((noinline)) void fill(global Item *out, global const Item *in, int i) {
    Item bare, listed = {1, i, 2}, pair[2], copy = in[0];
    bare.tag = 1, bare.value = i, bare.rest = 2;
    pair[i % 2].tag = 1, pair[i % 2].value = i, pair[i % 2].rest = 2;
    out[0] = bare;
    out[1] = listed;
    out[2] = (Item){1, i, 2};
    out[3] = pair[i % 2];
    out[4] = copy;
}
kernel void make(global Item *out, global const Item *in) {
    const int i = get_global_id(0);
    fill(out + 5 * i, in, i + 1 + soil(i));
}""")
out = zeros(4 * 5 * 3)
prg.make(q, (4,), None, out, up(np.int32([0x7701, 5, 0x77770002])))
for i, items in enumerate(down(out, (4, 5, 3)).tolist()):
    assert items[:4] == [[1, i, 2]] * 4, items
    # NVIDIA copies a struct field by field.
    assert items[4] == [0x7701, 5, 0x77770002] or dev.type & cl.device_type.GPU, items
