/* What a sub-group does together: its barriers, and voting to detect divergence within it. */

#if _CK_USES_SUB_GROUPS

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

/* A shadow word names a work-item by its local id, so a sub-group is known by a range of those. */
_CK_INLINE void _ck_enter_sub_group(_CK_CORE) {
    if (!(_CK_GLOBAL_SHADOW || _CK_LOCAL_SHADOW)) return;
    const uint first = core->local_id - get_sub_group_local_id();
    core->global_order.sub_group = core->local_order.sub_group = core->image_order.sub_group =
        first | get_sub_group_size() << 16;
    const bool is_range = sub_group_all(sub_group_broadcast(first, 0u) == first);
    _ck_spacer();
    if (!is_range) {
        core->global_order.item_mask = core->local_order.item_mask = core->image_order.item_mask = 0;
        core->record[_CK_SUB_GROUPS_SCATTERED] = 1;
    }
}

_CK_INLINE void _ck_order_sub_group(_CK_CORE, __private _ck_order *order, uint number, bool fences) {
    if (!fences) return;
    _ck_advance(core, order, 1);
    order->clock++;
    if (get_sub_group_local_id() == 0) atomic_max(_ck_clock_word(core, number), order->clock);
}

_CK_INLINE void _ck_passed_sub_group_barrier(_CK_CORE, cl_mem_fence_flags flags) {
    _CK_EACH_ORDER(_ck_order_sub_group, flags);
}

/* These three do for a sub-group what those in group.cl do for a work-group. */
_CK_INLINE uint _ck_sub_group_vote(_CK_CORE, bool yes) {
    const uint counts = sub_group_reduce_add(yes ? 1u : 1u << 16);
    _ck_spacer();
    return (counts & 0xffff ? _CK_ANY_TRUE : 0) | (counts >> 16 ? _CK_ANY_FALSE : 0);
}

_CK_INLINE uint _ck_sub_group_check_convergence(_CK_CORE, uint resume_at, uint diverged_at,
                                                uint site) {
    const uint votes = _ck_sub_group_vote(core, !resume_at);
    if (resume_at && (votes & _CK_ANY_TRUE))
        _ck_report(core, _CK_DIVERGENCE, site, diverged_at, 0, 0, 0);
    return votes;
}

_CK_INLINE uint _ck_sub_group_require_uniform(_CK_CORE, uint value, uint diverged_at, uint site) {
    const uint first = sub_group_broadcast(value, 0u);
    _ck_spacer();
    if (first != value) _ck_report(core, _CK_DIVERGENCE, site, diverged_at, 0, 0, 0);
    return first;
}

/* PoCL makes sub-group functions of barriers of the whole group, so a call can be made by all of
 * the group or by none. This is the vote on that. A branch here would be threaded into the one
 * that follows, and PoCL would crash on the loop's two exits. */
_CK_INLINE uint _ck_vote_across_sub_groups(_CK_CORE, bool yes) {
    const uint votes = _ck_vote(core, yes);
    core->has_parted |= votes == (_CK_ANY_TRUE | _CK_ANY_FALSE);
    return votes;
}

_CK_INLINE void _ck_leave_sub_group(_CK_CORE) {
    if (core->has_parted) core->record[_CK_SUB_GROUPS_PARTED] = 1;
}

#endif
