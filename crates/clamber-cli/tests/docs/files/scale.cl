kernel void scale(global float *v) {
    int i = get_global_id(0);
    v[i] *= 2;
}
