/* Checks the user's rows, and turns them into the points that are searched. A kernel leaves the
 * complement of the first row that it refuses in `refused`. Non-finite rows stay non-finite. */

#define ROW_PARAMETERS                                                                             \
    __global const T *restrict rows, uint count, __global const T *restrict sides,                 \
        __global T *restrict points, __global uint *refused

#if IS_DOUBLE
#define EPSILON DBL_EPSILON
#else
#define EPSILON FLT_EPSILON
#endif

/* TEAM work-items share a vector: a whole work-group, or one. */
#if IN_TEAMS
#define TEAM GROUP
CLAMBER_DEFINE_GROUP_REDUCE(peak, T, fmax)
CLAMBER_DEFINE_GROUP_REDUCE(squares, T, PLUS)
#define team_max(value) clamber_group_reduce_peak(value, scratch)
#define team_sum(value) clamber_group_reduce_squares(value, scratch)
#else
#define TEAM 1
#define team_max(value) (value)
#define team_sum(value) (value)
#endif

/* Between unit vectors, the squared distance is twice the cosine distance. */
KERNEL rows_normalize(ROW_PARAMETERS) {
    __local T scratch[TEAM];
    const ulong row = get_global_id(0) / TEAM;
    const uint lane = get_global_id(0) % TEAM;
    if (!IN_TEAMS && row >= count) return;
    __global const T *vector = rows + row * DIM;

    T peak = 0;
    for (uint d = lane; d < DIM; d += TEAM) peak = fmax(peak, fabs(vector[d]));
    peak = team_max(peak);
    /* These bring the peak near 1, exactly. One factor alone could overflow. */
    const int exponent = peak > 0 && peak < FAR ? ilogb(peak) : 0;
    const T first = ldexp((T)1, -exponent / 2), second = ldexp((T)1, exponent / 2 - exponent);

    /* Kahan's sum, whose error does not grow with DIM. */
    T sum = 0, excess = 0;
    for (uint d = lane; d < DIM; d += TEAM) {
        const T scaled = vector[d] * first * second, term = scaled * scaled - excess;
        const T next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    T norm = sqrt(team_sum(sum));
    if (norm == 0 && lane == 0) atomic_max(refused, ~(uint)row);
    /* A vector that is of unit length but for rounding is kept as it is, so that an index can be
     * built again from its own points. */
    const T power = AS_T(AS_U(norm * (T)1.25f) & AS_U(FAR));
    if (fabs(norm - power) <= 4 * EPSILON * power) norm = power;
    for (uint d = lane; d < DIM; d += TEAM)
        points[row * DIM + d] = vector[d] * first * second / norm;
}

/* Latitude and longitude become a point on the unit sphere. */
KERNEL rows_to_sphere(ROW_PARAMETERS) {
    const ulong row = get_global_id(0);
    if (row >= count) return;
    const T latitude = rows[2 * row], longitude = rows[2 * row + 1];
    /* A float's right angle is rounded up, and doubles may have been floats. */
    if (fabs(latitude) > M_PI_2_F && fabs(latitude) < FAR) atomic_max(refused, ~(uint)row);
    const T radius = cos(latitude);
    points[3 * row] = radius * cos(longitude);
    points[3 * row + 1] = radius * sin(longitude);
    points[3 * row + 2] = sin(latitude);
}

/* Refuses the finite points that are outside a periodic box. An axis that does not wrap has an
 * infinite side. */
KERNEL rows_check_box(ROW_PARAMETERS) {
    const ulong row = get_global_id(0);
    if (row >= count) return;
    __global const T *point = rows + row * DIM;
    bool outside = false;
    for (uint d = 0; d < DIM; d++)
        outside |= sides[d] < FAR && (point[d] < 0 || point[d] >= sides[d]);
    if (outside && is_finite_point(point)) atomic_max(refused, ~(uint)row);
}

/* Moves queries into the box by whole sides. */
KERNEL rows_wrap(ROW_PARAMETERS) {
    const ulong row = get_global_id(0);
    if (row >= count) return;
    for (uint d = 0; d < DIM; d++) {
        T x = rows[row * DIM + d];
        if (sides[d] < FAR && (x < 0 || x >= sides[d])) {
            x = fmod(x, sides[d]);
            x += x < 0 ? sides[d] : 0;
        }
        points[row * DIM + d] = x;
    }
}
