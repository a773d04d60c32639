/* The operators, on vectors of WIDTH rows.
 *
 * The functions are short polynomials, good to a few units in the last place. The built-in ones
 * are calls on a CPU, and on a GPU they have slow paths that take many registers. */

typedef PASTE(float, WIDTH) V;
typedef PASTE(int, WIDTH) VI;
#define AS_FLOATS PASTE(as_float, WIDTH)
#define AS_INTS PASTE(as_int, WIDTH)

/* Adding this rounds a small number to an integer, and leaves that in the sum's lowest bits. */
#define ROUNDER 12582912.0f

INLINE V magnitude(V x) { return AS_FLOATS(AS_INTS(x) & INT_MAX); }
INLINE V with_sign_bits(V x, VI signs) { return AS_FLOATS(AS_INTS(x) ^ (signs & INT_MIN)); }

#if HAS_PTX
/* These are within two units in the last place, at a fraction of the cost. */
INLINE V approximate(V x, bool is_root) {
    float lanes[4] = {x.s0, x.s1, x.s2, x.s3};
    UNROLLED for (uint i = 0; i < 4; i++) {
        if (is_root) asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(lanes[i]));
        else asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(lanes[i]));
    }
    return (V)(lanes[0], lanes[1], lanes[2], lanes[3]);
}
INLINE V quotient(V a, V b) { return a * approximate(b, false); }
INLINE V root(V x) { return approximate(x, true); }
#else
INLINE V quotient(V a, V b) { return a / b; }
#define root sqrt
#endif

INLINE V exponential(V x) {
    const V rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER;
    const V r = n * 2.12194440e-4f + (n * -0.693359375f + x);
    V p = r * (1.0f / 720) + 1.0f / 120;
    p = ((((p * r + 1.0f / 24) * r + 1.0f / 6) * r + 0.5f) * r + 1.0f) * r + 1.0f;
    p *= AS_FLOATS((AS_INTS(rounded) + 127) << 23);
    return x > 88.0f ? (V)INFINITY : x < -87.0f ? (V)0.0f : p;
}

INLINE V logarithm(V x) {
    /* x = m 2^n, with m within a factor of sqrt(2) of 1. */
    const VI n = (AS_INTS(x) - 0x3F3504F3) >> 23;
    const V m = AS_FLOATS(AS_INTS(x) - (n << 23));
    const V s = quotient(m - 1.0f, m + 1.0f), z = s * s;
    const V series = s * (((z * (2.0f / 7) + 2.0f / 5) * z + 2.0f / 3) * z + 2.0f);
    const V result = (AS_FLOATS(n + as_int(ROUNDER)) - ROUNDER) * M_LN2_F + series;
    return x > 0.0f ? (x < INFINITY ? result : x) : x == 0.0f ? (V)-INFINITY : (V)NAN;
}

/* sin(x + turn pi). NaN where single precision has lost the phase. */
INLINE V wave(V x, float turn) {
    const V rounded = (x * M_1_PI_F + turn) + ROUNDER, n = (rounded - ROUNDER) - turn;
    const V r = n * -6.27832958e-7f + (n * -9.67025757e-4f + (n * -3.140625f + x)), z = r * r;
    V p = z * (-1.0f / 39916800) + 1.0f / 362880;
    p = (((p * z - 1.0f / 5040) * z + 1.0f / 120) * z - 1.0f / 6) * z * r + r;
    return magnitude(x) < 65536.0f ? with_sign_bits(p, AS_INTS(rounded) << 31) : (V)NAN;
}

INLINE V sine(V x) { return wave(x, 0.0f); }
INLINE V cosine(V x) { return wave(x, 0.5f); }
INLINE V square(V x) { return x * x; }

INLINE V hyperbolic_tangent(V x) {
    const V z = x * x, far = 1.0f - quotient((V)2.0f, exponential(2.0f * x) + 1.0f);
    const V near = (((z * (62.0f / 2835) - 17.0f / 315) * z + 2.0f / 15) * z - 1.0f / 3) * z * x + x;
    return z < 0.1f ? near : far;
}

/* `log_base` is the logarithm of the base's magnitude. */
INLINE V power_by_log(V base, V exponent, V log_base) {
    const V size = exponential(exponent * log_base), rounded = exponent + ROUNDER;
    const V of_negative =
        rounded - ROUNDER == exponent ? with_sign_bits(size, AS_INTS(rounded) << 31) : (V)NAN;
    return exponent == 0.0f ? (V)1.0f : base < 0.0f ? of_negative : size;
}

INLINE V power(V base, V exponent) {
    return power_by_log(base, exponent, logarithm(magnitude(base)));
}

INLINE float first_lane(V x) { return x.s0; }

INLINE float sum_of_lanes(V x) {
#if WIDTH == 16
    const float4 four = (x.lo + x.hi).lo + (x.lo + x.hi).hi;
#elif WIDTH == 8
    const float4 four = x.lo + x.hi;
#else
    const float4 four = x;
#endif
    return (four.x + four.z) + (four.y + four.w);
}
