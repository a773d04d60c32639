/* One team per query. `order` has their rows, and `seeds` their leaves as the ordering left them.
 * If PROBING, a search is given up at a cost of `budget`, and leaves its cost in `costs`. */
KERNEL tree_search(__global const T *restrict blocks, __global const T *restrict nodes,
                   uint first_leaf, uint leaves, __global const T *restrict queries, uint count,
                   __global const uint *restrict order, __global const uint *restrict seeds,
                   __global const T *restrict sides, uint budget, __global uint *costs,
                   OUTPUT_PARAMETERS) {
    LIST_STORAGE
    if (TEAM_ID >= count) return;
    const Output output = OUTPUT_FROM_PARAMETERS;
    const Tree tree = {blocks, nodes, first_leaf, leaves};
    const uint row = order[TEAM_ID], seed = seeds[TEAM_ID] & INT_MAX;
    TAKE_QUERY(query, queries + (ulong)row * DIM);
    List list = {0};
    list_open(&list, output, row);
    if (MEMBER == 0) list_clear(&list, output);
    FROM_FIRST_MEMBER(list.worst);
    const bool finite = is_finite_point(queries + (ulong)row * DIM);
    const uint cost = finite ? walk(tree, seed, query, &list, PROBING ? budget : UINT_MAX) : 0;
    if (MEMBER) return;
    if (PROBING) costs[row] = cost;
    list_close(&list, output, row);
}
