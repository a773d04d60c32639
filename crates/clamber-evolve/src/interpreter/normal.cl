/* The normal equations of a least-squares problem, and their solution.
 *
 * The matrix holds the products of the columns 0 to `last` with each other, above its diagonal.
 * The last column is the right-hand side, so eliminating the others leaves in the corner what they
 * cannot explain of it. */

typedef union {
    V vectors[ORDER / WIDTH];
    float at[ORDER];
} Row;

#if GROUP == 1

/* Lanes are summed only when all tiles are in. */
typedef struct {
    V pairs[ORDER * (ORDER + 1) / 2];
} Products;

INLINE void clear_products(Products *products, uint last) {
    for (uint pair = 0; pair < (last + 1) * (last + 2) / 2; pair++) products->pairs[pair] = 0.0f;
}

INLINE void add_products(Products *products, const Column *columns, uint last) {
    V *pair = products->pairs;
    for (uint right = 0; right <= last; right++) {
        V held[VECTORS];
        EACH held[i] = OWN(columns[right]);
        for (uint left = 0; left <= right; left++) {
            V sums[2] = {*pair, (V)0.0f};
            EACH sums[i % 2] += held[i] * OWN(columns[left]);
            *pair++ = sums[0] + sums[1];
        }
    }
}

#define PRODUCT(products, pair) sum_of_lanes((products)->pairs[pair])

#else

/* Each work-item has every GROUP-th pair of columns. */
typedef struct {
    float pairs[ORDER * (ORDER + 1) / 2];
} Products;

INLINE void clear_products(__local Products *products, uint last) {
    for (uint pair = LOCAL_ID; pair < (last + 1) * (last + 2) / 2; pair += GROUP)
        products->pairs[pair] = 0.0f;
}

INLINE void add_products(__local Products *products, __local const Column *columns, uint last) {
    uint left = LOCAL_ID, right = 0;
    for (uint pair = LOCAL_ID; pair < (last + 1) * (last + 2) / 2; pair += GROUP, left += GROUP) {
        while (left > right) left -= ++right;
        V sum = 0.0f;
        for (uint i = 0; i < VECTORS * GROUP; i++)
            sum += columns[left].rows[i] * columns[right].rows[i];
        products->pairs[pair] += sum_of_lanes(sum);
    }
}

#define PRODUCT(products, pair) (products)->pairs[pair]

#endif

INLINE void fill_matrix(__local Row *matrix, SHARED const Products *products, uint last) {
    for (uint right = 0, pair = 0; right <= last; right++) {
        for (uint v = 0; v <= last / WIDTH; v++) matrix[right].vectors[v] = 0.0f;
        for (uint left = 0; left <= right; left++, pair++)
            matrix[left].at[right] = PRODUCT(products, pair);
    }
}

INLINE void copy_matrix(__local Row *to, __local const Row *from, uint last) {
    for (uint row = 0; row <= last; row++)
        for (uint v = 0; v <= last / WIDTH; v++) to[row].vectors[v] = from[row].vectors[v];
}

/* A column that depends linearly on earlier ones is skipped. */
INLINE bool is_pivot(float diagonal) { return diagonal > 1e-30f && diagonal < INFINITY; }

INLINE void eliminate(__local Row *matrix, uint pivot, uint last) {
    if (!is_pivot(matrix[pivot].at[pivot])) return;
    const float inverse = 1.0f / matrix[pivot].at[pivot];
    for (uint v = pivot / WIDTH; v <= last / WIDTH; v++) {
        const V scaled = matrix[pivot].vectors[v] * inverse;
        for (uint row = pivot + 1; row <= min(last, v * WIDTH + WIDTH - 1); row++)
            matrix[row].vectors[v] -= matrix[pivot].at[row] * scaled;
    }
}

/* The coefficients of the first `count` columns, which have been eliminated. */
INLINE void substitute(__local const Row *matrix, uint count, uint last, __local float *solution) {
    for (uint row = count; row-- > 0;) {
        float rest = matrix[row].at[last];
        for (uint column = row + 1; column < count; column++)
            if (solution[column] != 0.0f) rest -= matrix[row].at[column] * solution[column];
        solution[row] = is_pivot(matrix[row].at[row]) ? rest / matrix[row].at[row] : 0.0f;
    }
}
