// Kernels in which only several constraints together keep two work-items apart.

kernel void exchanges_across_a_bit(global int *a, int k) {
    uint i = get_global_id(0), partner = i ^ (1 << (k & 3));
    if (partner > i && a[i] > a[partner]) {
        int kept = a[i];
        a[i] = a[partner];
        a[partner] = kept;
    }
}

kernel void mirrors_a_block(global int *a, int k) {
    int i = get_global_id(0), partner = i ^ ((2 << (k & 1)) - 1);
    if (i < partner) a[partner] += a[i]++;
}

kernel void sets_a_bit(global int *a, int k) {
    int i = get_global_id(0), bit = 1 << (k & 3);
    if ((i & bit) == 0) a[i] += a[i | bit];
}

kernel void writes_to_its_partner(global int *a, int k, int s) {
    int i = get_global_id(0) - s;
    (a + 16)[i ^ k] = 1;
}

kernel void transposes_in_place(global int *a, int w) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < y && y < w) {
        int kept = a[y * w + x];
        a[y * w + x] = a[x * w + y];
        a[x * w + y] = kept;
    }
}

kernel void subsamples(global uchar *bytes, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    bytes[y * w + x] = 1;
    if (x % 2 == 0 && y % 2 == 0) {
        bytes[w * h + y / 2 * w + x] = 2;
        bytes[w * h + y / 2 * w + x + 1] = 3;
    }
}

kernel void walks_diagonally(global int *a, int w, int k) {
    int column = (get_group_id(0) + get_group_id(1)) % get_num_groups(0), row = get_group_id(0);
    a[(row * 4 + get_local_id(1)) * (w + k) + column * 4 + get_local_id(0)] = 1;
}

kernel void rotates(global int *a, int n, int k) {
    int i = get_global_id(0);
    if (i < n) a[i + k < n ? i + k : i + k - n] = 1;
}

kernel void the_last_group_takes_the_rest(global int *a, int n, int k) {
    int start = get_group_id(0) * 4 * k;
    int stop = get_group_id(0) == get_num_groups(0) - 1 ? n : start + 4 * k;
    for (int i = start + get_local_id(0); i < stop; i += get_local_size(0)) a[i] = 1;
}

kernel void the_data_choose_a_side(global int *a, global const int *c, int k, int s) {
    int i = get_global_id(0), at = k * i;
    if (c[i] > 2) at += s;
    a[at] = 1;
}

kernel void chooses_in_each_turn(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0), last = i;
    for (int j = 0; j < k; j++) {
        a[last] = 1;
        last = c[j] > 2 ? j * n + i : i;
    }
    a[last] = 2;
}
