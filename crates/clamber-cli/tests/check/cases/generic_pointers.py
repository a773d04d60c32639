# expect: out-of-bounds,out-of-bounds,out-of-bounds,data-race
# needs: defined(__opencl_c_generic_address_space)
# One generic pointer leads to global, local or private memory, as an argument decides.
import numpy as np

from common import build, down, q, zeros

prg = build(
    """
kernel void store(global int *v, global int *out, int which, int at) {
    local int tile[8];
    int own[4] = {0};
    int *to = which == 0 ? (int *)v : which == 1 ? (int *)tile : (int *)own;
    to[at] = 5 + get_global_id(0); // FAULT
    if (at < 4) out[get_global_id(0)] = to[at];
}
kernel void clash(global int *v, int which) {
    local int tile[8];
    int *to = which ? (int *)tile : (int *)v;
    *to = get_global_id(0); // FAULT
}""",
    "-cl-std=CL3.0",
)
for which, length in enumerate([16, 8, 4]):
    out = zeros(1)
    for at in [3, length - 1, length]:
        prg.store(q, (1,), None, zeros(16), out, np.int32(which), np.int32(at))
    assert down(out, 1) == 5
prg.clash(q, (2,), (2,), zeros(1), np.int32(1))
