# expect: clean
# Each counter is used only within the scope of its atomics.
from common import build, down, q, zeros

prg = build(
    """
kernel void count(global atomic_int *total, global atomic_int *each) {
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_device);
    atomic_fetch_add_explicit(each + get_group_id(0), 1, memory_order_relaxed, memory_scope_work_group);
}""",
    "-cl-std=CL3.0",
)
total, each = zeros(1), zeros(4)
prg.count(q, (64,), (16,), total, each)
assert down(total, 1)[0] == 64
assert (down(each, 4) == 16).all()
