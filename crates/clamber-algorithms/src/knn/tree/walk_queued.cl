/* The walk for GPUs, whose work-items run in lock-step and wait for the slowest in every loop.
 *
 * Stopping at each leaf would make all wait for the longest way to the next one, six times the steps
 * that any one needs. So a work-item queues up to QUEUE leaves, which is usually all it will visit,
 * and then takes them in turn. WINDOW leaves around the seed come first, to make the bound tight. */

INLINE uint walk(Tree tree, uint seed, Query query, List *list, uint budget) {
    /* One array holds the queue and then the stack, so that one store serves either. */
    Entry boxes[QUEUE + STACK];
    uint height = QUEUE, climbed = tree.first_leaf + seed;

    uint queued = min((uint)WINDOW, tree.leaves);
    const uint window = min(seed - min(seed, (queued - 1) / 2), tree.leaves - queued);
    for (uint i = 0; i < queued; i++) {
        const uint turned = seed - window + i;
        boxes[i] = entry_of(-1, tree.first_leaf + window + turned - (turned < queued ? 0 : queued));
    }

    uint visited = 0, cost = 0;
    while (queued && cost <= budget) {
        for (uint head = 0; head < queued;) {
            uint leaf;
            bool wanted;
            do {
                const Entry box = boxes[head++];
                leaf = box.row - tree.first_leaf;
                wanted = is_promising(tree.nodes, box, list->worst) & (leaf - window >= visited);
            } while (!wanted && head < queued);
            if (wanted) visit_leaf(tree.blocks, leaf, query, list);
            cost += wanted ? LEAF_COST : 0;
        }
        visited = WINDOW;
        queued = 0;

        /* The nearest child is entered at once, and only its siblings are stacked. */
        Entry next = entry_of(0, 0);
        while (queued + WIDTH <= QUEUE && (next.row | (height - QUEUE) | climbed) && cost <= budget) {
            if (!next.row && height > QUEUE) next = boxes[--height];
            uint node = next.row, done = WIDTH;
            if (!node) {
                done = (climbed - 1) % WIDTH;
                node = climbed = (climbed - 1) / WIDTH;
            }
            const bool skipped = next.row && !is_promising(tree.nodes, next, list->worst);
            next = entry_of(FAR, 0);
            if (skipped) continue;
            cost += NODE_COST;

            const Lanes scores = {score_children(tree.nodes, node, query)};
            const uint first = node * WIDTH + 1;
            const bool are_leaves = first >= tree.first_leaf;
            bool open[WIDTH];
            UNROLLED for (uint l = WIDTH; l-- > 0;) {
                open[l] = (scores.lane[l] <= list->worst.score) & (l != done);
                const bool leads = open[l] & (scores.lane[l] <= next.score);
                next.score = leads ? scores.lane[l] : next.score;
                next.row = leads ? first + l : next.row;
            }
            if (are_leaves) next.row = 0;
            uint end = are_leaves ? queued : height;
            UNROLLED for (uint l = 0; l < WIDTH; l++) {
                const bool kept = open[l] & (first + l != next.row);
                if (kept) boxes[end] = entry_of(scores.lane[l], first + l);
                end += kept;
            }
            queued = are_leaves ? end : queued;
            height = are_leaves ? height : end;
        }
    }
    return cost;
}
