# expect: compiler-warning
# A long* is passed to a helper that takes an int*.
import numpy as np

from common import build, q, zeros

prg = build("""
#pragma clang diagnostic warning "-Wincompatible-pointer-types" // Intel makes it an error
void put(global int *p, int i) { p[i] = i; }
kernel void fill(global long *v) {
    put(v, get_global_id(0)); // FAULT
}""")
prg.fill(q, (8,), None, zeros(8, np.int64))
