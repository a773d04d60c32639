/* As private.cl, for a group of 64 work-items whose numbers pass through local memory. */

void sum(local float *tile, int me) {
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step) tile[me] += tile[me + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void run(global const float *in, global float *out, global const int *which) {
    const float zero = in[0], one = in[1], m4 = in[2], m9 = in[3], nan_in = in[5];
    const int me = get_local_id(0), scenario = which[0];
    local float tile[64], spare[1024];
    for (int k = me; k < 1024; k += 64) spare[k] = one;
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = one;
    switch (scenario) {
    case 0: x = one / (me - 41); break; // => work-item 41 gets infinity from `1 / 0`
    case 1: x = sqrt(m4); break; // => `sqrt(-4)`
    case 2: spare[me] = sqrt(m4); x = sqrt(m9); break; // => `sqrt(-9)`
    case 3: for (int k = me; k < 1024; k += 64) spare[k] = log(zero); x = spare[me]; break; // => `log(0)`
    case 4: tile[me] = sqrt(m4); x = nan_in; break; // => quiet
    case 5: spare[me] = one / zero; x = one / spare[me] + INFINITY; break; // => quiet
    case 6: x = me == 3 ? log(m4) : one; break; // => `log(-4)`
    }
    tile[me] = x;
    sum(tile, me);
    if (me == 0 && scenario != 6) *out = tile[0];
    event_t copied = async_work_group_copy(out + 1, tile + 1, scenario == 6 ? 7 : 0, 0);
    wait_group_events(1, &copied);
}
