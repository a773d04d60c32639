# expect: data-race+
# advises: `clamber_append` from <clamber/append.h>
from common import build, q, zeros

prg = build("""
kernel void odd(global int *length, global int *list) {
    int id = get_global_id(0);
    if (id % 2) list[(*length)++] = id; // FAULT
}""")
prg.odd(q, (64,), (16,), zeros(1), zeros(64))
