/* A team of TEAM work-items shares one query, and deals its coordinates out among them. All take
 * the same way through the tree, and the first keeps the list. Teams of more than one need NVIDIA's
 * shuffles. */

#define MEMBER (LOCAL_ID % TEAM)
#define TEAM_ID (get_global_id(0) / TEAM)

#if TEAM > 1
/* The `word` of the member whose number differs from the caller's by the bits `flipped`. */
INLINE uint word_of_member(uint word, uint flipped) {
    const uint members = UINT_MAX >> (32 - TEAM) << (LOCAL_ID % 32 / TEAM * TEAM);
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;" : "+r"(word) : "r"(flipped), "r"(members));
    return word;
}

#define DEFINE_OF_MEMBER(name, Type)                                                               \
    INLINE Type name(Type value, uint flipped) {                                                   \
        union { Type value; uint words[sizeof(Type) / 4]; } both = {value};                        \
        UNROLLED for (uint i = 0; i < sizeof(Type) / 4; i++)                                       \
            both.words[i] = word_of_member(both.words[i], flipped);                                \
        return both.value;                                                                         \
    }
DEFINE_OF_MEMBER(vector_of_member, TV)
DEFINE_OF_MEMBER(entry_of_member, Entry)

/* Gives every member the same combination of all their vectors. */
#define TEAM_FOLD(op, vector)                                                                      \
    UNROLLED for (uint step = 1; step < TEAM; step *= 2) vector = op(vector, vector_of_member(vector, step))
#define FROM_FIRST_MEMBER(entry) entry = entry_of_member(entry, MEMBER)
#else
#define TEAM_FOLD(op, vector)
#define FROM_FIRST_MEMBER(entry)
#endif
