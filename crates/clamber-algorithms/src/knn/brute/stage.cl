/* The copy of points and queries that the prefilter multiplies: centred, scaled, and rounded to
 * float, or to half for matrix units.
 *
 * With q and p centred and scaled, a point within distance r has
 *     q.p - |q|^2 / 2 - |p|^2 / 2 + r^2 / 2 >= 0.
 * The last three terms become a bias per query and per point, each moved by SLACK in the point's
 * favour. That covers every rounding, so the prefilter lets some points through needlessly but
 * never holds back a neighbour. */

#if MATRIX_UNITS
/* Rounding both factors to 11 bits costs 2 * 2^-11 of |q|^2 + |p|^2. Halves below 2^-14 may be
 * flushed, which costs under 2^-11 more and FLOOR. Then come the roundings of DIM additions. */
#define SLACK (0x3p-11f + (DIM + 16) * 0x1p-20f)
#define FLOOR (DIM * 0x1p-14f)
#define STAGED_MAX 0x1p15f
#define STAGED_DIM ((DIM + 15) / 16 * 16)
#else
#define SLACK ((DIM + 16) * 0x1p-21f)
#define FLOOR (DIM * 0x1p-60f)
#define STAGED_MAX 0x1p40f
#define STAGED_DIM DIM
#endif

/* Biases for a row too large to stage, which always passes, and for one that is non-finite or
 * padding. They are finite so that their sums are never NaN. */
#define ALWAYS 0x1p120f
#define ABSENT -0x1p110f

/* Points take their slots in a scattered order, so that every chunk of slots is a fair sample
 * even of a sorted file. `stride` is coprime to `count`. */
INLINE uint row_in_slot(uint slot, uint stride, uint count) { return (ulong)slot * stride % count; }

#if MATRIX_UNITS
/* Tiles of 16 rows by 16 dimensions, each lane's four registers side by side. Among 128 points,
 * slots are dealt so that each lane ends up with the results for 32 consecutive ones. */
INLINE void put_staged(__global float *staged, bool is_query, uint slot, uint d, float value) {
    const uint row = is_query ? slot : (slot & ~127u) + slot % 32 / 2 * 8 + slot / 32 % 4 * 2 + slot % 2;
    const uint lane = row % 8 * 4 + d / 4 % 4, upper = row / 8 % 2, pair = d / 2 % 2;
    const ulong tile = (ulong)(row / 16) * (STAGED_DIM / 16) + d / 16;
    const uint word = is_query ? 2 * pair + upper : 2 * upper + pair;
    vstore_half_rte(value, ((tile * 32 + lane) * 4 + word) * 2 + d % 2, (__global half *)staged);
}
#else
/* Blocks of 16 points or QUERY_BLOCK queries, dimension by dimension. */
INLINE void put_staged(__global float *staged, bool is_query, uint slot, uint d, float value) {
    const uint block = is_query ? QUERY_BLOCK : 16;
    staged[((ulong)(slot / block) * DIM + d) * block + slot % block] = value;
}
#endif

/* The query's bias for points up to `score`. */
INLINE float query_bias(float norm_bias, T score, T scale) {
    const T squared = WIDE ? (score * scale) * (score * scale) : score * scale * scale;
    return norm_bias + ((float)min(squared, (T)ALWAYS) * (1 + SLACK) + FLOOR) * 0.5f;
}
