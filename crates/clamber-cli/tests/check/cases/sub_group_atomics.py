# expect: data-race,data-race
# needs: SUB_GROUPS
# mentions: sub-groups share `total`
# advises: memory_scope_work_group
# Several sub-groups share counters through atomics whose scope is one sub-group.
from common import build, q, zeros

prg = build(
    """
kernel void tally(global atomic_int *total, global int *out) {
    local atomic_int top;
    if (get_local_linear_id() == 0) atomic_init(&top, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    const memory_scope scope = memory_scope_sub_group;
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, scope); // FAULT
    out[get_global_linear_id()] = atomic_fetch_add_explicit(&top, 1, memory_order_relaxed, memory_scope_sub_group); // FAULT
}""",
    "-cl-std=CL3.0",
)
prg.tally(q, (8, 16), (8, 16), zeros(1), zeros(128))
