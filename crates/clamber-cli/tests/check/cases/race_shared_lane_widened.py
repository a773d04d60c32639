# expect: data-race,data-race --strict --skip-checks api
# mentions: data race on `v`
# mentions: different components of one vector
# Two swizzles have lane y in common. Where stores are widened, the other lanes race too.
from common import build, q, zeros

prg = build("""
kernel void lanes(global int4 *v) {
    int i = get_global_id(0);
    if (i & 1) v[i / 2].xy = (int2)(1, 2); // FAULT
    else v[i / 2].yw = (int2)(3, 4); // FAULT
}""")
prg.lanes(q, (16,), (4,), zeros(32))
