/* The watchdog for loops that might not end. A work-item polls it every _CK_POLL_INTERVAL
 * iterations. It stops the launch if the loop's state has repeated, or if the loop has run too
 * long. All work-items then break out of such loops rather than return, so that barriers are
 * reached. */

/* In nanoseconds. */
#define _CK_INTERVAL_SLACK 2000000

typedef struct {
    /* `elapsed` is the time in the loop, and `interval` the part of it between the last two polls.
     */
    ulong last_time, elapsed, interval, saved_state, polls;
} _ck_watchdog;

/* Roughly in nanoseconds. */
_CK_INLINE ulong _ck_clock(ulong polls) {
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
    return polls * _CK_POLL_INTERVAL * 8;
#endif
}

_CK_INLINE ulong _ck_mix(ulong state, const __private void *value, uint bytes) {
    for (uint i = 0; i < bytes; i++) {
        state = (state ^ ((const __private uchar *)value)[i]) * 0x9E3779B97F4A7C15UL;
        state ^= state >> 29;
    }
    return state;
}

/* Brent's cycle detection: the state is compared with one that is saved at each power of two. */
_CK_COLD bool _ck_check_progress(__global uint *record, ulong id, ulong shape,
                                 __private _ck_watchdog *watchdog, bool is_first, uint site,
                                 bool is_deterministic, ulong state, ulong limit) {
    volatile __global uint *header = record;
    if (header[_CK_STOPPED]) return false;
    const ulong polls = watchdog->polls = is_first ? 1 : watchdog->polls + 1,
                now = _ck_clock(polls);
    /* An interval far longer than the last means that the process was paused, so it is capped. */
    watchdog->interval =
        is_first ? 0 : min(now - watchdog->last_time, 4 * watchdog->interval + _CK_INTERVAL_SLACK);
    watchdog->elapsed = is_first ? 0 : watchdog->elapsed + watchdog->interval;
    watchdog->last_time = now;
    const bool repeats = is_deterministic && !is_first && state == watchdog->saved_state;
    if ((polls & (polls - 1)) == 0) watchdog->saved_state = state;
    if (!repeats && (limit == 0 || watchdog->elapsed < limit)) return true;
    _ck_record_fault(record, _ck_key(repeats ? _CK_CYCLE : _CK_TIMED_OUT, site, 0), 0, id, shape,
                     limit, 0);
    atomic_xchg(header + _CK_STOPPED, 1);
    return false;
}

_CK_INLINE bool _ck_poll(_CK_CORE, __private uint *iterations, __private _ck_watchdog *watchdog,
                         uint site, bool is_deterministic, ulong state, ulong limit) {
    if (!_ck_check_progress(core->record, core->id, core->shape, watchdog,
                            *iterations == _CK_POLL_INTERVAL, site, is_deterministic, state, limit))
        core->poll_mask = 0;
    *iterations = _CK_POLL_INTERVAL;
    return core->poll_mask != 0;
}

/* A macro, so that `state` is evaluated only at a poll. */
#define _ck_may_continue(core, iterations, watchdog, site, is_deterministic, state, limit)         \
    (_CK_LOOPS_END || !_CK_UNLIKELY((++(iterations) & (core)->poll_mask) == 0) ||                  \
     _ck_poll(core, &(iterations), &(watchdog), site, is_deterministic, state, limit))

/* A wait that has been reported already gets a fifth of the time. */
_CK_INLINE ulong _ck_wait_limit(_CK_CORE, bool is_reported) {
    return core->wait_timeout / (is_reported ? 5 : 1);
}

/* Whether another work-item of the group has reached this lock since the last barrier. */
_CK_INLINE bool _ck_is_contended(_CK_CORE, uint word, uint site) {
    const uint mine = (core->barriers << _CK_ITEM_BITS | core->local_id) << 1 | 1;
    const uint last = atomic_xchg(core->group + word, mine);
    const bool is_contended =
        last != 0 && last != mine && (last ^ mine) >> (_CK_ITEM_BITS + 1) == 0;
    if (is_contended) _ck_report(core, _CK_SPIN, site, 0, 0, last >> 1, 0);
    return is_contended;
}
