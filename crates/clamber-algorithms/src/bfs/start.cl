/* Before a search: clearing what the last one left, and placing the seeds. */

/* Each work-group takes one contiguous chunk of `count` indices. */
#define FOR_MY_CHUNK(i, count)                                                                     \
    for (uint chunk = ((count) / (GROUP * (uint)get_num_groups(0)) + 1) * GROUP,                   \
              i = (uint)get_group_id(0) * chunk + LOCAL_ID,                                        \
              end = min(((uint)get_group_id(0) + 1) * chunk, (uint)(count));                       \
         i < end; i += GROUP)

/* `front` and `back` count the vertices at the ends of `order`. If `front` is NONE, every vertex is
 * cleared. */
INLINE void reset(VISITED(old), uint front, uint back, uint vertices, uint words) {
    if (front == NONE) {
        FOR_MY_CHUNK(i, vertices) old_distances[i] = old_parents[i] = NONE;
        FOR_MY_CHUNK(i, words) old_seen[i] = 0;
        return;
    }
    FOR_MY_CHUNK(i, front + back) {
        const uint vertex = reached_vertex(old_order, vertices, front, i);
        old_distances[vertex] = old_parents[vertex] = NONE;
        publish(old_seen + vertex / 32, 0);
    }
}

#define PASS_VISITED(side) side##_distances, side##_parents, side##_order, side##_seen, side##_tasks

KERNEL bfs_reset(VISITED(source), VISITED(goal), __global uint *words_of_state,
                 __global uint *report, uint source_front, uint source_back, uint goal_front,
                 uint goal_back, uint vertices, uint words) {
    reset(PASS_VISITED(source), source_front, source_back, vertices, words);
    if (GOALS) reset(PASS_VISITED(goal), goal_front, goal_back, vertices, words);
    if (get_global_id(0) == 0) {
        __global Slot *slots = ((__global State *)words_of_state)->slots;
        clear_stats(&slots[0].stats);
        clear_stats(&slots[0].far_stats);
        clear_stats(&slots[1].stats);
        report[0] = false;
    }
}

/* The seeds are distinct. A single one comes as `only`, which saves an upload. */
INLINE void place_seeds(VISITED(new), __global const uint *offsets, __global const uint *seeds,
                        uint only, uint count, __global Stats *stats) {
    if (get_global_id(0) == 0) stats->totals[FOUND] = count;
    FOR_MY_CHUNK(i, count) {
        const uint vertex = count == 1 ? only : seeds[i];
        const uint first = offsets[vertex], last = offsets[vertex + 1];
        new_order[i] = vertex;
        new_distances[vertex] = 0;
        claim(new_seen, vertex);
        atomic_add(stats->totals + ARCS, last - first);
        const uint tasks = task_count(last - first);
        if (tasks)
            write_tasks(new_tasks, atomic_add(stats->totals + TASKS, tasks), vertex, first, last);
    }
}

KERNEL bfs_seed(VISITED(source), VISITED(goal), __global uint *words_of_state,
                __global const uint *out_offsets, __global const uint *sources, uint only_source,
                uint source_count, __global const uint *in_offsets, __global const uint *goals,
                uint only_goal, uint goal_count, uint arcs, uint vertices, uint longest_list,
                uint max_depth, uint is_repeatable, uint thin_arcs, uint pull_factor,
                uint multi_groups, uint multi_arcs, uint multi_levels) {
    __global State *state = (__global State *)words_of_state;
    __global Slot *slot = state->slots;
    place_seeds(PASS_VISITED(source), out_offsets, sources, only_source, source_count,
                &slot->stats);
    if (GOALS)
        place_seeds(PASS_VISITED(goal), in_offsets, goals, only_goal, goal_count, &slot->far_stats);
    if (get_global_id(0) == 0) {
        const Params params = {vertices, longest_list, max_depth, is_repeatable, thin_arcs,
                               pull_factor, multi_groups, multi_arcs, multi_levels};
        const Side bare = {.unseen_arcs = arcs};
        const Plan plan = {.near = bare, .far = bare, .mode = SEED, .meeting = NONE};
        state->params = params;
        slot->plan = plan;
    }
}
