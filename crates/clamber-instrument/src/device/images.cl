/* Images. A pixel is checked as the bytes that it would have in a buffer, so that it shares the
 * shadow of any buffer that the image is made from. */

#if _CK_IMAGES

typedef struct {
    /* The layers of an array come after its other dimensions. */
    int size[3];
    uint pixel_bytes, row_bytes, channels;
} _ck_image;

#define _CK_IMAGE __private const _ck_image *image

#define _CK_ADDRESSING(sampler)                                                                    \
    ((sampler) & (CLK_ADDRESS_NONE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_CLAMP_TO_EDGE |               \
                  CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT))
#define _CK_IS_NORMALIZED(sampler)                                                                 \
    (((sampler) & (CLK_NORMALIZED_COORDS_TRUE | CLK_NORMALIZED_COORDS_FALSE)) ==                   \
     CLK_NORMALIZED_COORDS_TRUE)
#define _CK_IS_LINEAR(sampler)                                                                     \
    (((sampler) & (CLK_FILTER_LINEAR | CLK_FILTER_NEAREST)) == CLK_FILTER_LINEAR)
#define _CK_REPEATS(sampler)                                                                       \
    (_CK_ADDRESSING(sampler) == CLK_ADDRESS_REPEAT ||                                              \
     _CK_ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)

_CK_INLINE void _ck_describe_image(__private _ck_image *image, ulong plane, ulong rest,
                                   ulong format) {
    image->size[0] = (int)plane;
    image->size[1] = (int)(plane >> 32);
    image->size[2] = (int)rest;
    image->row_bytes = (uint)(rest >> 32);
    image->pixel_bytes = (uint)format;
    image->channels = (uint)(format >> 32);
}

/* The index that a sampler gives an integer coordinate. */
_CK_INLINE int _ck_sample_int(int at, int size, uint sampler) {
    const bool keeps_inside =
        _CK_ADDRESSING(sampler) == CLK_ADDRESS_CLAMP_TO_EDGE || _CK_REPEATS(sampler);
    return keeps_inside ? clamp(at, 0, size - 1) : at;
}

/* The index of the pixel nearest to a coordinate. A linear filter reads its neighbours too. */
_CK_INLINE int _ck_sample_float(float at, int size, uint sampler) {
    if (_CK_ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) at -= floor(at);
    if (_CK_ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2 * rint(at / 2));
    if (_CK_IS_NORMALIZED(sampler)) at *= size;
    if (_CK_IS_LINEAR(sampler) && at == size) return size - 1;
    const bool is_number = (as_uint(at) & INT_MAX) <= 0x7F800000;
    return _ck_sample_int(is_number ? convert_int_sat(floor(at)) : INT_MIN, size, sampler);
}

/* Whatever the sampler, a layer is rounded and clamped. */
_CK_INLINE int _ck_layer_int(int at, int layers) {
    return clamp(at, 0, layers - 1);
}

_CK_INLINE int _ck_layer_float(float at, int layers) {
    return _ck_layer_int(convert_int_sat(rint(at)), layers);
}

/* Reports a sampler that the read is not defined for. */
_CK_INLINE void _ck_check_sampler(_CK_CORE, uint sampler, bool has_integer_coordinates,
                                  uint channels, uint site) {
    const bool is_linear = _CK_IS_LINEAR(sampler), is_normalized = _CK_IS_NORMALIZED(sampler);
    uint fault = 0;
    if (_CK_REPEATS(sampler) && !is_normalized) fault = _CK_REPEATS_UNNORMALIZED;
    if (is_linear && channels != _CK_FLOAT_CHANNELS) fault = _CK_FILTERS_INTEGERS;
    if (has_integer_coordinates && is_linear) fault = _CK_FILTERS_AT_INTEGERS;
    if (has_integer_coordinates && is_normalized) fault = _CK_NORMALIZED_INTEGERS;
    if (fault) _ck_report(core, _CK_BAD_SAMPLER, site, 0, fault, 0, 0);
}

/* Returns whether the access may go ahead. `has_border` says that a read outside is defined. */
_CK_INLINE bool _ck_check_pixel(_CK_CORE, __private _ck_global *region, _CK_IMAGE, uint number,
                                uint options, int x, int y, int z, bool has_border, uint channels,
                                uint site, uint mode, uint digest) {
    if (_CK_UNLIKELY(image->channels && channels != image->channels))
        _ck_report(core, _CK_WRONG_CHANNELS, site, 0, number, channels, 0);
    if ((uint)x >= image->size[0] || (uint)y >= image->size[1] || (uint)z >= image->size[2]) {
        if (!has_border)
            _ck_report(core, _CK_OUTSIDE_IMAGE, site, 0, number, upsample((uint)y, (uint)x), z);
        return has_border;
    }
    const ulong row = (ulong)z * image->size[1] + y;
    return _ck_check_global(core, region, number, options,
                            row * image->row_bytes + (ulong)x * image->pixel_bytes,
                            image->pixel_bytes, 1, 0, site, mode | _CK_IN_BOUNDS, digest);
}

#if _CK_USES_SUB_GROUPS
/* The same for a block read or write, with one answer for the whole sub-group. Where a pixel is a
 * word, a read outside gives the edge and a write outside is left out. */
_CK_INLINE bool _ck_check_block(_CK_CORE, __private _ck_global *region, _CK_IMAGE, uint number,
                                uint options, long x, long y, uint bytes, uint rows, uint site,
                                uint mode) {
    const long pixel = image->pixel_bytes, width = image->size[0] * pixel, height = image->size[1];
    const long end = x + bytes * get_sub_group_size();
    if (pixel > 4) {
        _ck_report(core, _CK_PIXELS_TOO_WIDE, site, 0, number, 0, 0);
        return false;
    }
    if ((mode & _CK_WRITES) && (x & 3)) {
        _ck_report(core, _CK_MISALIGNED, site, 0, number, x, upsample(4u, (uint)x & 3));
        return false;
    }
    if (pixel < 4 && (x < 0 || y < 0 || end > width || y + rows > height)) {
        const uint column = (x < 0 ? x - pixel + 1 : end - 1) / pixel;
        const uint row = y < 0 ? y : y + rows - 1;
        _ck_report(core, _CK_OUTSIDE_IMAGE, site, 0, number, upsample(row, column), 0);
        return false;
    }
    x += bytes * get_sub_group_local_id();
    const long column = max(min(x, width - bytes), 0L);
    for (uint i = 0; i < rows && bytes <= width; i++) {
        const long row = clamp(y + i, 0L, height - 1);
        if ((mode & _CK_READS) || (column == x && row == y + i))
            _ck_check_global(core, region, number, options, row * image->row_bytes + column, bytes,
                             1, 0, site, mode | _CK_IN_BOUNDS, 0);
    }
    return true;
}
#endif

#endif
