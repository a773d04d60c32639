# expect: barrier-divergence,barrier-divergence,barrier-divergence,barrier-divergence,barrier-divergence,barrier-divergence
# needs: SUB_GROUPS
# mentions: only part of a sub-group reaches `sub_group_reduce_add`
from common import build, q, zeros

prg = build(
    """
#define LANE get_sub_group_local_id()
kernel void branch(global int *out) {
    if (LANE < 2) sub_group_barrier(CLK_LOCAL_MEM_FENCE); // FAULT
}
kernel void guard(global int *out) {
    if (get_global_id(0) >= 61) return;
    out[get_global_id(0)] = sub_group_reduce_add(1); // FAULT
}
int rank(int flag) { return sub_group_scan_exclusive_add(flag); }
kernel void trips(global int *out) {
    for (int k = LANE; k < 99; k += get_sub_group_size()) out[get_global_id(0)] += rank(k & 1); // FAULT
}
kernel void shortcut(global int *out) {
    out[get_global_id(0)] = LANE > 0 && sub_group_any(1); // FAULT
}
kernel void sources(global int *out) {
    out[get_global_id(0)] = sub_group_broadcast(7, LANE); // FAULT
}
kernel void whole_group(global int *out) {
    if (get_sub_group_id() == 0 && get_local_id(0) < 32) barrier(CLK_LOCAL_MEM_FENCE); // FAULT
}""",
    "-cl-std=CL3.0",
)
for kernel in prg.all_kernels():
    kernel(q, (64,), (64,), zeros(64))
