# expect: barrier-divergence,barrier-divergence,data-race
# needs: defined(__opencl_c_work_group_collective_functions)
# mentions: only part of a work-group reaches `work_group_reduce_add`
from common import build, q, zeros

prg = build(
    """
#define ID get_local_id(0)
kernel void guard(global int *out) {
    if (ID < 30) out[ID] = work_group_reduce_add(1); // FAULT
}
kernel void sources(global int *out) {
    out[ID] = work_group_broadcast(7, ID / 2); // FAULT
}
kernel void no_fence(global int *out) {
    local int t[32];
    t[ID] = ID;
    const int rank = work_group_scan_exclusive_add(1);
    out[ID] = t[31 - rank]; // FAULT
}""",
    "-cl-std=CL3.0",
)
for kernel in prg.all_kernels():
    kernel(q, (32,), (32,), zeros(32))
