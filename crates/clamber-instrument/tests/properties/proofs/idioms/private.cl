// Private arrays and variables that start without a value.

kernel void fills_then_reads(global int *a, global const int *c) {
    int own[4], sum = 0;
    for (int j = 0; j < 4; j++) own[j] = c[j];
    for (int j = 0; j < 4; j++) sum += own[3 - j];
    a[get_global_id(0)] = sum;
}

kernel void fills_a_part(global int *a, int k, int s) {
    int own[8], sum = 0;
    for (int j = 0; j < k; j++) own[j] = j;
    for (int j = 0; j < k && j < s; j++) sum += own[j];
    a[get_global_id(0)] = sum;
}

kernel void fills_a_square(global int *a, global const int *c, int k) {
    int square[2][3], i = get_global_id(0);
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 3; x++) square[y][x] = 0;
    for (int j = 0; j < k; j++)
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 3; x++) square[y][x] += c[j + x];
    for (int j = 0; j < 6; j++) a[6 * i + j] = square[j / 3][j % 3];
}

kernel void fills_by_a_helper(global int *a) {
    int own[6];
    fill(own, 2, 0);
    fill(own + 2, 4, 1);
    a[get_global_id(0)] = own[get_global_id(0) % 6];
}

kernel void fills_from_earlier_ones(global int *a, global const int *c) {
    uint own[8];
    own[0] = 1;
    own[1] = c[get_global_id(0)];
    for (int j = 2; j < 8; j++) own[j] = own[j - 1] + own[j - 2];
    a[get_global_id(0)] = own[c[0] & 7];
}

kernel void fills_in_pairs(global int *a, int k) {
    int own[8];
    for (int j = 0; j < 8; j += 2) {
        own[j] = j;
        own[j + 1] = k;
    }
    for (int j = 0; j < 12; j++) own[j & 7] ^= own[(j + 5) & 7];
    a[get_global_id(0)] = own[k % 8];
}

kernel void fills_in_each_turn(global int *a, global const int *c, int k) {
    for (int j = 0; j < k; j++) {
        int own[3];
        for (int x = 0; x < 3; x++) own[x] = c[j + x];
        a[get_global_id(0)] += own[j % 3];
    }
}

kernel void fills_on_either_path(global int *a, global const int *c, int n) {
    int own[2], i = get_global_id(0);
    for (int j = 0; j < 2; j++) {
        if (i + j < n && c[i + j] > 1) own[j] = c[i + j];
        else own[j] = 0;
    }
    a[i] = own[0] + own[1];
}

kernel void fills_as_words(global int *a) {
    int own[2];
    for (int j = 0; j < 8; j++) ((uchar *)own)[j] = j;
    a[get_global_id(0)] = own[get_global_id(0) & 1];
}

kernel void fills_fields(global int *a, int k) {
    Item item;
    item.key = k;
    for (int j = 0; j < 2; j++) item.pair[j] = j;
    a[get_global_id(0)] = item.key + item.pair[k & 1];
}

kernel void looks_up(global int *a, global const int *c) {
    int steps[4] = {0, 1, 3}, i = get_global_id(0), sum = 0;
    for (int j = 0; j < 4; j++) sum += c[i + steps[j]];
    steps[i & 3] = 4;
    a[i] = sum + c[steps[2]];
}

kernel void stacks(global int *a, global const int *c, int k) {
    int own[4], depth = 0, sum = 0;
    for (int j = 0; j < k; j++)
        if (c[j] > 2 && depth < 4) own[depth++] = j;
    while (depth > 0) sum += own[--depth];
    a[get_global_id(0)] = sum;
}

kernel void sets_on_each_path(global int *a, int n, int k) {
    int i = get_global_id(0), value;
    if (i < n) value = 1;
    else if (k > 2) value = 2;
    else return;
    a[i] = value;
}

kernel void sets_under_the_same_guard(global int *a, global const int *c, int n) {
    int i = get_global_id(0), value;
    if (i < n) value = c[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i < n) a[i] = value;
}

kernel void sets_in_a_loop(global int *a, global const int *c, int k) {
    int last;
    for (int j = 0; j < k; j++) last = c[j];
    a[get_global_id(0)] = last;
}

kernel void sets_a_vector(global int *a, global const int4 *vectors, int n) {
    int i = get_global_id(0);
    int4 value;
    if (i < n) value = vectors[i];
    a[i] = value.y;
}

kernel void sets_a_pointer(global int *a, int k) {
    global int *at;
    if (k > 0) at = a + get_global_id(0);
    *at = 1;
}
