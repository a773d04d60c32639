# expect: spin-lock,spin-lock --loop-timeout 1
# mentions: leaves its lock taken
# unchecked: stopped in a loop
import numpy as np

from common import build_with_headers, q, zeros

prg = build_with_headers("""
#include <clamber/lock.h>
kernel void first_four(global uint *lock, volatile global int *taken) {
    CLAMBER_CRITICAL(lock) { // FAULT
        if (*taken == 4) return; // FAULT
        *taken += 1;
    }
}""")
prg.first_four(q, (8,), (8,), zeros(1, np.uint32), zeros(1))
