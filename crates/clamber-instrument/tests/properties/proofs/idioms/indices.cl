// Indices into buffers. Each idiom is correct for some launches; launch.rs says what the scalars' names mean.

kernel void plain(global int *a, global const int *c) { a[get_global_id(0)] += c[get_global_id(0)]; }

kernel void guarded(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0);
    if (i < n) a[i] = k * c[i] + a[i];
}

kernel void returns_early(global int *a, global int *b, uint n) {
    size_t i = get_global_id(0);
    if (i >= n) return;
    a[i] = b[i];
    b[i] = 0;
}

kernel void by_group(global int *a, int n) {
    uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n) a[i] = i;
}

kernel void without_offset(global int *a, global const int *c) {
    int i = get_global_id(0) - get_global_offset(0);
    a[i] = c[i];
}

kernel void shifted(global int *a, global const int *c, int n, int k, int s) {
    int i = get_global_id(0);
    if (i + k < n) a[i + s] = c[i + k];
}

kernel void strided(global int *a, int n, uint s, uint k) {
    uint i = get_global_id(0);
    if (i < n) a[i * s + k] = 1;
}

kernel void reversed(global int *a, int n) {
    int i = get_global_id(0);
    if (i < n / 2) {
        int kept = a[i];
        a[i] = a[n - 1 - i];
        a[n - 1 - i] = kept;
    }
}

kernel void halves(global int *a, int n) {
    int i = get_global_id(0);
    if (i < n) a[i + n] = a[i];
}

kernel void odd_and_even(global int *a, int n, int k) {
    int i = 2 * get_global_id(0) + (k & 1);
    if (i + 1 < n && a[i] > a[i + 1]) {
        int kept = a[i];
        a[i] = a[i + 1];
        a[i + 1] = kept;
    }
}

kernel void channels(global uchar *bytes, global const int *c, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    bytes[3 * i] = c[i];
    bytes[3 * i + 1] = c[i] >> 1;
    bytes[3 * i + 2] = bytes[3 * i];
}

kernel void differences(global int *a, global const int *c, int n) {
    uint i = get_global_id(0);
    if (i > 0 && i < n) a[i - 1] = c[i] - c[i - 1];
}

kernel void wraps_below_zero(global int *a, global const int *c, uint n) {
    uint i = get_global_id(0) - 1;
    if (i < n - 1) a[i] = c[i + 1];
}

kernel void one_comparison(global int *a, int n, int k) {
    int i = (int)get_global_id(0) - k;
    if ((uint)i < (uint)n) a[i] = 1;
}

kernel void narrow(global int *a, global int *b, int k) {
    uchar i = get_global_id(0);
    short j = get_global_id(0) * k;
    a[i] = b[j];
}

kernel void wide(global int *a, long n, ulong s) {
    long i = get_global_id(0);
    if (i < n) a[i * s] = 1;
}

kernel void ring(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0);
    if (i < n) a[(i + k) % n] = c[(i + n - 1) % n];
}

kernel void clamped(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] = c[max(i - 1, 0)] + c[min(i + 1, n - 1)] + c[clamp(i + 2, 0, n - 1)];
}

kernel void chosen(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    a[i] = (i < n ? c[i] : 0) + c[i > 0 ? i - 1 : 0] + (i + 1 < n && c[i + 1] > 2);
}

kernel void reflected(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] = c[mirrored(i - 1, n)] + c[mirrored(i + 1, n)] + c[abs(i - 2)];
}

kernel void flagged(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    bool is_active = i < n;
    int value = 0;
    if (is_active) value = c[i];
    i += 1;
    if (is_active) a[i] = value;
}

kernel void masked(global int *a, constant int *table, global const int *c) {
    int i = get_global_id(0);
    a[i] = table[c[i] & 7] + table[(uint)c[i] % 5] + table[i >> 2];
}

kernel void butterfly(global int *a, int k) {
    uint i = get_global_id(0), span = 1u << (k & 3);
    uint low = ((i & ~(span - 1)) << 1) | (i & (span - 1));
    int sum = a[low] + a[low + span];
    a[low + span] = a[low] - a[low + span];
    a[low] = sum;
}

kernel void partners(global int *a, int k) {
    int i = get_global_id(0), j = i ^ k;
    if (j > i) {
        int kept = a[i];
        a[i] = a[j];
        a[j] = kept;
    }
}

kernel void scaled(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0);
    float position = i * 0.5f;
    if (i < n) a[i] = c[(int)position] + c[(int)(position * k)];
}

kernel void leader(global int *a, global int *b, global const int *c) {
    if (get_global_id(0) == 0) *a = c[0];
    if (get_local_id(0) == 0) b[get_group_id(0)] = c[get_global_id(0)];
}

kernel void every_other(global int *a, global const int *c, int k) {
    int i = get_global_id(0);
    if (i % 2 == 0) a[i / 2] = c[i] + c[i / k];
}

kernel void image(global int *a, global const int *c, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) a[y * w + x] = c[x * h + y];
}

kernel void pitched(global int *a, int w, int h, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w) return;
    if (y >= h) return;
    a[mad24(y, w + k, x)] += 1;
}

kernel void stencil(global int *a, global const int *c, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
    if (x >= w || y >= h) return;
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1) a[i] = c[i];
    else a[i] = c[i - 1] + c[i + 1] + c[i - w] + c[i + w];
}

kernel void red_and_black(global int *a, int w, int h, int k) {
    int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
    if (x > 0 && x < w - 1 && y > 0 && y < h - 1 && ((x + y + k) & 1)) a[i] = a[i - 1] + a[i + w];
}

kernel void triangle(global int *a, int w) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < x) {
        int kept = a[y * w + x];
        a[y * w + x] = a[x * w + y];
        a[x * w + y] = kept;
    }
}

kernel void by_helpers(global int *a, global const int *c, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) put(row_of(a, y, w), x, fetch(c, x - 1, y, w, h) + fetch(c, x, y + 1, w, h));
}

kernel void volume(global int *a, global const int *c, int w, int h, int d) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < w && y < h && z < d) a[(z * h + y) * w + x] = c[x + w * y] + c[z];
}

kernel void linear_id(global int *a) {
    a[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 1;
}

kernel void unflattened(global int *a, global const int *c, int n, int k, int s) {
    int i = get_global_id(0), x = i % k, y = i / k;
    if (i < n) a[y * (k + s) + x] = c[x] + c[i - y * k];
}

kernel void split_by_helper(global int *a, int k) {
    int x, y;
    split(get_global_id(0), k, &x, &y);
    a[y * k + x] = 1;
}

kernel void moved_pointers(global int *a, global const int *c, int k) {
    a += 2 * get_global_id(0);
    global const int *from = &c[get_global_id(0) + k];
    *a++ = from[-k];
    *a = *from;
}

kernel void either_buffer(global int *a, global int *b, int k) {
    int i = get_global_id(0);
    global int *to = k & 1 ? a : b, *from = k & 1 ? b : a;
    to[i] = from[i + 1];
}

kernel void vectors(global int4 *quads, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n) {
        quads[i] = vload4(i, c);
        quads[i].y = vload2(0, c + i).x;
    }
}

kernel void triples(global int *a, global const int *c) {
    int3 value = vload3(get_global_id(0), c);
    vstore3(value, get_global_id(0), a);
}

kernel void lanes(global int4 *quads) {
    int i = get_global_id(0);
    quads[i + 1].x = quads[i].z;
}

kernel void cast_wider(global int *a, global const int *c, int k) {
    int i = get_global_id(0);
    ((global int2 *)(a + k))[i] = ((global const int2 *)c)[i];
}

kernel void cast_narrower(global int *a, int k) {
    int i = get_global_id(0);
    global uchar *raw = (global uchar *)a;
    raw[4 * i + k] = a[i];
}

kernel void byte_pitch(global uchar *bytes, int w, int h, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) *(global int *)(bytes + y * (4 * w + k) + 4 * x) = x;
}

kernel void fields(global Item *items, global const int *c, int n, int k) {
    int i = get_global_id(0);
    if (i >= n) return;
    global Item *item = items + i;
    item->key = c[i];
    item->pair[k & 1] = items[i + 1].tag;
    items[i].flags[i % 2] = 1;
}

kernel void whole_structs(global Item *items, int n) {
    int i = get_global_id(0);
    if (i < n) {
        Item item = items[i];
        item.key++;
        items[n + i] = item;
    }
}

kernel void gather(global int *a, global int *b, global const int *c, int n) {
    int i = get_global_id(0), from = c[i];
    if (from >= 0 && from < n) a[i] = b[from];
}

kernel void scatter(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n) a[c[i]] = i;
}

kernel void sparse(global int *a, global int *b, global const int *c) {
    int i = get_global_id(0);
    if (c[i] > 3) a[i] = 1;
    else if (c[i] == 2) b[i] = a[i];
}

kernel void reads_again(global int *a, global int *b, int n) {
    int i = get_global_id(0);
    if (b[i] < 0 || b[i] >= n) return;
    b[i] += 1;
    atomic_inc(&a[b[i] - 1]);
}

kernel void histogram(global int *a, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_add(a + (c[i] & 3), 1);
}

kernel void append(global int *a, global int *b, global const int *c, int n) {
    int i = get_global_id(0);
    if (i < n && c[i] > 2) {
        int slot = atomic_inc(b);
        if (slot < n) a[slot] = i;
    }
}

kernel void atomics_beside_stores(global int *a) {
    int i = get_global_id(0);
    a[i + 1] = i;
    atomic_max(a, i);
}

kernel void switched(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0), from = 0;
    switch (k) {
    case 0: from = 1;
    case 1: from += i; break;
    case 2: return;
    case 4: if (i >= n) break;
    default: from = 2 * i;
    }
    a[i] = c[from];
}

kernel void jumps_ahead(global int *a, global int *b, int n) {
    int i = get_global_id(0), at = i;
    if (i >= n) goto end;
    a[i] = 1;
    at = n - 1 - i;
end:
    b[at] = 2;
}

kernel void moves_its_argument(global int *a, int n, int k) {
    advance(&k, n);
    a[get_global_id(0) + k] = 1;
}

kernel void coordinates(global int *a, global const int *c, int2 size) {
    int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1)), next = at + 1;
    if (next.x >= size.x || next.y >= size.y) return;
    next.x -= 1;
    at *= (int2)(2, 1);
    a[at.y * 2 * size.x + at.x] = c[next.y * size.x + next.x];
}

kernel void sizes_in_a_struct(global int *a, Item sizes) {
    int i = get_global_id(0);
    if (i < sizes.key) a[i * sizes.tag + sizes.pair[1]] = 1;
}

kernel void keeps_its_guards(global int *a, global const int *c, int n, int k) {
    int i = get_global_id(0), is_inner = i > 0 && i + k < n;
    bool is_active = i < n, has_both = is_inner && is_active;
    int value = has_both ? c[i - 1] + c[i + k] : 0;
    if (!is_active) return;
    a[i] = value;
}

kernel void stores_either_way(global int *a, global const int *c, int k) {
    int i = get_global_id(0);
    if (c[i] > k) a[2 * i] = 1;
    else a[2 * i + (c[i] & 1)] = 2;
}
