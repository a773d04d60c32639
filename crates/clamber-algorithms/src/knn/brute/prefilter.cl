/* Multiplies queries by points and keeps one bit of each product: whether the point may be among
 * the query's neighbours. No distance matrix is ever stored.
 *
 * A launch covers `words` x 32 slots from `first_slot` on, and writes a row of `words` words per
 * query. The grid's second dimension divides the row into spans of `span` words. */

#define PREFILTER_PARAMETERS                                                                       \
    __global const float *restrict queries, __global const float *restrict query_biases,           \
        __global const float *restrict points, __global const float *restrict point_biases,        \
        uint first_slot, uint words, uint span, __global uint *restrict passes

#if MATRIX_UNITS

INLINE void multiply_add(float *sums, uint4 a, uint2 b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#define STEPS (STAGED_DIM / 16)
#define QUERY_TILES (QUERIES / 2)

/* A warp takes 8 x QUERIES queries by 64 points at a time. Operands are staged in register order,
 * so they come straight from the cache, without local memory or barriers. */
KERNEL brute_prefilter(PREFILTER_PARAMETERS) {
    const uint lane = LOCAL_ID % 32, warp = get_global_id(0) / 32;
    const uint first_query = warp * 8 * QUERIES + lane / 4;
    __global const uint4 *query_tiles =
        (__global const uint4 *)queries + (ulong)warp * QUERY_TILES * STEPS * 32 + lane;
    float biases[QUERIES];
    UNROLLED for (uint q = 0; q < QUERIES; q++) biases[q] = query_biases[first_query + 8 * q];

    const uint first = get_group_id(1) * span, end = min(first + span, words);
    for (uint word = first; word < end; word += 4) {
        uint fails[QUERIES] = {0};
        _Pragma("unroll 1") for (int part = 1; part >= 0; part--) {
            const uint slot = first_slot + word * 32;
            __global const uint4 *point_tiles =
                (__global const uint4 *)points + (ulong)(slot / 16 + part * 4) * STEPS * 32 + lane;
            const union { float16 all; float lane[16]; } point_bias = {
                *(__global const float16 *)(point_biases + slot + lane % 4 * 32 + part * 16)};
            float sums[QUERY_TILES][8][4];
            UNROLLED for (uint q = 0; q < QUERIES; q++) {
                UNROLLED for (uint p = 0; p < 16; p++)
                    sums[q / 2][p / 2][q % 2 * 2 + p % 2] = biases[q] + point_bias.lane[p];
            }
            _Pragma("unroll 4") for (uint step = 0; step < STEPS; step++) {
                uint4 a[QUERY_TILES];
                UNROLLED for (uint i = 0; i < QUERY_TILES; i++)
                    a[i] = query_tiles[(i * STEPS + step) * 32];
                UNROLLED for (uint j = 0; j < 4; j++) {
                    const uint4 b = point_tiles[(j * STEPS + step) * 32];
                    UNROLLED for (uint i = 0; i < QUERY_TILES; i++) {
                        multiply_add(sums[i][2 * j], a[i], b.lo);
                        multiply_add(sums[i][2 * j + 1], a[i], b.hi);
                    }
                }
            }
            /* One funnel shift collects each sign bit. */
            UNROLLED for (uint q = 0; q < QUERIES; q++) {
                UNROLLED for (int p = 15; p >= 0; p--)
                    asm("shf.l.wrap.b32 %0, %1, %0, 1;"
                        : "+r"(fails[q])
                        : "r"(as_uint(sums[q / 2][p / 2][q % 2 * 2 + p % 2])));
            }
        }
        UNROLLED for (uint q = 0; q < QUERIES; q++)
            passes[(ulong)(first_query + 8 * q) * words + word + lane % 4] = ~fails[q];
    }
}

#else

/* Nothing here needs exact rounding. */
#pragma OPENCL FP_CONTRACT ON

/* A work-item takes QUERIES queries by 16 points at a time. */
KERNEL brute_prefilter(PREFILTER_PARAMETERS) {
    const uint first_query = get_global_id(0) * QUERIES;
    __global const float4 *own = (__global const float4 *)(queries +
        (ulong)(first_query / QUERY_BLOCK) * DIM * QUERY_BLOCK + first_query % QUERY_BLOCK);
    const uint16 bits = (uint16)(1) << (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

    const uint first = get_group_id(1) * span, end = min(first + span, words);
    for (uint word = first; word < end; word++) {
        uint passing[QUERIES] = {0};
        _Pragma("unroll 1") for (uint part = 0; part < 2; part++) {
            const ulong block = first_slot / 16 + word * 2 + part;
            __global const float16 *columns = (__global const float16 *)points + block * DIM;
            float16 sums[QUERIES];
            UNROLLED for (uint q = 0; q < QUERIES; q++)
                sums[q] = ((__global const float16 *)point_biases)[block] + query_biases[first_query + q];
            _Pragma("unroll 2") for (uint d = 0; d < DIM; d++) {
                const float16 column = columns[d];
                UNROLLED for (uint q = 0; q < QUERIES; q += 4) {
                    const float4 factors = own[d * (QUERY_BLOCK / 4) + q / 4];
                    sums[q] += column * factors.x;
                    sums[q + 1] += column * factors.y;
                    sums[q + 2] += column * factors.z;
                    sums[q + 3] += column * factors.w;
                }
            }
            UNROLLED for (uint q = 0; q < QUERIES; q++) {
                const uint16 passed = sums[q] >= 0 ? bits : (uint16)0;
                passing[q] |= FOLD16(PLUS, passed) << (16 * part);
            }
        }
        UNROLLED for (uint q = 0; q < QUERIES; q++)
            passes[(ulong)(first_query + q) * words + word] = passing[q];
    }
}

#endif
