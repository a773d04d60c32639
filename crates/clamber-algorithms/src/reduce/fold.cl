/* One level of a reduction by the user's `clamber_operator`, which keeps the elements' order.
 * Each work-item folds RUN consecutive elements, and each work-group writes one result. */

CLAMBER_DEFINE_GROUP_REDUCE(user, ITEM, clamber_operator)

KERNEL clamber_fold(__global const ITEM *restrict input, ulong count, ITEM identity,
                    __global ITEM *output) {
    __local ITEM scratch[GROUP];
    const ulong first = (ulong)get_global_id(0) * RUN;
    ITEM folded = identity;
    for (uint i = 0; i < RUN; i++)
        if (first + i < count) folded = clamber_operator(folded, input[first + i]);
    folded = clamber_group_reduce_user(folded, scratch);
    if (LOCAL_ID == 0) output[get_group_id(0)] = folded;
}
