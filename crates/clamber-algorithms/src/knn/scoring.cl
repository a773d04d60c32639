/* From scores to the metric's distances. Every step is monotonic under rounding, so lists stay
 * sorted, and a bound on distance is exactly a bound on score. */

#if HAVERSINE
#if IS_DOUBLE
#define RIGHT_ANGLE M_PI_2
#define TERMS 48
#else
#define RIGHT_ANGLE M_PI_2_F
#define TERMS 20
#endif

/* The angle, up to a right one, whose half has this squared sine. The built-in arcsine need not be
 * monotonic, but a series of positive terms is. */
INLINE T angle_of(T haversine) {
    T series = 1;
    UNROLLED for (int n = TERMS; n > 0; n--)
        series = 1 + series * haversine * ((T)((2 * n - 1) * (2 * n - 1)) / (2 * n * (2 * n + 1)));
    return min(2 * sqrt(haversine) * series, RIGHT_ANGLE);
}
#endif

INLINE T metric_distance(T score) {
#if HAVERSINE
    return score <= 1 ? angle_of(1 / (1 + 1 / score)) : 2 * RIGHT_ANGLE - angle_of(1 / (1 + score));
#elif COSINE
    return min(score / 2, (T)2);
#else
    return distance_of(score);
#endif
}

KERNEL scoring_finish(__global const uint *restrict rows, ulong count, __global T *scores) {
    const ulong i = get_global_id(0);
    if (i < count) scores[i] = rows[i] == NO_ROW ? FAR : metric_distance(scores[i]);
}

/* The highest score within `radius`, which is not negative. */
KERNEL scoring_limit(T radius, __global T *limit) {
    if (get_global_id(0) != 0) return;
    U bits = 0;
    for (U bit = SIGN_BIT >> 1; bit; bit >>= 1)
        if ((bits | bit) <= AS_U(FAR) && metric_distance(AS_T(bits | bit)) <= radius) bits |= bit;
    *limit = AS_T(bits);
}
