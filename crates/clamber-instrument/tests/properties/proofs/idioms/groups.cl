// Local memory and barriers.

kernel void mirrors(global int *a, local int *l) {
    int i = get_global_id(0), me = get_local_id(0);
    l[me] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[i] = l[get_local_size(0) - 1 - me];
}

kernel void broadcasts(global int *a, global const int *c) {
    local int shared;
    if (get_local_id(0) == 0) shared = c[get_group_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = shared;
}

kernel void reduces(global int *a, global const int *c, local int *l, int n) {
    int i = get_global_id(0), me = get_local_id(0);
    l[me] = i < n ? c[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        if (me < s) l[me] += l[me + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) a[get_group_id(0)] = l[0];
}

kernel void reduces_interleaved(global int *a, global const int *c) {
    local int t[8];
    uint me = get_local_id(0);
    t[me] = c[get_global_id(0)];
    for (uint s = 1; s < 8; s <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me % (2 * s) == 0) t[me] = max(t[me], t[me + s]);
    }
    if (!me) a[get_group_id(0)] = t[0];
}

kernel void reduces_twice_by_a_helper(global int *a, global const int *c, local int *l) {
    int i = get_global_id(0), first = group_sum(l, c[i]);
    a[i] = group_sum(l, first - c[i]);
}

kernel void reduces_by_the_leader(global int *a, global const int *c, local int *l, int n) {
    int me = get_local_id(0), count = min((int)get_local_size(0), n - (int)get_global_id(0) + me);
    if (me < count) l[me] = c[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
        int sum = 0;
        for (int j = 0; j < count; j++) sum += l[j];
        a[get_group_id(0)] = sum;
    }
}

kernel void scans_in_place(global int *a, local int *l) {
    int me = get_local_id(0);
    l[me] = a[get_global_id(0)];
    for (int s = 1; s < get_local_size(0); s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = me >= s ? l[me - s] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        l[me] += before;
    }
    a[get_global_id(0)] = l[me];
}

kernel void scans_by_halves(global int *a, local int *l) {
    int me = get_local_id(0), size = get_local_size(0), to = 0;
    l[me] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s < size; s *= 2) {
        int from = to;
        to = 1 - to;
        l[to * size + me] = l[from * size + me];
        if (me >= s) l[to * size + me] += l[from * size + me - s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[get_global_id(0)] = l[to * size + me];
}

kernel void scans_by_swapping(global int *a) {
    local int t[8], u[8];
    local int *from = t, *to = u;
    int me = get_local_id(0);
    from[me] = a[get_global_id(0)];
    for (int s = 1; s < 8; s <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[me] = me < s ? from[me] : from[me] + from[me - s];
        local int *kept = from;
        from = to;
        to = kept;
    }
    a[get_global_id(0)] = from[me];
}

kernel void sweeps_up_and_down(global int *a) {
    local int pairs[16];
    int me = get_local_id(0), i = get_global_id(0), span = 1;
    pairs[2 * me] = a[2 * i];
    pairs[2 * me + 1] = a[2 * i + 1];
    for (int count = 8; count > 0; count >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < count) pairs[span * (2 * me + 2) - 1] += pairs[span * (2 * me + 1) - 1];
        span *= 2;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a[2 * i] = pairs[2 * me];
}

kernel void alternates_rows(global int *a, int k) {
    local int rows[2][8];
    int me = get_local_id(0);
    rows[0][me] = a[get_global_id(0)];
    for (int j = 0; j < k; j++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        rows[(j + 1) & 1][me] = rows[j & 1][(me + 1) % 8];
    }
    a[get_global_id(0)] = rows[k & 1][me];
}

kernel void sorts(global int *a) {
    local int t[8];
    int me = get_local_id(0);
    t[me] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int size = 2; size <= 8; size <<= 1)
        for (int j = size >> 1; j > 0; j >>= 1) {
            int partner = me ^ j;
            if (partner > me) {
                if (me & size) order(t + partner, t + me);
                else order(&t[me], &t[partner]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    a[get_global_id(0)] = t[me];
}

kernel void transposes(global int *a, global const int *c, int w, int h) {
    local int tile[4][5];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) tile[ly][lx] = c[y * w + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * 4 + lx;
    y = get_group_id(0) * 4 + ly;
    if (x < h && y < w) a[y * h + x] = tile[lx][ly];
}

kernel void multiplies_tiles(global int *a, global const int *c, int k) {
    local int left[4][4], right[16];
    int lx = get_local_id(0), ly = get_local_id(1), w = get_global_size(0), sum = 0;
    for (int start = 0; start < k; start += 4) {
        left[ly][lx] = c[get_global_id(1) * k + start + lx];
        right[ly * 4 + lx] = c[(start + ly) * w + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 4; j++) sum += left[ly][j] * right[j * 4 + lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[get_global_id(1) * w + get_global_id(0)] = sum;
}

kernel void passes_tiles(global int *a, global const int *c, local int *l, int n) {
    int me = get_local_id(0), size = get_local_size(0), sum = 0;
    for (int start = 0; start < n; start += size) {
        if (start + me < n) l[me] = c[start + me];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size && start + j < n; j++) sum += l[j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[get_global_id(0)] = sum;
}

kernel void loads_a_halo(global int *a, global const int *c, int n) {
    local int halo[10];
    int i = get_global_id(0), me = get_local_id(0);
    halo[me + 1] = i < n ? c[i] : 0;
    if (me == 0) halo[0] = i > 0 ? c[i - 1] : 0;
    if (me == 7) halo[9] = i + 1 < n ? c[i + 1] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) a[i] = halo[me] + halo[me + 2];
}

kernel void loads_together(global int *a, global const int *c, local int *l, int k) {
    int me = get_local_id(1) * get_local_size(0) + get_local_id(0);
    for (int j = me; j < 5 * k; j += get_local_size(0) * get_local_size(1)) l[j] = c[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < k) a[(get_group_id(1) * get_num_groups(0) + get_group_id(0)) * k + me] = l[5 * me + 4];
}

kernel void counts_locally(global int *a, global const int *c, int n) {
    local int bins[12];
    int me = get_local_id(0), size = get_local_size(0);
    for (int j = me; j < 12; j += size) bins[j] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n) atomic_inc(&bins[(uint)c[get_global_id(0)] % 12]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = me; j < 12; j += size) atomic_add(&a[j], bins[j]);
}

kernel void shares_an_index(global int *a, global const int *c) {
    local int t[8], shared;
    int me = get_local_id(0);
    if (me == 0) shared = get_group_id(0) & 7;
    t[me] = c[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = t[shared];
}

kernel void rotates_by_the_group(global int *a) {
    local int t[8];
    int me = get_local_id(0);
    t[(me + get_group_id(0)) % 8] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = t[get_global_id(0) & 7];
}

kernel void keeps_its_own_slots(global int *a, local int *l, int k) {
    local int *mine = l + get_local_id(0) * k;
    for (int j = 0; j < k; j++) mine[j] = j;
    for (int j = 1; j < k; j++) mine[j] += mine[j - 1];
    if (k > 0) a[get_global_id(0)] = mine[k - 1];
}

kernel void packs_bytes(global int *a) {
    local int t[8];
    int me = get_local_id(0);
    for (int j = 0; j < 4; j++) ((local uchar *)t)[j * 8 + me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = t[me];
}

kernel void exchanges_through_a_buffer(global int *a, global int *b) {
    int i = get_global_id(0), me = get_local_id(0);
    b[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[i] = b[i - me + (me + 1) % get_local_size(0)];
}

kernel void relaxes_in_a_buffer(global int *a, int k) {
    int i = get_global_id(0);
    for (int j = 0; j < k; j++) {
        int before = get_local_id(0) > 0 ? a[i - 1] : 0;
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[i] += before;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void synchronises_if_asked(global int *a, local int *l, int n, int k) {
    int me = get_local_id(0);
    if (get_group_id(0) * get_local_size(0) >= n) return;
    l[me] = me;
    if (k > 1) barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = l[k > 1 ? 0 : me];
}

kernel void takes_turns(global int *a) {
    local int shared;
    int me = get_local_id(0);
    for (int j = 0; j < get_local_size(0); j++) {
        if (me == j) shared = j == 0 ? 1 : shared + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[get_global_id(0)] = shared;
}

kernel void loops_as_the_data_say(global int *a, global const int *c, local int *l) {
    int me = get_local_id(0), sum = 0;
    for (int j = 0; j < c[get_group_id(0)]; j++) {
        l[me] = j;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += l[0];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[get_global_id(0)] = sum;
}

kernel void marks_what_the_data_say(global int *a, global const int *c) {
    local int t[8];
    int me = get_local_id(0);
    t[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = t[c[me]];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) t[c[0]] = 1;
}

kernel void swaps_for_long(global int *a, local int *l, int n) {
    int me = get_local_id(0), size = get_local_size(0);
    local int *from = l, *to = l + size;
    from[me] = 0;
    for (int j = 0; j < n; j++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[me] = from[size - 1 - me];
        local int *kept = from;
        from = to;
        to = kept;
    }
    a[get_global_id(0)] = from[me];
}
