# expect: clean
import numpy as np

from common import build, q, zeros

prg = build(r"""
kernel void show(global const int4 *v, int n) {
    if (n == 0) return;
    printf("%v4hld\n", v[0]);
    printf("%d of %d\n", n, n);
    printf("%f\n", 0.5f * n);
}""")
prg.show(q, (1,), None, zeros(4), np.int32(0))
