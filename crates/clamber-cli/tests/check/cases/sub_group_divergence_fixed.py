# expect: clean
# needs: INDEPENDENT_SUB_GROUPS
# Whole sub-groups take paths of their own, chosen by their id or by the work-items' ids.
import numpy as np

from common import build, down, q, zeros

prg = build(
    """
#define ID get_global_id(0)
#define LANE get_sub_group_local_id()
int count(void) { return sub_group_reduce_add(1); }
kernel void width(global int *out) { out[ID] = get_max_sub_group_size(); }
kernel void two_levels(global int *out) {
    local int sums[64];
    const int sum = sub_group_reduce_add((int)ID);
    if (LANE == 0) sums[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        const int all = sub_group_reduce_add(LANE < get_num_sub_groups() ? sums[LANE] : 0);
        if (LANE == 0) out[0] = all;
    }
}
kernel void trips(global int *out) {
    const int mine = ID / get_max_sub_group_size();
    if (mine == 1) return;
    for (int k = 0; k <= mine; k++) out[ID] += k % 2 ? count() : sub_group_all(1) * count();
}""",
    "-cl-std=CL3.0",
)


def run(name: str) -> np.ndarray:
    o = zeros(64)
    getattr(prg, name)(q, (64,), (64,), o)
    return down(o, 64)


ids = np.arange(64)
width = run("width")[0]
mine = ids // width
assert run("two_levels")[0] == ids.sum()
assert (run("trips") == np.where(mine == 1, 0, (mine + 1) * width)).all()
