# expect: data-race
# An atomic that only reads comes first, and must not hide the update that races with the plain read.
from common import build, q, zeros

prg = build("""
kernel void tally(global int *cell, global int *out) {
    const int i = get_global_id(0);
    if (i == 0) out[i] = atomic_or(cell, 0);
    if (i == 1) atomic_add(cell, 5); // FAULT
    if (i == 2) out[i] = *cell; // FAULT
}""")
prg.tally(q, (4,), (4,), zeros(1), zeros(4))
