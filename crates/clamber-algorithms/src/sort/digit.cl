/* Keys are sorted eight bits at a time, lowest first. Values of type V travel with them. */

#define DIGITS 256

INLINE uint digit_of(U bits, uint shift) { return (uint)((U)ORDER(bits) >> shift) % DIGITS; }
