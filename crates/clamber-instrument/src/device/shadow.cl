/* Updates the shadow words that race.cl describes. `name##_word` records an access in one word,
 * and returns what the word held. */

#if _CK_LONG_ATOMICS

/* A word below `epoch` is an earlier launch's, and counts as empty. What a plain store leaves does
 * not depend on what it finds, so with `exchanges` it takes one atomic and no load. */
#define _CK_DEFINE_WORD(name, space)                                                               \
    _CK_INLINE ulong name##_word(volatile space ulong *word, _CK_USE, ulong epoch, bool exchanges, \
                                 __private uint *conflict) {                                       \
        const ulong stored = _ck_next_word(0, _CK_SAME_USE, conflict);                             \
        ulong held = exchanges ? atom_xchg(word, stored) : *word;                                  \
        for (;;) {                                                                                 \
            const ulong old = held < epoch ? 0 : held;                                             \
            const ulong next = _ck_next_word(old, _CK_SAME_USE, conflict);                         \
            const ulong seen = exchanges || next == old ? held : atom_cmpxchg(word, held, next);   \
            /* Retrying after a race is quadratic in the work-items. */                            \
            if (seen == held || *conflict) return old;                                             \
            held = seen;                                                                           \
        }                                                                                          \
    }

#else

/* Without 64-bit atomics a word changes in halves, and no work-item ever waits for another.
 *
 * The low half has the uses and the sites, and compare-and-swap on it puts the accesses in order.
 * The high half has most of the tag. A work-item that replaces the tag sets _CK_BUSY as it changes
 * the low half, and clears that once it has changed the high half too. One that finds the bit set
 * needs no count of barriers, since nothing can order it with an access that is still going on. It
 * needs only the group, and that stays the same unless there is a race. So that the group is known
 * from the start, the first to arrive claims the high half before it changes the low one.
 *
 * The high half is read first. If it is out of date, the earlier access seems older than it is,
 * which shows no false race, and the exchange that replaces the tag then reveals the true one.
 *
 * The low half has no room for an epoch, so these words always start as zeros. */
#define _CK_BUSY (1u << (_CK_FLAG_BITS - 1))
#define _CK_CLAIMED (1u << 31)
#define _CK_SHARERS                                                                                \
    (_CK_MANY_ITEMS | _CK_MANY_GROUPS | (_CK_SYNCS_SUB_GROUPS ? _CK_MANY_SUB_GROUPS : 0))
#define _ck_shadow_fence() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* The word that two halves stand for. */
_CK_INLINE ulong _ck_join_halves(uint low, uint high, _CK_USE) {
    if (low == 0) return 0;
    const ulong word = upsample(high & ~_CK_CLAIMED, low & ~_CK_BUSY);
    if (!(low & _CK_BUSY)) return word;
    /* Since the last barrier of the group, only one sub-group can have held the tag. */
    const bool is_recent = _CK_SYNCS_SUB_GROUPS && word >> _CK_TAG_AT >= since;
    const ulong unknown = ~(group_mask | (is_recent ? item_mask : 0)) << _CK_TAG_AT;
    const uint sharers = !_CK_SYNCHRONISES ? _CK_MANY_GROUPS : item_mask ? _CK_MANY_ITEMS : 0;
    return (word & ~unknown) | (tag << _CK_TAG_AT & unknown) | sharers;
}

#define _CK_DEFINE_WORD(name, space)                                                               \
    _CK_INLINE ulong name##_word(volatile space ulong *word, _CK_USE, ulong epoch, bool exchanges, \
                                 __private uint *conflict) {                                       \
        volatile space uint *const halves = (volatile space uint *)word;                           \
        const uint mine = tag << _CK_TAG_AT >> 32 | _CK_CLAIMED;                                   \
        uint low, high, wanted;                                                                    \
        ulong old;                                                                                 \
        bool takes_tag, is_swapped;                                                                \
        do {                                                                                       \
            const uint claim = atomic_cmpxchg(halves + 1, 0, mine);                                \
            _ck_shadow_fence();                                                                    \
            high = claim ? claim : mine;                                                           \
            low = claim ? atomic_or(halves, 0) : 0;                                                \
            old = _ck_join_halves(low, high, _CK_SAME_USE);                                        \
            const ulong next = _ck_next_word(old, _CK_SAME_USE, conflict);                         \
            const bool is_busy = low & _CK_BUSY;                                                   \
            takes_tag = !is_busy && ((uint)(next >> 32) | _CK_CLAIMED) != high;                    \
            wanted = is_busy && *conflict ? low : next | (is_busy || takes_tag ? _CK_BUSY : 0);    \
            is_swapped = wanted == low || atomic_cmpxchg(halves, low, wanted) == low;              \
        } while (!is_swapped && !*conflict);                                                       \
        if (!(is_swapped && takes_tag)) return old;                                                \
        _ck_shadow_fence();                                                                        \
        const uint last = atomic_xchg(halves + 1, mine);                                           \
        if (last != (low ? high : mine)) {                                                         \
            /* Another work-item came between, or has claimed the word and is yet to use it. */    \
            const uint uses = low ? low : wanted ^ _CK_BUSY;                                       \
            const ulong other = _ck_join_halves(uses, last, _CK_SAME_USE);                         \
            uint missed;                                                                           \
            atomic_or(halves, (uint)_ck_next_word(other, _CK_SAME_USE, &missed) & _CK_SHARERS);    \
            if (low && missed) *conflict = missed, old = other;                                    \
        }                                                                                          \
        _ck_shadow_fence();                                                                        \
        atomic_and(halves, ~_CK_BUSY);                                                             \
        return old;                                                                                \
    }

#endif

/* `name##_words` records an access in the first or the second word of each of its granules, and
 * `name` in those that it belongs in. Both return how many of the granules were initialised. */
#define _CK_DEFINE_SHADOW(name, space)                                                             \
    _CK_DEFINE_WORD(name, space)                                                                   \
                                                                                                   \
    _CK_SHADOW_LINKAGE uint name##_words(volatile space ulong *shadow, uint granules, uint stride, \
                                         ulong at, _CK_USE, ulong epoch, bool exchanges,           \
                                         uint region, __global uint *record, ulong id,             \
                                         ulong shape) {                                            \
        uint set = 0, conflicts = 0;                                                               \
        ulong earlier = 0;                                                                         \
        for (uint i = 0; i < granules; i++, shadow += stride) {                                    \
            uint conflict;                                                                         \
            const ulong old = name##_word(shadow, _CK_SAME_USE, epoch, exchanges, &conflict);      \
            if (_CK_UNLIKELY(conflict)) conflicts = conflict, earlier = old;                       \
            set += (old & _CK_WAS_INITIALIZED) != 0;                                               \
        }                                                                                          \
        if (_CK_UNLIKELY(conflicts && _CK_REPORTS_RACES))                                          \
            _ck_record_race(record, id, shape, site, region, at, earlier, conflicts, digest);      \
        return set;                                                                                \
    }                                                                                              \
                                                                                                   \
    _CK_INLINE uint name(_CK_CORE, _ck_order order, space ulong *shadow, uint region,              \
                         uint options, ulong at, uint bytes, uint site, uint mode, uint digest,    \
                         bool may_exchange) {                                                      \
        const uint shift = options & _CK_SHIFT, stride = options & _CK_TWO_WORDS ? 2 : 1;          \
        const uint granules = (bytes + (1 << shift) - 1) >> shift;                                 \
        const bool is_atomic = mode & (_CK_ATOMIC | _CK_SPECULATIVE), writes = mode & _CK_WRITES;  \
        const bool is_atomic_load = is_atomic && !writes && !(mode & _CK_GROUP_SCOPED);            \
        shadow += (at >> shift) * stride;                                                          \
        if (stride == 2 && !(mode & _CK_READ_ONLY_INTERVAL) &&                                     \
            (is_atomic_load || (writes && !is_atomic)))                                            \
            name##_words(shadow + 1, granules, 2, at, order.tag, order.item_mask,                  \
                         order.group_mask, order.since, order.sub_group, site,                     \
                         (mode & ~(_CK_ATOMIC | _CK_SPECULATIVE)) | _CK_SECOND_WORD, 0,            \
                         order.epoch, false, region, core->record, core->id, core->shape);         \
        if (!is_atomic_load && !(mode & _CK_READ_ONLY_INTERVAL))                                   \
            return name##_words(shadow, granules, stride, at, order.tag, order.item_mask,          \
                                order.group_mask, order.since, order.sub_group, site, mode,        \
                                digest, order.epoch, may_exchange && writes && !is_atomic, region, \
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
