# expect: uninitialized-read,uninitialized-read,uninitialized-read
# An inner variable hides the outer one already in its own first value.
from common import build, q, zeros

prg = build("""
kernel void hide(global float *out) {
    const int i = get_global_id(0);
    float4 v = out[i];
    for (int k = 0; k < 2; k++) {
        const int i = 2 * i + k; // FAULT
        float4 v = (float4)(v.x, 1, 2, 3); // FAULT
        float x = x; // FAULT
        out[i] = v.x + x;
    }
}""")
prg.hide(q, (1,), None, zeros(2, "f4"))
