/* The kernel that takes a search one step further. */

/* The arrays of `lists.rs`. */
#define LISTS(way)                                                                                 \
    __global const uint *way##_offsets, __global const uint *way##_targets,                        \
        __global const uint *way##_hints, __global const uint *way##_empty

/* Writes the words of `Report` in `workspace.rs`, with the path if it fits. */
INLINE void write_report(Plan plan, __global const uint *source_parents,
                         __global const uint *goal_parents, __global uint *report) {
    const Side source = plan.is_backward ? plan.far : plan.near;
    const Side goal = plan.is_backward ? plan.near : plan.far;
    vstore2((uint2)(true, plan.meeting), 0, report);
    vstore4((uint4)(source.level, source.end, source.retired, source.pulls), 0, report + 2);
    vstore4((uint4)(goal.level, goal.end, goal.retired, goal.pulls), 0, report + 6);
    if (GOALS && plan.meeting != NONE && source.level + goal.level < SHORT_PATH)
        write_path(source_parents, goal_parents, plan.meeting, source.level, goal.level,
                   report + 10);
}

KERNEL bfs_step(VISITED(source), VISITED(goal), __global uint *words_of_state,
                __global uint *report, __global uint *log, LISTS(out), LISTS(in), uint words,
                uint phase) {
    __local Shared shared;
    __global State *state = (__global State *)words_of_state;
    __global const Slot *last = state->slots + phase;
    __global Slot *slot = state->slots + (phase + 1) % 3;
    const Plan plan = next_plan(last, &state->params);
    if (get_global_id(0) == 0) {
        slot->plan = plan;
        clear_stats(&state->slots[(phase + 2) % 3].stats);
        if (plan.mode == DONE && last->plan.mode != DONE)
            write_report(plan, source_parents, goal_parents, report);
    }

    const bool back = GOALS && plan.is_backward;
    __global uint *seen = back ? goal_seen : source_seen;
    const Walk walk = {
        .offsets = back ? in_offsets : out_offsets,
        .targets = back ? in_targets : out_targets,
        .back_offsets = back ? out_offsets : in_offsets,
        .back_targets = back ? out_targets : in_targets,
        .back_hints = back ? out_hints : in_hints,
        .back_empty = back ? out_empty : in_empty,
        .distances = back ? goal_distances : source_distances,
        .parents = back ? goal_parents : source_parents,
        .order = back ? goal_order : source_order,
        .tasks = back ? goal_tasks : source_tasks,
        .seen = seen + plan.near.pulls % 2 * words,
        .next_seen = seen + (plan.near.pulls + 1) % 2 * words,
        .far_seen = (back ? source_seen : goal_seen) + (GOALS ? plan.far.pulls % 2 * words : 0),
        .stats = &slot->stats,
        .side = plan.near,
        .vertices = state->params.vertices,
        .words = words,
        .stops_early = !state->params.is_repeatable,
    };
    const bool is_active = get_group_id(0) < plan.multi_groups;
    if (plan.mode == PUSH) push(&walk, &shared);
    else if (plan.mode == PULL) pull(&walk, &shared);
#if TILED
    else if (plan.mode == MULTI_LEVEL && is_active)
        multi_level(&walk, plan.multi_groups, plan.bound, log, &shared);
    else if (plan.mode == COMMIT && is_active) commit(&walk, plan.bound, log, &shared);
#else
    else if (plan.mode == MULTI_LEVEL && is_active)
        multi_level(&walk, plan.bound, state->params.thin_arcs);
#endif
}
