# expect: data-race
# needs: !defined(__NV_CL_C_VERSION)
# Two swizzles have lane y in common.
from common import build, q, zeros

prg = build("""
kernel void lanes(global int4 *v) {
    int i = get_global_id(0);
    if (i & 1) v[i / 2].xy = (int2)(1, 2); // FAULT
    else v[i / 2].yw = (int2)(3, 4); // FAULT
}""")
prg.lanes(q, (16,), (4,), zeros(32))
