# expect: clean
# needs: SUB_GROUPS
# Sub-groups exchange within themselves, and across the group only past a full barrier.
import numpy as np

from common import build, down, q, zeros

prg = build(
    """
#define ME (get_local_id(0) + get_local_size(0) * get_local_id(1))
int swapped(local int *t, int value) {
    t[ME] = value;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    value = t[ME ^ 1];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
kernel void mirror(global int *out) {
    local int t[64];
    int value = ME;
    for (int turn = 0; turn < 3; turn++) value = swapped(t, value);
    out[ME] = value;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    t[ME] = out[ME ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[64 + ME] = t[63 - ME];
}
kernel void total(global int *out) {
    local int sums[64];
    const int sum = sub_group_reduce_add((int)ME);
    if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    int part = 0;
    for (uint k = get_sub_group_local_id(); k < get_num_sub_groups(); k += get_sub_group_size())
        part += sums[k];
    out[ME] = sub_group_broadcast(sub_group_scan_inclusive_add(part), get_sub_group_size() - 1);
}
// The others' own state repeats while one lane counts on.
kernel void patient(global int *out) {
    int left = get_sub_group_local_id() ? 0 : 5000, turns = 0;
    while (sub_group_any(left != 0)) left -= left != 0, turns++;
    out[ME] = turns;
}""",
    "-cl-std=CL3.0",
)
o = zeros(128)
prg.mirror(q, (16, 4), (16, 4), o)
assert (down(o, 128)[64:] == np.arange(64)[::-1]).all()
prg.total(q, (16, 4), (16, 4), o)
assert (down(o, 64) == 2016).all()
prg.patient(q, (16, 4), (16, 4), o)
assert (down(o, 64) == 5000).all()
