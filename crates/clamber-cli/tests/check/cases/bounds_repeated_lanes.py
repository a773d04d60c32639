# expect: out-of-bounds
# A swizzle that repeats a component reads memory like any other.
from common import blank, build, q

prg = build("""
kernel void spread(global const float4 *v, global float4 *out) {
    int i = get_global_id(0);
    out[i] = v[i + 1].xxyy; // FAULT
}""")
prg.spread(q, (4,), None, blank(64), blank(64))
