# expect: data-race --strict --skip-checks api
# mentions: different components of one vector
# Each widened store takes two sites, which here need more bits than one each would.
import numpy as np

from common import build, q, zeros

stores = " ".join(f"own[{i} * 2 + i].x = i;" for i in range(520))
prg = build(
    """
kernel void many(global int2 *own, global int2 *v) {
    int i = get_global_id(0);
    STORES
    if (i & 1) v[0].y = i; // FAULT
    else v[0].x = i; // FAULT
}""".replace("STORES", stores)
)
prg.many(q, (2,), (2,), zeros(2080, np.int32), zeros(2, np.int32))
