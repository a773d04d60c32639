/* The exact score between two rows. */

INLINE TV vector_at(__global const T *row, uint d) {
    return DIM % WIDTH ? VLOAD(0, row + d) : LOAD(row + d);
}

#define WHOLE_VECTORS (DIM / WIDTH * WIDTH)

#if INNER_PRODUCT
#define TERM(x, y, factor) ((x * factor) * (y * factor))
#else
#define TERM(x, y, factor) (((x - y) * factor) * ((x - y) * factor))
#endif

/* A row's vectors are dealt out to PARTS sums, so that as many work-items can read it together. */
#ifndef PARTS
#define PARTS 1
#endif

INLINE T part_of_terms(__global const T *a, __global const T *b, T factor, uint part) {
    /* Summing in two levels keeps the error small in thousands of dimensions. */
    const uint stride = PARTS * WIDTH;
    TV sums = 0;
    for (uint run = 0; run < WHOLE_VECTORS; run += 32 * stride) {
        const uint end = min(run + 32 * stride, (uint)WHOLE_VECTORS);
        TV partial = 0;
        _Pragma("unroll 8") for (uint first = run; first < end; first += stride) {
            const uint d = first + part * WIDTH;
            if (WHOLE_VECTORS % stride && d >= end) break;
            const TV x = vector_at(a, d), y = vector_at(b, d);
            partial += TERM(x, y, factor);
        }
        sums += partial;
    }
    T sum = FOLD(PLUS, sums);
    for (uint d = WHOLE_VECTORS + part; d < DIM; d += PARTS) sum += TERM(a[d], b[d], factor);
    return sum;
}

INLINE T sum_of_terms(__global const T *a, __global const T *b, T factor) {
    T sum = 0;
    for (uint part = 0; part < PARTS; part++) sum += part_of_terms(a, b, factor, part);
    return sum;
}

/* The score of two rows whose unscaled terms have this `sum`. */
INLINE T score_of_sum(T sum, __global const T *a, __global const T *b) {
#if INNER_PRODUCT
    /* Terms that overflow may yet cancel. Subtracting from zero leaves no negative zero. */
    return 0 - (fabs(sum) < FAR ? sum : sum_of_terms(a, b, SHRINK) * (1 / SHRINK) * (1 / SHRINK));
#elif HAVERSINE
    T opposite = 0;
    for (uint d = 0; d < DIM; d++) opposite += (a[d] + b[d]) * (a[d] + b[d]);
    return sum / opposite;
#elif WIDE
    T peak = 0;
    for (uint d = 0; d < DIM; d++) peak = max(peak, fabs(a[d] - b[d]));
    const T factor = RESCALE(T, peak);
    return sqrt(sum_of_terms(a, b, factor)) * (factor > 1 ? 1 / GROW : factor < 1 ? 1 / SHRINK : 1);
#else
    return sum;
#endif
}

INLINE T score_between(__global const T *a, __global const T *b) {
    return score_of_sum(sum_of_terms(a, b, 1), a, b);
}
