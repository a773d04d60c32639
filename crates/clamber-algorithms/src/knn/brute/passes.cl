/* What the prefilter leaves for refining: one bit for each query and point of a chunk, set if the
 * point may be among the query's neighbours. No distance matrix is ever stored.
 *
 * A query has a row of `units` units of 16 bits. Nearly all are zero, so only the others are
 * written, and marked in a summary. Refining clears the marks that it reads. */

typedef struct {
    __global ushort *bits;
    __global uint *summary;
    uint units; /* a multiple of 32 */
} Passes;

#define PASSES_PARAMETERS __global ushort *pass_bits, __global uint *pass_summary, uint pass_units
#define PASSES_FROM_PARAMETERS {pass_bits, pass_summary, pass_units}

INLINE void record_passes(Passes passes, uint query, uint unit, uint bits) {
    if (!bits) return;
    const uint place = query * passes.units + unit;
    passes.bits[place] = bits;
    atomic_or(passes.summary + place / 32, 1u << place % 32);
}

/* A prefilter multiplies the staged queries, which begin at the slot `first_query`, by `len` points
 * from `first` on in their tile's cell. The grid's second dimension divides those into spans. */
#define PREFILTER_PARAMETERS                                                                       \
    __global const float *restrict queries, __global const float *restrict query_biases,            \
        __global const uint *restrict tile_cells, uint first_query,                                \
        __global const float *restrict points, __global const float *restrict point_biases,         \
        __global const uint *restrict cell_starts, uint first, uint len, uint span,                \
        PASSES_PARAMETERS

/* The slots of a work-group's points, and the one where the chunk begins. */
typedef struct {
    uint chunk, start, end;
} Span;

INLINE Span span_of(__global const uint *restrict cell_starts, uint cell, uint first, uint len, uint span) {
    const uint slots = cell_starts[cell + 1] - cell_starts[cell];
    const uint start = first + get_group_id(1) * span, end = min(start + span, first + len);
    const Span own = {cell_starts[cell] + first, cell_starts[cell] + min(start, slots),
                      cell_starts[cell] + min(end, slots)};
    return own;
}

#define OWN_SPAN(query) \
    span_of(cell_starts, tile_cells[(first_query + (query)) / QUERY_BLOCK], first, len, span)
