/* What clang needs before it can parse some sources that drivers accept. */

/* Some drivers allow `half` without the pragma. */
#if defined(_CK_HALF) || (defined(_CK_INTEL_SUB_GROUPS) && defined(cl_khr_fp16))
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

/* The functions of cl_intel_subgroups, and of its companions for other types and for local memory.
 * Clang's own header lacks some of them, and takes seconds to dump. */
#ifdef _CK_INTEL_SUB_GROUPS

#define _CK_BUILTIN __attribute__((overloadable))

#define _CK_SHUFFLES(type)                                                                         \
    type _CK_BUILTIN intel_sub_group_shuffle(type, uint);                                          \
    type _CK_BUILTIN intel_sub_group_shuffle_xor(type, uint);                                      \
    type _CK_BUILTIN intel_sub_group_shuffle_up(type, type, uint);                                 \
    type _CK_BUILTIN intel_sub_group_shuffle_down(type, type, uint);
#define _CK_BROADCAST(type) type _CK_BUILTIN intel_sub_group_broadcast(type, uint);
#define _CK_VECTORS(each, type)                                                                    \
    each(type) each(type##2) each(type##3) each(type##4) each(type##8) each(type##16)

#define _CK_OPERATION(type, name)                                                                  \
    type _CK_BUILTIN intel_sub_group_reduce_##name(type);                                          \
    type _CK_BUILTIN intel_sub_group_scan_inclusive_##name(type);                                  \
    type _CK_BUILTIN intel_sub_group_scan_exclusive_##name(type);
#define _CK_NARROW(type)                                                                           \
    _CK_VECTORS(_CK_SHUFFLES, type) _CK_VECTORS(_CK_BROADCAST, type)                               \
    _CK_OPERATION(type, add) _CK_OPERATION(type, min) _CK_OPERATION(type, max)

_CK_NARROW(char) _CK_NARROW(uchar) _CK_NARROW(short) _CK_NARROW(ushort)
_CK_VECTORS(_CK_SHUFFLES, int) _CK_VECTORS(_CK_SHUFFLES, uint) _CK_VECTORS(_CK_SHUFFLES, float)
_CK_VECTORS(_CK_SHUFFLES, long) _CK_VECTORS(_CK_SHUFFLES, ulong)
#ifdef cl_khr_fp16
_CK_SHUFFLES(half)
#endif
#ifdef cl_khr_fp64
_CK_SHUFFLES(double)
#endif

#if __OPENCL_C_VERSION__ >= 200
#define _CK_READ_WRITE(suffix, type, n)                                                            \
    type##n _CK_BUILTIN intel_sub_group_block_read##suffix##n(__read_write image2d_t, int2);       \
    void _CK_BUILTIN intel_sub_group_block_write##suffix##n(__read_write image2d_t, int2, type##n);
#else
#define _CK_READ_WRITE(suffix, type, n)
#endif
#define _CK_BLOCK(suffix, type, n)                                                                 \
    _CK_READ_WRITE(suffix, type, n)                                                                \
    type##n _CK_BUILTIN intel_sub_group_block_read##suffix##n(const __global type *);              \
    type##n _CK_BUILTIN intel_sub_group_block_read##suffix##n(const __local type *);               \
    type##n _CK_BUILTIN intel_sub_group_block_read##suffix##n(__read_only image2d_t, int2);        \
    void _CK_BUILTIN intel_sub_group_block_write##suffix##n(__global type *, type##n);             \
    void _CK_BUILTIN intel_sub_group_block_write##suffix##n(__local type *, type##n);              \
    void _CK_BUILTIN intel_sub_group_block_write##suffix##n(__write_only image2d_t, int2, type##n);
#define _CK_BLOCKS(suffix, type)                                                                   \
    _CK_BLOCK(suffix, type, ) _CK_BLOCK(suffix, type, 2) _CK_BLOCK(suffix, type, 4)                \
    _CK_BLOCK(suffix, type, 8) _CK_BLOCK(suffix, type, 16)

_CK_BLOCKS(, uint) _CK_BLOCKS(_uc, uchar) _CK_BLOCKS(_us, ushort) _CK_BLOCKS(_ui, uint)
_CK_BLOCKS(_ul, ulong)

#endif
