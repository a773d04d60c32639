/* Data races. Each granule of memory has a shadow word, which from its lowest bit holds:
 *
 *   3 bits  how it was used since the last barrier: read, written, atomically
 *   3 bits  how it was ever used
 *   2 bits  whether several work-items, and several groups, have used it
 *   4 bits  only where sub-groups synchronise: how it was used since the last barrier of the whole
 *           group, and whether by several sub-groups. The first 3 bits then follow both kinds.
 *   1 bit   only without 64-bit atomics: see shadow.cl
 *   a site  the last read; or, just after a write, a digest of the value
 *   a site  the last write
 *   a tag   the work-item's id, and its count of barriers
 *
 * In global memory the count starts above those of earlier launches, as `plan/epoch.rs` describes.
 *
 * An atomic goes in the write's site, unless a plain write holds that. To those outside its scope
 * it is a plain access, and is recorded as one.
 *
 * An atomic that only reads races with plain writes alone, so it is left out of that word. Where a
 * kernel has both, each granule has a second word, which records them as a read and a write. */

#define _CK_SITE_MASK ((1u << _CK_SITE_BITS) - 1)
#define _CK_TAG_BITS (63 + _CK_LONG_ATOMICS - _CK_TAG_AT)
#define _CK_RECENT_AT 8
#define _CK_WAS_INITIALIZED ((_CK_AS_WRITE | _CK_AS_ATOMIC) << 3)

typedef uint __attribute__((may_alias, aligned(1))) _ck_any_word;

/* Never 0, which stands for an unknown value. Integers that are close have different digests. */
_CK_INLINE uint _ck_digest(const __private void *value, uint bytes) {
    uint sum = 0;
    for (uint i = 0; i < bytes / 4; i++)
        sum = sum * 0x9E3779B1u + ((const __private _ck_any_word *)value)[i];
    for (uint i = bytes / 4 * 4; i < bytes; i++)
        sum = sum * 257 + ((const __private uchar *)value)[i];
    return sum % _CK_SITE_MASK + 1;
}

_CK_INLINE void _ck_advance(_CK_CORE, __private _ck_order *order, uint ticks) {
    const ulong tag = order->tag + ticks * order->tick;
    if (_CK_UNLIKELY((tag + order->tick) >> _CK_TAG_BITS)) {
        /* The count must not wrap. With no mask, the group's other accesses count as ordered. That
         * starts with the last count, so that no word has both this count and several users. */
        order->item_mask = 0;
        core->record[_CK_SATURATED] = 1;
        if (tag >> _CK_TAG_BITS) return;
    }
    order->tag = tag;
}

/* Calls `pass` with each order that has a shadow, its number, and whether `flags` fence it. */
#define _CK_EACH_ORDER(pass, flags)                                                                \
    if (_CK_GLOBAL_SHADOW) pass(core, &core->global_order, 0, (flags) & CLK_GLOBAL_MEM_FENCE);     \
    if (_CK_LOCAL_SHADOW) pass(core, &core->local_order, 1, (flags) & CLK_LOCAL_MEM_FENCE);        \
    if (_CK_GLOBAL_SHADOW && _CK_HAS_IMAGE_FENCE)                                                  \
        pass(core, &core->image_order, 2, (flags) & _CK_IMAGE_FENCE)

/* Before OpenCL C 2.0 there is no such flag, and the global fence covers images. */
#ifdef CLK_IMAGE_MEM_FENCE
#define _CK_IMAGE_FENCE CLK_IMAGE_MEM_FENCE
#else
#define _CK_IMAGE_FENCE CLK_GLOBAL_MEM_FENCE
#endif

/* Where the sub-groups publish their counts for one order. Two words alternate, since a work-item
 * can be at most one barrier of the group ahead of another. */
_CK_INLINE volatile __local uint *_ck_clock_word(_CK_CORE, uint number) {
    return core->group + _CK_CLOCK_WORDS + 2 * number + core->barriers % 2;
}

_CK_INLINE void _ck_order_group(_CK_CORE, __private _ck_order *order, uint number, bool fences) {
#if _CK_SYNCS_SUB_GROUPS
    order->latest = max(order->latest, atomic_or(_ck_clock_word(core, number), 0));
    if (!fences) return;
    _ck_advance(core, order, ++order->latest - order->clock);
    order->clock = order->latest;
    order->since = order->tag & -order->tick;
#else
    if (fences) _ck_advance(core, order, 1);
#endif
}

_CK_INLINE void _ck_passed_barrier(_CK_CORE, cl_mem_fence_flags flags) {
    _CK_EACH_ORDER(_ck_order_group, flags);
    core->barriers++;
}

_CK_INLINE uint _ck_conflicts_with(uint use) {
    return use == _CK_AS_WRITE ? 7 : 7 ^ use;
}

/* An access, and the parts of its work-item's order that decide what it races with. */
#define _CK_USE                                                                                    \
    ulong tag, ulong item_mask, ulong group_mask, ulong since, uint sub_group, uint site,          \
        uint mode, uint digest
#define _CK_SAME_USE tag, item_mask, group_mask, since, sub_group, site, mode, digest

/* The word that follows `old`. Sets `conflict` to the earlier uses that this one races with. */
_CK_INLINE ulong _ck_next_word(ulong old, _CK_USE, __private uint *conflict) {
    const uint plain_use = mode & _CK_WRITES ? _CK_AS_WRITE : _CK_AS_READ;
    const uint use = mode & (_CK_ATOMIC | _CK_SPECULATIVE) ? _CK_AS_ATOMIC : plain_use;
    /* Outside its scope, an atomic is a plain access. */
    const uint cross_group_use = mode & _CK_GROUP_SCOPED ? plain_use : use;
    const uint cross_sub_group_use = mode & _CK_SUB_GROUP_SCOPED ? plain_use : use;
    const uint ever = (uint)old >> 3 & 7;
    const ulong differs = old >> _CK_TAG_AT ^ tag;
    const bool is_cross_group = old != 0 && ((old & _CK_MANY_GROUPS) || (differs & group_mask));
    const uint recent = _CK_SYNCS_SUB_GROUPS && item_mask && old >> _CK_TAG_AT >= since
                            ? (uint)old >> _CK_RECENT_AT & 7
                            : 0;
    const uint lane = (uint)(old >> _CK_TAG_AT & item_mask) - (sub_group & 0xffff);
    const bool is_cross_sub_group =
        recent && (lane >= sub_group >> 16 || (old & _CK_MANY_SUB_GROUPS) || (mode & _CK_COPY));
    const uint now = (differs & ~item_mask) || (_CK_SYNCS_SUB_GROUPS && !recent) ? 0 : old & 7;
    const bool is_in_group = now && (differs || (old & _CK_MANY_ITEMS) || (mode & _CK_COPY));
    *conflict = is_cross_group       ? _ck_conflicts_with(cross_group_use) & ever
                : is_cross_sub_group ? _ck_conflicts_with(cross_sub_group_use) & recent
                : is_in_group        ? _ck_conflicts_with(use) & now
                                     : 0;
    if ((mode & _CK_SECOND_WORD) && use == _CK_AS_WRITE) *conflict &= _CK_AS_READ;
    if (is_cross_sub_group && !is_cross_group && *conflict) *conflict |= _CK_ACROSS_SUB_GROUPS;

    /* Until it is waited for, a copy is checked in copies.cl; after that, it is ordered. */
    const uint uses = use | (_CK_SYNCS_SUB_GROUPS ? cross_sub_group_use << _CK_RECENT_AT : 0);
    const ulong mine = tag << _CK_TAG_AT | cross_group_use << 3 | (mode & _CK_COPY ? 0 : uses);
    const ulong first = (ulong)_CK_SITE_MASK << _CK_FLAG_BITS, second = first << _CK_SITE_BITS;
    const ulong as_first = (ulong)site << _CK_FLAG_BITS, as_second = as_first << _CK_SITE_BITS;
    if (use == _CK_AS_WRITE) return mine | as_second | (ulong)digest << _CK_FLAG_BITS;
    if (*conflict) return old;
    if (mode & _CK_GROUP_SCOPED) old |= cross_group_use << 3;
    if ((mode & _CK_SUB_GROUP_SCOPED) && recent) old |= plain_use << _CK_RECENT_AT;
    if (is_cross_group) return old | _CK_MANY_GROUPS;
    if (is_cross_sub_group) return old | _CK_MANY_SUB_GROUPS;
    if (is_in_group) return old | _CK_MANY_ITEMS;
    if (now & (use | _CK_AS_WRITE)) return old;
    const bool takes_first = cross_group_use == _CK_AS_READ || (ever & _CK_AS_WRITE);
    const ulong sites = cross_group_use == _CK_AS_WRITE ? as_first | as_second
                        : takes_first                   ? as_first | (old & second)
                                                        : as_second | (old & first);
    return mine | now | recent << _CK_RECENT_AT | ever << 3 | sites;
}

_CK_COLD void _ck_record_race(__global uint *record, ulong id, ulong shape, uint site, uint region,
                              ulong at, ulong old, uint conflict, uint digest) {
    const uint first = old >> _CK_FLAG_BITS & _CK_SITE_MASK;
    const uint second = old >> (_CK_FLAG_BITS + _CK_SITE_BITS) & _CK_SITE_MASK;
    const bool was_written = old & _CK_AS_WRITE << 3;
    const bool is_second =
        (conflict & _CK_AS_WRITE) || ((conflict & _CK_AS_ATOMIC) && !was_written);
    const bool is_same = (old & _CK_AS_WRITE) && digest != 0 && digest == first;
    const uint key = _ck_key(is_same ? _CK_SAME_VALUE : _CK_RACE, site, is_second ? second : first);
    _ck_record_fault(record, key, region | conflict << _CK_KEY_BITS, id, shape, at, old);
}
