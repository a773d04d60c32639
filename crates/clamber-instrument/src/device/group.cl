/* What a work-group does together: setting up, and voting on whether it has come apart. */

/* The words of `core->group`. After these, each lock has one. */
#define _CK_BALLOTS 0
#define _CK_PROPOSAL 4
#define _CK_BERTH 6
#define _CK_ABOARD 7

#define _CK_SOME_DO 1u
#define _CK_SOME_DO_NOT 2u

/* PoCL takes a branch that comes straight after a barrier to be the same for the whole group, so
 * something must stand between them. At the end of a loop, it also keeps one way back to the top:
 * of several, PoCL 3 takes the first work-item's for all. */
_CK_INLINE void _ck_spacer(void) {
#if _CK_FLATTENS
    volatile __attribute__((unused)) uchar spacer = 0;
#endif
}

/* A barrier of the checks' own. */
#define _ck_barrier(flags) (barrier(flags), _ck_spacer())

/* Clears the group's words and the shadow of its local memory, and returns that shadow. If it does
 * not fit in local memory, the group takes a berth in `pool`, which starts with a flag for each. A
 * berth's holder is running, so waiting for one is safe. */
_CK_INLINE _CK_NEAR ulong *_ck_assemble(_CK_CORE, _CK_NEAR ulong *pool, uint words, uint berths) {
    for (uint i = core->local_id; i < _CK_GROUP_WORDS; i += core->local_size) core->group[i] = 0;
#if _CK_SPILLS
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    if (core->local_id == 0) {
        uint berth = _CK_LINEAR(get_group_id, get_num_groups) % berths;
        while (atomic_xchg((__global uint *)(pool + berth), 1)) berth = (berth + 1) % berths;
        core->group[_CK_BERTH] = berth;
        core->group[_CK_ABOARD] = core->local_size;
    }
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    pool += berths + (ulong)core->group[_CK_BERTH] * words;
#endif
    for (uint i = core->local_id; i < words; i += core->local_size) pool[i] = 0;
    _ck_barrier(CLK_LOCAL_MEM_FENCE | (_CK_SPILLS ? CLK_GLOBAL_MEM_FENCE : 0));
    return pool;
}

_CK_INLINE void _ck_disperse(_CK_CORE, __global ulong *pool) {
#if _CK_SPILLS
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_dec(core->group + _CK_ABOARD) == 1)
        atomic_xchg((__global uint *)(pool + core->group[_CK_BERTH]), 0);
#endif
}

/* Ballots bear the vote's number, so they need no clearing. Two boxes take turns, since a
 * work-item can be at most one barrier ahead of another. */
_CK_INLINE uint _ck_vote(_CK_CORE, bool yes) {
    const uint number = ++core->votes;
    volatile __local uint *box = core->group + _CK_BALLOTS + number % 2 * 2;
    box[!yes] = number;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    return (box[0] == number ? _CK_SOME_DO : 0) | (box[1] == number ? _CK_SOME_DO_NOT : 0);
}

/* A vote on having come to a collective call. A work-item that has not still follows the others,
 * doing nothing; `out` is then set, and `why` is the site at which it left. */
_CK_INLINE uint _ck_who_is_here(_CK_CORE, uint out, uint why, uint site) {
    const uint votes = _ck_vote(core, !out);
    if (out && (votes & _CK_SOME_DO)) _ck_report(core, _CK_DIVERGENCE, site, why, 0, 0, 0);
    return votes;
}

/* The first work-item's value of something that all must agree on. */
_CK_INLINE long _ck_agree(_CK_CORE, long value, uint why, uint site) {
    volatile __local long *proposal = (volatile __local long *)(core->group + _CK_PROPOSAL);
    if (core->local_id == 0) *proposal = value;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    const long first = *proposal;
    _ck_barrier(CLK_LOCAL_MEM_FENCE);
    if (first != value) _ck_report(core, _CK_DIVERGENCE, site, why, 0, 0, 0);
    return first;
}
