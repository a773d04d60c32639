/* What the kernels that run programs share. `program.rs` describes the instructions and defines
 * their numbers.
 *
 * A work-group runs one program on one tile of rows. Each work-item has VECTORS vectors of them. */

#define EACH UNROLLED for (uint i = 0; i < VECTORS; i++)

/* A tile has the weights, the target and then each input, as `rows.rs` lays them out. */
#define CELL(tile, column) (tile)[((column) * VECTORS + i) * GROUP]
#define TILE(rows, width, number)                                                                  \
    ((__global const V *)(rows) + (size_t)(number) * (width) * VECTORS * GROUP + LOCAL_ID)
#define WEIGHT 0
#define TARGET 1
#define INPUT(column) ((column) + 2)

#if GROUP == 1
#define SHARED __private
#define SYNC()
#else
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* A formula is taken as constant if it varies by less than this share of its values. Rounding
 * would be all that is left of it. */
INLINE bool varies(float variance, float typical) {
    return variance > 1e-9f * typical * typical && variance > 1e-30f;
}
