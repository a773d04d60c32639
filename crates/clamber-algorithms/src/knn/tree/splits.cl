/* Orders points as a k-d tree does, and finds a query's place among them.
 *
 * At each level the order is divided into segments of `span` places, a leaf's times a power of two.
 * Each is sorted along the axis on which it is widest, so that its halves make the next level's
 * segments. A level's splits are stored from the index 2^level on. The order affects speed only. */

/* The points that show how wide a segment is. */
#define SAMPLES 32u

/* Starts `order`, with keys that sort non-finite points last if there are any. */
KERNEL splits_start(__global const T *restrict points, uint count, uint any_skipped,
                    __global uint *order, __global ulong *keys) {
    const ulong row = get_global_id(0);
    if (row >= count) return;
    order[row] = row;
    if (any_skipped) keys[row] = !is_finite_point(points + row * DIM);
}

/* Gives each segment the axis with the largest mean deviation, and for now the coordinate of its
 * first point as the split. One work-group per segment. */
KERNEL splits_axes(__global const T *restrict points, __global const uint *restrict order, uint count,
                   uint level, uint span, __global uint *axes, __global T *splits) {
    __local uint scratch[GROUP], rows[SAMPLES];
    const uint start = get_group_id(0) * span, len = min(span, count - start);
    for (uint i = LOCAL_ID; i < SAMPLES; i += GROUP) rows[i] = order[start + (ulong)i * len / SAMPLES];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint widest = 0;
    for (uint d = LOCAL_ID; d < DIM; d += GROUP) {
        /* Scaled down first, so that no sum overflows. */
        T values[SAMPLES], sum = 0, deviation = 0;
        UNROLLED for (uint i = 0; i < SAMPLES; i++) {
            values[i] = points[(ulong)rows[i] * DIM + d] * (0.25f / SAMPLES);
            sum += values[i];
        }
        UNROLLED for (uint i = 0; i < SAMPLES; i++) deviation += fabs(values[i] - sum * (1.0f / SAMPLES));
        /* The axis takes the lowest 10 bits. */
        widest = max(widest, (uint)(AS_U(deviation) >> (8 * sizeof(T) - 22)) << 10 | d);
    }
    const uint axis = clamber_group_reduce_max_uint(widest, scratch) % 1024;
    if (LOCAL_ID) return;
    axes[(1u << level) + get_group_id(0)] = axis;
    splits[(1u << level) + get_group_id(0)] = points[(ulong)rows[0] * DIM + axis];
}

/* A key is the segment and then the leading `bits` of the offset from a point in it, which resolve
 * the segment whatever its scale. */
KERNEL splits_keys(__global const T *restrict points, __global const uint *restrict order, uint count,
                   uint level, uint span, __global const uint *restrict axes,
                   __global const T *restrict splits, uint bits, __global ulong *keys) {
    const ulong place = get_global_id(0);
    if (place >= count) return;
    const uint segment = (uint)place / span, node = (1u << level) + segment;
    const U offset = AS_U(points[(ulong)order[place] * DIM + axes[node]] - splits[node]);
    keys[place] = (ulong)segment << bits | ORDER(offset) >> (8 * sizeof(T) - bits);
}

/* Notes where each sorted segment's second half begins. One work-item per segment. */
KERNEL splits_take(__global const T *restrict points, __global const uint *restrict order, uint count,
                   uint level, uint span, __global const uint *restrict axes, __global T *splits) {
    const ulong start = get_global_id(0) * span, middle = start + span / 2;
    if (start >= count) return;
    const uint node = (1u << level) + get_global_id(0);
    splits[node] = middle < count ? points[(ulong)order[middle] * DIM + axes[node]] : FAR;
}

/* Gives each query its leaf as a seed, and starts `order`. Ties go down, where the lowest rows of
 * any duplicates are. */
KERNEL splits_locate(__global const T *restrict queries, uint count, uint levels,
                     __global const uint *restrict axes, __global const T *restrict splits,
                     __global uint *seeds, __global uint *order) {
    const ulong row = get_global_id(0);
    if (row >= count) return;
    uint node = 1;
    for (uint level = 0; level < levels; level++)
        node = 2 * node + (queries[row * DIM + axes[node]] > splits[node]);
    seeds[row] = node - (1u << levels);
    order[row] = row;
}
