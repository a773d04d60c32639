/* One work-item per query. `order` has their rows, and `seeds` their leaves as curve.cl left them. */
KERNEL tree_search(__global const T *restrict blocks, __global const T *restrict nodes,
                   uint first_leaf, uint leaves, __global const T *restrict queries, uint count,
                   __global const uint *restrict order, __global const uint *restrict seeds,
                   OUTPUT_PARAMETERS) {
    LIST_STORAGE
    if (get_global_id(0) >= count) return;
    const Output output = OUTPUT_FROM_PARAMETERS;
    const Tree tree = {blocks, nodes, first_leaf, leaves};
    const uint row = order[get_global_id(0)], seed = seeds[get_global_id(0)] & INT_MAX;
    T query[DIM];
    UNROLLED for (uint d = 0; d < DIM; d++) query[d] = queries[(ulong)row * DIM + d];
    List list;
    list_open(&list, output, row);
    list_clear(&list, output);
    if (is_finite_point(queries + (ulong)row * DIM)) walk(tree, seed, query, &list);
    list_close(&list, output, row);
}
