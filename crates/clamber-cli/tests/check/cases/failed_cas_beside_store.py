# expect: data-race
# A compare-and-swap that fails still reads, so it races with a plain store.
from common import build, q, zeros

prg = build("""
kernel void reset(global int *cell) {
    if (get_global_id(0) == 7) *cell = 1; // FAULT
    else atomic_cmpxchg(cell, 5, 6); // FAULT
}""")
prg.reset(q, (8,), (8,), zeros(1))
