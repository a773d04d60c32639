/* Each `case` is run by itself. After `=>` stands a part of its one finding, or `quiet`. */

typedef struct { int id; float2 at; float mass; } Body;
typedef union { uint bits; float number; } Word;

float root(float x) { return sqrt(x); }
float second(float x, float y) { return y; }
void halve(float *x) { *x /= 2; }
float twice(float x) { float *p = &x; return *p * 2; }
void put(global float *to, float x) { *to = x; }
constant float LOWEST = -__builtin_huge_valf();
float lowest(void) { return LOWEST; }
Body heavier(Body body, float by) { body.mass /= by; return body; }

kernel void run(global const float *in, global float *out, global const int *which) {
    const float zero = in[0], one = in[1], m4 = in[2], m9 = in[3], big = in[4], nan_in = in[5], inf_in = in[6];
    const int i0 = which[1], i1 = which[2];
    const float4 v = (float4)(one, m4, zero, m9);
    global int *ints = (global int *)out;
    global float4 *fours = (global float4 *)out;
    float x = one, a[4] = {0};
    float4 w = one;
    switch (which[0]) {
    case 0: *out = one / zero; break; // => infinity from `1 / 0`
    case 1: *out = 2 * (zero / zero) + one; break; // => NaN from `0 / 0`
    case 2: *out = big * big + one; break; // => infinity from `1e30 * 1e30`
    case 3: *out = zero * log(zero); break; // => -infinity from `log(0)`
    case 4: *out = fma(big, -big, m4); break; // => `fma(1e30, -1e30, -4)`
    case 5: x *= big; x *= big; *out = -fabs(x); break; // => `1e30 * 1e30`
    case 6: out[1] /= zero; break; // => `7 / 0`
    case 7: *out += sqrt(m4) * one; break; // => `sqrt(-4)`
    case 8: x = sqrt(m4); x = sqrt(m9); *out = x; break; // => `sqrt(-9)`
    case 9: x = sqrt(m4); a[0] = sqrt(m9); *out = x; break; // => `sqrt(-4)`
    case 10: x = sqrt(m4); *out = sqrt(m9) + x; break; // => `sqrt(-4)`
    case 11: a[i0] = root(m4); a[i1] = root(m9); *out = a[1]; break; // => `sqrt(-9)`
    case 12: put(out, second(root(m4), second(root(m4), root(m9)))); break; // => `sqrt(-9)`
    case 13: x = one / zero; halve(&x); *out = twice(x); break; // => `1 / 0`
    case 14: *out = sqrt(v).w; break; // => `sqrt(-9)`
    case 15: w = sqrt(v); w.xy = w.wx; *out = w.x; break; // => `sqrt(-9)`
    case 16: w.zx = sqrt(v.yw); *fours = w.xxyy; break; // => `sqrt(-9)`
    case 17: w[i1] = root(m9); w.z = root(m4); *out = w[i1]; break; // => `sqrt(-9)`
    case 18: *fours = (float4)(v.xy, root(m4), one); break; // => `sqrt(-4)`
    case 19: *fours = v * (one / zero); break; // => `1 / 0`
    case 20: fours->yz /= v.xz; break; // => `7 / 0`
    case 21: w.wy *= (float2)(one, big); w.wy *= big; *fours = w; break; // => `1e30 * 1e30`
    case 22: *fours = select(sqrt(v), (float4)(NAN), v == m4); break; // => `sqrt(-9)`
    case 23: *fours = shuffle(sqrt(v), (uint4)(0, 0, 3, 0)); break; // => `sqrt(-9)`
    case 24: *out = dot(v * big, v * big); break; // => `dot(-9e30, -9e30)`
    case 25: { Body b = {1, v.xy, one}; *(global Body *)out = heavier(b, zero); break; } // => `1 / 0`
    case 26: { Body b = {.mass = root(m9), .at = root(m4)}; *out = heavier(b, one).mass; break; } // => `sqrt(-9)`
    case 27: { float t[2][2] = {{one, root(m4)}, {root(m9), one}}; *out = t[i1][i0]; break; } // => `sqrt(-9)`
    case 28: vstore4(sqrt(v), 0, a); vstore2(vload2(1, a), 1, out); break; // => `sqrt(-9)`
    case 29: vstore_half(70000 * one, 0, (global half *)out); break; // => infinity from `vstore_half(70000)`
    case 30: vstore_half2(sqrt(v.xy), 1, (half *)a); *out = vload_half(3, (half *)a); break; // => `sqrt(-4)`
#ifdef cl_khr_fp64
    case 31: *out = (double)big * big; break; // => `(float)1.0000000300949327e60`
    case 32: *(global double *)out = root(m4); break; // => `sqrt(-4)`
    case 33: *(global double2 *)out = exp(convert_double2(v.xy * -200)); break; // => `exp(800)`
#endif
    case 34: { Word u; u.number = root(m4); atomic_xchg((global uint *)out, u.bits); break; } // => `sqrt(-4)`
    case 35: { int bits = as_int(one / zero); atomic_cmpxchg(ints, as_int(7.0f), bits); break; } // => `1 / 0`
    case 36: *out = i1 ? ({ float t = root(m9); t; }) : root(m4); break; // => `sqrt(-9)`
    case 37: for (int k = 0; k < 99; k++) x += sqrt(m4 - k); *out = x; break; // => `sqrt(-4)`
    case 38: *out = fmax(-INFINITY, one / zero); break; // => `1 / 0`
    case 39: sincos(one / zero, &x); *out = x; break; // => `1 / 0`
    case 40: *out = pown(big, 2 * i1); break; // => `pown(1e30, 2)`
    case 41: { float t[99]; for (int k = 0; k < 99; k++) t[k] = root(m4); for (int k = 0; k < 99; k++) *out = t[k]; break; } // => `sqrt(-4)`

    case 50: *out = one / (one / zero) + exp(log(zero)); break; // => quiet
    case 51: *out = fmin(sqrt(m4), one) + fmin(one / zero, one); break; // => quiet
    case 52: x = zero / zero; if (as_uint(x) << 1 > 0xff000000) x = NAN; *out = x; break; // => quiet
    case 53: x = one / zero; *out = zero == 0 ? INFINITY : x; break; // => quiet
    case 54: *fours = v > 0 ? sqrt(v) : NAN; break; // => quiet
    case 55: out[0] = 1.0f / 0.0f; out[1] = log(0.0f); out[2] = nan(1u); out[3] = HUGE_VALF * one; break; // => quiet
    case 56: out[0] = nan_in + one; out[1] = inf_in - inf_in; out[2] = sin(inf_in); break; // => quiet
    case 57: x = root(m4); *out = second(x, nan_in); break; // => quiet
    case 58: *out = fmin(INFINITY, one / zero); break; // => quiet
    case 59: w = sqrt(v); w.yw = INFINITY; *fours = w; break; // => quiet
    case 60: for (int k = 0; k < 2; k++) { float t = inf_in; if (k) *out = t; t = one / zero; } break; // => quiet
    case 61: for (int k = 0; k < 2; k++) { x = root(k ? nan_in : m4); if (k) *out = x; } break; // => quiet
    case 62: vstore_half(65519 * one, 0, (global half *)out); vstore_half_rtz(big, 1, (global half *)out); vstore_half(inf_in, 2, (global half *)out); break; // => quiet
    case 63: { Word u = {.number = one / zero}; u.bits = 0x7f800000; *out = u.number; break; } // => quiet
    case 64: x = one + 0x1p-12f; out[0] = x * x - one; w = x; w.x -= x * x; out[1] = w.x; break; // => quiet
    case 65: { float top = -INFINITY; for (int k = 0; k < 2; k++) { *out = exp(top - fmax(top, in[k])); top = in[k]; } break; } // => quiet
    case 66: { float top = -INFINITY; top = fmax(top, -inf_in); *out = exp(-inf_in - top); break; } // => NaN from `-inf - -inf`
    case 67: { float far[2]; vstore2((float2)(lowest()), 0, far); *out = zero * far[i1]; break; } // => a multiplication turns an infinity

    case 70: *ints = 7 / i0; break; // => `7 / 0`
    case 71: *ints %= (ulong)i0; break; // => % 0`
    case 72: *ints = (INT_MIN + i0) / -i1; break; // => `-2147483648 / -1`
    case 73: *(global char4 *)out = (char4)(5) / (char4)(1, 2, i0, 3); break; // => `5 / 0`
    case 74: *ints = mad24(0x800000 * i1, 2, 1); break; // => multiplies 8388608 by 2
    case 75: *(global uint2 *)out = mul24((uint2)(3), (uint2)(1, i1 << 24)); break; // => multiplies 3 by 16777216
    case 76: *ints = 0x1p31f * one; break; // => converts 2147483600
    case 77: *ints = (uint)m4; break; // => converts -4
    case 78: *ints = (int)nan_in; break; // => converts NaN
    case 79: *(global uchar4 *)out = convert_uchar4_rte(w * 255.5f); break; // => converts 255.5
    case 80: *ints *= big; break; // => `int` is out of range
    case 81: *ints = clamp(5, i1, i0); break; // => 1 as the lower bound and 0
    case 82: *fours = smoothstep(one, one, v); break; // => `smoothstep` are out of order

    case 90: *ints = i0 ? 7 / i0 : (INT_MIN + i0) / i1 + (uint)(INT_MIN + i0) / -i1; break; // => quiet
    case 91: { int4 d = (int4)(i0, 1, 2, 3); *(global int4 *)out = select(12 / d, (int4)(0), d == 0); break; } // => quiet
    case 92: *ints = mul24(-0x800000 * i1, i1) + mul24(0xffffffu * i1, 1u); break; // => quiet
    case 93: ints[0] = -0x1p31f * one; ints[1] = (uint)(-0.9f * one); ints[2] = (uchar)(255.9f * one); ints[3] = convert_int_sat(big) + (bool)big; break; // => quiet
    case 94: *fours = clamp(v, one, one); break; // => quiet
    }
}
