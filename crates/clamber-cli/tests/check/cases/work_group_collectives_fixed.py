# expect: clean
# needs: defined(__opencl_c_work_group_collective_functions)
import numpy as np

from common import build, down, q, zeros

prg = build(
    """
#define ID get_local_id(0)
kernel void together(global int *out, int n) {
    local int t[32];
    t[ID] = work_group_broadcast((int)ID, n);
    const int sum = work_group_reduce_add(ID < 30 ? 1 : 0);
    if (sum > n) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = t[31 - work_group_scan_exclusive_add(1)] + sum;
    // The others' own state repeats while one work-item counts on.
    int left = ID ? 0 : 5000, turns = 0;
    while (work_group_any(left != 0)) left -= left != 0, turns++;
    out[ID] += turns;
    out[get_global_id(0)] += ID < n - 4 ? work_group_reduce_add(1) : 0;
}""",
    "-cl-std=CL3.0",
)
o = zeros(32)
prg.together(q, (32,), (32,), o, np.int32(4))
assert (down(o, 32) == 5034).all()
