/* What a step works on, seen from the side that grows. */

/* The arrays of `visited.rs`. A vertex is reached if its bit in `seen` is set. */
#define VISITED(side)                                                                              \
    __global uint *side##_distances, __global uint *side##_parents, __global uint *side##_order,   \
        __global uint *side##_seen, __global uint *side##_tasks

typedef struct {
    /* The lists that lead away from the side's seeds, and those that lead back. */
    __global const uint *offsets, *targets;
    __global const uint *back_offsets, *back_targets, *back_hints, *back_empty;
    __global uint *distances, *parents, *order, *tasks, *seen, *next_seen;
    __global const uint *far_seen;
    __global Stats *stats;
    Side side;
    uint vertices, words;
    bool stops_early;
} Walk;

INLINE uint bit_of(uint vertex) { return 1u << vertex % 32; }

INLINE bool has(__global const uint *bitmap, uint vertex) {
    return bitmap[vertex / 32] >> vertex % 32 & 1;
}

/* Whether another work-item has set the vertex's bit. It may miss a recent one. */
INLINE bool seems_claimed(__global uint *seen, uint vertex) {
    return clamber_look_uint_(seen + vertex / 32) >> vertex % 32 & 1;
}

/* Sets the vertex's bit, and tells whether this call was the first to. */
INLINE bool claim(__global uint *seen, uint vertex) {
    return !(atomic_or(seen + vertex / 32, bit_of(vertex)) & bit_of(vertex));
}

INLINE bool meets(const Walk *walk, uint vertex) { return GOALS && has(walk->far_seen, vertex); }

/* Whether the rest of this level can be skipped. */
INLINE bool has_met(const Walk *walk) {
    return GOALS && walk->stops_early && clamber_look_uint_(&walk->stats->meeting) != NONE;
}

/* A push cuts lists into segments of at most SEGMENT arcs. A frontier vertex stands for its first
 * segment, and each later one is a task: the vertex, and the segment's first arc. */
INLINE uint task_count(uint arcs) { return arcs ? (arcs - 1) / SEGMENT : 0; }

/* Writes the tasks of a list from `place` on, and returns the place after them. */
INLINE uint write_tasks(__global uint *tasks, uint place, uint vertex, uint first, uint end) {
    for (uint arc = first + SEGMENT; arc < end; arc += SEGMENT)
        vstore2((uint2)(vertex, arc), place++, tasks);
    return place;
}

typedef struct {
    uint vertex, first, end;
} Segment;

INLINE uint segment_count(Side side) {
    return side.end - side.begin + side.task_end - side.task_begin;
}

INLINE Segment segment_at(const Walk *walk, uint index) {
    const uint vertices = walk->side.end - walk->side.begin;
    Segment segment;
    if (index < vertices) {
        segment.vertex = walk->order[walk->side.begin + index];
        segment.first = walk->offsets[segment.vertex];
    } else {
        const uint2 task = vload2(walk->side.task_begin + index - vertices, walk->tasks);
        segment.vertex = task.x, segment.first = task.y;
    }
    segment.end = min(walk->offsets[segment.vertex + 1], segment.first + SEGMENT);
    return segment;
}
