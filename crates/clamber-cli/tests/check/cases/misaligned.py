# expect: misaligned-access,misaligned-access,misaligned-access,misaligned-access,misaligned-access,misaligned-access,misaligned-access,misaligned-access
# advises: vload
# Accesses that their types do not allow, in each address space. They read zeros and write nothing.
import numpy as np
import pyopencl as cl

from common import blank, build, down, iota, q, up, zeros

prg = build("""
typedef struct __attribute__((packed)) { char tag; int value; } Entry;
kernel void window(global const float *v, global float4 *out, int skip) {
    int i = get_global_id(0);
    out[i] = ((global const float4 *)(v + skip))[i]; // FAULT
}
kernel void triples(global float *v) {
    (*(global float3 *)(v + 3)).y = 7; // FAULT
}
kernel void counter(global int *v) {
    atomic_inc((global int *)((size_t)v + 2)); // FAULT
}
kernel void field(global Entry *entries, global int *out) {
    global int *value = &entries[0].value;
    *out = *value; // FAULT
}
kernel void halves(global const half *v, global float4 *out) {
    *out = vloada_half4(0, v + 1); // FAULT
}
kernel void tile(local int2 *t, int skip) {
    *(local int2 *)((local int *)t + skip) = (int2)(1, 2); // FAULT
}
kernel void table(constant uchar *bytes, global uint *out, int skip) {
    *out = *(constant uint *)(bytes + skip); // FAULT
}
kernel void scratch(global uint *out, int skip) {
    uchar bytes[16] = {0};
    *out = *(uint *)(bytes + skip); // FAULT
}""")
one, out = np.int32(1), up(np.ones(64, np.float32))
prg.window(q, (16,), None, up(np.ones(68, np.float32)), out, one)
prg.triples(q, (1,), None, out)
assert not down(out, 64, np.float32).any()
counts = iota(4)
prg.counter(q, (1,), None, counts)
assert list(down(counts, 4)) == [0, 1, 2, 3]
prg.field(q, (1,), None, blank(20), counts)
prg.halves(q, (1,), None, blank(32), out)
prg.tile(q, (1,), None, cl.LocalMemory(16), one)
prg.table(q, (1,), None, blank(16), zeros(1, np.uint32), one)
prg.scratch(q, (1,), None, zeros(1, np.uint32), one)
