/* The walk for CPUs: depth first, nearest child first, taking each leaf as it comes. */

INLINE uint walk(Tree tree, uint seed, Query query, List *list, uint budget) {
    Entry stack[STACK];
    uint height = 0, climbed = tree.first_leaf + seed, cost = LEAF_COST;
    visit_leaf(tree.blocks, seed, query, list);
    while ((height || climbed) && cost <= budget) {
        uint node, done = WIDTH;
        if (height) {
            const Entry box = stack[--height];
            if (!is_promising(tree.nodes, box, list->worst)) continue;
            node = box.row;
            if (node >= tree.first_leaf) {
                visit_leaf(tree.blocks, node - tree.first_leaf, query, list);
                cost += LEAF_COST;
                continue;
            }
        } else {
            done = (climbed - 1) % WIDTH;
            node = climbed = (climbed - 1) / WIDTH;
        }
        cost += NODE_COST;
        /* Among equals the first child ends on top: it holds the lowest rows of any duplicates. */
        const Lanes scores = {score_children(tree.nodes, node, query)};
        const uint bottom = height;
        uint open = lanes_within(scores.all, list->worst.score) & ~(1u << done);
        for (; open; open &= open - 1) {
            const uint l = lowest_bit(open);
            uint place = height++;
            for (; place > bottom && stack[place - 1].score <= scores.lane[l]; place--)
                stack[place] = stack[place - 1];
            stack[place] = entry_of(scores.lane[l], node * WIDTH + 1 + l);
        }
    }
    return cost;
}
