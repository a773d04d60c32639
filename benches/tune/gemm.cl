// C = A B, for square matrices in row-major order whose side `n` is a multiple of every tile's.
//
// GROUP_X, GROUP_Y  The shape of a work-group.
// ITEM_X, ITEM_Y    The columns and rows of C that a work-item sums in registers.
// DEPTH             The columns of A and rows of B that local memory holds at a time.
// VECTOR            The floats in each load and store: 1, 2 or 4.
// PAD               The spare floats after each row of A's tile, which is stored transposed.
// UNROLL            The steps of the inner loop that are unrolled.
//
// Every variant adds the same products in the same order, so all give the same bits.

#define TILE_X (GROUP_X * ITEM_X)
#define TILE_Y (GROUP_Y * ITEM_Y)
#define ITEMS (GROUP_X * GROUP_Y)

#if VECTOR == 1
typedef float chunk;
#elif VECTOR == 2
typedef float2 chunk;
#else
typedef float4 chunk;
#endif

typedef union {
    chunk whole;
    float lane[VECTOR];
} lanes;

kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void gemm(int n, global const float *restrict a, global const float *restrict b,
          global float *restrict c) {
    local chunk a_tile[DEPTH][(TILE_Y + PAD) / VECTOR];
    local chunk b_tile[DEPTH][TILE_X / VECTOR];

    const int x = get_local_id(0), y = get_local_id(1);
    const uint item = y * GROUP_X + x;
    const int top = get_group_id(1) * TILE_Y, left = get_group_id(0) * TILE_X;
    const int pitch = n / VECTOR;
    global const chunk *a_corner = (global const chunk *)(a + top * n);
    global const chunk *b_corner = (global const chunk *)(b + left);
    global chunk *c_corner = (global chunk *)(c + top * n + left);

    float sums[ITEM_Y][ITEM_X] = {{0}};

    for (int done = 0; done < n; done += DEPTH) {
        #pragma unroll
        for (int turn = 0; turn < TILE_Y * DEPTH / VECTOR / ITEMS; turn++) {
            const uint at = turn * ITEMS + item;
            const uint row = at / (DEPTH / VECTOR), column = at % (DEPTH / VECTOR);
            lanes loaded;
            loaded.whole = a_corner[row * pitch + column];
            #pragma unroll
            for (int v = 0; v < VECTOR; v++)
                ((local float *)a_tile[column * VECTOR + v])[row] = loaded.lane[v];
        }
        #pragma unroll
        for (int turn = 0; turn < TILE_X * DEPTH / VECTOR / ITEMS; turn++) {
            const uint at = turn * ITEMS + item;
            const uint row = at / (TILE_X / VECTOR), column = at % (TILE_X / VECTOR);
            b_tile[row][column] = b_corner[row * pitch + column];
        }
        a_corner += DEPTH / VECTOR;
        b_corner += DEPTH * pitch;
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll 1
        for (int first = 0; first < DEPTH; first += UNROLL) {
            #pragma unroll
            for (int k = 0; k < UNROLL; k++) {
                // A work-item's chunks lie a group apart, so neighbours read neighbouring chunks.
                lanes down[ITEM_Y / VECTOR], across[ITEM_X / VECTOR];
                #pragma unroll
                for (int i = 0; i < ITEM_Y / VECTOR; i++)
                    down[i].whole = a_tile[first + k][i * GROUP_Y + y];
                #pragma unroll
                for (int j = 0; j < ITEM_X / VECTOR; j++)
                    across[j].whole = b_tile[first + k][j * GROUP_X + x];
                #pragma unroll
                for (int i = 0; i < ITEM_Y; i++) {
                    #pragma unroll
                    for (int j = 0; j < ITEM_X; j++)
                        sums[i][j] = fma(down[i / VECTOR].lane[i % VECTOR],
                                         across[j / VECTOR].lane[j % VECTOR], sums[i][j]);
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int i = 0; i < ITEM_Y; i++) {
        const int row = (i / VECTOR * GROUP_Y + y) * VECTOR + i % VECTOR;
        #pragma unroll
        for (int j = 0; j < ITEM_X / VECTOR; j++) {
            lanes stored;
            #pragma unroll
            for (int v = 0; v < VECTOR; v++) stored.lane[v] = sums[i][j * VECTOR + v];
            c_corner[row * pitch + j * GROUP_X + x] = stored.whole;
        }
    }
}
