/* Loops that might not end. Every _CK_TURNS turns, a work-item looks up. It stops the launch if
 * its loop's state has come round again, or if it has been in the loop for too long. All work-items
 * then fall out of such loops rather than returning, so that barriers are still reached. */

/* In nanoseconds. */
#define _CK_LAP_ALLOWANCE 2000000

typedef struct {
    /* `spent` is the time in the loop, and `lap` the part of it between the last two looks. */
    ulong then, spent, lap, landmark, looks;
} _ck_watch;

/* Roughly in nanoseconds. */
_CK_INLINE ulong _ck_clock(ulong looks) {
#if _CK_PTX
    ulong now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#elif defined(__x86_64__)
    /* PoCL makes __builtin_readcyclecounter return 0. */
    uint low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return upsample(high, low) / 3;
#elif defined(cl_intel_vec_len_hint)
    /* Intel's CPU runtime takes no assembly, and aborts on arithmetic with this value itself. */
    const volatile ulong cycles = __builtin_readcyclecounter();
    return cycles / 3;
#else
    return looks * _CK_TURNS * 8;
#endif
}

_CK_INLINE ulong _ck_mix(ulong state, const __private void *value, uint bytes) {
    for (uint i = 0; i < bytes; i++) {
        state = (state ^ ((const __private uchar *)value)[i]) * 0x9E3779B97F4A7C15UL;
        state ^= state >> 29;
    }
    return state;
}

/* A cycle is found as Brent does: against a landmark that moves at each power of two. */
_CK_COLD bool _ck_may_go_on(__global uint *record, ulong id, ulong shape, __private _ck_watch *watch,
                            bool is_first, uint site, bool is_determined, ulong state, ulong limit) {
    volatile __global uint *header = record;
    if (header[_CK_STOPPED]) return false;
    const ulong looks = watch->looks = is_first ? 1 : watch->looks + 1, now = _ck_clock(looks);
    /* A lap that is far longer than the one before is the process being paused, not the loop. */
    watch->lap = is_first ? 0 : min(now - watch->then, 4 * watch->lap + _CK_LAP_ALLOWANCE);
    watch->spent = is_first ? 0 : watch->spent + watch->lap;
    watch->then = now;
    const bool repeats = is_determined && !is_first && state == watch->landmark;
    if ((looks & (looks - 1)) == 0) watch->landmark = state;
    if (!repeats && (limit == 0 || watch->spent < limit)) return true;
    _ck_write_down(record, _ck_key(repeats ? _CK_CYCLE : _CK_OVERDUE, site, 0), 0, id, shape, limit, 0);
    atomic_xchg(header + _CK_STOPPED, 1);
    return false;
}

_CK_INLINE bool _ck_look_up(_CK_CORE, __private uint *turns, __private _ck_watch *watch, uint site,
                            bool is_determined, ulong state, ulong limit) {
    if (!_ck_may_go_on(core->record, core->id, core->shape, watch, *turns == _CK_TURNS, site,
                       is_determined, state, limit))
        core->patience = 0;
    *turns = _CK_TURNS;
    return core->patience != 0;
}

/* A macro, so that `state` is worked out only when it is looked at. */
#define _ck_goes_on(core, turns, watch, site, is_determined, state, limit)                         \
    (!_CK_RARELY((++(turns) & (core)->patience) == 0) ||                                           \
     _ck_look_up(core, &(turns), &(watch), site, is_determined, state, limit))

/* A wait that has been reported already gets a fifth of the time. */
_CK_INLINE ulong _ck_wait_limit(_CK_CORE, bool is_reported) {
    return core->wait_timeout / (is_reported ? 5 : 1);
}

/* Whether another work-item of the group has come to this lock since the last barrier. */
_CK_INLINE bool _ck_is_crowded(_CK_CORE, uint word, uint site) {
    const uint mine = (core->barriers << _CK_ITEM_BITS | core->local_id) << 1 | 1;
    const uint last = atomic_xchg(core->group + word, mine);
    const bool is_crowded = last != 0 && last != mine && (last ^ mine) >> (_CK_ITEM_BITS + 1) == 0;
    if (is_crowded) _ck_report(core, _CK_SPIN, site, 0, 0, last >> 1, 0);
    return is_crowded;
}
