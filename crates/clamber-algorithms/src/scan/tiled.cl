/* Prefix sums for GPUs, reading and writing each element once.
 *
 * Each work-group holds one tile in registers and publishes its sum in the status array, as in a
 * decoupled look-back. That array is a tree: a slot of level L + 1 is the sum of FAN slots of level
 * L, published by the last tile under it. What precedes a tile is then at most FAN - 1 slots of
 * each level, which its work-items fetch at once. The tree fixes the order of additions, so float
 * results do not depend on timing.
 *
 * No group depends on another making progress: a slot that stays empty for SPIN_LIMIT polls is
 * worked out by the group that needs it, to the same bits. */

#define FAN_BITS 6
#define FAN (1u << FAN_BITS)
#define LEVELS 4
/* The slots that one work-item may have to fetch: one, unless the group is small. */
#define POLLS ((LEVELS * FAN + GROUP - 1) / GROUP)
#define NONE_MISSING (POLLS * GROUP)
#define ROW (GROUP * WIDTH)
#define TILE (ROWS * ROW)

/* A slot holds 16 bits of the sum in each word, beside a flag. */
#define SLOT_WORDS (sizeof(U) / 2)
#define PUBLISHED 0x10000u

INLINE __global uint *slot_at(__global uint *status, uint level, uint index) {
    const uint tiles = get_num_groups(0);
    UNROLLED for (uint l = 0; l + 1 < LEVELS; l++)
        if (l < level) index += (tiles >> (l * FAN_BITS)) + 1;
    return status + (ulong)index * SLOT_WORDS;
}

INLINE void publish_sum(__global uint *slot, SUM sum) {
    if (LOCAL_ID < SLOT_WORDS)
        publish(slot + LOCAL_ID, PUBLISHED | (ushort)(AS_U(sum) >> (16 * LOCAL_ID)));
}

/* The sum of some slots, or the place among them of the first that was empty. */
typedef struct {
    SUM sum;
    uint missing;
} Poll;

INLINE Poll poll_join(Poll a, Poll b) {
    const Poll joined = {a.sum + b.sum, min(a.missing, b.missing)};
    return joined;
}

CLAMBER_DEFINE_GROUP_REDUCE(poll, Poll, poll_join)

INLINE Poll poll_slot(__global uint *slot, uint place) {
    Poll poll = {0, place};
    for (uint attempt = 0; attempt <= SPIN_LIMIT && poll.missing != NONE_MISSING; attempt++) {
        U bits = 0;
        uint posted = PUBLISHED;
        UNROLLED for (uint w = 0; w < SLOT_WORDS; w++) {
            const uint word = peek(slot + w);
            posted &= word;
            bits |= (U)(ushort)word << (16 * w);
        }
        poll.sum = AS_SUM(bits);
        if (posted) poll.missing = NONE_MISSING;
    }
    return poll;
}

typedef union { SUMV all; SUM lane[WIDTH]; } Terms;

/* The work-item's vector in one row of a tile, as running sums; zeros past the end. */
INLINE SUMV load_running(__global const T *input, ulong start, ulong count, bool whole) {
    Terms terms;
    if (whole) {
        terms.all = AS_SUMV(LOAD(input + start));
    } else {
        UNROLLED for (uint l = 0; l < WIDTH; l++)
            terms.lane[l] = start + l < count ? AS_SUM(input[start + l]) : 0;
    }
    UNROLLED for (uint l = 1; l < WIDTH; l++) terms.lane[l] += terms.lane[l - 1];
    return terms.all;
}

INLINE ulong row_start(uint tile, uint row) {
    return (ulong)tile * TILE + row * ROW + LOCAL_ID * WIDTH;
}

/* The sum of all tiles before this group's. First publishes the slots that end with its tile. */
INLINE SUM sum_before(__global const T *input, __global uint *status, __local Poll *scratch) {
    const uint tile = get_group_id(0);
    uint owed = 0;
    if (tile + 1 < get_num_groups(0))
        while (owed + 1 < LEVELS && (tile + 1) % (FAN << (owed * FAN_BITS)) == 0) owed++;

    /* Each iteration computes one slot, or at level LEVELS the final sum. If a slot that it needs
     * is empty, that slot is computed and published first. */
    uint goal = owed ? 1 : LEVELS, level = goal, index = tile >> (goal * FAN_BITS);
    Poll poll;
    bool done;
    do {
        poll.sum = 0;
        poll.missing = NONE_MISSING;
        if (level == 0) {
            /* The last tile is never needed, and all others are whole. */
            _Pragma("unroll 1") for (uint r = 0; r < ROWS; r++) {
                const Terms running = {load_running(input, row_start(index, r), 0, true)};
                poll.sum += running.lane[WIDTH - 1];
            }
        } else {
            UNROLLED for (uint p = 0; p < POLLS; p++) {
                const uint place = p * GROUP + LOCAL_ID;
                const uint from = level == LEVELS ? place / FAN : level - 1;
                const uint above = level == LEVELS ? tile >> ((from + 1) * FAN_BITS) : index;
                const uint wanted = above * FAN + place % FAN;
                const bool needed = level == LEVELS
                    ? from < LEVELS && wanted < tile >> (from * FAN_BITS)
                    : place < FAN;
                if (needed) {
                    const Poll own = poll_slot(slot_at(status, from, wanted), place);
                    poll = p == 0 ? own : poll_join(poll, own);
                }
            }
        }
        poll = clamber_group_reduce_poll(poll, scratch);

        done = level == LEVELS && poll.missing == NONE_MISSING;
        if (poll.missing != NONE_MISSING) {
            const uint from = level == LEVELS ? poll.missing / FAN : level - 1;
            const uint above = level == LEVELS ? tile >> ((from + 1) * FAN_BITS) : index;
            index = above * FAN + poll.missing % FAN;
            level = from;
        } else if (!done) {
            publish_sum(slot_at(status, level, index), poll.sum);
            if (level == goal) goal = goal < owed ? goal + 1 : LEVELS;
            level = goal;
            index = tile >> (goal * FAN_BITS);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    } while (!done);
    return poll.sum;
}

/* One sum per row of the tile, so that a single group scan serves all rows. */
typedef struct {
    SUM row[ROWS];
} Rows;

INLINE Rows rows_add(Rows a, Rows b) {
    UNROLLED for (uint r = 0; r < ROWS; r++) a.row[r] += b.row[r];
    return a;
}

CLAMBER_DEFINE_GROUP_OPS(rows, Rows, rows_add, {{0}})

/* `status` starts as zeros. */
KERNEL scan_tiles(__global const T *restrict input, ulong count, __global uint *status,
                  uint inclusive, __global T *restrict output, __global const T *restrict earlier,
                  __global T *restrict total) {
    __local Poll poll_scratch[GROUP];
    __local Rows rows_scratch[GROUP];
    const uint tile = get_group_id(0);
    const bool whole = (ulong)(tile + 1) * TILE <= count;

    Terms running[ROWS];
    if (whole) {
        UNROLLED for (uint r = 0; r < ROWS; r++)
            running[r].all = load_running(input, row_start(tile, r), count, true);
    } else {
        UNROLLED for (uint r = 0; r < ROWS; r++)
            running[r].all = load_running(input, row_start(tile, r), count, false);
    }
    Rows own, totals;
    Poll sum = {0, NONE_MISSING};
    UNROLLED for (uint r = 0; r < ROWS; r++) {
        own.row[r] = running[r].lane[WIDTH - 1];
        sum.sum += own.row[r];
    }
    sum = clamber_group_reduce_poll(sum, poll_scratch);
    publish_sum(slot_at(status, 0, tile), sum.sum);

    const Rows before = clamber_group_scan_exclusive_rows(own, &totals, rows_scratch);
    SUM earlier_rows = 0;
    UNROLLED for (uint r = 0; r < ROWS; r++) {
        if (!inclusive) {
            UNROLLED for (uint l = WIDTH - 1; l > 0; l--) running[r].lane[l] = running[r].lane[l - 1];
            running[r].lane[0] = 0;
        }
        running[r].all += earlier_rows + before.row[r];
        earlier_rows += totals.row[r];
    }

    const SUM earlier_tiles = sum_before(input, status, poll_scratch);
    const Total so_far = total_add(total_before(earlier), earlier_tiles);
    const SUM carry = total_value(so_far);
    if (tile + 1 == get_num_groups(0) && LOCAL_ID == 0)
        store_total(total_add(so_far, earlier_rows), total);
    UNROLLED for (uint r = 0; r < ROWS; r++) {
        const ulong start = row_start(tile, r);
        const Lanes result = {AS_TV(running[r].all + carry)};
        if (whole) {
            STORE(result.all, output + start);
        } else {
            UNROLLED for (uint l = 0; l < WIDTH; l++)
                if (start + l < count) output[start + l] = result.lane[l];
        }
    }
}
