# expect: clean
# needs: SUB_GROUPS
# Each sub-group has a counter of its own, which another may use after a barrier.
from common import build, down, q, zeros

prg = build(
    """
kernel void tally(global atomic_int *each) {
    const uint mine = get_sub_group_id(), next = (mine + 1) % get_num_sub_groups();
    atomic_fetch_add_explicit(each + mine, 1, memory_order_relaxed, memory_scope_sub_group);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_fetch_add_explicit(each + next, 1, memory_order_relaxed, memory_scope_sub_group);
}""",
    "-cl-std=CL3.0",
)
each = zeros(128)
prg.tally(q, (8, 16), (8, 16), each)
assert down(each, 128).sum() == 256
