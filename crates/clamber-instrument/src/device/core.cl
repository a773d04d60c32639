/* What every checked kernel carries: the work-item's state, and the reporting of faults.
 *
 * Capitals that are not defined in these files come from `layout.rs`, the rewriter or the launch's
 * plan. All names start with _ck_ or _CK_, to stay clear of the user's. */

#if _CK_LONG_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define _CK_INLINE static inline __attribute__((always_inline, unused))
#define _CK_COLD static __attribute__((noinline, unused))
#define _CK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The launch parameters. They come by value, which costs a GPU no load from memory. */
typedef struct {
    ulong word[_CK_WORDS];
} _ck_parameters;

/* Where the tag starts in a shadow word. */
#define _CK_TAG_AT (_CK_FLAG_BITS + 2 * _CK_SITE_BITS)

/* A work-item's place in the order of accesses to one kind of memory. `tag` holds its id, and above
 * that the number of barriers that have fenced it. The masks pick out parts of the id. */
typedef struct {
    ulong tag, tick, item_mask, group_mask;
    /* The lowest shadow word that is this launch's. */
    ulong epoch;
    /* Where sub-groups synchronise, each counts its own barriers too, in `clock`. A barrier of the
     * whole group takes all counts past the `latest` of them, and `since` is the lowest tag after
     * it. `sub_group` holds the sub-group's first local id, and above 16 bits its size. */
    ulong since;
    uint clock, latest, sub_group;
} _ck_order;

typedef struct _ck_copies _ck_copies;

typedef struct {
    __global uint *record;
    __global uchar *global_sink;
    __local uchar *local_sink;
    __private uchar *private_sink;
    /* The words that a group shares. */
    volatile __local uint *group;
    __private _ck_copies *copies;
    /* Enough to work out the work-item's ids from a finding. */
    ulong id, shape;
    _ck_order global_order, local_order, image_order;
    ulong timeout, wait_timeout;
    uint local_id, local_size, barriers, votes, poll_mask;
    /* Whether only part of the group came to a sub-group function that needs all of it. */
    uint has_parted;
    /* Always zero, but the compiler must assume that it differs between work-items. PoCL adds
     * barriers to loops that it takes to be uniform, and can miscompile those too. After a test of
     * this, it takes none to be uniform. */
    uint opaque_zero;
} _ck_core;

#define _CK_CORE __private _ck_core *core

/* One cause of faults, with a count. The first work-item to report it fills in the rest. */
typedef struct {
    uint key, count_low, count_high, region;
    ulong id, shape, first, second;
} _ck_slot;

_CK_COLD void _ck_record_fault(__global uint *record, uint key, uint region, ulong id, ulong shape,
                               ulong first, ulong second) {
    volatile __global uint *header = record;
    /* Once a loop has been cut short, further faults may be artefacts of that. */
    if (header[_CK_STOPPED]) return;
    volatile __global _ck_slot *slots = (__global _ck_slot *)(record + _CK_SLOTS_AT / 4);
    for (uint step = 0; step < _CK_SLOTS; step++) {
        volatile __global _ck_slot *slot = slots + ((key * 0x9E3779B1u >> 16) + step) % _CK_SLOTS;
        uint owner = slot->key;
        if (owner == 0) owner = atomic_cmpxchg(&slot->key, 0, key);
        if (owner == 0) {
            slot->region = region;
            slot->id = id;
            slot->shape = shape;
            slot->first = first;
            slot->second = second;
        } else if (owner != key) {
            continue;
        }
        if (atomic_inc(&slot->count_low) == UINT_MAX) atomic_inc(&slot->count_high);
        return;
    }
    header[_CK_OVERFLOWED] = 1;
}

_CK_INLINE uint _ck_key(uint fault, uint site, uint other) {
    if (fault > 15) return site << 4 | fault << (4 + _CK_KEY_BITS);
    return fault | site << 4 | other << (4 + _CK_KEY_BITS);
}

_CK_INLINE void _ck_report(_CK_CORE, uint fault, uint site, uint other, uint region, ulong first,
                           ulong second) {
    _ck_record_fault(core->record, _ck_key(fault, site, other), region, core->id, core->shape,
                     first, second);
}

#define _CK_LINEAR(index, size)                                                                    \
    (_CK_DIMENSIONS == 1   ? (ulong)index(0)                                                       \
     : _CK_DIMENSIONS == 2 ? index(0) + (ulong)size(0) * index(1)                                  \
                           : index(0) + size(0) * (index(1) + (ulong)size(1) * index(2)))
#define _CK_GLOBAL_INDEX(dimension)                                                                \
    (get_global_id(dimension) - (_CK_HAS_OFFSET ? get_global_offset(dimension) : 0))

/* `ids` are the bits of a tag that hold the id, and `items` those of them that hold the local id. */
_CK_INLINE void _ck_begin_order(__private _ck_order *order, ulong epoch, ulong id, ulong ids,
                                ulong items) {
    order->epoch = epoch;
    order->tag = epoch >> _CK_TAG_AT | id;
    order->tick = ids + 1;
    order->item_mask = _CK_FOLLOWS_GROUPS ? items : 0;
    order->group_mask = ids & ~items;
    order->since = order->clock = order->latest = order->sub_group = 0;
}

_CK_INLINE void _ck_enter(_CK_CORE, __global uint *record, uint id_bits, uint item_bits,
                          ulong epoch) {
    const uint width = get_local_size(0);
    const uint height = _CK_DIMENSIONS > 1 ? get_local_size(1) : 1;
    const uint depth = _CK_DIMENSIONS > 2 ? get_local_size(2) : 1;
    core->record = record;
    core->local_id = _CK_LINEAR(get_local_id, get_local_size);
    core->opaque_zero = core->local_id & id_bits >> 8;
    core->local_size = width * height * depth;
    /* Without barriers, nothing orders a group's work-items, so each counts as a group of its own.
     */
    if (!_CK_SYNCHRONISES)
        item_bits = 0;
    else if (item_bits == _CK_DRIVERS_CHOICE)
        item_bits = 32 - clz(core->local_size - 1);
    core->id = _CK_SYNCHRONISES
                   ? _CK_LINEAR(get_group_id, get_num_groups) << item_bits | core->local_id
                   : _CK_LINEAR(_CK_GLOBAL_INDEX, get_global_size);
    core->shape = width | height << 16 | (ulong)(depth | item_bits << 16) << 32;

    const ulong items = (1UL << item_bits) - 1, ids = (1UL << id_bits) - 1;
    _ck_begin_order(&core->global_order, epoch, core->id, ids, items);
    core->image_order = core->global_order;
    _ck_begin_order(&core->local_order, 0, core->local_id, (1 << _CK_ITEM_BITS) - 1,
                    (1 << _CK_ITEM_BITS) - 1);
    core->barriers = core->votes = core->has_parted = 0;
    core->poll_mask = _CK_POLL_INTERVAL - 1;
}
