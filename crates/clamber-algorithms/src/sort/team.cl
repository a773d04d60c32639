/* Stable ranking within a team of 32 consecutive work-items.
 *
 * team_claim gives each work-item the next free place for its digit, lower lanes first, and
 * advances the team's `next` table. The whole work-group must call it together. */

#define TEAM 32
#define TEAMS (GROUP / TEAM)
#define LANE (LOCAL_ID % TEAM)

#ifdef CLAMBER_WARPS_

#define MATCH_WORDS 1
#define UNROLLED_ON_WARPS UNROLLED

INLINE uint team_claim(uint digit, __local uint *next, __local uint *unused) {
    uint peers = ~0u;
    UNROLLED for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                     : "=r"(alike)
                     : "r"(digit), "r"(bit));
        peers &= alike;
    }
    const uint place = next[digit] + popcount(peers & ((1u << LANE) - 1));
    asm volatile("bar.warp.sync -1;" ::: "memory");
    if ((peers & (~1u << LANE)) == 0) next[digit] = place + 1;
    asm volatile("bar.warp.sync -1;" ::: "memory");
    return place;
}

#else

#define MATCH_WORDS (TEAMS * DIGITS)
/* Unrolling a loop of barriers gains nothing, and takes CPU drivers minutes to compile. */
#define UNROLLED_ON_WARPS _Pragma("unroll 1")

/* `matches` is zero on entry and on return. */
INLINE uint team_claim(uint digit, __local uint *next, __local uint *matches) {
    __local uint *match = matches + LOCAL_ID / TEAM * DIGITS + digit;
    atomic_or(match, 1u << LANE);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint peers = *match, place = next[digit] + popcount(peers & ((1u << LANE) - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((peers & (~1u << LANE)) == 0) {
        next[digit] = place + 1;
        *match = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return place;
}

#endif
