/* A pull: each vertex not yet reached looks for a neighbour that is, which can only be in the
 * frontier. */

INLINE uint parent_of(const Walk *walk, uint vertex) {
    for (uint h = 0; h < HINTS; h++) {
        const uint hint = walk->back_hints[(size_t)vertex * HINTS + h];
        if (hint == NONE || has(walk->seen, hint)) return hint;
    }
    const uint end = walk->back_offsets[vertex + 1];
    for (uint arc = walk->back_offsets[vertex]; arc < end; arc++)
        if (has(walk->seen, walk->back_targets[arc])) return walk->back_targets[arc];
    return NONE;
}

INLINE void pull(const Walk *walk, __local Shared *shared) {
    const uint stride = get_num_groups(0) * (TILE / 32);
    for (uint base = get_group_id(0) * (TILE / 32); base < walk->words && !has_met(walk);
         base += stride) {
        uint count = 0;
        for (uint word = base; word < base + TILE / 32; word++) {
            uint bits = walk->seen[word];
            for (uint open = ~(bits | walk->back_empty[word]); open; open &= open - 1) {
                const uint bit = open & -open, vertex = word * 32 + 31 - clz(bit);
                const uint parent = parent_of(walk, vertex);
                if (parent == NONE) continue;
                walk->distances[vertex] = walk->side.level + 1;
                walk->parents[vertex] = parent;
                shared->found[count++] = vertex;
                bits |= bit;
            }
            walk->next_seen[word] = bits;
        }
        enqueue(walk, shared->found, count);
    }
}
