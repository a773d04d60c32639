/* NaNs and infinities, from the operation that makes them to the store that publishes them.
 *
 * Every place that can hold a number has a key: a variable, an address in private or local memory,
 * or the value of an expression. A table holds the origin of each key whose number was made
 * non-finite by this launch. It is empty in a sound kernel, which then pays one test for each
 * formula and each assignment. An entry may outlive its number, so whoever uses one looks at the
 * number too. Numbers are only ever handled as bits, since with -cl-finite-math-only a compiler
 * takes `isnan` to be false. */

#ifdef _CK_NUMERICS

/* Key 0 is a place that the launch cannot have made non-finite, such as a constant or a buffer. */
#define _CK_ADDRESS(space, pointer) (ulong)(size_t)(const volatile space void *)(pointer)
/* Were the key of a local variable a constant expression, the compiler of PoCL 3 would crash. */
#define _CK_LOCAL_KEY(pointer) (1UL << 56 | (_CK_ADDRESS(__local, pointer) ^ _ck->zero) << 9 >> 9)
#define _CK_PRIVATE_KEY(pointer) (2UL << 56 | _CK_ADDRESS(__private, pointer) << 9 >> 9)
#define _CK_OFFSET(part, whole) (_CK_ADDRESS(__private, part) - _CK_ADDRESS(__private, whole))
#define _CK_VARIABLE_KEY(variable) (3UL << 56 | (ulong)(variable) << 24)
#define _CK_VALUE_KEY(node) (4UL << 56 | (ulong)(node) << 24)
#define _CK_RESULT_KEY(function) (5UL << 56 | (ulong)(function) << 24)
/* What a collective function passes between work-items. */
#define _CK_GROUP_KEY(node) (1UL << 56 | (ulong)(node) << 20 | (node) % 8 * 128)
/* On a source: its entries go once they are read. On a target: it only gains entries. */
#define _CK_LAST_USE (1UL << 63)
#define _CK_MAY_KEEP (1UL << 62)

/* How an operation's lanes depend on those of its operands. */
#define _CK_BY_LANE 0
#define _CK_MIXES_LANES 1
#define _CK_RETURNS_AN_OPERAND 2
#define _CK_SELECTS 3
#define _CK_SHUFFLES 4

#define _CK_IS_NAN 3

/* `tag` holds the operation's site, the work-item's local id, and the class of the result. */
typedef struct {
    ulong first, second;
    uint tag;
    /* When it was made, and the size of the number that now descends from it. */
    ushort time, bytes;
} _ck_origin;

#define _CK_SITE_IN(tag) ((tag) & ((1u << _CK_KEY_BITS) - 1))

/* For local memory. Addresses are hashed to slots, each of which holds the number of an origin, a
 * size and an address. A slot that two addresses have wanted answers for all of them from then on.
 */
typedef struct {
    _ck_origin origin[_CK_GROUP_ORIGINS];
    uint slot[_CK_GROUP_SLOTS];
    uint is_used, has_lost;
} _ck_group_origins;

#define _CK_FOR_ANY_ADDRESS 0x100u
#define _CK_SLOT_ADDRESS(key) ((uint)(key) >> 1 << 9)

#define _CK_ENTRIES 32

typedef struct {
    /* Up to three operands, and then a result, for the functions below to look at. */
    uchar operands[4][_CK_OPERAND_BYTES] __attribute__((aligned(_CK_OPERAND_BYTES)));
    /* From the oldest. */
    ulong key[_CK_ENTRIES];
    _ck_origin origin[_CK_ENTRIES];
    uint count, has_lost, time, local_id;
    volatile __local _ck_group_origins *group;
    __global uint *record;
    ulong id, shape;
} _ck_origins;

#define _CK_ORIGINS __private _ck_origins *table
#define _CK_OPERAND(type, index) (*(volatile __private type *)_ck->origins->operands[index])
#define _CK_HAS_ORIGINS _CK_UNLIKELY(_ck->origins->count | _ck->origins->has_lost)

#if _CK_FOLLOWS_LOCAL
#define _CK_GROUP_HAS_ORIGINS (_CK_HAS_ORIGINS || _CK_UNLIKELY(_ck->origins->group->is_used))
#define _CK_ENTER_GROUP_ORIGINS                                                                    \
    _ck_enter_group_origins(_ck->origins, &_ck->core, _ck_scratch + _CK_GROUP_ORIGINS_AT);         \
    _ck_barrier(CLK_LOCAL_MEM_FENCE)
#else
#define _CK_GROUP_HAS_ORIGINS _CK_HAS_ORIGINS
#define _CK_ENTER_GROUP_ORIGINS
#endif

/* Branches and inlining make a small kernel fast, and a large one slow to build. */
#if _CK_MANY_NUMBERS
#define _CK_HELPER_LINKAGE __attribute__((noinline))
#define _CK_MOVE(is_needed, to, from, bytes) _ck_move(_ck->origins, to, from, bytes)
#else
#define _CK_HELPER_LINKAGE __attribute__((always_inline))
#define _CK_MOVE(is_needed, to, from, bytes)                                                       \
    (is_needed ? _ck_move(_ck->origins, to, from, bytes) : (void)0)
#endif

/* The table is apart from the rest of the state, which can then stay in registers. `zero` is always
 * that, but no compiler can know. */
#define _CK_ENTER_NUMERICS                                                                         \
    _ck->zero = _ck_launch.word[_CK_ID_BITS_WORD] >> 8;                                            \
    _ck_origins _ck_own_origins;                                                                   \
    _ck_enter_origins(_ck->origins = &_ck_own_origins, &_ck->core);                                \
    _CK_ENTER_GROUP_ORIGINS

_CK_INLINE void _ck_enter_origins(_CK_ORIGINS, _CK_CORE) {
    table->count = table->has_lost = table->time = 0;
    table->local_id = core->local_id & ((1u << _CK_ITEM_BITS) - 1);
    table->record = core->record;
    table->id = core->id;
    table->shape = core->shape;
}

_CK_INLINE void _ck_enter_group_origins(_CK_ORIGINS, _CK_CORE, __local uchar *room) {
    __local uint *words = (__local uint *)(room + (-(size_t)room & 7));
    table->group = (__local _ck_group_origins *)words;
    for (uint i = core->local_id; i < sizeof *table->group / 4; i += core->local_size) words[i] = 0;
}

/* The user's code may hide the name `any`. */
#define _CK_DEFINE_ANY(type)                                                                       \
    _CK_INLINE __attribute__((overloadable)) bool _ck_any(type lanes) { return any(lanes); }
#define _CK_DEFINE_ANYS(lanes)                                                                     \
    _CK_DEFINE_ANY(char##lanes)                                                                    \
    _CK_DEFINE_ANY(short##lanes) _CK_DEFINE_ANY(int##lanes) _CK_DEFINE_ANY(long##lanes)
_CK_DEFINE_ANYS(2)
_CK_DEFINE_ANYS(3)
_CK_DEFINE_ANYS(4)
_CK_DEFINE_ANYS(8)
_CK_DEFINE_ANYS(16)

/* The lanes of a colour that an image keeps. */
#define _CK_STORED_LANES(image)                                                                    \
    ({                                                                                             \
        const int _ck_channels = get_image_channel_order(image);                                   \
        _ck_channels == CLK_R || _ck_channels == CLK_INTENSITY || _ck_channels == CLK_LUMINANCE    \
            ? 1                                                                                    \
        : _ck_channels == CLK_RG  ? 3                                                              \
        : _ck_channels == CLK_RGB ? 7                                                              \
        : _ck_channels == CLK_A   ? 8                                                              \
        : _ck_channels == CLK_RA  ? 9                                                              \
                                  : 15;                                                            \
    })

/* A number's bits are kept at the top of a `ulong`, whatever its size. */
#define _CK_DEFINE_BITS(name, space)                                                               \
    _CK_COLD ulong name(const volatile space uchar *number, uint bytes) {                          \
        ulong bits = 0;                                                                            \
        for (uint i = 0; i < bytes; i++) bits = bits >> 8 | (ulong)number[i] << 56;                \
        return bits;                                                                               \
    }
_CK_DEFINE_BITS(_ck_bits, __private)
_CK_DEFINE_BITS(_ck_local_bits, __local)

/* 0 if it is finite, 1 and 2 for the infinities, and _CK_IS_NAN. */
_CK_INLINE uint _ck_class(ulong bits, uint bytes) {
    const ulong infinity = ~0UL << (bytes == 2 ? 59 : bytes == 4 ? 56 : 53);
    return bits << 1 < infinity ? 0 : bits << 1 > infinity ? _CK_IS_NAN : 1 + (uint)(bits >> 63);
}

_CK_COLD bool _ck_find_origin(_CK_ORIGINS, ulong key, __private _ck_origin *origin) {
    key &= ~_CK_LAST_USE;
#if _CK_FOLLOWS_LOCAL
    if (key >> 56 == 1) {
        const uint slot = table->group->slot[(uint)key / 4 % _CK_GROUP_SLOTS], bytes = slot & 15;
        const bool is_its = slot & _CK_FOR_ANY_ADDRESS ? (uint)key % bytes == 0
                                                       : slot >> 9 << 9 == _CK_SLOT_ADDRESS(key);
        if (slot == 0 || !is_its) return false;
        volatile __local _ck_origin *shared = table->group->origin + (slot >> 4 & 15);
        origin->first = shared->first;
        origin->second = shared->second;
        origin->tag = shared->tag;
        origin->time = 0;
        origin->bytes = bytes;
        return true;
    }
#endif
    for (uint i = 0; i < table->count; i++) {
        if (table->key[i] != key) continue;
        *origin = table->origin[i];
        return true;
    }
    return false;
}

#if _CK_FOLLOWS_LOCAL
/* A group keeps one origin for each site. */
_CK_COLD void _ck_share_origin(volatile __local _ck_group_origins *group, ulong key, bool has_one,
                               const __private _ck_origin *origin) {
    volatile __local uint *slot = group->slot + (uint)key / 4 % _CK_GROUP_SLOTS;
    const uint address = _CK_SLOT_ADDRESS(key);
    if (!has_one) {
        const uint old = *slot;
        if (old != 0 && old >> 8 << 8 == address) atomic_cmpxchg(slot, old, 0);
        return;
    }
    group->is_used = 1;
    for (uint i = 0; i < _CK_GROUP_ORIGINS; i++) {
        const uint owner = atomic_cmpxchg(&group->origin[i].tag, 0, origin->tag);
        if (owner == 0) {
            group->origin[i].first = origin->first;
            group->origin[i].second = origin->second;
        } else if (_CK_SITE_IN(owner) != _CK_SITE_IN(origin->tag)) {
            continue;
        }
        const uint old = atomic_xchg(slot, address | i << 4 | origin->bytes);
        if (old != 0 && old >> 8 << 8 != address) atomic_or(slot, _CK_FOR_ANY_ADDRESS);
        return;
    }
    group->has_lost = 1;
}
#endif

_CK_COLD void _ck_set_origin(_CK_ORIGINS, ulong key, bool has_one,
                             const __private _ck_origin *origin) {
    if (!has_one && (key & _CK_MAY_KEEP)) return;
    key &= ~(_CK_LAST_USE | _CK_MAY_KEEP);
    if (key >> 56 == 1) {
#if _CK_FOLLOWS_LOCAL
        _ck_share_origin(table->group, key, has_one, origin);
#endif
        return;
    }
    uint at = 0;
    while (at < table->count && table->key[at] != key) at++;
    if (has_one && at == _CK_ENTRIES) {
        table->has_lost = 1;
        at = 0;
    }
    if (at < table->count) {
        for (table->count--; at < table->count; at++) {
            table->key[at] = table->key[at + 1];
            table->origin[at] = table->origin[at + 1];
        }
    }
    if (!has_one) return;
    table->key[table->count] = key;
    table->origin[table->count++] = *origin;
}

/* Drops the entries of a value that has had its last use. Such a value is never in local memory. */
_CK_COLD void _ck_forget(_CK_ORIGINS, ulong key, uint bytes) {
    if (!(key & _CK_LAST_USE)) return;
    uint kept = 0;
    for (uint i = 0; i < table->count; i++) {
        if (table->key[i] - (key & ~_CK_LAST_USE) < bytes) continue;
        table->key[kept] = table->key[i];
        table->origin[kept++] = table->origin[i];
    }
    table->count = kept;
}

/* Follows a copy of some bytes. The ranges may overlap. */
_CK_COLD void _ck_move(_CK_ORIGINS, ulong to, ulong from, uint bytes) {
    if (table->count == 0 && !(_CK_FOLLOWS_LOCAL && table->group->is_used)) return;
    for (uint i = 0; i + 1 < bytes; i += 2) {
        const uint at = to > from ? (bytes & ~1u) - 2 - i : i;
        _ck_origin origin;
        const bool has_one = from != 0 && _ck_find_origin(table, from + at, &origin);
        _ck_set_origin(table, to + at, has_one, &origin);
    }
    _ck_forget(table, from, bytes);
}

/* `formats` has a byte for each operand and then the result, which `Format::code` describes. */
#define _CK_LANES(index) ((formats >> 8 * (index) & 15) + 1)
#define _CK_BYTES(index) (1u << (formats >> (8 * (index) + 4) & 3))
#define _CK_IS_FLOAT(index) (formats >> (8 * (index) + 6) & 1)
#define _CK_IS_GIVEN(index) (formats >> (8 * (index) + 7) & 1)
#define _CK_LANE(index, lane)                                                                      \
    _ck_bits(table->operands[index] + (lane) % _CK_LANES(index) * _CK_BYTES(index),             \
             _CK_BYTES(index))

/* Works out the origin of each lane of a result. If no operand was non-finite, it is this site. So
 * it is for a NaN from infinities without origins, if the source may have named one of them. */
_CK_COLD void _ck_operate(_CK_ORIGINS, uint site, uint rule, bool has_own_infinity, uint formats,
                          ulong to, ulong first, ulong second, ulong third) {
    for (uint lane = 0; lane < _CK_LANES(3); lane++) {
        const uint class_of_result = _ck_class(_CK_LANE(3, lane), _CK_BYTES(3));
        uint operand = 0, operands = class_of_result ? 3 : 0, source = lane, best = 0;
        if (operands && (rule == _CK_SELECTS || rule == _CK_SHUFFLES)) {
            const ulong mask = _CK_LANE(2, lane);
            if (rule == _CK_SHUFFLES) source = mask >> (64 - 8 * _CK_BYTES(2));
            operand = rule == _CK_SHUFFLES ? source / _CK_LANES(0) % 2
                      : _CK_LANES(2) == 1  ? mask != 0
                                           : mask >> 63;
            operands = operand + 1;
        }
        _ck_origin origin, other;
        origin.first = origin.second = origin.time = 0;
        ulong last = 0, shown[2] = {0, 0};
        bool has_one = false;
        for (; operand < operands && _CK_IS_GIVEN(operand); operand++) {
            const ulong key = operand == 0 ? first : operand == 1 ? second : third;
            const uint lanes = _CK_LANES(operand), bytes = _CK_BYTES(operand);
            last = 0;
            for (uint step = 0; step < (rule == _CK_MIXES_LANES ? lanes : 1); step++) {
                const ulong bits = _CK_LANE(operand, source + step);
                if (bits << 1 >= last << 1) last = bits;
                const uint its_class = _CK_IS_FLOAT(operand) ? _ck_class(bits, bytes) : 0;
                if (!its_class) continue;
                const uint at = (source + step) % lanes * bytes;
                const bool is_made = key != 0 && _ck_find_origin(table, key + at, &other);
                /* A NaN explains a NaN best. Where `fmin` and its like could have returned a
                 * deliberate infinity just as well, they have. */
                const bool is_returned = rule == _CK_RETURNS_AN_OPERAND;
                const bool explains =
                    is_returned ? its_class == class_of_result
                                : (its_class == _CK_IS_NAN) == (class_of_result == _CK_IS_NAN);
                const uint score = 1 + 2 * explains + (is_made != is_returned);
                if (score < best || (score == best && !(is_made && other.time < origin.time)))
                    continue;
                best = score;
                has_one = is_made;
                if (is_made) origin = other;
            }
            if (operand < 2) shown[operand] = last;
        }
        const bool is_invalid = has_own_infinity && best == 1 && class_of_result == _CK_IS_NAN;
        if (class_of_result && (best == 0 || is_invalid) && site != 0) {
            /* A third operand takes the lowest 21 bits of the other two. */
            const ulong low = _CK_IS_GIVEN(2) ? (1 << 21) - 1 : 0;
            origin.first = (shown[0] & ~low) | (last >> 43 & low);
            origin.second = (shown[1] & ~low) | (last >> 22 & low);
            origin.tag =
                site | (table->local_id | class_of_result << _CK_ITEM_BITS) << _CK_KEY_BITS;
            origin.time = table->time += table->time < USHRT_MAX;
            has_one = true;
        }
        origin.bytes = _CK_BYTES(3);
        _ck_set_origin(table, to + lane * _CK_BYTES(3), has_one, &origin);
    }
    _ck_forget(table, first, _CK_LANES(0) * _CK_BYTES(0));
    _ck_forget(table, second, _CK_LANES(1) * _CK_BYTES(1));
    _ck_forget(table, third, _CK_LANES(2) * _CK_BYTES(2));
}

/* The fault is the operation's. Its detail is the tag, with the store's site in place of its own.
 */
_CK_INLINE void _ck_report_origin(_CK_ORIGINS, const __private _ck_origin *origin, uint site) {
    _ck_record_fault(table->record, _ck_key(_CK_NON_FINITE, _CK_SITE_IN(origin->tag), 0),
                     origin->tag - _CK_SITE_IN(origin->tag) + site, table->id, table->shape,
                     origin->first, origin->second);
}

/* At a store of some `lanes` of `value` to global memory or an image. `unit` is the size of a lane,
 * or 0 for a struct. A fault at the store's own site says that an origin may have been lost. */
_CK_COLD void _ck_check_store(_CK_ORIGINS, uint site, ulong from,
                              const volatile __private void *value, uint bytes, uint unit,
                              uint lanes) {
    bool has_lost = table->has_lost;
#if _CK_FOLLOWS_LOCAL
    has_lost |= table->group->has_lost;
#endif
    for (uint at = 0; at < bytes; at += unit ? unit : 2) {
        _ck_origin origin;
        const bool has_one = _ck_find_origin(table, from + at, &origin);
        const uint size = has_one ? origin.bytes : unit ? unit : at % 4 ? 0 : 4;
        if (size == 0 || at + size > bytes || (unit && !(lanes >> at / unit & 1))) continue;
        const ulong bits = _ck_bits((const volatile __private uchar *)value + at, size);
        if (!_ck_class(bits, size)) continue;
        if (has_one)
            _ck_report_origin(table, &origin, site);
        else if (has_lost)
            _ck_record_fault(table->record, _ck_key(_CK_NON_FINITE, site, 0), 0, 0, 0, 0, 0);
    }
    _ck_forget(table, from, bytes);
}

/* The same for an asynchronous copy out of local memory. */
_CK_COLD void _ck_check_copied(_CK_ORIGINS, uint site, ulong from, uint bytes) {
    const volatile __local uchar *value = (__local uchar *)(size_t)(from << 8 >> 8);
    for (uint at = 0; at < bytes; at += 2) {
        _ck_origin origin;
        if (_ck_find_origin(table, from + at, &origin) && at + origin.bytes <= bytes &&
            _ck_class(_ck_local_bits(value + at, origin.bytes), origin.bytes))
            _ck_report_origin(table, &origin, site);
    }
}

/* In place of a result, the last operand says which lanes are at fault. */
_CK_COLD void _ck_report_undefined(_CK_ORIGINS, uint site, uint formats) {
    uint lane = 0;
    while (lane + 1 < _CK_LANES(3) && !_CK_LANE(3, lane)) lane++;
    _ck_record_fault(table->record, _ck_key(_CK_UNDEFINED_ARITHMETIC, site, 0), 0, table->id,
                     table->shape, _CK_LANE(0, lane), _CK_IS_GIVEN(1) ? _CK_LANE(1, lane) : 0);
}

#endif
