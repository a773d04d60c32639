/* The check of one access, for each address space. Each returns whether the access is in bounds
 * and aligned; if not, the rewritten code sends it to a sink. `options` and `mode` are constants,
 * so most of this folds away. */

typedef struct {
    size_t start;
    ulong bytes;
    /* The low bits of `start`, where accesses' alignment is judged by their addresses. */
    uint skew;
} _ck_span;

typedef struct {
    _ck_span span;
    __global ulong *shadow;
    __global uchar *map;
    /* The complement of the first byte, and the end, of the reads and then of the writes. */
    ulong extent[4];
} _ck_global;

typedef struct {
    _ck_span span;
    _CK_POOL_SPACE ulong *shadow;
} _ck_local;

typedef struct {
    _ck_span span;
    __private uchar *map;
} _ck_private;

typedef struct {
    _ck_span span;
} _ck_constant;

/* `alignment` is required of the address that is `lead` bytes before this one. */
#define _CK_ACCESS                                                                                 \
    uint number, uint options, size_t address, uint bytes, uint alignment, uint lead, uint site,   \
        uint mode, uint digest

/* Why a region must not be read, or written, or else 0. */
#define _CK_RESTRICTION(options, writes)                                                           \
    ((options) >> ((writes) ? _CK_NO_WRITING_AT : _CK_NO_READING_AT) & _CK_IN_PLACE)

/* A generic address as one in the address space of a span. */
#define _CK_WITHIN(space, span, address)                                                           \
    ((address) - (size_t)(__generic void *)(space void *)(span).start + (span).start)

/* The compiler takes an argument to be aligned for its type, and would fold a test of that away. */
_CK_INLINE uint _ck_skew(size_t start, uint options) {
    if (!(options & _CK_CHECKS_ALIGNMENT)) return 0;
    volatile size_t hidden = start;
    return hidden;
}

_CK_INLINE bool _ck_fits(_ck_span span, size_t address, uint bytes) {
    return (size_t)(address - span.start) < (span.bytes < bytes ? 0 : span.bytes - bytes + 1);
}

/* How well a region matches a pointer that could lead to several. Its base counts most: the
 * final address of an overflow may well lie in the next buffer, unless there is proved to be none. */
_CK_INLINE uint _ck_match_score(_ck_span span, uint options, size_t base, size_t address,
                                uint bytes) {
    const bool has_base = (size_t)(base - span.start) <= span.bytes;
    return 2 * (has_base && !(options & _CK_PROVED_IN_BOUNDS)) + _ck_fits(span, address, bytes);
}

_CK_INLINE bool _ck_is_valid(_CK_CORE, _ck_span span, bool is_global, _CK_ACCESS) {
    const size_t at = address - span.start;
    const bool is_in_bounds = (mode & _CK_IN_BOUNDS) || (options & _CK_PROVED_IN_BOUNDS);
    if (_CK_UNLIKELY(!is_in_bounds && !_ck_fits(span, address, bytes))) {
        const bool is_null = is_global && address < _CK_NULL_PAGES && span.start >= _CK_NULL_PAGES;
        _ck_report(core, is_null ? _CK_NULL_POINTER : _CK_BOUNDS, site, number, bytes,
                   (ptrdiff_t)at, span.bytes);
        return false;
    }
    if (_CK_UNLIKELY(_CK_RESTRICTION(options, false) == _CK_RELEASED)) {
        _ck_report(core, _CK_RESTRICTED, site, number, mode & _CK_WRITES, at, _CK_RELEASED);
        return false;
    }
    if (!(options & _CK_CHECKS_ALIGNMENT)) return true;
    const uint excess = (span.skew + (uint)at - lead) & (alignment - 1);
    if (!_CK_UNLIKELY(excess)) return true;
    _ck_report(core, _CK_MISALIGNED, site, 0, number, at - lead, upsample(alignment, excess));
    return false;
}

#define _CK_IS_VALID(is_global)                                                                    \
    _ck_is_valid(core, region->span, is_global, number, options, address, bytes, alignment, lead,  \
                 site, mode, digest)

_CK_INLINE void _ck_check_restrictions(_CK_CORE, uint number, uint options, ulong at, uint site,
                                       uint mode) {
    const bool is_bad_read = (mode & _CK_READS) && _CK_RESTRICTION(options, false);
    const uint writes = is_bad_read ? 0 : mode & _CK_WRITES;
    const uint reason = _CK_RESTRICTION(options, writes);
    if (reason) _ck_report(core, _CK_RESTRICTED, site, number, writes, at, reason);
}

/* For a pointer that is never seen to be given an address. It is null, unless it passed through
 * memory as another type. No system maps the lowest addresses, so those are null in any case. */
_CK_INLINE bool _ck_check_null(_CK_CORE, size_t base, bool may_be_valid, size_t lowest, uint site) {
    if (may_be_valid && base >= lowest) return core->record[_CK_UNKNOWN_POINTER] = site;
    _ck_report(core, _CK_NULL_POINTER, site, 0, 0, 0, 0);
    return false;
}

_CK_INLINE long _ck_index(_CK_CORE, __private bool *ok, long index, ulong length, uint options,
                          uint site) {
    if (!(options & _CK_PROVED_IN_BOUNDS) && _CK_UNLIKELY((ulong)index >= length)) {
        _ck_report(core, _CK_INDEX, site, 0, 0, index, length);
        *ok = false;
    }
    return index;
}

/* Of `all` granules that were read, `set` had been written. */
_CK_INLINE void _ck_check_initialized(_CK_CORE, uint set, uint all, uint number, ulong at,
                                      uint site, uint mode) {
    if ((mode & _CK_READS) && _CK_UNLIKELY(mode & _CK_PADDED ? set == 0 : set != all))
        _ck_report(core, set ? _CK_PARTLY_UNINITIALIZED : _CK_UNINITIALIZED, site, number, number,
                   at, 0);
}

_CK_INLINE void _ck_check_variable(_CK_CORE, bool is_set, uint site) {
    if (_CK_UNLIKELY(!is_set)) _ck_report(core, _CK_UNINITIALIZED_VARIABLE, site, 0, 0, 0, 0);
}

#define _CK_CHECK_MAP(map, count)                                                                  \
    uint set = 0;                                                                                  \
    for (uint i = 0; i < (count); i++) {                                                           \
        set += (map)[i] != 0;                                                                      \
        if (mode & _CK_WRITES) (map)[i] = 1;                                                       \
    }                                                                                              \
    _ck_check_initialized(core, set, count, number, at, site, mode);

_CK_INLINE bool _ck_check_global(_CK_CORE, __private _ck_global *region, _CK_ACCESS) {
    if (!_CK_IS_VALID(true)) return false;
    const ulong at = address - region->span.start;
    _ck_check_restrictions(core, number, options, at, site, mode);
    if (options & _CK_EXTENTS) {
        __private ulong *extent = region->extent + (mode & _CK_WRITES ? 2 : 0);
        /* A sample makes do with the first and the last read, which costs a loop nothing. */
        const bool is_rough = (options & _CK_SAMPLES_EXTENTS) && !(mode & _CK_WRITES);
        extent[0] = is_rough ? (extent[0] ? extent[0] : ~at) : max(extent[0], ~at);
        extent[1] = is_rough ? at + bytes : max(extent[1], at + bytes);
    }
    if (options & _CK_MAPPED) {
        _CK_CHECK_MAP(region->map + at, bytes)
    }
    _ck_check_copies(core, number, address, at, bytes, site, mode, false);
#if _CK_GLOBAL_SHADOW
    const bool is_image = _CK_HAS_IMAGE_FENCE && (options & _CK_NEEDS_IMAGE_FENCE);
    if (options & _CK_SHADOWED)
        _ck_shadow_global(core, is_image ? core->image_order : core->global_order, region->shadow,
                          number, options, at, bytes, site, mode, digest, !(mode & _CK_READS));
#endif
    return true;
}

_CK_INLINE bool _ck_check_local(_CK_CORE, __private _ck_local *region, _CK_ACCESS) {
    if (!_CK_IS_VALID(false)) return false;
    const uint at = address - region->span.start, shift = options & _CK_SHIFT;
    _ck_check_copies(core, number, address, at, bytes, site, mode, true);
#if _CK_LOCAL_SHADOW
    const uint all = (bytes + (1 << shift) - 1) >> shift;
    if (!(options & _CK_SHADOWED)) {
        /* Where nothing can race, a byte for each granule takes the place of a word. */
        if (options & _CK_MAPPED) {
            _CK_CHECK_MAP((volatile _CK_POOL_SPACE uchar *)region->shadow + (at >> shift), all)
        }
        return true;
    }
    const uint set = _ck_shadow_local(core, core->local_order, region->shadow, number, options, at,
                                      bytes, site, mode, digest, false);
    if (options & _CK_MAPPED) _ck_check_initialized(core, set, all, number, at, site, mode);
#endif
    return true;
}

_CK_INLINE bool _ck_check_private(_CK_CORE, __private _ck_private *region, _CK_ACCESS) {
    if (!_CK_IS_VALID(false)) return false;
    const uint at = address - region->span.start, shift = options & _CK_SHIFT;
    if (options & _CK_MAPPED) {
        _CK_CHECK_MAP(region->map + (at >> shift), (bytes + (1 << shift) - 1) >> shift)
    }
    return true;
}

/* Whether a field of the struct at `address` has been written. */
_CK_INLINE bool _ck_check_field(_CK_CORE, __private _ck_private *region, uint number, uint options,
                                size_t address, uint offset, uint bytes, uint site) {
    if (!(options & _CK_MAPPED)) return true;
    const uint at = address - region->span.start + offset, shift = options & _CK_SHIFT;
    bool is_set = true;
    for (uint i = at >> shift; i <= (at + bytes - 1) >> shift; i++) is_set &= region->map[i] != 0;
    if (!is_set) _ck_report(core, _CK_PARTLY_UNINITIALIZED, site, number, number, at, 0);
    return is_set;
}

/* Whether none of these bytes has been written. */
_CK_INLINE bool _ck_is_unset(__private _ck_private *region, uint options, size_t address,
                             uint bytes) {
    if (!(options & _CK_MAPPED)) return false;
    const uint at = address - region->span.start, shift = options & _CK_SHIFT;
    bool is_unset = true;
    for (uint i = at >> shift; i <= (at + bytes - 1) >> shift; i++) is_unset &= !region->map[i];
    return is_unset;
}

/* If `is_unset`, takes the granules that lie wholly within these bytes as not written. */
_CK_INLINE void _ck_unset(__private _ck_private *region, uint options, size_t address, uint bytes,
                          bool is_unset) {
    const uint at = address - region->span.start, shift = options & _CK_SHIFT;
    for (uint i = (at + (1 << shift) - 1) >> shift; i < (at + bytes) >> shift; i++)
        region->map[i] &= !is_unset;
}

_CK_INLINE bool _ck_check_constant(_CK_CORE, __private _ck_constant *region, _CK_ACCESS) {
    if (!_CK_IS_VALID(false)) return false;
    _ck_check_restrictions(core, number, options, address - region->span.start, site, mode);
    return true;
}

_CK_INLINE void _ck_begin_map(__private _ck_private *region, __private uchar *map, uint granules,
                              bool is_set) {
    region->map = map;
    /* As a loop, this can crash the compiler of PoCL 5. */
    __builtin_memset(map, is_set, granules);
}

/* Forgets a variable whose place a new one has taken. */
_CK_INLINE void _ck_evict(__private _ck_span *old, _ck_span fresh) {
    if (old->start - fresh.start < fresh.bytes || fresh.start - old->start < old->bytes)
        old->start = old->bytes = 0;
}

/* Sinks take the accesses that are out of bounds. Such a read gives zeros, and a write is lost. */
#define _CK_SINK_TYPE(name, bytes) uchar name[bytes] __attribute__((aligned(_CK_SINK_ALIGNMENT)))

static __constant _CK_SINK_TYPE(_ck_zeros, _CK_CONSTANT_SINK) = {0};

_CK_INLINE __local uchar *_ck_align_scratch(__local uchar *scratch) {
    return scratch + (-(size_t)scratch & (_CK_SINK_ALIGNMENT - 1));
}

_CK_COLD void _ck_clear_local(__local uchar *sink) {
    for (uint i = 0; i < _CK_LOCAL_SINK; i++) sink[i] = 0;
}

_CK_COLD void _ck_clear_private(__private uchar *sink) {
    for (uint i = 0; i < _CK_PRIVATE_SINK; i++) sink[i] = 0;
}

#define _ck_sink_global(core, mode)                                                                \
    ((core)->global_sink + ((mode) & _CK_WRITES ? _CK_GLOBAL_SINK : 0))
#define _ck_sink_local(core, mode) (_ck_clear_local((core)->local_sink), (core)->local_sink)
#define _ck_sink_private(core, mode) (_ck_clear_private((core)->private_sink), (core)->private_sink)
#define _ck_sink_constant(core, mode) _ck_zeros

/* Publishing costs a short kernel ten times its run. So a sample has only the launch's first and
 * last work-items, those whose writes reach the end, and those whose ids hash below a threshold.
 * Every work-item pays for this test, so it keeps to 32 bits where it can. */
_CK_INLINE bool _ck_publishes(uint options, ulong sample, bool writes_end) {
    if (!(options & _CK_EXTENTS)) return false;
    if (!(options & _CK_SAMPLES_EXTENTS)) return true;
    const uint id = _CK_LINEAR(_CK_GLOBAL_INDEX, get_global_size);
    const uint threshold = (uint)sample, between_ends = (uint)(sample >> 32);
    const bool is_outer = id - _CK_SAMPLED_ITEMS >= between_ends;
    return _CK_UNLIKELY(is_outer | writes_end | (id * 0x9E3779B1u < threshold)) && threshold;
}

_CK_INLINE bool _ck_writes_end(__private _ck_global *region) {
    return (region->extent[3] != 0) & (region->extent[3] == region->span.bytes);
}

_CK_INLINE void _ck_raise(volatile __global ulong *published, ulong value) {
#if _CK_LONG_ATOMICS
    if (value > *published) atom_max(published, value);
#else
    /* The buffer is under 4 GiB, so all that used it agree on the high half. */
    volatile __global uint *halves = (volatile __global uint *)published;
    if ((uint)value > halves[0]) {
        atomic_max(halves, (uint)value);
        halves[1] = value >> 32;
    }
#endif
}

/* On NVIDIA even a call that is never made slows a short kernel. Elsewhere it saves building time.
 */
#if _CK_PTX
_CK_INLINE
#else
_CK_COLD
#endif
void _ck_raise_extents(__global ulong *published, ulong first_read, ulong end_of_reads,
                       ulong first_written, ulong end_of_writes) {
    _ck_raise(published, first_read);
    _ck_raise(published + 1, end_of_reads);
    _ck_raise(published + 2, first_written);
    _ck_raise(published + 3, end_of_writes);
}

_CK_INLINE void _ck_publish_extents(_CK_CORE, __private _ck_global *region, uint options,
                                    uint argument) {
    if (options & _CK_EXTENTS)
        _ck_raise_extents((__global ulong *)(core->record + _CK_EXTENTS_AT / 4) + 4 * argument,
                          region->extent[0], region->extent[1], region->extent[2],
                          region->extent[3]);
}
