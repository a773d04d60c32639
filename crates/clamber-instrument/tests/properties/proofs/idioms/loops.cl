// Loops over buffers.

kernel void grid_stride(global int *a, global const int *c, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i] += c[i];
}

kernel void grid_stride_by_while(global int *a, uint n, uint k) {
    size_t i = get_global_id(0), step = get_local_size(0) * get_num_groups(0);
    while (i < n * k) {
        a[i] = 1;
        i += step;
    }
}

kernel void grid_stride_in_a_plane(global int *a, int w, int h) {
    for (int y = get_global_id(1); y < 2 * h; y += get_global_size(1))
        for (int x = get_global_id(0); x < w; x += get_global_size(0)) a[y * w + x] = x;
}

kernel void chunks(global int *a, global const int *c, int n, int k) {
    int first = get_global_id(0) * k, last = min(first + k, n);
    for (int i = first; i < last; i++) a[i] = c[i];
}

kernel void even_shares(global int *a, int n, int k) {
    int items = get_global_size(0), share = (n * k + items - 1) / items;
    for (int j = 0; j < share; j++) {
        int i = get_global_id(0) * share + j;
        if (i >= n * k) break;
        a[i] = j;
    }
}

kernel void a_row_for_each_group(global int *a, global const int *c, int n) {
    int row = get_group_id(0);
    for (int x = get_local_id(0); x < n; x += get_local_size(0)) a[row * n + x] = c[x];
}

kernel void columns(global int *a, int n, int k) {
    int x = get_global_id(0);
    if (x < n)
        for (int y = 1; y <= k; y++) a[y * n + x] += a[(y - 1) * n + x];
}

kernel void product(global int *a, global int *b, global const int *c, int w, int h, int k) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    if (x >= w || y >= h) return;
    for (int j = 0; j < k; j++) sum += b[y * k + j] * c[j * w + x];
    a[y * w + x] = sum;
}

kernel void window(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0), sum = 0;
    for (int j = -k; j <= k; j++) {
        if (i + j < 0 || i + j >= n) continue;
        sum += c[i + j];
    }
    a[i] = sum;
}

kernel void counts_down(global int *a, int k) {
    int i = get_global_id(0);
    for (int j = k - 1; j >= 0; j--) a[i * k + j] = j;
}

kernel void counts_down_unsigned(global int *a, uint k) {
    uint j = k;
    while (j-- > 0) a[get_global_id(0) * k + j] = j;
}

kernel void until_equal(global int *a, int k) {
    for (int j = 0; j != 2 * k; j += 2) a[get_global_id(0) * k + j / 2] = j;
}

kernel void at_least_once(global int *a, int k) {
    int i = get_global_id(0) * k, j = 0;
    do {
        a[i + j] = j;
    } while (++j < k);
}

kernel void two_counters(global int *a, global const int *c, int n, int k) {
    int j, at;
    for (j = 0, at = get_global_id(0); j < k; j++, at += get_global_size(0)) a[at] = c[j];
    a[at] = c[j];
}

kernel void walks_a_pointer(global int *a, int k) {
    global int *at = a + get_global_id(0) * k, *stop = at + k;
    for (; at < stop; at++) *at = stop - at;
}

kernel void steps_by_a_helper(global int *a, int n) {
    for (int i = get_global_id(0); i < n; advance(&i, get_global_size(0))) a[i] = 1;
}

kernel void narrow_counter(global int *a, global const int *c, int n) {
    int sum = 0;
    for (uchar j = 0; j < n; j += 3) sum += c[j];
    a[get_global_id(0)] = sum;
}

kernel void doubles(global int *a, global const int *c, int n) {
    int sum = 0;
    for (int j = 1; j < n; j *= 2) sum += c[j];
    for (uint j = n; j > 0; j >>= 1) sum += c[j - 1];
    a[get_global_id(0)] = sum;
}

kernel void unrolled(global int *a, global const int *c, int n) {
    int j = 0, sum = 0;
    for (; j + 3 < n; j += 4) sum += c[j] + c[j + 3];
    for (; j < n; j++) sum += c[j];
    a[get_global_id(0)] = sum;
}

kernel void triangular(global int *a, global const int *c, int k) {
    int sum = 0;
    for (int y = 0; y < k; y++)
        for (int x = y + 1; x < k; x++) sum += c[y * k + x] + c[x - y - 1];
    a[get_global_id(0)] = sum;
}

kernel void finds(global int *a, global const int *c, int n) {
    int j;
    for (j = 0; j < n; j++)
        if (c[j] == (int)get_global_id(0)) break;
    if (j < n) a[get_global_id(0)] = c[j];
}

kernel void keeps_the_best(global int *a, global const int *c, int n) {
    int best = 0;
    for (int j = 1; j < n; j++)
        if (c[j] > c[best]) best = j;
    a[get_global_id(0)] = c[best];
}

kernel void compacts(global int *a, global const int *c, int k) {
    int i = get_global_id(0), kept = 0;
    for (int j = 0; j < k; j++)
        if (c[i + j] & 1) a[i * k + kept++] = j;
}

kernel void bisects(global int *a, global const int *c, int n) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (c[middle] < (int)get_global_id(0)) low = middle + 1;
        else high = middle;
    }
    a[get_global_id(0)] = low;
}

kernel void rows_of_a_sparse_matrix(global int *a, global int *b, global const int *c, int n) {
    int i = get_global_id(0), sum = 0;
    if (i >= n) return;
    for (int j = c[i]; j < c[i + 1]; j++) sum += b[j];
    a[i] = sum;
}

kernel void leaves_two_loops(global int *a, global const int *c, int k) {
    int y = 0, x = 0;
    for (y = 0; y < k; y++)
        for (x = 0; x < 3; x++)
            if (c[y * 3 + x] == 5) goto end;
end:
    a[get_global_id(0)] = c[y * 3 + x];
}

kernel void jumps_back(global int *a, int k) {
    int j = 0;
again:
    a[get_global_id(0) * k + j] = j;
    if (++j < k) goto again;
}

kernel void tests_in_the_middle(global int *a, int n) {
    int i = get_global_id(0);
    for (;;) {
        if (i >= n) break;
        a[i] = 1;
        i += get_global_size(0);
    }
}

kernel void switches_in_a_loop(global int *a, int k) {
    int i = get_global_id(0);
    for (int j = 0; j < k; j++) {
        switch (j & 3) {
        case 0: continue;
        case 1: a[i * k + j - 1] = 1; break;
        default: j++;
        }
        if (j < k) a[i * k + j] = 2;
    }
}

kernel void lags(global int *a, global const int *c, int k) {
    int before = 0, sum = 0;
    for (int j = 1; j < k; j++) {
        sum += c[before];
        before = j;
    }
    a[get_global_id(0)] = sum;
}

kernel void meets_its_end(global int *a, global const int *c, int n, int k) {
    int sum = 0;
    for (global const int *at = c + k; at != c + n; at++) sum += *at;
    for (int j = n; j--;) sum += c[j + 1];
    a[get_global_id(0)] = sum;
}

kernel void goes_round_a_ring(global int *a, global const int *c, int n, int k) {
    int at = 0, sum = 0;
    for (int j = 0; j < 40 * n; j++) {
        sum += c[at];
        if (++at > 9 * k) at = 0;
    }
    a[get_global_id(0)] = sum;
}

kernel void follows_links(global int *a, global const int *c, int n, int k) {
    int at = 0;
    for (int j = 0; j < n; j++) at = (c[at] & 3) + (j > 4 * k ? k : 0);
    a[get_global_id(0)] = at;
}

kernel void bisects(global int *a, global const int *c, int n) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (c[middle] < 3) low = middle + 1;
        else high = middle;
    }
    a[get_global_id(0)] = low;
}

kernel void synchronises_in_each_stride(global int *a, local int *l, int k, int s) {
    for (int i = get_global_id(0); i < k * get_global_size(0) + s / 4; i += get_global_size(0))
        a[i] = group_sum(l, i);
}
