# expect: data-race,data-race,data-race
# needs: SUB_GROUPS
# mentions: different sub-groups of work-group
# advises: `sub_group_barrier` orders only
# A sub-group barrier between sub-groups, one with the wrong flag, and none at all.
from common import build, q, zeros

prg = build(
    """
#define ME (get_local_id(0) + get_local_size(0) * get_local_id(1))
kernel void across(global int *out) {
    local int t[64];
    t[ME] = ME;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[ME] = t[63 - ME]; // FAULT
}
kernel void unfenced(global int *out) {
    out[ME] = ME;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[64 + ME] = out[ME ^ 1]; // FAULT
}
kernel void overwritten(global int *out) {
    local int t[64];
    t[ME] = ME;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    const int next = t[ME ^ 1];
    t[ME] = next; // FAULT
}""",
    "-cl-std=CL3.0",
)
# PoCL makes a sub-group of each row.
for kernel in prg.all_kernels():
    kernel(q, (16, 4), (16, 4), zeros(128))
