# expect: data-race,data-race --strict --skip-checks api
# mentions: different components of one vector
# A compiler may store a whole vector for one component. That harms only another store to it.
import numpy as np

from common import build, down, q, up, zeros

prg = build("""
kernel void pairs(global int2 *v) {
    int i = get_global_id(0);
    if (i & 1) v[i / 2].y = i; // FAULT
    else v[i / 2].x = i; // FAULT
}
kernel void halves(global int4 *out) {
    local int4 t[8];
    int i = get_local_id(0);
    if (i < 8) t[i].xz = (int2)(1); // FAULT
    else t[i - 8].yw = (int2)(2); // FAULT
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = t[i / 2];
}
kernel void reads_others(global int4 *v, global const int *others) {
    int i = get_global_id(0);
    v[others[i]].w = v[i ^ 1].x + v[i ^ 2].y;
}
kernel void by_scalars(global int2 *v) { ((global int *)v)[get_global_id(0)] = 1; }""")
prg.pairs(q, (16,), (4,), zeros(16, np.int32))
prg.halves(q, (16,), (16,), zeros(64, np.int32))
v = up(np.ones(64, np.int32))
prg.reads_others(q, (16,), (4,), v, up(np.arange(16, dtype=np.int32)))
assert (down(v, (16, 4), np.int32) == [1, 1, 1, 2]).all()
prg.by_scalars(q, (16,), (4,), v)
