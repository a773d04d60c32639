# expect: clean --loop-timeout 3
# The time for which a process is paused does not count towards a loop's timeout.
import subprocess

import numpy as np
import pyopencl as cl

from common import build, dev, down, q, zeros

walk = build("""
kernel void walk(global const uint *v, global uint *out, uint n) {
    uint turns = 0;
    while (turns != n) turns += 1 + v[turns % 4];
    *out = turns;
}""").walk
v, out = zeros(4, np.uint32), zeros(1, np.uint32)
walk(q, (1,), None, v, out, np.uint32(1))
q.finish()
n = 1_000_000 if dev.type & cl.device_type.GPU else 100_000_000
walk(q, (1,), None, v, out, np.uint32(n))
q.flush()
pause = "sleep 0.02; kill -STOP $PPID; sleep 4; kill -CONT $PPID"
subprocess.run(["sh", "-c", pause], check=True)
assert down(out, 1, np.uint32)[0] == n
