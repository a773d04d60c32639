/* Runs a program together with its derivatives by each fitted constant.
 *
 * Constants are numbered as the program meets them, so those under any value are a range. An
 * operator multiplies its operands' ranges by its own derivative, and a sum costs nothing. */

/* The columns of a least-squares problem: ones, the value, a derivative for each constant, and
 * the residual. The spare vector keeps work-items that read different columns off one bank. */
#define ONES 0
#define VALUE 1
#define DERIVATIVES 2
#define ORDER (MAX_FITTED + 3)
#define COLUMN_LENGTH (VECTORS * GROUP + (GROUP > 1))
typedef struct {
    V rows[COLUMN_LENGTH];
} Column;
#define OWN(column) (column).rows[i * GROUP + LOCAL_ID]

typedef uint2 Range;

#define CHAIN(range, derivative)                                                                   \
    if ((range).x < (range).y) {                                                                   \
        V factor[VECTORS];                                                                         \
        EACH factor[i] = derivative;                                                               \
        for (uint j = (range).x; j < (range).y; j++) EACH OWN(derivatives[j]) *= factor[i];        \
    }

INLINE void subtract(V *result, V *a, V *b, Range under_b, SHARED Column *derivatives) {
    CHAIN(under_b, -1.0f)
    EACH result[i] = a[i] - b[i];
}

INLINE void divide(V *result, V *a, Range under_a, V *b, Range under_b, SHARED Column *derivatives) {
    EACH b[i] = quotient((V)1.0f, b[i]);
    EACH a[i] *= b[i];
    CHAIN(under_a, b[i])
    CHAIN(under_b, -a[i] * b[i])
    EACH result[i] = a[i];
}

INLINE void raise(V *result, V *a, Range under_a, V *b, Range under_b, SHARED Column *derivatives) {
    V logs[VECTORS], powers[VECTORS];
    EACH logs[i] = logarithm(magnitude(a[i]));
    EACH powers[i] = power_by_log(a[i], b[i], logs[i]);
    CHAIN(under_a, quotient(powers[i] * b[i], a[i]))
    CHAIN(under_b, powers[i] * logs[i])
    EACH result[i] = powers[i];
}

INLINE void apply(uint function, V *value, Range under, SHARED Column *derivatives) {
    switch (function) {
    case SIN:
        CHAIN(under, cosine(value[i]))
        EACH value[i] = sine(value[i]);
        break;
    case COS:
        CHAIN(under, -sine(value[i]))
        EACH value[i] = cosine(value[i]);
        break;
    case EXP:
        EACH value[i] = exponential(value[i]);
        CHAIN(under, value[i])
        break;
    case LOG:
        CHAIN(under, quotient((V)1.0f, value[i]))
        EACH value[i] = logarithm(value[i]);
        break;
    case SQRT:
        EACH value[i] = root(value[i]);
        CHAIN(under, quotient((V)0.5f, value[i]))
        break;
    case SQUARE:
        CHAIN(under, 2.0f * value[i])
        EACH value[i] = square(value[i]);
        break;
    case TANH:
        EACH value[i] = hyperbolic_tangent(value[i]);
        CHAIN(under, 1.0f - square(value[i]))
        break;
    default:
        CHAIN(under, with_sign_bits((V)1.0f, AS_INTS(value[i])))
        EACH value[i] = magnitude(value[i]);
    }
}

INLINE void run_with_gradient(__global const uint2 *code, __local const float *constants,
                              __global const V *tile, V *value, SHARED Column *derivatives) {
    V stack[STACK_DEPTH][VECTORS];
    uint stack_ranges[STACK_DEPTH], depth = 0;
    Range under = 0;
    for (;; code++) {
        const uint2 now = *code;
        const uint action = (now.x & OPCODE_MASK) / SOURCES, source = (now.x & OPCODE_MASK) % SOURCES;
        if (action >= FUNCTIONS) {
            const uint function = (now.x & OPCODE_MASK) - FUNCTIONS * SOURCES;
            if (function == END) return;
            apply(function, value, under, derivatives);
            continue;
        }

        V x[VECTORS];
        Range under_x = under.y;
        if (source == COLUMN) {
            EACH x[i] = CELL(tile, INPUT(now.y));
        } else if (source == STACK) {
            under_x = (Range)(stack_ranges[--depth], under.x);
            EACH x[i] = stack[depth][i];
        } else {
            const float number = now.x & IS_FITTED ? constants[under_x.y++] : as_float(now.y);
            if (now.x & IS_FITTED) EACH OWN(derivatives[under_x.x]) = 1.0f;
            EACH x[i] = number;
        }

        switch (action) {
        case PUSH:
            EACH stack[depth][i] = value[i];
            stack_ranges[depth++] = under.x;
            /* falls through */
        case LOAD:
            EACH value[i] = x[i];
            under = under_x;
            break;
        case ADD:
            EACH value[i] += x[i];
            break;
        case SUB:
            subtract(value, value, x, under_x, derivatives);
            break;
        case SUB_FROM:
            subtract(value, x, value, under, derivatives);
            break;
        case MUL:
            CHAIN(under, x[i])
            CHAIN(under_x, value[i])
            EACH value[i] *= x[i];
            break;
        case DIV:
            divide(value, value, under, x, under_x, derivatives);
            break;
        case DIV_INTO:
            divide(value, x, under_x, value, under, derivatives);
            break;
        case POW:
            raise(value, value, under, x, under_x, derivatives);
            break;
        default:
            raise(value, x, under_x, value, under, derivatives);
        }
        under = (Range)(min(under.x, under_x.x), max(under.y, under_x.y));
    }
}
