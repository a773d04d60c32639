// Sets a flag if two buffers of one size differ.
kernel void differ(global const uint* one, global const uint* other, ulong bytes, global uint* flags,
                   uint flag) {
    size_t first = get_global_id(0);
    uint bits = 0;
    for (size_t i = first; i < bytes / 4; i += get_global_size(0)) bits |= one[i] ^ other[i];
    size_t tail = bytes / 4 * 4 + first;
    if (tail < bytes) bits |= ((global const uchar*)one)[tail] ^ ((global const uchar*)other)[tail];
    if (bits) atomic_or(flags + flag, 1);
}
