/* Asynchronous copies. The checked kernel copies at once, and remembers the ranges until their
 * event is waited for. Its events are plain numbers. */

#if _CK_COPIES

#define _CK_MAX_COPIES 16

/* The source or the target of a copy: `count` elements of `bytes`, which start `step` apart. */
typedef struct {
    ulong start, step, count;
    uint bytes, event, site, mode;
    bool is_local;
} _ck_copy;

struct _ck_copies {
    _ck_copy side[_CK_MAX_COPIES];
    uint sides, events;
};

_CK_COLD uint _ck_conflicting_copy(const __private _ck_copies *copies, ulong address, uint bytes,
                                   uint mode, bool is_local) {
    for (uint i = 0; i < copies->sides; i++) {
        const _ck_copy side = copies->side[i];
        if (side.is_local != is_local || !((mode | side.mode) & _CK_WRITES)) continue;
        if (side.count == 0 || side.step == 0 || address + bytes <= side.start) continue;
        const ulong element = min((address + bytes - 1 - side.start) / side.step, side.count - 1);
        if (address < side.start + element * side.step + side.bytes) return side.site;
    }
    return 0;
}

_CK_COLD void _ck_begin_copy(__private _ck_copies *copies, uint event, ulong start, ulong stride,
                             ulong count, uint bytes, uint site, uint mode, bool is_local) {
    const _ck_copy side = {start, stride * bytes, count, bytes, event, site, mode, is_local};
    if (copies->sides == _CK_MAX_COPIES) {
        /* The oldest is the likeliest to be waited for next. */
        for (uint i = 1; i < _CK_MAX_COPIES; i++) copies->side[i - 1] = copies->side[i];
        copies->sides--;
    }
    copies->side[copies->sides++] = side;
}

_CK_COLD void _ck_end_copies(__private _ck_copies *copies, uint event) {
    uint kept = 0;
    for (uint i = 0; i < copies->sides; i++)
        if (copies->side[i].event != event) copies->side[kept++] = copies->side[i];
    copies->sides = kept;
}

/* Reports the copies that are still pending as the kernel ends, once for each group. */
_CK_INLINE void _ck_report_pending_copies(_CK_CORE) {
    if (!_CK_REPORTS_RACES || core->local_id != 0) return;
    for (uint i = 0; i < core->copies->sides; i++)
        if (core->copies->side[i].mode & _CK_WRITES)
            _ck_report(core, _CK_COPY_NOT_AWAITED, core->copies->side[i].site, 0, 0, 0, 0);
}

#endif

_CK_INLINE void _ck_check_copies(_CK_CORE, uint region, ulong address, ulong at, uint bytes,
                                 uint site, uint mode, bool is_local) {
#if _CK_COPIES
    if (!_CK_REPORTS_RACES || core->copies->sides == 0) return;
    const uint copy = _ck_conflicting_copy(core->copies, address, bytes, mode, is_local);
    if (copy) _ck_report(core, _CK_COPY_PENDING, site, copy, region, at, 0);
#endif
}
