# expect: clean --exclude-kernel skipped
# needs: GLOBAL_VARIABLES
# unchecked: kernels
# Variables keep their values from launch to launch and from kernel to kernel, checked or not.
import numpy as np

from common import build, down, q, with_variables, zeros

prg = build(
    """
extern global int total;
global int total = 100, squares[8];
global int *last = &squares[7];
global const int weights[4] = {1, 2, 3, 4};
int ticket(void) {
    static global int next = 7;
    return atomic_inc(&next);
}
kernel void add(void) {
    int i = get_global_id(0);
    atomic_add(&total, weights[i % 4]);
    squares[i] += i * i;
}
kernel void skipped(void) { total *= 2; }
kernel void report(global int *out) {
    out[0] = total;
    out[1] = *last;
    out[2] = ticket();
}""",
    with_variables(),
)
out = zeros(3, np.int32)
for expected in [[240, 49, 7], [520, 98, 8]]:
    prg.add(q, (8,), None)
    prg.skipped(q, (1,), None)
    prg.report(q, (1,), None, out)
    assert list(down(out, 3)) == expected
