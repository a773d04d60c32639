/* Keys are sorted eight bits at a time, lowest first. Values of type V travel with them. */

#define DIGITS 256

INLINE uint digit_of(U bits, uint shift) { return (uint)((U)ORDER(bits) >> shift) % DIGITS; }

/* Each work-item looks after OWN_DIGITS consecutive digits, or none: one, unless the group is small. */
#define OWN_DIGITS ((DIGITS + GROUP - 1) / GROUP)
#define HAS_DIGITS (LOCAL_ID * OWN_DIGITS < DIGITS)
#define OWN_DIGIT(n) (LOCAL_ID * OWN_DIGITS + (n))
#define FOR_OWN_DIGITS(n) UNROLLED for (uint n = 0; n < OWN_DIGITS; n++)
