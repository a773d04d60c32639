/* The copy of points and queries that the prefilter multiplies: centred, scaled, and rounded to
 * BYTES, to halves for matrix units, or to floats.
 *
 * With q and p centred and scaled, a point within distance r has
 *     q.p - |q|^2 / 2 - |p|^2 / 2 + r^2 / 2 >= 0.
 * The last three terms become a bias per query and per point, each moved by SLACK in the point's
 * favour. That covers every rounding, so the prefilter lets some points through needlessly but
 * never holds back a neighbour.
 *
 * Bytes are too coarse for that. There q and p are the rounded rows, and r grows by the distances
 * that rounding moved them.
 *
 * Clipping to a format's range needs no allowance, since it never moves two rows apart. */

#if MATRIX_UNITS && !BYTES
/* Rounding both factors to 11 bits costs 2 * 2^-11 of |q|^2 + |p|^2. Halves below 2^-14 may be
 * flushed, which costs under 2^-11 more and FLOOR. Then come the roundings of DIM additions. */
#define SLACK (0x3p-11f + (DIM + 16) * 0x1p-20f)
#define FLOOR (DIM * 0x1p-14f)
#define STAGED_MAX 0x1p15f
#else
#define SLACK ((DIM + 16) * 0x1p-21f)
#define FLOOR (DIM * 0x1p-60f)
#define STAGED_MAX 0x1p40f
#endif

/* Biases for a row too large to stage, which always passes, and for one that is non-finite or
 * padding. They are finite so that their sums are never NaN. */
#define ALWAYS 0x1p120f
#define ABSENT -0x1p110f

/* Matrix units sum bytes in an int, whose bits a bias then holds. Two biases and 2^14 products of
 * bytes cannot overflow it. */
INLINE float to_bias(float bias) {
    return MATRIX_UNITS && BYTES ? as_float(convert_int_rtp(clamp(bias, -0x1p29f, 0x1p29f))) : bias;
}

#if INNER_PRODUCT
/* Nothing is centred, and each query has its own power of two, which brings its norm to between about
 * half of QUERY_NORM and all of it. The rounding of q.p is then at most a share of |p|, which is
 * the point's bias, however queries and points differ in scale. */
#define QUERY_NORM 0x1p10f

INLINE int query_exponent(__global const T *query) {
    T peak = 0, sum = 0;
    for (uint d = 0; d < DIM; d++) peak = fmax(peak, fabs(query[d]));
    if (!(peak > 0 && peak < FAR)) return 0;
    const int exponent = -ilogb(peak);
    for (uint d = 0; d < DIM; d++) sum += ldexp(query[d], exponent) * ldexp(query[d], exponent);
    return sum < FAR ? exponent + ilogb(QUERY_NORM / (sqrt(sum) * 1.0625f)) : 0;
}

INLINE float norm_bias(float squared) { return QUERY_NORM * (SLACK * sqrt(squared) + FLOOR); }

/* A product with the zero vector is zero. */
INLINE T lowest_score(float2 terms) { return terms.x > norm_bias(0) ? -FAR : 0; }

/* The query's bias for points up to `score`. `terms` ends with its exponent. Exact products may
 * have overflowed or vanished. */
INLINE float query_bias(float2 terms, T score, T scale) {
    const T smallest = AS_T(AS_U(FAR) & -AS_U(FAR)), largest = AS_T(AS_U(FAR) - 1);
    const T scaled = ldexp(max(score, -largest) + 2 * DIM * smallest, (int)terms.y + ilogb(scale));
    const float bias = clamp(scaled, (T)-0x1p100f, (T)0x1p100f);
    return bias + SLACK * fabs(bias);
}
#else
INLINE float norm_bias(float squared) { return squared * (SLACK - 1) * 0.5f; }
INLINE T lowest_score(float2 terms) { return 0; }

/* The query's bias for points up to `score`. `terms` has the bias of its own norm, and how far
 * rounding moved it and any point. */
INLINE float query_bias(float2 terms, T score, T scale) {
    /* The squared chord. */
    if (HAVERSINE) score = 4 / (1 + 1 / score);
#if BYTES
    const float radius = (float)min(distance_of(score) * scale, (T)STAGED_MAX) * (1 + SLACK) + terms.y;
    const float squared = radius * radius;
#else
    const T scaled = WIDE ? (score * scale) * (score * scale) : score * scale * scale;
    const float squared = min(scaled, (T)ALWAYS);
#endif
    return to_bias(terms.x + (squared * (1 + SLACK) + FLOOR) * 0.5f);
}
#endif
