/* The exact score between two rows. */

INLINE TV differences_at(__global const T *a, __global const T *b, uint d) {
    return DIM % WIDTH ? VLOAD(0, a + d) - VLOAD(0, b + d) : LOAD(a + d) - LOAD(b + d);
}

#define WHOLE_VECTORS (DIM / WIDTH * WIDTH)

INLINE T score_between(__global const T *a, __global const T *b) {
    T factor = 1;
#if WIDE
    T peak = 0;
    for (uint d = 0; d < DIM; d++) peak = max(peak, fabs(a[d] - b[d]));
    factor = RESCALE(T, peak);
#endif
    /* Summing in two levels keeps the error small in thousands of dimensions. */
    TV sums = 0;
    for (uint run = 0; run < WHOLE_VECTORS; run += 32 * WIDTH) {
        const uint end = min(run + 32 * WIDTH, (uint)WHOLE_VECTORS);
        TV partial = 0;
        _Pragma("unroll 8") for (uint d = run; d < end; d += WIDTH) {
            const TV differences = differences_at(a, b, d) * factor;
            partial += differences * differences;
        }
        sums += partial;
    }
    T sum = FOLD(PLUS, sums);
    for (uint d = WHOLE_VECTORS; d < DIM; d++) {
        const T difference = (a[d] - b[d]) * factor;
        sum += difference * difference;
    }
    return WIDE ? sqrt(sum) * (factor > 1 ? 1 / GROW : factor < 1 ? 1 / SHRINK : 1) : sum;
}
