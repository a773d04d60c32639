// Coordinates in vectors.

int2 nearest_inside(int2 at, int2 size) {
    if (all((at >= 0) & (at < size))) return at;
    return clamp(at, (int2)(0), size - 1);
}

int place_of(int2 at, int2 size) { return at.y * size.x + at.x; }

kernel void all_inside(global int *a, int2 size) {
    int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1));
    if (all(at < size)) a[at.y * size.x + at.x] = 1;
}

kernel void any_outside(global int *a, global const int *c, int2 size, int k) {
    int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1)), from = at;
    from -= (int2)(k, 1);
    int is_outside = any((from < 0) | (at >= size));
    if (is_outside || !all(from != size)) return;
    a[place_of(at, size)] = c[place_of(from, size)];
}

kernel void clamps_its_neighbours(global int *a, global const int *c, int2 size, int k) {
    int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1)), from = at - 1;
    if (any(at >= size)) return;
    for (int j = 0; j < k; j++) {
        a[place_of(at, size)] += c[place_of(nearest_inside(from, size), size)];
        from += 1;
    }
    size = min(size, max(at, from));
    a[place_of(at, size)] = 0;
}

kernel void coordinates_from_data(global int *a, global const int *c, int2 size) {
    int2 at = vload2(get_global_id(0), c), other = ((global const int2 *)c)[1];
    if (all(at >= 0) && all(at < size)) atomic_inc(a + place_of(at, size));
    if (all((other >= 0) & (other < size))) atomic_inc(a + place_of(other, size));
}
