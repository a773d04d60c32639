// `Record` and `READINGS` are declared from Rust.

kernel void mean(global const Record* records, global double* means) {
    size_t i = get_global_id(0);
    double total = 0;
    for (int r = 0; r < READINGS; r++) {
        total += records[i].readings[r];
    }
    means[i] = total / READINGS;
}

kernel void weighted_peak(global const Record* records, global double* peaks) {
    size_t i = get_global_id(0);
    float peak = records[i].readings[0];
    for (int r = 1; r < READINGS; r++) {
        peak = fmax(peak, records[i].readings[r]);
    }
    peaks[i] = (double)peak * records[i].weight;
}

kernel void score(global const double* means, global const double* peaks, global double* scores) {
    size_t i = get_global_id(0);
    scores[i] = peaks[i] - means[i];
}
