# expect: clean
# needs: INDEPENDENT_SUB_GROUPS && defined(cl_khr_subgroup_ballot) && defined(cl_khr_subgroup_non_uniform_arithmetic)
# Shuffles, ballots and the non-uniform functions take only the work-items that come to them.
import numpy as np

from common import build, down, q, zeros

prg = build(
    """
kernel void append(global int *count, global int *list, global int *odd) {
    const int i = get_global_id(0);
    if (i % 2) odd[i] = sub_group_shuffle_xor(i, 2u);
    if (i % 3) return;
    const int rank = sub_group_ballot_exclusive_scan(sub_group_ballot(1));
    const int wanted = sub_group_non_uniform_reduce_add(1);
    int start = 0;
    if (sub_group_elect()) start = atomic_add(count, wanted);
    list[sub_group_broadcast_first(start) + rank] = i;
}""",
    "-cl-std=CL3.0",
)
count, found, odd = zeros(1), zeros(43), zeros(128)
prg.append(q, (128,), (64,), count, found, odd)
assert (np.sort(down(found, 43)) == np.arange(0, 128, 3)).all()
assert (down(odd, 128)[1::2] == np.arange(1, 128, 2) ^ 2).all()
