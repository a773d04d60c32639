/* What a work-group does together: setting up, and voting to detect divergence. */

/* The words of `core->group`. After these, each lock has one. */
#define _CK_BALLOTS 0
#define _CK_BROADCAST 4
#define _CK_POOL_SLOT 6
#define _CK_POOL_SLOT_USERS 7

#define _CK_ANY_TRUE 1u
#define _CK_ANY_FALSE 2u

/* PoCL takes a branch that comes straight after a barrier to be the same for the whole group, so
 * something must stand between them. At the end of a loop, it also leaves a single back edge:
 * of several, PoCL 3 takes the first work-item's for all. */
_CK_INLINE void _ck_spacer(void) {
#if _CK_PREDICATES_ALL
    volatile __attribute__((unused)) uchar spacer = 0;
#endif
}

/* PoCL inlines a kernel into two launchers, and so optimises it and generates its code three times.
 * LLVM inlines no function that calls one like this, even if that call is never reached. */
#if _CK_PREDICATES_ALL
_CK_COLD __attribute__((returns_twice)) void _ck_keep_one_copy(volatile __global uint *record) {
    (void)*record;
}
#endif

/* A barrier that the checks add. It does not order the user's accesses. */
#define _ck_barrier(flags) (barrier(flags), _ck_spacer())

/* For a kernel that was told its size, which the driver may have chosen. */
_CK_INLINE void _ck_check_group_size(_CK_CORE, uint stated) {
    if (core->id == 0 && (core->local_size != stated || get_local_size(0) != stated))
        _ck_report(core, _CK_WRONG_GROUP_SIZE, 0, 0, 0, 0, 0);
}

/* Clears the group's words and the shadow of its local memory, and returns that shadow. If it does
 * not fit in local memory, the group locks a slot in `pool`, which starts with a flag for each
 * slot. The holder of a slot is already running, so waiting for one cannot deadlock. */
_CK_INLINE _CK_POOL_SPACE ulong *_ck_init_group(_CK_CORE, _CK_POOL_SPACE ulong *pool, uint words,
                                                uint slots) {
    for (uint i = core->local_id; i < _CK_GROUP_WORDS; i += core->local_size) core->group[i] = 0;
#if _CK_SPILLS
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    if (core->local_id == 0) {
        uint slot = _CK_LINEAR(get_group_id, get_num_groups) % slots;
        while (atomic_xchg((__global uint *)(pool + slot), 1)) slot = (slot + 1) % slots;
        core->group[_CK_POOL_SLOT] = slot;
        core->group[_CK_POOL_SLOT_USERS] = core->local_size;
    }
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    pool += slots + (ulong)core->group[_CK_POOL_SLOT] * words;
#endif
    for (uint i = core->local_id; i < words; i += core->local_size) pool[i] = 0;
    _ck_barrier(CLK_LOCAL_MEM_FENCE | (_CK_SPILLS ? CLK_GLOBAL_MEM_FENCE : 0));
    return pool;
}

_CK_INLINE void _ck_release_pool_slot(_CK_CORE, __global ulong *pool) {
#if _CK_SPILLS
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_dec(core->group + _CK_POOL_SLOT_USERS) == 1)
        atomic_xchg((__global uint *)(pool + core->group[_CK_POOL_SLOT]), 0);
#endif
}

/* A ballot holds the vote's number, so it needs no clearing. Two ballots alternate, since a
 * work-item can be at most one barrier ahead of another. */
_CK_INLINE uint _ck_vote(_CK_CORE, bool yes) {
    const uint number = ++core->votes;
    volatile __local uint *ballot = core->group + _CK_BALLOTS + number % 2 * 2;
    ballot[!yes] = number;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    return (ballot[0] == number ? _CK_ANY_TRUE : 0) | (ballot[1] == number ? _CK_ANY_FALSE : 0);
}

/* A vote on being active at a collective call. For an inactive work-item, `resume_at` is nonzero
 * and `diverged_at` is the site at which it left the group's path. */
_CK_INLINE uint _ck_check_convergence(_CK_CORE, uint resume_at, uint diverged_at, uint site) {
    const uint votes = _ck_vote(core, !resume_at);
    if (resume_at && (votes & _CK_ANY_TRUE))
        _ck_report(core, _CK_DIVERGENCE, site, diverged_at, 0, 0, 0);
    return votes;
}

/* Broadcasts the first work-item's value, and reports any work-item whose own differs. */
_CK_INLINE long _ck_require_uniform(_CK_CORE, long value, uint diverged_at, uint site) {
    volatile __local long *broadcast = (volatile __local long *)(core->group + _CK_BROADCAST);
    if (core->local_id == 0) *broadcast = value;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    const long first = *broadcast;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    if (first != value) _ck_report(core, _CK_DIVERGENCE, site, diverged_at, 0, 0, 0);
    return first;
}
