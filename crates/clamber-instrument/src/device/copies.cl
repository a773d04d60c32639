/* Asynchronous copies. The checked kernel copies at once, and remembers the ranges until their
 * event is waited for. Its events are numbers, from 1. */

#if _CK_COPIES

#define _CK_MAX_RUNS 16

/* The source or the target of a copy: `count` elements of `bytes`, which start `step` apart. Copies
 * that one call makes in a loop, as of a tile's rows, form a run: each starts `pitch` after the
 * last, and its event is `event_step` higher. */
typedef struct {
    ulong start, step, pitch;
    uint count, rows, event, event_step;
    ushort bytes, site, mode;
    bool is_local;
} _ck_run;

struct _ck_copies {
    _ck_run run[_CK_MAX_RUNS];
    /* Nothing is known of the events up to `forgotten`, for one of which there was no room, and of
     * those up to `abandoned`, which a faulty wait ended. */
    uint runs, events, forgotten, abandoned;
};

_CK_COLD uint _ck_conflicting_copy(const __private _ck_copies *copies, ulong address, uint bytes,
                                   uint mode, bool is_local) {
    const ulong last = address + bytes - 1;
    for (uint i = 0; i < copies->runs; i++) {
        const _ck_run run = copies->run[i];
        if (run.is_local != is_local || !((mode | run.mode) & _CK_WRITES)) continue;
        if (run.count == 0 || run.step == 0 || last < run.start) continue;
        /* Rows may interleave, so each is tried, back from the last that starts early enough. */
        ulong rows = run.pitch ? min((last - run.start) / run.pitch + 1, (ulong)run.rows) : 1;
        while (rows--) {
            const ulong start = run.start + rows * run.pitch;
            const ulong element = min((last - start) / run.step, run.count - 1UL);
            if (address < start + element * run.step + run.bytes) return run.site;
            if (element == run.count - 1) break;
        }
    }
    return 0;
}

_CK_INLINE uint _ck_last_event(_ck_run run) {
    return run.event + (run.rows - 1) * run.event_step;
}

_CK_INLINE void _ck_add_run(__private _ck_copies *copies, _ck_run run) {
    if (copies->runs < _CK_MAX_RUNS)
        copies->run[copies->runs++] = run;
    else
        copies->forgotten = max(copies->forgotten, _ck_last_event(run));
}

_CK_COLD void _ck_add_copy(__private _ck_copies *copies, _ck_run copy) {
    const ulong start = copy.start;
    const uint event = copy.event;
    for (uint i = 0; i < copies->runs; i++) {
        _ck_run run = copies->run[i];
        if (run.site != copy.site || run.step != copy.step || run.count != copy.count) continue;
        if (start < run.start || event < run.event) continue;
        if (run.rows == 1) run.pitch = start - run.start, run.event_step = event - run.event;
        run.rows++;
        if (start == run.start + (run.rows - 1) * run.pitch && event == _ck_last_event(run)) {
            copies->run[i] = run;
            return;
        }
    }
    _ck_add_run(copies, copy);
}

_CK_INLINE void _ck_begin_copy(_CK_CORE, uint event, ulong start, ulong stride, ulong count,
                               uint bytes, uint site, uint mode, bool is_local) {
    /* PoCL 3 crashes if a local array's address is propagated into another function. */
    start += core->opaque_zero;
    const _ck_run copy = {start, stride * bytes, 0, count, 1, event, 0, bytes, site, mode, is_local};
    _ck_add_copy(core->copies, copy);
}

/* Which of a run's rows is the first with an event, or else their number. */
_CK_INLINE uint _ck_row_of(_ck_run run, size_t event) {
    if (event < run.event || event > _ck_last_event(run)) return run.rows;
    const uint step = max(run.event_step, 1u), distance = event - run.event;
    return distance % step ? run.rows : distance / step;
}

_CK_COLD bool _ck_is_pending(const __private _ck_copies *copies, size_t event) {
    for (uint i = 0; i < copies->runs; i++)
        if (_ck_row_of(copies->run[i], event) < copies->run[i].rows) return true;
    return event != 0 && event <= max(copies->forgotten, copies->abandoned);
}

_CK_COLD void _ck_end_copies(__private _ck_copies *copies, size_t event) {
    for (uint i = copies->runs; i--;) {
        _ck_run run = copies->run[i];
        const uint row = _ck_row_of(run, event);
        if (row == run.rows) continue;
        copies->run[i].rows = row;
        if (row == 0) copies->run[i] = copies->run[--copies->runs];
        if (run.event_step == 0 || row + 1 == run.rows) continue;
        run.start += (row + 1) * run.pitch;
        run.event = event + run.event_step;
        run.rows -= row + 1;
        _ck_add_run(copies, run);
    }
}

/* Waits for a list of events, which may name one twice, and returns their digest. `list` is null if
 * it was out of bounds. After a faulty wait all copies count as ended, so that one cause makes one
 * finding. */
_CK_INLINE ulong _ck_wait(_CK_CORE, const __private size_t *list, int count, uint site) {
    __private _ck_copies *const copies = core->copies;
    bool is_faulty = !list && count > 0;
    for (int i = 0; i < count && !is_faulty; i++) {
        is_faulty = !_ck_is_pending(copies, list[i]);
        if (is_faulty && core->local_id == 0)
            _ck_report(core, _CK_UNKNOWN_EVENT, site, 0, count, i, list[i] - 1 < copies->events);
    }
    if (is_faulty) copies->runs = 0, copies->abandoned = copies->events;
    ulong digest = 0;
    for (int i = 0; i < count && !is_faulty; i++) {
        digest = digest * 65599 + list[i];
        _ck_end_copies(copies, list[i]);
    }
    return digest;
}

/* Reports the copies that are still pending as the kernel ends, once for each group. */
_CK_INLINE void _ck_report_pending_copies(_CK_CORE) {
    if (core->local_id != 0) return;
    if (core->copies->forgotten) core->record[_CK_COPIES_FORGOTTEN] = 1;
    for (uint i = 0; i < core->copies->runs && _CK_REPORTS_RACES; i++)
        if (core->copies->run[i].mode & _CK_WRITES)
            _ck_report(core, _CK_COPY_NOT_AWAITED, core->copies->run[i].site, 0, 0, 0, 0);
}

#endif

_CK_INLINE void _ck_check_copies(_CK_CORE, uint region, ulong address, ulong at, uint bytes,
                                 uint site, uint mode, bool is_local) {
#if _CK_COPIES
    if (!_CK_REPORTS_RACES || core->copies->runs == 0) return;
    const uint copy = _ck_conflicting_copy(core->copies, address, bytes, mode, is_local);
    if (copy) _ck_report(core, _CK_COPY_PENDING, site, copy, region, at, 0);
#endif
}
