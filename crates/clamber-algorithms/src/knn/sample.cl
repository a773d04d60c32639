/* Visits rows in a scattered order, so that every run of places is a fair sample even of a sorted
 * file. `stride` is coprime to `count`. */
INLINE uint scattered_row(uint place, uint stride, uint count) { return (ulong)place * stride % count; }
