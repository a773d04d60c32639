/* One radix pass for GPUs, reading and writing each key once (the Onesweep method).
 *
 * A work-group sorts one tile in local memory, so that keys of one digit leave side by side. To
 * learn where they go it publishes its counts in the status array and looks back over earlier
 * tiles' counts, until one that includes all tiles before it. A launch covers one portion of fewer
 * than 2^30 keys, which leaves two bits of a word for flags. */

#define TILE (GROUP * ITEMS)
#define TILE_ONLY 0x40000000u
#define WITH_EARLIER 0x80000000u
#define COUNT_BITS (TILE_ONLY - 1)

/* PoCL 7.1 repeats a plain load after a barrier instead of keeping its value. */
#ifdef CLAMBER_WARPS_
#define READ_ONCE
#else
#define READ_ONCE volatile
#endif

/* How many keys of `digit` the portion's earlier tiles hold. A tile that has not published after
 * SPIN_LIMIT polls is counted here instead, so no group depends on another making progress. */
INLINE uint count_earlier(__global const U *keys, __global uint *status, uint digit, uint shift) {
    uint earlier = 0, waits = 0;
    int tile = (int)get_group_id(0) - 1;
    while (tile >= 0) {
        uint published[LOOK];
        UNROLLED for (int j = 0; j < LOOK; j++)
            published[j] = j <= tile ? peek(status + (uint)(tile - j) * DIGITS + digit) : 0;
        bool going = true;
        UNROLLED for (int j = 0; j < LOOK; j++) {
            going = going && published[j] != 0;
            if (going) {
                earlier += published[j] & COUNT_BITS;
                going = published[j] < WITH_EARLIER;
                tile = going ? tile - 1 : -1;
            }
        }
        if (published[0] == 0 && waits++ >= SPIN_LIMIT) {
            _Pragma("unroll 4") for (uint i = 0; i < TILE; i++)
                earlier += digit_of(keys[(uint)tile * TILE + i], shift) == digit;
            tile--;
            waits = 0;
        }
    }
    return earlier;
}

/* Sorts `count` keys from `first` on. `status` is zero from `status_start` on. Row `starts_row` of
 * `starts` says where the portion's keys of each digit go; unless it is the `last` portion, its
 * last tile writes the next row. */
KERNEL sort_tiles(__global const T *restrict all_keys, __global const V *restrict values,
                  ulong first, uint count, uint shift, __global uint *status, ulong status_start,
                  __global ulong *starts, uint starts_row, uint last,
                  __global T *restrict sorted_keys, __global V *restrict sorted_values) {
    __local union {
        U keys[TILE];
        V values[PAIRS ? TILE : 1];
    } tile;
    __local uint next[TEAMS][DIGITS], matches[MATCH_WORDS];
    __local ulong destinations[DIGITS];

    const uint id = LOCAL_ID, team = id / TEAM, tile_start = get_group_id(0) * TILE;
    const uint size = min(count - tile_start, (uint)TILE);
    const uint own = team * TEAM * ITEMS + LANE;
    __global const U *keys = (__global const U *)all_keys + first;
    status += status_start;
    starts += (ulong)starts_row * DIGITS;

    /* Padding sorts behind every real key, and is never written. */
    U held[ITEMS];
    __global const U *own_keys = keys + tile_start + own;
    if (size == TILE) {
        UNROLLED for (uint i = 0; i < ITEMS; i++) held[i] = own_keys[i * TEAM];
    } else {
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            held[i] = own + i * TEAM < size ? own_keys[i * TEAM] : LAST_BITS;
    }
    UNROLLED for (uint d = 0; d < DIGITS; d += TEAM) next[team][d + LANE] = 0;
    for (uint i = id; i < MATCH_WORDS; i += GROUP) matches[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (uint i = 0; i < ITEMS; i++) atomic_inc(&next[team][digit_of(held[i], shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Counts are published before ranking, the slow part, so that they are there when later tiles
     * look. */
    __global uint *posts = status + (uint)get_group_id(0) * DIGITS;
    uint in_tile[OWN_DIGITS] = {0}, in_own_digits = 0, total;
    if (HAS_DIGITS) {
        FOR_OWN_DIGITS(n) {
            UNROLLED for (uint t = 0; t < TEAMS; t++) in_tile[n] += next[t][OWN_DIGIT(n)];
            publish(posts + OWN_DIGIT(n), TILE_ONLY | in_tile[n]);
            in_own_digits += in_tile[n];
        }
    }
    uint start =
        clamber_group_scan_exclusive_add_uint(in_own_digits, &total, (__local uint *)tile.keys);
    if (HAS_DIGITS) {
        uint place = start;
        FOR_OWN_DIGITS(n) {
            UNROLLED for (uint t = 0; t < TEAMS; t++) {
                const uint in_team = next[t][OWN_DIGIT(n)];
                next[t][OWN_DIGIT(n)] = place;
                place += in_team;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint places[ITEMS];
#if !STABLE
    /* Padding must still come last. */
    if (size == TILE) {
        UNROLLED for (uint i = 0; i < ITEMS; i++)
            tile.keys[atomic_inc(&next[team][digit_of(held[i], shift)])] = held[i];
    } else
#endif
    UNROLLED_ON_WARPS for (uint i = 0; i < ITEMS; i++) {
        places[i] = team_claim(digit_of(held[i], shift), next[team], matches);
        tile.keys[places[i]] = held[i];
    }
#if PAIRS
    V carried[ITEMS];
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        carried[i] = own + i * TEAM < size ? values[first + tile_start + own + i * TEAM] : 0;
#endif

    if (HAS_DIGITS) {
        FOR_OWN_DIGITS(n) {
            const uint digit = OWN_DIGIT(n), earlier = count_earlier(keys, status, digit, shift);
            publish(posts + digit, WITH_EARLIER | (earlier + in_tile[n]));
            const ulong destination = starts[digit] + earlier;
            destinations[digit] = destination - start;
            if (!last && tile_start + size == count) starts[DIGITS + digit] = destination + in_tile[n];
            start += in_tile[n];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint digits[ITEMS];
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + id;
        const U key = ((READ_ONCE __local U *)tile.keys)[place];
        digits[i] = digit_of(key, shift);
        if (place < size) sorted_keys[destinations[digits[i]] + place] = AS_T(key);
    }
#if PAIRS
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (uint i = 0; i < ITEMS; i++) tile.values[places[i]] = carried[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + id;
        if (place < size) sorted_values[destinations[digits[i]] + place] = tile.values[place];
    }
#endif
}
