// Kernels that go wrong for some arguments, in a way that mutation seldom finds: late in a loop, or on one path.

kernel void skips_late(global int *a, global const int *c, int n, int k) {
    int at = 0, sum = 0;
    for (int j = 0; j < n; j++) {
        sum += c[at++];
        if (j == k + 4) at += 2;
    }
    a[get_global_id(0)] = sum;
}

kernel void passes_its_end(global int *a, global const int *c, uchar n) {
    int sum = 0, at = 0;
    for (uchar j = 0; j != n; j += 3) sum += c[at++];
    a[get_global_id(0)] = sum;
}

kernel void may_not_end(global int *a, int n, int k) {
    for (uint j = 0; j != n; j = (j + k) & 63) a[get_global_id(0)] = 1;
}

kernel void races_late(global int *a, local int *l, int n, int k) {
    for (int j = 0; j < n; j++)
        if (j == 3 * k + 4) l[0] = get_local_id(0);
}

kernel void races_with_the_next_turn(global int *a, local int *l, int n, int k) {
    int me = get_local_id(0), sum = 0;
    l[me] = 0;
    for (int j = 0; j < n; j++) {
        if (j == k + 10) sum += l[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (j == k + 9) l[me] = j;
    }
    a[get_global_id(0)] = sum;
}

kernel void fences_either(global int *a, local int *l, int k) {
    l[get_local_id(0)] = 1;
    if (k & 1) barrier(CLK_LOCAL_MEM_FENCE);
    else barrier(CLK_GLOBAL_MEM_FENCE);
    a[get_global_id(0)] = l[0];
}

kernel void some_synchronise(global int *a, local int *l, int k, int s) {
    int me = get_local_id(0);
    if (me < 4 * k) barrier(CLK_LOCAL_MEM_FENCE);
    if (me < 4 * s) a[get_global_id(0)] = group_sum(l, me);
}

kernel void some_fill(global int *a, local int *l, int k) {
    int me = get_local_id(0);
    if (me < 2 * k) l[me] = 1;
    a[get_global_id(0)] = l[me];
}

kernel void the_data_say_who_fills(global int *a, global const int *c, local int *l, int k) {
    int me = get_local_id(0);
    if (c[me] <= k) l[me] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = l[0];
}

kernel void races_on_one_path(global int *a, global const int *c, local int *l, int k, int s) {
    int me = get_local_id(0);
    if (c[me] > 3) l[me * k] = 1;
    else l[100 + me * s] = 2;
}

kernel void peeks_at_a_count(global int *a, int k) {
    local int shared;
    if (get_local_id(0) == 0) shared = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&shared);
    if (k > 2) barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = shared;
}

kernel void peeks_at_a_total(global int *a, global int *b, int k) {
    atomic_inc(b);
    a[get_global_id(0)] = b[k];
}

kernel void two_leaders(global int *a, int k, int s) {
    if (get_global_id(0) == k) *a = 1;
    if (get_global_id(0) == s) *a = 2;
}

kernel void shares_a_quotient(global int *a, int k) {
    if (k > 0) a[get_global_id(0) / k] = 1;
}

kernel void overlaps_in_part(global int *a, int k) {
    int i = get_global_id(0);
    vstore2((int2)(i), 0, a + k * i);
}

kernel void only_the_last_group_differs(global int *a, int n) {
    local int t[8];
    int me = get_local_id(0);
    if (get_global_id(0) < n) t[me] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = t[me ^ 1];
}

kernel void guards_one_arm(global int *a, global const int *c, int w, int h, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    if ((c[0] > k && x + y < w) || c[1] > 2) a[y * w + x] = c[x + y];
}

kernel void changes_what_it_tested(global int *a, int n, int k) {
    int i = get_global_id(0);
    bool is_active = i < n;
    i += k;
    if (is_active) a[i] = 1;
}

kernel void sets_some_element(global int *a, int k) {
    int own[4];
    own[get_global_id(0) & k & 3] = 1;
    a[get_global_id(0)] = own[0];
}

kernel void runs_into_the_next_row(global int *a, int k) {
    int square[3][2];
    if (k != 2) square[2][0] = 0;
    square[1][k] = 1;
    a[get_global_id(0)] = square[2][0];
}

kernel void forgets_in_each_turn(global int *a, int n, int k) {
    for (int j = 0; j < n; j++) {
        int own[1], value;
        if (j < 4 * k) own[0] = 1;
        if (j < 8 * k) value = own[0];
        a[get_global_id(0)] = value;
    }
}

kernel void steps_over_its_end(global int *a, global const int *c, uint n) {
    int at = 0;
    for (uint j = 0; j != n; j += 5)
        if (c[at++] == 7) break;
    a[get_global_id(0)] = at;
}

kernel void the_data_choose_a_buffer(global int *a, global int *b, global const int *c) {
    int i = get_global_id(0);
    global const int *from = c;
    if (c[i] > 2) from = b;
    a[i] = from[i + 1];
}

kernel void starts_from_itself(global int *a, int k) {
    int i = k > 2 ? i : 0;
    advance(&i, 1);
    a[get_global_id(0)] = i;
}
