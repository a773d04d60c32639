// Partial sums of a hash of each element's bits and position. T is the element type, and AS_BITS
// reinterprets it as an unsigned integer of the same size.

// The SplitMix64 finaliser.
ulong mix_bits(ulong x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

// Work-item w visits `count` elements, `step` apart, from `w * spacing` on.
__kernel void checksum(__global const T *values, ulong length, ulong count, ulong spacing,
                       ulong step, __global ulong *partials) {
    ulong sum = 0;
    ulong at = get_global_id(0) * spacing;
    for (ulong visited = 0; visited < count && at < length; visited++, at += step) {
        sum += mix_bits(AS_BITS(values[at]) + (at + 1) * 0x9e3779b97f4a7c15UL);
    }
    partials[get_global_id(0)] = sum;
}
