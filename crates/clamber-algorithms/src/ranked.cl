/* A total order on elements: the higher rank comes first, then the lower index, so no two are
 * equal. */

#if !SMALLEST
#define RANK(bits) ORDER(bits)
#elif IS_FLOAT && NAN_WINS
#define RANK(bits) (IS_NAN(bits) ? (bits) | ALL_BITS : ~ORDER(bits))
#else
#define RANK(bits) (~ORDER(bits))
#endif

typedef struct __attribute__((aligned(16))) {
    U rank;
    ulong index;
} Ranked;

INLINE Ranked ranked(U rank, ulong index) {
    const Ranked entry = {rank, index};
    return entry;
}

INLINE Ranked ranked_at(__global const T *input, ulong index) {
    const U bits = AS_U(input[index]);
    return ranked((U)RANK(bits), index);
}

INLINE bool beats(Ranked a, Ranked b) {
    return (a.rank > b.rank) | ((a.rank == b.rank) & (a.index < b.index));
}

INLINE Ranked winner(Ranked a, Ranked b) {
    if (beats(b, a)) return b;
    return a;
}

#define RANKED_LAST ranked(0, ULONG_MAX)

CLAMBER_DEFINE_GROUP_REDUCE(winner, Ranked, winner)
