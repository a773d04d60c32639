// Functions that the idioms call. Each comes after those that it calls itself.

int flat(int x, int y, int w) { return y * w + x; }

int mirrored(int i, int n) {
    if (i < 0) return -i;
    if (i >= n) return 2 * n - 2 - i;
    return i;
}

bool is_inside(int x, int n) { return x >= 0 && x < n; }

int fetch(global const int *from, int x, int y, int w, int h) {
    if (!is_inside(x, w) || !is_inside(y, h)) return 0;
    return from[flat(x, y, w)];
}

void put(global int *to, int at, int value) { to[at] = value; }

global int *row_of(global int *rows, int y, int w) { return rows + y * w; }

void advance(int *at, int by) { *at += by; }

void split(int i, int w, int *x, int *y) {
    *x = i % w;
    *y = i / w;
}

void fill(int *array, int count, int value) {
    for (int j = 0; j < count; j++) array[j] = value + j;
}

void order(local int *low, local int *high) {
    if (*low > *high) {
        int kept = *low;
        *low = *high;
        *high = kept;
    }
}

int group_sum(local int *scratch, int value) {
    int me = get_local_id(0);
    scratch[me] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (me < s) scratch[me] += scratch[me + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    int total = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}
