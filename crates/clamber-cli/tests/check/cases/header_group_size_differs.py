# expect: host-mismatch
# severity: warning
# mentions: `CLAMBER_GROUP_SIZE` is 16, but the launch's local size is
from common import build_with_headers, q, zeros

prg = build_with_headers("""
#define CLAMBER_GROUP_SIZE (4 * 4)
#include <clamber/group.h>
kernel void count(global int *out) {
    local int scratch[32];
    out[get_global_id(0)] = clamber_group_reduce_add_int(1, scratch); // FAULT
}""")
# No size that the driver could choose is 16.
prg.count(q, (24,), None, zeros(24))
