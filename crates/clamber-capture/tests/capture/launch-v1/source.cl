#include "pair.h"

kernel void mix_all(global Pair* pairs, global const int* first, global int* again, global int* none,
                    read_only image2d_t image, sampler_t sampler, local int* tile, int2 step,
                    float scale) {
    int i = get_global_id(0) - 2, lane = get_local_id(0);
    tile[lane] = first[i] + read_imagei(image, sampler, (int2)(i, 1)).y;
    barrier(CLK_LOCAL_MEM_FENCE);
    pairs[i].high = tile[3 - lane] * FACTOR + step.y + (none == 0);
    again[i + 8] = scale * pairs[i].low;
}
