# expect: out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds,data-race
# Faults that need a fix each stay apart.
from common import build, q, zeros

prg = build("""
kernel void edges(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0);
    int left = a[i - 1]; // FAULT
    int right = a[i + 1]; // FAULT
    out[i] = left + right + b[i + 1]; // FAULT
}
kernel void histogram(global const int *v, global int *bins) {
    int value = v[get_global_id(0)]; // FAULT
    bins[value]++; // FAULT
}""")
prg.edges(q, (64,), None, zeros(64), zeros(64), zeros(64))
prg.histogram(q, (64,), None, zeros(60), zeros(4))
