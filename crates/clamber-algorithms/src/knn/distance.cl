/* Distances between points of DIM coordinates.
 *
 * Neighbours are compared by score. That is the squared distance, unless some coordinate is so
 * large or small that squares would overflow or vanish: then the host sets WIDE, differences are
 * scaled by a power of two before squaring, and the score is the distance itself.
 *
 * For the INNER_PRODUCT the score is minus the product. On the HAVERSINE's sphere it is
 * |p - q|^2 / |p + q|^2, the squared tangent of half the angle, which unlike the chord also tells
 * apart points that are nearly opposite the query. */

/* Unfused arithmetic gives the same score on every device, and keeps mirrored points tied. */
#pragma OPENCL FP_CONTRACT OFF

/* Both factors bring a difference below about ORDINARY_MAX, so that 2^20 squares can be summed. */
#if IS_DOUBLE
#define ORDINARY_MAX 0x1p500
#define ORDINARY_MIN 0x1p-458
#define SHRINK 0x1p-600
#define GROW 0x1p700
#else
#define ORDINARY_MAX 0x1p52f
#define ORDINARY_MIN 0x1p-39f
#define SHRINK 0x1p-76f
#define GROW 0x1p90f
#endif

#define FAR ((T)INFINITY)
#define NO_ROW UINT_MAX

/* The factor for differences whose largest is `peak`; V is its type. */
#define RESCALE(V, peak) (peak > ORDINARY_MAX ? (V)SHRINK : peak < ORDINARY_MIN ? (V)GROW : (V)1)

INLINE T distance_of(T score) { return WIDE || INNER_PRODUCT ? score : sqrt(score); }

INLINE bool is_finite_point(__global const T *point) {
    bool finite = true;
    for (uint d = 0; d < DIM; d++) finite &= fabs(point[d]) < FAR;
    return finite;
}

/* A candidate neighbour. */
typedef struct __attribute__((aligned(8))) {
    uint row;
#if IS_DOUBLE
    /* Mesa 25.0 loses stores to a list of these if it has to pad them itself. */
    uint padding;
#endif
    T score;
} Entry;

INLINE Entry entry_of(T score, uint row) {
    const Entry entry = {.row = row, .score = score};
    return entry;
}

/* Ties go to the lower row. */
INLINE bool nearer(Entry a, Entry b) {
#if IS_DOUBLE || INNER_PRODUCT
    return (a.score < b.score) | ((a.score == b.score) & (a.row < b.row));
#else
    return upsample(as_int(a.score), a.row) < upsample(as_int(b.score), b.row);
#endif
}

INLINE uint lowest_bit(uint bits) { return 31 - clz(bits & -bits); }

#define FOLD2(op, v) op((v).lo, (v).hi)
#define FOLD4(op, v) FOLD2(op, op((v).lo, (v).hi))
#define FOLD8(op, v) FOLD4(op, op((v).lo, (v).hi))
#define FOLD16(op, v) FOLD8(op, op((v).lo, (v).hi))
/* Combines the lanes of a vector. */
#define FOLD PASTE(FOLD, WIDTH)
#define PLUS(a, b) ((a) + (b))
