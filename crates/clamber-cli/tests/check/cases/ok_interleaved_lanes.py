# expect: clean
# needs: !defined(__NV_CL_C_VERSION)
# The even and odd lanes of a vector interleave without meeting.
import numpy as np

from common import build, down, q, zeros

prg = build("""
kernel void lanes(global uchar8 *v) {
    int i = get_global_id(0);
    if (i & 1) v[i / 2].odd += (uchar4)(1);
    else v[i / 2].even = (uchar4)(2);
}""")
b = zeros(64, np.uint8)
prg.lanes(q, (16,), (4,), b)
assert (down(b, (32, 2), np.uint8) == [2, 1]).all()
