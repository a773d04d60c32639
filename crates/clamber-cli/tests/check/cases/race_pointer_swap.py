# expect: data-race,data-race
# After a swap, the buffer that the source only reads by name is being written.
from common import build, iota, q, zeros

prg = build("""
kernel void relax(global int *a, global int *b) {
    int i = get_global_id(0);
    for (int round = 0; round < 2; round++) {
        b[i] = a[(i + 1) % 16] + 1; // FAULT
        global int *t = a; a = b; b = t;
    }
}""")
prg.relax(q, (16,), (16,), iota(16), zeros(16))
