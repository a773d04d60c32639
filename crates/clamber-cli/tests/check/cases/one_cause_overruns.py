# expect: out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds
# mentions: this also leads to: read of uninitialised local memory in `tile`
# Each kernel has one mistake, which shows in several places.
from common import build, iota, q, zeros

prg = build("""
int at(global const int *p, int i) { return p[i]; }
kernel void short_buffer(global int *v) {
    int i = 4 * get_global_id(0);
    v[i] += at(v, i + 1); // FAULT
    v[i + 2] = at(v, i + 3);
    v[i + 3] = v[i];
}
kernel void no_guard(global const int *a, global const int *b, global int *sum) {
    int i = get_global_id(0);
    sum[i] = a[i] + b[i]; // FAULT
}
kernel void zero_as_index(global const int *target, global int *out) {
    int i = get_global_id(0);
    out[target[i]] = i; // FAULT
}
kernel void shifted(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    tile[i + 1] = i; // FAULT
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i];
}""")
prg.short_buffer(q, (16,), None, zeros(48))
prg.no_guard(q, (64,), None, zeros(50), zeros(50), zeros(50))
prg.zero_as_index(q, (64,), None, iota(50), zeros(50))
prg.shifted(q, (16,), (16,), zeros(16))
