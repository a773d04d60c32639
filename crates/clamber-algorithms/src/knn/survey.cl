/* Draws a sample of the points, and measures how closely they lie. */

/* One work-group per row of the sample. */
KERNEL survey_draw(__global const T *restrict points, uint count, uint stride, __global T *sample) {
    const ulong place = get_group_id(0), row = scattered_row(place, stride, count);
    for (uint d = LOCAL_ID; d < DIM; d += GROUP) sample[place * DIM + d] = points[row * DIM + d];
}

/* A key is a distance's logarithm in fixed point, which holds any T, and then the other row. */
#define KEY_ROWS 512u
#define KEY_STEPS 1024.0f
#define KEY_ZERO 1100.0f

/* Gives each row the binary logarithms of the distances to its NEAREST nearest others. One
 * work-group per row, of which there are at most KEY_ROWS. */
KERNEL survey_nearest(__global const T *restrict sample, uint count, __global float *logarithms) {
    __local uint keys[KEY_ROWS], scratch[GROUP];
    const uint row = get_group_id(0);
    for (uint other = LOCAL_ID; other < count; other += GROUP) {
        const T distance =
            distance_of(score_between(sample + (ulong)other * DIM, sample + (ulong)row * DIM));
        const float logarithm = distance > 0 ? (float)log2(distance) + KEY_ZERO : 0;
        const bool counts = other != row && distance < FAR;
        keys[other] = counts ? (uint)(logarithm * KEY_STEPS) * KEY_ROWS + other : UINT_MAX;
    }
    uint floor_key = 0;
    for (uint rank = 0; rank < NEAREST; rank++) {
        uint least = UINT_MAX;
        for (uint other = LOCAL_ID; other < count; other += GROUP)
            least = keys[other] >= floor_key ? min(least, keys[other]) : least;
        least = clamber_group_reduce_min_uint(least, scratch);
        floor_key = add_sat(least, 1u);
        const float logarithm = least < KEY_ROWS ? -INFINITY : least / KEY_ROWS / KEY_STEPS - KEY_ZERO;
        if (LOCAL_ID == 0) logarithms[row * NEAREST + rank] = least == UINT_MAX ? INFINITY : logarithm;
    }
}
