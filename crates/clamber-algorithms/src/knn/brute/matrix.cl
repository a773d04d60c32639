/* The prefilter on NVIDIA's matrix units. */

#if BYTES
#define MULTIPLY "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
#define SUM_REGISTER "+r"
typedef int Sum;
#else
#define MULTIPLY "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
#define SUM_REGISTER "+f"
typedef float Sum;
#endif

INLINE void multiply_add(Sum *sums, uint4 a, uint2 b) {
    asm(MULTIPLY "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM_REGISTER(sums[0]), SUM_REGISTER(sums[1]), SUM_REGISTER(sums[2]), SUM_REGISTER(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#define STEPS (WORDS / 8)
/* The vectors in one step of a block of 128 rows. */
#define STEP_VECTORS 256

/* Four warps take 64 queries by 64 points each. Operands are staged in register order, so they
 * come straight from the cache, without local memory, one step before they are needed. The
 * barrier keeps the warps that share them together, and the compiler from delaying the loads. */
KERNEL brute_prefilter(PREFILTER_PARAMETERS) {
    const Passes passes = PASSES_FROM_PARAMETERS;
    const uint lane = LOCAL_ID % 32, across = LOCAL_ID / 32 % 2, down = LOCAL_ID / 64;
    const uint block = get_group_id(0) * QUERY_BLOCK, query = block + across * 64 + lane / 4;
    const Span slots = OWN_SPAN(block);
    if (slots.start == slots.end) return;
    __global const uint4 *query_tiles =
        (__global const uint4 *)queries + (ulong)block * STEPS * 2 + across * 128 + lane;
    __global const uint4 *point_tiles =
        (__global const uint4 *)points + (ulong)slots.start * STEPS * 2 + down * 128 + lane;
    Sum biases[8];
    UNROLLED for (uint q = 0; q < 8; q++) biases[q] = ((__global const Sum *)query_biases)[query + 8 * q];
    uint4 a[4], b[4];
    UNROLLED for (uint i = 0; i < 4; i++) {
        a[i] = query_tiles[i * 32];
        b[i] = point_tiles[i * 32];
    }

    for (uint start = slots.start; start < slots.end; start += POINT_BLOCK) {
        const uint slot = start + down * 64 + lane % 4 * 16;
        const union { float16 all; Sum lane[16]; } point_bias = {
            *(__global const float16 *)(point_biases + slot)};
        Sum sums[4][8][4];
        UNROLLED for (uint q = 0; q < 8; q++) {
            UNROLLED for (uint p = 0; p < 16; p++)
                sums[q / 2][p / 2][q % 2 * 2 + p % 2] = biases[q] + point_bias.lane[p];
        }
        _Pragma("unroll 4") for (uint step = 0; step < STEPS; step++) {
            if (step % 2) barrier(CLK_LOCAL_MEM_FENCE);
            const uint next = step + 1 == STEPS ? 0 : step + 1;
            point_tiles += STEP_VECTORS;
            uint4 next_a[4], next_b[4];
            UNROLLED for (uint i = 0; i < 4; i++) {
                next_a[i] = query_tiles[next * STEP_VECTORS + i * 32];
                next_b[i] = point_tiles[i * 32];
            }
            UNROLLED for (uint j = 0; j < 4; j++) {
                UNROLLED for (uint i = 0; i < 4; i++) {
                    multiply_add(sums[i][2 * j], a[i], b[j].lo);
                    multiply_add(sums[i][2 * j + 1], a[i], b[j].hi);
                }
            }
            UNROLLED for (uint i = 0; i < 4; i++) {
                a[i] = next_a[i];
                b[i] = next_b[i];
            }
        }
        UNROLLED for (uint q = 0; q < 8; q++) {
            /* One funnel shift collects each sign bit. */
            uint fails = UINT_MAX;
            UNROLLED for (int p = 15; p >= 0; p--)
                asm("shf.l.wrap.b32 %0, %1, %0, 1;"
                    : "+r"(fails)
                    : "r"(as_uint(sums[q / 2][p / 2][q % 2 * 2 + p % 2])));
            record_passes(passes, query + 8 * q, (slot - slots.chunk) / 16, ~fails);
        }
    }
}
