/* Scores of WIDTH points or boxes at once. */

/* Boxes and points are scored by the same operations, each of them monotonic, so rounding never
 * puts a box farther than a point inside it. */
INLINE TV scores_of(TV *differences) {
#if WIDE
    TV peak = 0;
    UNROLLED for (uint d = 0; d < DIM; d++) peak = max(peak, fabs(differences[d]));
    const TV factor = RESCALE(TV, peak);
    UNROLLED for (uint d = 0; d < DIM; d++) differences[d] *= factor;
#endif
    TV sum = differences[0] * differences[0];
    UNROLLED for (uint d = 1; d < DIM; d++) sum += differences[d] * differences[d];
#if WIDE
    sum = sqrt(sum) * (factor > 1 ? (TV)(1 / GROW) : factor < 1 ? (TV)(1 / SHRINK) : (TV)1);
#endif
    return sum;
}

INLINE TV score_block(__global const TV *restrict block, const T *query) {
    TV differences[DIM];
    UNROLLED for (uint d = 0; d < DIM; d++) differences[d] = block[d] - query[d];
    return scores_of(differences);
}
