# expect: out-of-bounds,data-race,uninitialized-read
import numpy as np

from common import build, q, zeros

# So many accesses are checked in functions of their own.
GATHERS = "\n".join(f"sum += in[at[i + {k}]] + tile[(i + {k}) % 8];" for k in range(60))
prg = build(f"""
kernel void gather(global int *out, global const int *in, global const int *at) {{
    local int tile[9];
    int i = get_local_id(0), sum = 0;
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    {GATHERS}
    sum += tile[i + 1]; // FAULT
    sum += in[at[i] + 4]; // FAULT
    out[i / 2] = sum + i; // FAULT
}}""")
prg.gather(q, (8,), (8,), zeros(8), zeros(4), zeros(68, np.int32))
