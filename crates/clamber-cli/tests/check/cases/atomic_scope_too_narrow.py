# expect: data-race
# advises: memory_scope_device
# Four work-groups share a counter through atomics whose scope is one work-group.
from common import build, q, zeros

prg = build(
    """
kernel void count(global atomic_int *total) {
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_work_group); // FAULT
}""",
    "-cl-std=CL3.0",
)
prg.count(q, (64,), (16,), zeros(1))
