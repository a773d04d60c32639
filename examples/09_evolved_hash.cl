// The host defines SAMPLES, and STEPS as an individual's statements.
uint hash(uint x) {
    STEPS
    return x;
}

// Flipping one bit of a good hash's input flips each bit of its output half of the time.
// Work-item i measures how far input bit i is from that, as a sum of squares over the output bits.
kernel void avalanche(global uint* squares) {
    uint flipped = 1u << get_global_id(0);
    int flips[32] = {0};
    for (uint sample = 0; sample < SAMPLES; sample++) {
        uint x = sample * 0x9E3779B9u;
        uint change = hash(x) ^ hash(x ^ flipped);
        for (int bit = 0; bit < 32; bit++) {
            flips[bit] += (change >> bit) & 1;
        }
    }
    uint sum = 0;
    for (int bit = 0; bit < 32; bit++) {
        int excess = 2 * flips[bit] - SAMPLES;
        sum += excess * excess;
    }
    squares[get_global_id(0)] = sum;
}
