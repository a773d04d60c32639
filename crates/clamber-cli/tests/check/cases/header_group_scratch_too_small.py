# expect: out-of-bounds
# mentions: group.h
# Of two calls to one function, the finding names the one at fault.
from common import build_with_headers, q, zeros

prg = build_with_headers("""
#include <clamber/group.h>
kernel void count(global int *out) {
    local int ample[32], scant[16];
    int first = clamber_group_reduce_add_int(1, ample);
    int second = clamber_group_reduce_add_int(2, scant); // FAULT
    out[get_global_id(0)] = first + second;
}""")
prg.count(q, (128,), (32,), zeros(128))
