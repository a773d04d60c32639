/* A running total. Floats carry the rounding error of every addition (Knuth's two-sum), which costs
 * nothing next to reading memory. */

#if IS_FLOAT
#define ACCUMULATE(V, sum, error, term)                                                            \
    {                                                                                              \
        const V rounded = sum + term, taken = rounded - sum;                                       \
        error += (sum - (rounded - taken)) + (term - taken);                                       \
        sum = rounded;                                                                             \
    }
#else
#define ACCUMULATE(V, sum, error, term) sum += term;
#endif

typedef struct {
    SUM sum, error;
} Total;

INLINE Total total_add(Total total, SUM term) {
    ACCUMULATE(SUM, total.sum, total.error, term)
    return total;
}

INLINE Total total_join(Total a, Total b) {
    a.error += b.error;
    return total_add(a, b.sum);
}

INLINE SUM total_value(Total total) {
#if IS_FLOAT
    /* An infinite sum leaves NaN as its error. PoCL's isfinite() is too slow for a scan. */
    if (total.error - total.error == 0) return total.sum + total.error;
#endif
    return total.sum;
}

/* What the earlier pieces of an array add up to. The first piece is given a null pointer. */
INLINE Total total_before(__global const T *earlier) {
    const Total total = {earlier ? AS_SUM(earlier[0]) : 0, earlier ? AS_SUM(earlier[1]) : 0};
    return total;
}

/* Writes what total_before reads, and then the value. */
INLINE void store_total(Total total, __global T *to) {
    to[0] = AS_T(total.sum);
    to[1] = AS_T(total.error);
    to[2] = AS_T(total_value(total));
}
