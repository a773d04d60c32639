/* The state of a search, and the choice of its next step.
 *
 * A search is a series of launches of one kernel. Each launch works out its own task from the plan
 * and the statistics of the one before, so the host can enqueue many without waiting. A search for
 * goals has two sides, which grow from the sources and from the goals until they meet. */

#define NONE UINT_MAX

/* After a multi-level step that gained nothing, this many levels go one at a time. */
#define BACKOFF_LEVELS 8

enum Mode { SEED, PUSH, PULL, MULTI_LEVEL, COMMIT, DONE };

/* What stays the same throughout a search. */
typedef struct {
    uint vertices, longest_list, max_depth;
    /* Whether only the sources' side grows, and the level that meets a goal is finished. */
    uint is_repeatable;
    /* See the tuning table. */
    uint thin_arcs, pull_factor, multi_groups, multi_arcs, multi_levels;
} Params;

/* The vertices that a side has reached are at both ends of its `order`: `end` at the front, and
 * `retired` at the back. The frontier is `begin..end`, `level` arcs from the side's seeds. */
typedef struct {
    uint level, begin, end, retired;
    /* The frontier's tasks, and all the arcs that leave it. */
    uint task_begin, task_end, arcs;
    /* The arcs that leave vertices not yet reached. */
    uint unseen_arcs;
    /* Each pull moves the bitmap to the other half of `seen`. */
    uint pulls;
    /* The first level at which a multi-level step is worth another try. */
    uint retry_level;
} Side;

typedef struct {
    /* `near` grows in this step. It is the goals' side if `is_backward`. */
    Side near, far;
    uint is_backward, mode, meeting;
    /* For a multi-level step: its work-groups, and the last level that it may label. */
    uint multi_groups, bound;
} Plan;

/* What a step adds to a side. FOUND, TASKS and ARCS describe the new frontier. A step of several
 * levels puts the other vertices before the frontier (PASSED) or at the back (RETIRED). */
enum Total { FOUND, TASKS, ARCS, RETIRED, INNER_ARCS, PASSED, TOTALS };

typedef struct {
    uint totals[TOTALS];
    /* The lowest vertex that both sides have reached, and a multi-level step's last complete
     * level. */
    uint meeting, reach;
} Stats;

/* A step reads one slot, fills the next and clears the third. Only seeding uses `far_stats`. */
typedef struct {
    Plan plan;
    Stats stats, far_stats;
} Slot;

typedef struct {
    Params params;
    Slot slots[3];
} State;

typedef char state_fits[sizeof(State) <= STATE_WORDS * sizeof(uint) ? 1 : -1];

INLINE void clear_stats(__global Stats *stats) {
    for (uint i = 0; i < TOTALS; i++) stats->totals[i] = 0;
    stats->meeting = stats->reach = NONE;
}

INLINE Side grown(Side side, __global const Stats *stats, uint level) {
    side.level = level;
    side.begin = side.end + stats->totals[PASSED];
    side.end = side.begin + stats->totals[FOUND];
    side.retired += stats->totals[RETIRED];
    side.task_begin = side.task_end;
    side.task_end += stats->totals[TASKS];
    side.arcs = stats->totals[ARCS];
    side.unseen_arcs -= side.arcs + stats->totals[INNER_ARCS];
    return side;
}

/* A pull visits every vertex, and may read every arc into those not yet reached. It also leaves
 * each list to one work-group, so the longest must not outweigh the frontier. */
INLINE bool should_pull(Side side, __global const Params *params) {
    const uint longest = min(params->longest_list, side.unseen_arcs);
    return (ulong)side.arcs * params->pull_factor > (ulong)side.unseen_arcs + params->vertices &&
           longest <= max(side.arcs / 16, 1u << 16);
}

INLINE Plan with_next_mode(Plan plan, __global const Params *params) {
    const uint levels_left = params->max_depth - plan.near.level - plan.far.level;
    if (plan.meeting != NONE || levels_left == 0 || plan.near.arcs == 0 ||
        (GOALS && plan.far.arcs == 0)) {
        plan.mode = DONE;
        return plan;
    }
    if (GOALS && !params->is_repeatable && plan.far.arcs < plan.near.arcs) {
        const Side resting = plan.near;
        plan.near = plan.far, plan.far = resting;
        plan.is_backward = !plan.is_backward;
    }
    const Side side = plan.near;
    const uint width = max(side.arcs, side.end - side.begin);
    if (width <= params->thin_arcs && side.task_begin == side.task_end &&
        side.level >= side.retry_level) {
        const uint wanted = (width - 1) / params->multi_arcs + 1;
        plan.multi_groups = min(min(wanted, params->multi_groups), side.end - side.begin);
        /* A single work-group cannot run ahead of others, so it needs no tight bound. */
        plan.bound =
            side.level + min(levels_left, plan.multi_groups == 1 ? 1u << 20 : params->multi_levels);
        plan.mode = MULTI_LEVEL;
    } else {
        plan.mode = should_pull(side, params) ? PULL : PUSH;
    }
    return plan;
}

/* The plan that follows the step in `last`. */
INLINE Plan next_plan(__global const Slot *last, __global const Params *params) {
    Plan plan = last->plan;
    if (plan.mode == DONE) return plan;
    uint level = plan.near.level + 1;
    if (plan.mode == SEED) {
        level = 0;
        if (GOALS) plan.far = grown(plan.far, &last->far_stats, 0);
    } else if (plan.mode == PULL) {
        plan.near.pulls++;
    } else if (plan.mode == MULTI_LEVEL || plan.mode == COMMIT) {
        level = plan.bound = min(plan.bound, last->stats.reach);
        if (TILED && plan.mode == MULTI_LEVEL) {
            plan.mode = COMMIT;
            return plan;
        }
        /* Two launches gained at most one level, so pushes would have been faster. */
        if (TILED && level < plan.near.level + 2) plan.near.retry_level = level + BACKOFF_LEVELS;
        /* One work-group's share of the frontier was too much for it. */
        if (level == plan.near.level) return with_next_mode(plan, params);
    }
    plan.near = grown(plan.near, &last->stats, level);
    plan.meeting = last->stats.meeting;
    return with_next_mode(plan, params);
}
