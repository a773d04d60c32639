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

_CK_INLINE uint _ck_last_event(const __private _ck_run *run) {
    return run->event + (run->rows - 1) * run->event_step;
}

/* Whether a copy could be added to a run as its next row. */
_CK_COLD bool _ck_extend_run(__private _ck_copies *copies, uint event, ulong start, ulong step,
                             uint count, uint site) {
    for (uint i = 0; i < copies->runs; i++) {
        __private _ck_run *const run = copies->run + i;
        if (run->site != site || run->step != step || run->count != count) continue;
        if (start < run->start || event < run->event) continue;
        if (run->rows == 1) run->pitch = start - run->start, run->event_step = event - run->event;
        if (start != run->start + run->rows * run->pitch) continue;
        if (event != _ck_last_event(run) + run->event_step) continue;
        run->rows++;
        return true;
    }
    return false;
}

_CK_INLINE void _ck_add_run(__private _ck_copies *copies, _ck_run run) {
    if (copies->runs < _CK_MAX_RUNS)
        copies->run[copies->runs++] = run;
    else
        copies->forgotten = max(copies->forgotten, _ck_last_event(&run));
}

_CK_INLINE void _ck_begin_copy(_CK_CORE, uint event, ulong start, ulong stride, ulong count,
                               uint bytes, uint site, uint mode, bool is_local) {
    /* PoCL 3 crashes if a local array's address is propagated into another function. */
    start += core->opaque_zero;
    const ulong step = stride * bytes;
    if (core->copies->runs && _ck_extend_run(core->copies, event, start, step, count, site)) return;
    const _ck_run run = {start, step, 0, count, 1, event, 0, bytes, site, mode, is_local};
    _ck_add_run(core->copies, run);
}

/* Which of a run's rows is the first with an event, or else their number. */
_CK_INLINE uint _ck_row_of(const __private _ck_run *run, size_t event) {
    if (event == run->event) return 0;
    if (event < run->event || event > _ck_last_event(run)) return run->rows;
    const uint distance = event - run->event;
    return distance % run->event_step ? run->rows : distance / run->event_step;
}

/* Ends the copies that have an event, and returns whether it was pending. */
_CK_COLD bool _ck_end_copies(__private _ck_copies *copies, size_t event) {
    bool was_pending = event != 0 && event <= max(copies->forgotten, copies->abandoned);
    for (uint i = copies->runs; i--;) {
        __private _ck_run *const run = copies->run + i;
        const uint row = _ck_row_of(run, event), rows = run->rows;
        if (row == rows) continue;
        was_pending = true;
        if (run->event_step == 0 || rows == 1) {
            if (i != --copies->runs) *run = copies->run[copies->runs];
            continue;
        }
        _ck_run rest = *run;
        rest.start += (row + 1) * rest.pitch;
        rest.event = event + rest.event_step;
        rest.rows -= row + 1;
        run->rows = row;
        if (row == 0) *run = rest;
        else if (rest.rows) _ck_add_run(copies, rest);
    }
    return was_pending;
}

/* Waits for a list of events, which may name one twice, and returns their digest. `list` is null if
 * it was out of bounds. After a faulty wait all copies count as ended, so that one cause makes one
 * finding. */
_CK_INLINE ulong _ck_wait(_CK_CORE, const __private size_t *list, int count, uint site) {
    __private _ck_copies *const copies = core->copies;
    bool is_faulty = !list && count > 0;
    ulong digest = 0;
    for (int i = 0; i < count && !is_faulty; i++) {
        digest = digest * 65599 + list[i];
        if (_ck_end_copies(copies, list[i])) continue;
        is_faulty = true;
        for (int k = 0; k < i; k++) is_faulty &= list[k] != list[i];
        if (is_faulty && core->local_id == 0)
            _ck_report(core, _CK_UNKNOWN_EVENT, site, 0, count, i, list[i] - 1 < copies->events);
    }
    if (is_faulty) copies->runs = 0, copies->abandoned = copies->events;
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
