/* Stages rows as stage.cl describes. A row becomes WORDS words of 32 bits. */

/* The host's Slots, and each cell's frame. */
#define SLOT_PARAMETERS __global const uint *restrict slot_rows, __global const uint *restrict tile_cells
#define FRAME_PARAMETERS __global const T *restrict centres, __global const T *restrict scales

#define WORD_DIMS (MATRIX_UNITS ? (BYTES ? 4 : 2) : 1)

#if MATRIX_UNITS
/* A block of rows lies step by step, in tiles of 16 rows by 8 words, each lane's four registers
 * side by side. Among 64 points, slots are dealt so that each lane ends up with the results for 16
 * consecutive ones. */
INLINE void put_word(__global float *staged, bool is_query, uint slot, uint word, const float *values) {
    const uint row = is_query ? slot : (slot & ~63u) + slot % 16 / 2 * 8 + slot / 16 % 4 * 2 + slot % 2;
    const uint block = is_query ? QUERY_BLOCK : POINT_BLOCK;
    const uint lane = row % 8 * 4 + word / 2 % 4, upper = row / 8 % 2, pair = word % 2;
    const ulong tile = ((ulong)(row / block) * (WORDS / 8) + word / 8) * (block / 16) + row % block / 16;
    const ulong place = (tile * 32 + lane) * 4 + (is_query ? 2 * pair + upper : 2 * upper + pair);
#if BYTES
    ((__global char4 *)staged)[place] = convert_char4(vload4(0, values));
#else
    vstore_half2_rte(vload2(0, values), place, (__global half *)staged);
#endif
}
#else
/* A block of rows lies dimension by dimension. */
INLINE void put_word(__global float *staged, bool is_query, uint slot, uint word, const float *values) {
    const uint block = is_query ? QUERY_BLOCK : POINT_BLOCK;
    staged[((ulong)(slot / block) * DIM + word) * block + slot % block] = values[0];
}
#endif

/* Stages a row with TEAM work-items. The first gets the row's bias, and how far rounding moved it. */
INLINE float2 stage_row(__global const T *restrict rows, uint row, __global const T *restrict centre,
                            T scale, bool is_query, uint slot, __global float *staged,
                            __local float4 *scratch) {
    __global const T *point = rows + (ulong)(row == NO_ROW ? 0 : row) * DIM;
#if INNER_PRODUCT
    const int exponent = is_query ? query_exponent(point) : 0;
#endif
    /* The squared norm, the squared rounding, and counts of too large and of absent coordinates. */
    float4 sums = (float4)(0, 0, 0, row == NO_ROW);
    _Pragma("unroll 4") for (uint word = LOCAL_ID % TEAM; word < WORDS; word += TEAM) {
        float values[WORD_DIMS];
        UNROLLED for (uint i = 0; i < WORD_DIMS; i++) {
            const uint d = word * WORD_DIMS + i;
            const T x = d < DIM ? point[d] : 0, origin = d < DIM ? centre[d] : 0;
#if BYTES
            /* Halved first, so that it cannot overflow. */
            const T moved = (x * 0.5f - origin * 0.5f) * scale * 2;
            const float clipped = fmin(fmax((float)moved, -127.0f), 127.0f);
            values[i] = rint(clipped);
            sums.y += (values[i] - clipped) * (values[i] - clipped);
#else
#if INNER_PRODUCT
            const T moved = is_query ? ldexp(x, exponent) : x * scale;
#else
            /* Clipping keeps a fill value such as 1e20 from passing for every query. */
            const T offset = x - origin;
            const T moved = isinf(offset) ? offset : clamp(offset * scale, (T)-STAGED_MAX, (T)STAGED_MAX);
#endif
            const bool fits = fabs(moved) <= STAGED_MAX;
            values[i] = fits ? moved : 0;
            sums.z += !fits;
#endif
            sums.x += values[i] * values[i];
            sums.w += fabs(x) < FAR ? 0.0f : 1.0f;
        }
        put_word(staged, is_query, slot, word, values);
    }
#if TEAM > 1
    scratch[LOCAL_ID] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID % TEAM == 0)
        for (uint i = 1; i < TEAM; i++) sums += scratch[LOCAL_ID + i];
#endif
    float2 terms = (float2)(ABSENT, 0);
    if (sums.w > 0) return terms;
    terms.x = sums.z > 0 ? ALWAYS : norm_bias(sums.x);
#if INNER_PRODUCT
    terms.y = exponent;
#else
    /* The second term is for the roundings before `rint`. */
    terms.y = sqrt(sums.y) * (1 + SLACK) + sqrt((float)DIM) * 0x1p-14f;
#endif
    return terms;
}

/* `most_moved` starts as zero, and ends with the bits of the farthest that rounding moved a point. */
KERNEL stage_points(__global const T *restrict points, SLOT_PARAMETERS, FRAME_PARAMETERS,
                    __global float *staged, __global float *biases, __global uint *most_moved) {
    __local float4 scratch[GROUP];
    __local uint bits[GROUP];
    const uint slot = get_global_id(0) / TEAM, cell = tile_cells[slot / POINT_TILE];
    const float2 terms = stage_row(points, slot_rows[slot], centres + (ulong)cell * DIM,
                                       scales[cell], false, slot, staged, scratch);
    const bool leads = LOCAL_ID % TEAM == 0;
    if (leads) biases[slot] = to_bias(terms.x);
#if BYTES
    const uint moved = clamber_group_reduce_max_uint(leads ? as_uint(terms.y) : 0, bits);
    if (LOCAL_ID == 0) atomic_max(most_moved, moved);
#endif
}

/* Stages the slots from `first_slot` on, with biases for points up to their queries' `bounds`. */
KERNEL stage_queries(__global const T *restrict queries, SLOT_PARAMETERS, FRAME_PARAMETERS,
                     uint first_slot, __global const T *restrict bounds,
                     __global const uint *restrict most_moved, __global float *staged,
                     __global float *biases, __global float *all_terms) {
    __local float4 scratch[GROUP];
    const uint slot = get_global_id(0) / TEAM, row = slot_rows[first_slot + slot];
    const uint cell = tile_cells[(first_slot + slot) / QUERY_BLOCK];
    float2 terms = stage_row(queries, row, centres + (ulong)cell * DIM, scales[cell], true, slot,
                                 staged, scratch);
    if (LOCAL_ID % TEAM) return;
    terms.y += as_float(*most_moved);
    vstore2(terms, slot, all_terms);
    biases[slot] = terms.x == ABSENT ? to_bias(ABSENT) : query_bias(terms, bounds[row], scales[cell]);
}
