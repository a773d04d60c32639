# expect: data-race,data-race,data-race --strict --skip-checks api
# mentions: the other may write its old value back
# A subscript names a component too, and a compiler may store the whole vector for it.
import numpy as np

from common import build, down, q, up, zeros

prg = build("""
kernel void triples(global int3 *v) {
    int i = get_global_id(0);
    v[i / 3][i % 3] = i; // FAULT
}
kernel void ends(global int4 *out) {
    local int4 t[8];
    int i = get_local_id(0);
    if (i < 8) t[i][3] = 1; // FAULT
    else t[i - 8].x = 2; // FAULT
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i].xw = t[i / 2].xw;
}
typedef struct __attribute__((packed)) { char tag; int4 lanes; } Tagged;
kernel void packed(global Tagged *v) {
    int i = get_global_id(0);
    v[i / 4].lanes[i % 4] = i; // FAULT
}
kernel void packed_one_each(global Tagged *v, global const int *others) {
    int i = get_global_id(0);
    v[others[i]].lanes[i % 4] = i;
    v[others[i ^ 1]].tag = 1;
}
kernel void one_each(global int3 *v, global const int *others) {
    int i = get_global_id(0);
    for (int j = 1; j < 3; j++) v[others[i]][j] = v[i ^ 1][0] + j;
}""")
prg.triples(q, (12,), (4,), zeros(16, np.int32))
prg.ends(q, (16,), (16,), zeros(64, np.int32))
prg.packed(q, (16,), (4,), zeros(17, np.int32))
order = up(np.arange(16, dtype=np.int32))
prg.packed_one_each(q, (16,), (4,), zeros(68, np.int32), order)
v = up(np.ones(64, np.int32))
prg.one_each(q, (16,), (4,), v, order)
assert (down(v, (16, 4), np.int32)[:, :3] == [1, 2, 3]).all()
