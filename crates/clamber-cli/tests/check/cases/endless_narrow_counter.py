# expect: endless-loop
# unchecked: stopped in a loop
# The counter wraps around before it reaches the size.
from common import build, q, zeros

prg = build("""
kernel void sum_all(global int *v) {
    int sum = 0;
    for (uchar k = 0; k < get_global_size(0); k++) sum += v[k]; // FAULT
    v[256 + get_global_id(0)] = sum;
}""")
prg.sum_all(q, (256,), None, zeros(512))
