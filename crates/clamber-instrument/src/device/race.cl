/* Data races. Each granule of memory has a shadow word, which from its lowest bit holds:
 *
 *   3 bits  how it was used since the last barrier: read, written, atomically
 *   3 bits  how it was ever used
 *   2 bits  whether several work-items, and several groups, have used it
 *   a site  the last read; or, just after a write, a digest of the value
 *   a site  the last write
 *   a tag   the work-item's id, and its count of barriers
 *
 * An atomic goes in the write's site, unless a plain write holds that.
 *
 * An atomic that only reads races with plain writes alone, so it is left out of that word. Where a
 * kernel has both, each granule has a second word, which records them as a read and a write. */

#define _CK_SITE_MASK ((1u << _CK_SITE_BITS) - 1)
#define _CK_TAG_AT (_CK_FLAG_BITS + 2 * _CK_SITE_BITS)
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

_CK_INLINE void _ck_advance(_CK_CORE, __private _ck_order *order) {
    if (_CK_UNLIKELY((order->tag + order->tick) >> (64 - _CK_TAG_AT))) {
        /* The count must not wrap. With no mask, the group's other accesses count as ordered. */
        order->item_mask = 0;
        core->record[_CK_SATURATED] = 1;
    } else {
        order->tag += order->tick;
    }
}

_CK_INLINE void _ck_passed_barrier(_CK_CORE, cl_mem_fence_flags flags) {
    core->barriers++;
    if (_CK_GLOBAL_SHADOW && (flags & CLK_GLOBAL_MEM_FENCE)) _ck_advance(core, &core->global_order);
    if (_CK_LOCAL_SHADOW && (flags & CLK_LOCAL_MEM_FENCE)) _ck_advance(core, &core->local_order);
}

_CK_INLINE uint _ck_conflicts_with(uint use) {
    return use == _CK_AS_WRITE ? 7 : 7 ^ use;
}

/* The word that follows `old`. Sets `conflict` to the earlier uses that this one races with. */
_CK_INLINE ulong _ck_next_word(ulong old, ulong tag, ulong item_mask, ulong group_mask, uint site,
                               uint mode, uint digest, __private uint *conflict) {
    const uint use = mode & (_CK_ATOMIC | _CK_SPECULATIVE) ? _CK_AS_ATOMIC
                     : mode & _CK_WRITES                   ? _CK_AS_WRITE
                                                           : _CK_AS_READ;
    /* To other groups, an atomic of too narrow a scope is a plain access. */
    const uint cross_group_use = !(mode & _CK_GROUP_SCOPED) ? use
                                 : mode & _CK_WRITES        ? _CK_AS_WRITE
                                                            : _CK_AS_READ;
    const uint ever = (uint)old >> 3 & 7;
    const ulong differs = old >> _CK_TAG_AT ^ tag;
    const bool is_cross_group = old != 0 && ((old & _CK_MANY_GROUPS) || (differs & group_mask));
    const uint now = differs & ~item_mask ? 0 : (uint)old & 7;
    const bool is_in_group = now && (differs || (old & _CK_MANY_ITEMS) || (mode & _CK_COPY));
    *conflict = is_cross_group ? _ck_conflicts_with(cross_group_use) & ever
                : is_in_group  ? _ck_conflicts_with(use) & now
                               : 0;
    if ((mode & _CK_SECOND_WORD) && use == _CK_AS_WRITE) *conflict &= _CK_AS_READ;

    /* Until it is waited for, a copy is checked in copies.cl; after that, it is ordered. */
    const ulong mine = tag << _CK_TAG_AT | cross_group_use << 3 | (mode & _CK_COPY ? 0 : use);
    const ulong first = (ulong)_CK_SITE_MASK << _CK_FLAG_BITS, second = first << _CK_SITE_BITS;
    const ulong as_first = (ulong)site << _CK_FLAG_BITS, as_second = as_first << _CK_SITE_BITS;
    if (use == _CK_AS_WRITE) return mine | as_second | (ulong)digest << _CK_FLAG_BITS;
    if (*conflict) return old;
    if (mode & _CK_GROUP_SCOPED) old |= cross_group_use << 3;
    if (is_cross_group) return old | _CK_MANY_GROUPS;
    if (is_in_group) return old | _CK_MANY_ITEMS;
    if (now & (use | _CK_AS_WRITE)) return old;
    const bool takes_first = use == _CK_AS_READ || (ever & _CK_AS_WRITE);
    return mine | now | ever << 3 |
           (takes_first ? as_first | (old & second) : as_second | (old & first));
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

/* `name##_words` records an access in the first or the second word of each of its granules, and
 * `name` in those that it belongs in. Both return how many of the granules were initialised. Plain
 * stores mostly find a shadow word of zero, so `assume_zero` saves them a load. */
#define _CK_DEFINE_SHADOW(name, space)                                                             \
    _CK_SHADOW_LINKAGE uint name##_words(                                                          \
        volatile space ulong *shadow, uint granules, uint stride, ulong at, ulong tag,             \
        ulong item_mask, ulong group_mask, uint site, uint mode, uint digest, bool assume_zero,    \
        uint region, __global uint *record, ulong id, ulong shape) {                               \
        uint set = 0, conflicts = 0;                                                               \
        ulong earlier = 0;                                                                         \
        for (uint i = 0; i < granules; i++, shadow += stride) {                                    \
            ulong old = assume_zero ? 0 : *shadow;                                                 \
            for (;;) {                                                                             \
                uint conflict;                                                                     \
                const ulong next =                                                                 \
                    _ck_next_word(old, tag, item_mask, group_mask, site, mode, digest, &conflict); \
                const ulong seen = next == old ? old : atom_cmpxchg(shadow, old, next);            \
                if (_CK_UNLIKELY(conflict)) conflicts = conflict, earlier = old;                   \
                /* Retrying after a race is quadratic in the work-items. */                        \
                if (seen == old || conflict) break;                                                \
                old = seen;                                                                        \
            }                                                                                      \
            set += (old & _CK_WAS_INITIALIZED) != 0;                                               \
        }                                                                                          \
        if (_CK_UNLIKELY(conflicts && _CK_REPORTS_RACES))                                          \
            _ck_record_race(record, id, shape, site, region, at, earlier, conflicts, digest);      \
        return set;                                                                                \
    }                                                                                              \
                                                                                                   \
    _CK_INLINE uint name(_CK_CORE, _ck_order order, space ulong *shadow, uint region,              \
                         uint options, ulong at, uint bytes, uint site, uint mode, uint digest,    \
                         bool assume_zero) {                                                       \
        const uint shift = options & _CK_SHIFT, stride = options & _CK_TWO_WORDS ? 2 : 1;          \
        const uint granules = (bytes + (1 << shift) - 1) >> shift;                                 \
        const bool is_atomic = mode & (_CK_ATOMIC | _CK_SPECULATIVE), writes = mode & _CK_WRITES;  \
        const bool is_atomic_load = is_atomic && !writes && !(mode & _CK_GROUP_SCOPED);            \
        shadow += (at >> shift) * stride;                                                          \
        if (stride == 2 && !(mode & _CK_READ_ONLY_INTERVAL) &&                                     \
            (is_atomic_load || (writes && !is_atomic)))                                            \
            name##_words(shadow + 1, granules, 2, at, order.tag, order.item_mask,                  \
                         order.group_mask, site,                                                   \
                         (mode & ~(_CK_ATOMIC | _CK_SPECULATIVE)) | _CK_SECOND_WORD, 0, false,     \
                         region, core->record, core->id, core->shape);                             \
        if (!is_atomic_load && !(mode & _CK_READ_ONLY_INTERVAL))                                   \
            return name##_words(shadow, granules, stride, at, order.tag, order.item_mask,          \
                                order.group_mask, site, mode, digest, assume_zero, region,         \
                                core->record, core->id, core->shape);                              \
        uint set = 0;                                                                              \
        for (uint i = 0; i < granules; i++)                                                        \
            set += (shadow[i * stride] & _CK_WAS_INITIALIZED) != 0;                                \
        return set;                                                                                \
    }

#if _CK_SPILLS
#define _CK_POOL_SPACE __global
#else
#define _CK_POOL_SPACE __local
#endif

#if _CK_GLOBAL_SHADOW
_CK_DEFINE_SHADOW(_ck_shadow_global, __global)
#endif
#if _CK_LOCAL_SHADOW
_CK_DEFINE_SHADOW(_ck_shadow_local, _CK_POOL_SPACE)
#endif
