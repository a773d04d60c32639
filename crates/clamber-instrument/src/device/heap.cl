/* Shared virtual memory that is reached through pointers stored in memory. One region, the heap,
 * stands for all of it, and is bound to an allocation anew for each access. */

/* The host sorts these by address. `shadow` counts words of the launch's shadow. */
typedef struct {
    ulong start, bytes, shadow, options;
} _ck_allocation;

typedef struct {
    __global const _ck_allocation *allocations;
    __global ulong *shadow;
    uint count;
    /* Those of the allocation that is bound. */
    uint options;
} _ck_heap;

/* The allocation that `base` points into or just past, or `count` if there is none. */
_CK_COLD uint _ck_find_allocation(__global const _ck_allocation *all, uint count, ulong base,
                                  ulong address) {
    uint after = 0;
    for (uint end = count; after < end;) {
        const uint middle = (after + end) / 2;
        if (all[middle].start <= base)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0 || base - all[after - 1].start > all[after - 1].bytes) return count;
    /* The end of one allocation can be the start of the next. */
    const bool is_end =
        after > 1 && address < base && base == all[after - 2].start + all[after - 2].bytes;
    return after - 1 - is_end;
}

_CK_INLINE void _ck_bind_heap(__private _ck_heap *heap, __private _ck_global *region, size_t base,
                              size_t address) {
    const uint found = _ck_find_allocation(heap->allocations, heap->count, base, address);
    region->span.start = region->span.bytes = 0;
    if (found == heap->count) return;
    const _ck_allocation allocation = heap->allocations[found];
    region->span.skew = region->span.start = allocation.start;
    region->span.bytes = allocation.bytes;
    region->shadow = heap->shadow + allocation.shadow;
    heap->options = allocation.options;
}

/* `options` has every bit that any allocation has, so that the other checks fold away. */
_CK_INLINE bool _ck_check_heap(_CK_CORE, __private _ck_heap *heap, size_t base,
                               __private _ck_global *region, _CK_ACCESS) {
    if (region->span.bytes == 0) return _ck_check_null(core, base, true, _CK_NULL_PAGES, site);
    return _ck_check_global(core, region, number, options & heap->options, address, bytes,
                            alignment, lead, site, mode, digest);
}
