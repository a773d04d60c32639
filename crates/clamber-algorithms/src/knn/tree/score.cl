/* Scores of WIDTH points or boxes at once. */

/* A member of a team has the coordinates AXIS(i) for each i below SHARE. */
#define SHARE ((DIM + TEAM - 1) / TEAM)
#define AXIS(i) ((i) * TEAM + MEMBER)
#define IS_AXIS(i) (DIM % TEAM == 0 || AXIS(i) < DIM)
#if SHARE <= UNROLLED_SHARE
#define EACH_SHARE(i) UNROLLED for (uint i = 0; i < SHARE; i++)
#else
#define EACH_SHARE(i) _Pragma("unroll 8") for (uint i = 0; i < SHARE; i++)
#endif

/* Its share of the query. A long one stays where it is, since private memory is set aside for every
 * work-item that the device can hold. */
#if SHARE <= 128 || TEAM > 1
typedef const T *Share;
#define TAKE_SHARE(share, from) T share[SHARE]; EACH_SHARE(i) share[i] = IS_AXIS(i) ? (from)[AXIS(i)] : 0
#else
typedef __global const T *Share;
#define TAKE_SHARE(share, from) const Share share = (from)
#endif

#if PERIODIC
typedef struct {
    Share at, sides;
} Query;
#define TAKE_QUERY(query, from)                                                                    \
    TAKE_SHARE(own_share, from);                                                                   \
    TAKE_SHARE(own_sides, sides);                                                                  \
    const Query query = {own_share, own_sides}
#else
typedef Share Query;
#define TAKE_QUERY TAKE_SHARE
#endif

/* The differences along one axis to WIDTH points, or to the nearest faces of WIDTH boxes. */
INLINE TV differences_at(__global const TV *restrict from, bool are_boxes, Query query, uint i) {
    if (!IS_AXIS(i)) return 0;
    const uint d = AXIS(i);
#if PERIODIC
    /* The way is direct, or out through either wall. Each leg of that is measured from its wall, so
     * short distances keep their digits. An empty place makes the last way infinite or NaN. */
    const T x = query.at[i], side = query.sides[i];
    const TV low = from[d], high = from[are_boxes ? DIM + d : d];
    const TV direct = fabs((are_boxes ? min(max((TV)x, low), high) : low) - x);
    return fmin(direct, fmin((side - x) + low, fabs((side - high) + x)));
#else
    return (are_boxes ? min(max((TV)query[i], from[d]), from[DIM + d]) : from[d]) - query[i];
#endif
}

/* Boxes and points are scored by the same operations, each of them monotonic, so rounding never
 * puts a box farther than a point inside it. */
INLINE TV scores_of(__global const TV *restrict from, bool are_boxes, Query query) {
    TV factor = 1, sum = 0;
#if WIDE
    TV peak = 0;
    EACH_SHARE(i) peak = max(peak, fabs(differences_at(from, are_boxes, query, i)));
    TEAM_FOLD(max, peak);
    factor = RESCALE(TV, peak);
#endif
    /* Summing in two levels keeps the error small in hundreds of dimensions. */
    TV total = 0;
    EACH_SHARE(i) {
        const TV differences = differences_at(from, are_boxes, query, i) * factor;
        sum = i ? sum + differences * differences : differences * differences;
        if (SHARE > 64 && i % 32 == 31) {
            total += sum;
            sum = 0;
        }
    }
    if (SHARE > 64) sum += total;
    TEAM_FOLD(PLUS, sum);
#if HAVERSINE
    /* In three dimensions a team is one work-item. */
    TV opposite = 0;
    UNROLLED for (uint d = 0; d < DIM; d++) {
        TV farthest = fabs(from[d] + query[d]);
        if (are_boxes) farthest = max(farthest, fabs(from[DIM + d] + query[d]));
        opposite += farthest * farthest;
    }
    sum = sum < FAR ? sum / opposite : sum;
#elif WIDE
    sum = sqrt(sum) * (factor > 1 ? (TV)(1 / GROW) : factor < 1 ? (TV)(1 / SHRINK) : (TV)1);
#endif
    return sum;
}

INLINE TV score_block(__global const TV *restrict block, Query query) {
    return scores_of(block, false, query);
}
