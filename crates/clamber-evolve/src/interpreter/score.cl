/* Scores programs on all rows.
 *
 * Every instruction has a case of its own, in which the operand has a name and so can be a
 * register. On a GPU, the stack's lowest places are held in registers. */

#if GROUP == 1
#define group_sum(value, scratch) (value)
#else
#define ADD_FOUR(a, b) ((a) + (b))
CLAMBER_DEFINE_GROUP_REDUCE(four, float4, ADD_FOUR)
#define group_sum clamber_group_reduce_four
#endif

#define CASE(action, source, before, statement)                                                    \
    case (action) * SOURCES + (source):                                                            \
        before;                                                                                    \
        EACH { statement; }                                                                        \
        continue;

/* What can be done with a leaf, and with any operand. */
#define PUSH_CASE(source, x) CASE(PUSH, source, depth++, stack[depth - 1][i] = value[i]; value[i] = x)
#define PUSH_HELD_CASE(place, source, x)                                                           \
    CASE(PUSH_HELD + place, source, , places[place][i] = value[i]; value[i] = x)
#define LEAF_CASES(source, x)                                                                      \
    CASE(LOAD, source, , value[i] = x)                                                             \
    EACH_HELD_PLACE(PUSH_HELD_CASE, source, x)                                                     \
    ARITHMETIC_CASES(source, , x)
#define ARITHMETIC_CASES(source, before, x)                                                        \
    CASE(ADD, source, before, value[i] += x)                                                       \
    CASE(SUB, source, before, value[i] -= x)                                                       \
    CASE(SUB_FROM, source, before, value[i] = x - value[i])                                        \
    CASE(MUL, source, before, value[i] *= x)                                                       \
    CASE(DIV, source, before, value[i] = quotient(value[i], x))                                    \
    CASE(DIV_INTO, source, before, value[i] = quotient(x, value[i]))

#define HELD_PLACE_CASES(place, source, x) ARITHMETIC_CASES(HELD_PLACE + place, , places[place][i])
#define FUNCTION_CASE(name, function) CASE(FUNCTIONS, name, , value[i] = function(value[i]))

INLINE void run(__global const uint2 *code, __global const V *tile, V value[VECTORS]) {
    V places[HELD_PLACES + 1][VECTORS], stack[STACK_DEPTH][VECTORS];
    uint depth = 0;
    /* The fetch is an instruction ahead. After the last program come the headers. */
    for (uint2 next = *code;;) {
        uint opcode, operand;
#ifdef INNER_LOOP
        INNER_LOOP;
        if (opcode == FUNCTIONS * SOURCES + END) return;
#else
        opcode = next.x;
        operand = next.y;
        next = *++code;
#endif
        const V number = as_float(operand);
        switch (opcode) {
#ifndef INNER_LOOP
            LEAF_CASES(CONSTANT, number)
            LEAF_CASES(COLUMN, CELL(tile, INPUT(operand)))
            EACH_HELD_PLACE(HELD_PLACE_CASES, , )
#endif
            PUSH_CASE(CONSTANT, number)
            PUSH_CASE(COLUMN, CELL(tile, INPUT(operand)))
            ARITHMETIC_CASES(STACK, depth--, stack[depth][i])
            CASE(POW, CONSTANT, , value[i] = power(value[i], number))
            CASE(POW, STACK, depth--, value[i] = power(value[i], stack[depth][i]))
            CASE(POW_OF, STACK, depth--, value[i] = power(stack[depth][i], value[i]))
            FUNCTION_CASE(SIN, sine)
            FUNCTION_CASE(COS, cosine)
            FUNCTION_CASE(EXP, exponential)
            FUNCTION_CASE(LOG, logarithm)
            FUNCTION_CASE(SQRT, root)
            FUNCTION_CASE(SQUARE, square)
            FUNCTION_CASE(TANH, hyperbolic_tangent)
            FUNCTION_CASE(ABS, magnitude)
        default:
            return;
        }
    }
}

/* A work-group takes up to TREES programs and a stripe of TILES tiles, and leaves sums for each
 * pair in `sums`. With f a program's value and w the weight, they are:
 *
 *   FIND_LINE  p, and the sums of w d, w d d and w d y, where d = f - p. The pivot p is f's first
 *              value, without which a large mean would swamp the variance.
 *   otherwise  the sums of w r r and w |r|, where r is what the line in `scores` leaves of y. */
KERNEL score_stripes(__global const uint2 *code, uint headers, uint first, uint trees,
                     __global const float *rows, uint width, uint tiles, uint task,
                     __global const float4 *scores, __global float4 *sums) {
#if GROUP > 1
    __local float4 scratch[GROUP];
#endif
    SHARED float shared_pivot;
    const uint stripes = (tiles + TILES - 1) / TILES;
    const uint blocks = (trees + TREES - 1) / TREES;
    const uint stripe = (uint)get_group_id(0) / blocks, block = (uint)get_group_id(0) % blocks;
    const uint stripe_tiles = TILES == 1 ? 1 : min((uint)TILES, tiles - stripe * TILES);

    for (uint tree = block * TREES; tree < min((block + 1) * TREES, trees); tree++) {
        V one = 0.0f, two = 0.0f, three = 0.0f;
        float pivot = 0.0f;
        for (uint t = 0; t < stripe_tiles; t++) {
            __global const V *tile = TILE(rows, width, stripe * TILES + t);
            V value[VECTORS];
            run(code + code[headers + first + tree].x, tile, value);
            if (t == 0) {
                if (LOCAL_ID == 0) shared_pivot = first_lane(value[0]);
                SYNC();
                pivot = shared_pivot;
            }
            if (task == FIND_LINE) {
                EACH {
                    const V d = value[i] - pivot, weighted = d * CELL(tile, WEIGHT);
                    one += weighted;
                    two += weighted * d;
                    three += weighted * CELL(tile, TARGET);
                }
            } else {
                const float4 line = scores[first + tree];
                EACH {
                    const V r = magnitude(CELL(tile, TARGET) - (value[i] * line.y + line.z));
                    const V weighted = r * CELL(tile, WEIGHT);
                    one += weighted * r;
                    two += weighted;
                }
            }
        }
        float4 total = (float4)(sum_of_lanes(one), sum_of_lanes(two), sum_of_lanes(three), 0.0f);
        total = group_sum(total, scratch);
        if (LOCAL_ID == 0) sums[(size_t)tree * stripes + stripe] = (float4)(total.xyz, pivot);
    }
}

/* A work-group joins one program's stripes into its score: the loss, then the line's slope and
 * intercept. `totals` has each stripe's sums of w and w y. Over all rows those are 1 and 0. */
KERNEL score_join(__global const float4 *sums, __global const float2 *totals, uint stripes,
                  uint first, uint task, float target_variance, __global float4 *scores) {
#if GROUP > 1
    __local float4 scratch[GROUP];
#endif
    sums += (size_t)get_group_id(0) * stripes;
    scores += first + get_group_id(0);
    const float pivot = sums[0].w;

    float4 total = 0.0f;
    for (uint s = LOCAL_ID; s < stripes; s += GROUP)
        total += (float4)(sums[s].xy, sums[s].x + (sums[s].w - pivot) * totals[s].x, 0.0f);
    total = group_sum(total, scratch);
    const float mean = total.z;

    float4 centred = 0.0f;
    for (uint s = LOCAL_ID; s < stripes; s += GROUP) {
        const float shift = (sums[s].w - pivot) - mean;
        centred.x += sums[s].y + shift * (2.0f * sums[s].x + shift * totals[s].x);
        centred.y += sums[s].z + shift * totals[s].y;
    }
    centred = group_sum(centred, scratch);

    if (LOCAL_ID != 0) return;
    float4 score;
    if (task == FIND_LINE) {
        const float slope = varies(centred.x, pivot + mean) ? centred.y / centred.x : 0.0f;
        const float loss = fmax(target_variance - slope * centred.y, 0.0f);
        score = (float4)(isfinite(centred.x) ? loss : NAN, slope, -slope * (pivot + mean), 0.0f);
    } else {
        score = (float4)(task == SQUARED_LOSS ? total.x : total.y, scores->yzw);
    }
    *scores = (float4)(isfinite(score.x) ? score.x : INFINITY, score.yzw);
}
