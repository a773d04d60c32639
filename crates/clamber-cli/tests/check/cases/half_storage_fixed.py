# expect: clean
# The last aligned triple needs no fourth lane, and each suffix rounds its own way.
import numpy as np

from common import build, down, q, up, zeros

prg = build("""
kernel void round_both_ways(global const half *v, global half *out) {
    const int i = get_global_id(0);
    const float3 x = vloada_half3(i, v) + 0x1p-12f;
    vstore_half3_rtn(x, i, out);
    vstorea_half2_rtp(x.xz, i, out + 24);
}""")
o = zeros(40, np.float16)
prg.round_both_ways(q, (8,), (8,), up(np.ones(31, np.float16)), o)
assert (down(o, 40, np.float16) == [1] * 24 + [1 + 2**-10] * 16).all()
