# expect: compiler-warning,compiler-warning,compiler-warning
# severity: warning
# advises: use `%v4hld`
import numpy as np

from common import build, q, zeros

prg = build(r"""
kernel void show(global const int4 *v, int n) {
    if (n == 0) return;
    printf("%v4d\n", v[0]); // FAULT
    printf("%d of %d\n", n); // FAULT
    printf("%f\n", n); // FAULT
}""")
prg.show(q, (1,), None, zeros(4), np.int32(0))
