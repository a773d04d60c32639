# expect: clean
# Barriers in a statement expression, in a long chain of `else if`, and behind labels.
import numpy as np

from common import build, down, iota, q

chain = " else ".join(f"if (mode == {n}) x += TRADE(x) + {n};" for n in range(3))
chain += "".join(f" else if (mode == {n}) x += {n};" for n in range(3, 300))
prg = build(
    """
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define TRADE(v) ({ MEET; tile[i] = (v); MEET; tile[7 - i]; })
kernel void trade(global int *v, int mode) {
    local int tile[8];
    const int i = get_local_id(0);
    int x = v[i], turns = 0;
    CHAIN
again:
    x++;
    if (++turns < 3) goto again;
    v[i] = TRADE(x);
}""".replace("CHAIN", chain)
)
trade = prg.trade
for mode, added in [(2, np.arange(8)[::-1] + 2), (299, 299), (300, 0)]:
    v = iota(8)
    trade(q, (8,), (8,), v, np.int32(mode))
    assert (down(v, 8) == (np.arange(8) + added + 3)[::-1]).all()
