/* Reading the visited state of a finished search. */

/* The reached vertices are at both ends of `order`, and `front` of them at its front. */
INLINE uint reached_vertex(__global const uint *order, uint vertices, uint front, uint i) {
    return order[i < front ? i : vertices - 1 - (i - front)];
}

/* Writes the chain of parents from `vertex`, which is at `place` in the path, `levels` times in
 * the direction `step`. */
INLINE void follow_parents(__global const uint *parents, uint vertex, uint levels,
                           __global uint *path, uint place, int step) {
    path[place] = vertex;
    for (uint i = 0; i < levels; i++) path[place += step] = vertex = parents[vertex];
}

/* The path through `middle`, which is `before` arcs from a source and `after` from a goal. */
INLINE void write_path(__global const uint *source_parents, __global const uint *goal_parents,
                       uint middle, uint before, uint after, __global uint *path) {
    follow_parents(source_parents, middle, before, path, before, -1);
    follow_parents(goal_parents, middle, after, path, before, 1);
}
