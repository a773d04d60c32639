# expect: data-race --strict --skip-checks api
# OpenCL 1.2 does not promise that fence-then-ticket works.
from common import build, down, q, zeros

prg = build("""
kernel void total(volatile global int *parts, global int *tickets, global int *sum) {
    local int is_last;
    int me = get_local_id(0);
    if (me == 0) {
        parts[get_group_id(0)] = get_group_id(0) + 1; // FAULT
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(tickets) == get_num_groups(0) - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last) atomic_add(sum, parts[me]); // FAULT
}""")
s = zeros(1)
prg.total(q, (64,), (8,), zeros(8), zeros(1), s)
assert down(s, 1)[0] == 36
