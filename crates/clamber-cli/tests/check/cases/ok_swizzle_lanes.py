# expect: clean
# needs: !defined(__NV_CL_C_VERSION)
# Different work-items write different components of one vector with a compiler that does not widen the stores.
import numpy as np

from common import build, down, q, up

prg = build("""
kernel void lanes(global int4 *v) {
    int i = get_global_id(0), e = i / 4;
    switch (i % 4) {
        case 0: v[e].x = i; break;
        case 1: v[e].y = i; break;
        case 2: v[e].z = i; break;
        default: v[e].w = i;
    }
}""")
b = up(np.full(64, -1, np.int32))
prg.lanes(q, (64,), (16,), b)
assert (down(b, 64, np.int32) == np.arange(64)).all()
