# expect: data-race+
# atomic_init is a plain store.
from common import build, q, zeros

prg = build(
    """
kernel void count(global atomic_int *total) {
    if (get_global_id(0) == 1) atomic_init(total, 0); // FAULT
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_device); // FAULT
}""",
    "-cl-std=CL3.0",
)
prg.count(q, (8,), (8,), zeros(1))
