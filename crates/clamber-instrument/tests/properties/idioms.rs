//! What the host proves of kernels as people write them, and of the same with a fault put in.

use clamber_instrument::{Argument, Buffer, Launch, Measurement};
use clamber_report::Settings;

use crate::host::{Checked, Disguise};

/// The head of each kernel. Its buffers have `n * m` elements.
const HEAD: &str = "
    #define X ((int)get_global_id(0))
    #define Y ((int)get_global_id(1))
    #define L ((int)get_local_id(0))
    #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
    int wrapped(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }
    kernel void run(global const int* in, global int* out, int n, int m)";

#[derive(Clone, Copy)]
struct Shape {
    scalars: [i32; 2],
    global: [u64; 2],
    local: [u64; 2],
}

/// More work-items than elements, in groups of 64.
const LINE: Shape = Shape {
    scalars: [1000, 1],
    global: [1024, 1],
    local: [64, 1],
};
const FEW: Shape = Shape {
    scalars: [100_003, 1],
    ..LINE
};
const FULL: Shape = Shape {
    scalars: [1024, 1],
    ..LINE
};
const TRIPLES: Shape = Shape {
    scalars: [1000, 3],
    ..LINE
};
const FLAT: Shape = Shape {
    scalars: [37, 27],
    ..LINE
};
/// Neither side is a multiple of the group's.
const PLANE: Shape = Shape {
    scalars: [100, 50],
    global: [112, 64],
    local: [16, 16],
};
const SQUARE: Shape = Shape {
    scalars: [512, 512],
    global: [128, 128],
    local: [16, 16],
};

/// The two buffers are the whole of the allocations `roots`.
fn launch(shape: Shape, roots: [u64; 2]) -> Launch {
    let buffer = |root| Buffer {
        root,
        bytes: 0..4 * shape.scalars.iter().product::<i32>() as u64,
        ..Buffer::default()
    };
    let scalars = (shape.scalars).map(|it| Argument::Value(it.to_le_bytes().into()));
    Launch {
        arguments: [roots.map(|it| Argument::Buffer(buffer(it))), scalars].concat(),
        shared: Vec::new(),
        dimensions: 2,
        offset: [0; 3],
        global: [shape.global[0], shape.global[1], 1],
        local: Some([shape.local[0], shape.local[1], 1]),
        requires_local: false,
        measurement: Measurement::Sample,
    }
}

/// The checks that are left to the device, as `region: check`.
fn left(body: &str, shape: Shape, settings: &Settings) -> String {
    let text = format!("{HEAD} {{ {body} }}");
    let checked = Checked::new(&text, settings, Disguise::default());
    let plan = checked.kernel.plan(launch(shape, [0, 1]));
    let mut left = Vec::new();
    for (name, proved) in checked.kernel.proved(&plan) {
        let is_buffer = name == "in" || name == "out";
        let doubts = [
            ("bounds", !proved.is_in_bounds),
            ("races", !proved.is_race_free && name != "in"),
            ("unset", !proved.is_initialized && !is_buffer),
            ("extents", !proved.has_extents && is_buffer),
        ];
        let first = doubts.iter().find(|it| it.1);
        left.extend(first.map(|it| format!("{name}: {}", it.0)));
    }
    left.sort();
    if left.is_empty() && !plan.is_proved() {
        left.push("other".into());
    }
    left.join(", ")
}

/// Each fault is some text of the kernel, what replaces it, and the checks that are then left.
fn proves(body: &str, shape: Shape, faults: &[[&str; 3]]) {
    assert_eq!(left(body, shape, &Settings::default()), "", "{body}");
    for [sound, faulty, expected] in faults {
        assert!(body.contains(sound), "{sound}");
        let body = body.replacen(sound, faulty, 1);
        assert_eq!(
            left(&body, shape, &Settings::default()),
            *expected,
            "{body}"
        );
    }
}

#[test]
fn elements() {
    let faults = [
        ["X < n", "X <= n", "in: bounds, out: bounds"],
        ["out[X]", "out[X / 2]", "out: races"],
        ["out[X]", "out[(uchar)X]", "out: races"],
        ["out[X]", "out[in[X]]", "out: bounds"],
        ["in[X]", "in[X * 3000000 / 3000000]", "in: bounds"],
        ["X < n", "X < n && in[X]", "out: extents"],
    ];
    proves("if (X < n) out[X] = in[X];", LINE, &faults);
    let channels = "if (X < n) for (int c = 0; c < 3; c++) out[3 * X + c] = in[3 * X];";
    proves(
        channels,
        TRIPLES,
        &[["3 * X + c", "2 * X + c", "out: races"]],
    );
    let vectors = "if (X < n / 4) vstore4(vload4(X, in), X, out);";
    proves(vectors, LINE, &[["X, out", "0, out + 3 * X", "out: races"]]);
    let unsigned = "uint i = get_global_id(0) - 1; if (i < n) out[i] = in[n - 1 - i];";
    proves(
        unsigned,
        LINE,
        &[["uint", "int", "in: bounds, out: bounds"]],
    );
}

#[test]
fn conditions() {
    let guard = "const bool is_inside = X < n && m > 0; if (is_inside) out[X] = in[X];";
    proves(guard, LINE, &[["&&", "||", "in: bounds, out: bounds"]]);
    let arms = "if (in[X] > 0) out[X] = 1; else out[X] = 2;";
    proves(arms, FULL, &[["else out[X] = 2;", "", "out: extents"]]);
    let unequal = "int sum = 0; for (int j = n; j--;) sum += in[j]; out[X] = sum;";
    proves(unequal, FULL, &[["j--;", "j -= 3;", "in: bounds"]]);
}

#[test]
fn conversions() {
    let splat = "bool is_on = m > 0; int2 p = is_on - 1; if (X < n) out[X + p.x] = 1;";
    proves(splat, FULL, &[["is_on - 1", "is_on", "out: bounds"]]);
    let signed = "enum E { A = -1, B }; enum E e = X - 1; (out + 1)[e] = 1;";
    proves(signed, FULL, &[["A = -1", "A", "out: bounds"]]);
    let effect = "int i = X + 1; abs(i-- > 0); out[i] = 1;";
    proves(effect, FULL, &[["abs", "__builtin_assume", "out: bounds"]]);
    let record = "struct S { char c; int i; }; if (X < n / 2) ((global struct S*)out)[X].i = 1;";
    proves(
        record,
        FULL,
        &[["struct", "struct __attribute__((packed))", "other"]],
    );
}

#[test]
fn rows_and_columns() {
    let stencil = "if (X >= n || Y >= m) return; int i = Y * n + X;
        if (X == 0 || Y == 0 || X == n - 1 || Y == m - 1) { out[i] = in[i]; return; }
        out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n];";
    let faults = [
        ["Y == 0 ||", "", "in: bounds"],
        ["Y * n", "Y * m", "in: bounds, out: races"],
    ];
    proves(stencil, PLANE, &faults);
    let blur = "if (X < n && Y < m) { int sum = 0;
        for (int j = -2; j <= 2; j++) for (int i = -2; i <= 2; i++)
            sum += in[clamp(Y + j, 0, m - 1) * n + wrapped(X + i, n)];
        out[mad24(Y, n, X)] = sum; }";
    proves(blur, PLANE, &[["m - 1", "m", "in: bounds"]]);
    let transpose = "int x = X % n, y = X / n; if (X < n * m) out[x * m + y] = in[y * n + x];";
    proves(transpose, FLAT, &[["x * m", "x * (m - 1)", "out: races"]]);
    let vector =
        "int2 p = (int2)(X, Y), q = p + 1; if (q.x <= n && q.y <= m) out[p.y * n + p.x] = 0;";
    proves(vector, PLANE, &[["p + 1", "p.yx", "out: bounds"]]);
    let bytes = "if (X < n && Y < m) *(global int*)((global char*)out + Y * n * 4 + X * 4) = 0;";
    proves(bytes, PLANE, &[["X * 4", "X * 2", "out: races"]]);
}

#[test]
fn coordinates_in_vectors() {
    let head = "int2 p = (int2)(X, Y), size = (int2)(n, m);";
    let all = format!("{head} if (all(p < size)) out[p.y * n + p.x] = 0;");
    proves(&all, PLANE, &[["all", "any", "out: bounds"]]);
    let any = format!(
        "{head} p -= 3; if (any(p < 0 || p >= size)) return;
        int2 q = clamp(convert_int2(convert_long2(p) + 1), 0, size - 1);
        out[p.y * n + p.x] = in[q.y * n + q.x];"
    );
    let faults = [
        ["||", "&&", "out: bounds"],
        ["size - 1", "size", "in: bounds"],
    ];
    proves(&any, PLANE, &faults);
}

#[test]
fn several_constraints_together() {
    let partners = "int p = X ^ 128; if (p > X) { out[p] += out[X]; out[X] = 0; }";
    proves(partners, FULL, &[["p > X", "p != X", "out: races"]]);
    let triangle = "if (X < Y) { int t = out[Y * n + X]; out[Y * n + X] = out[X * n + Y];
        out[X * n + Y] = t; }";
    proves(triangle, SQUARE, &[["X < Y", "X < Y + 2", "out: races"]]);
    let chroma = "if (X < n && Y < m && X % 2 == 0 && Y % 2 == 0) {
        out[Y / 2 * n + X] = 1; out[Y / 2 * n + X + 1] = 2; }";
    proves(chroma, PLANE, &[["&& Y % 2 == 0", "", "out: races"]]);
    let diagonal = "int g = get_group_id(0), column = (g + get_group_id(1)) % 8;
        out[(16 * g + get_local_id(1)) * n + 16 * column + L] = 0;";
    proves(diagonal, SQUARE, &[["% 8", "% 7", "out: races"]]);
    let rotation = "if (X < n) out[wrapped(X + 7, n)] = 0;";
    proves(rotation, LINE, &[["7, n", "7, n - 1", "out: races"]]);
    let blocks = "int each = n / 16, start = get_group_id(0) * each;
        int stop = get_group_id(0) == 15 ? n : start + each;
        for (int i = start + L; i < stop; i += 64) out[i] = 0;";
    proves(blocks, FEW, &[["== 15", "== 0", "out: races"]]);
}

#[test]
fn loops_over_elements() {
    let stride = "for (int i = X; i < n; i += get_global_size(0)) out[i] += in[i];";
    proves(
        stride,
        FEW,
        &[["_global_size", "_local_size", "out: races"]],
    );
    let whole = "for (int i = X; i < 8 * n; i += 1024) { SYNC; out[X] += i; }";
    proves(whole, FULL, &[["8 * n", "8 * n - 1", "other"]]);
    let by_group = "for (size_t i = get_group_id(0) * get_local_size(0) + L; i < n;
        i += get_num_groups(0) * get_local_size(0)) out[i] = in[i];";
    proves(by_group, FEW, &[["+ L", "", "out: races"]]);
    let chunks = "int each = (n + 1023) / 1024, end = min((X + 1) * each, n);
        for (int i = X * each; i < end; i++) out[i] = in[i];";
    proves(chunks, FEW, &[["X + 1", "X + 2", "out: races"]]);
    let pointers = "if (X >= n) return; global int* to = out + X * m;
        for (global const int* from = in; from < in + m; from++) *to++ = *from;";
    proves(pointers, FLAT, &[["< in", "<= in", "out: bounds"]]);
}

#[test]
fn tiles() {
    let transpose = "local int tile[16][17]; int j = get_local_id(1);
        if (X < n && Y < m) tile[j][L] = in[Y * n + X];
        SYNC;
        int x = get_group_id(1) * 16 + L, y = get_group_id(0) * 16 + j;
        if (x < m && y < n) out[y * m + x] = tile[L][j];";
    let faults = [
        ["SYNC", "", "tile: races"],
        ["tile[L][j]", "tile[j][L]", "tile: unset"],
        ["tile[L][j]", "tile[L][j + 2]", "tile: bounds"],
    ];
    proves(transpose, PLANE, &faults);
    let bodies = "local int tile[64]; int sum = 0;
        for (int start = 0; start < n; start += 64) {
            if (start + L < n) tile[L] = in[start + L]; else tile[L] = 0;
            SYNC;
            for (int k = 0; k < 64; k++) sum += tile[k];
            SYNC; }
        if (X < n) out[X] = sum;";
    let faults = [
        ["SYNC; }", "}", "tile: races"],
        ["k < 64", "k <= 64", "tile: bounds"],
    ];
    proves(bodies, LINE, &faults);
    let product = "local int a[64][16]; int sums[4][4], j = get_local_id(1);
        for (int r = 0; r < 4; r++) for (int c = 0; c < 4; c++) sums[r][c] = 0;
        for (int t = 0; t < n; t += 16) {
            for (int i = j * 16 + L; i < 1024; i += 256)
                a[i / 16][i % 16] = in[(get_group_id(1) * 64 + i / 16) * n + t + i % 16];
            SYNC;
            for (int k = 0; k < 16; k++) for (int r = 0; r < 4; r++) for (int c = 0; c < 4; c++)
                sums[r][c] += a[4 * j + r][k];
            SYNC; }
        for (int r = 0; r < 4; r++) for (int c = 0; c < 4; c++)
            out[(4 * Y + r) * n + 4 * X + c] = sums[r][c];";
    let faults = [
        ["c < 4", "c < 3", "sums: unset"],
        ["i < 1024", "i < 1023", "a: unset"],
        ["4 * X", "3 * X", "out: races"],
    ];
    proves(product, SQUARE, &faults);
    let padded = "local int t[128][18]; int sum = 0, j = get_local_id(1);
        for (int round = 0; round < 1000; round++) {
            for (int r = 0; r < 8; r++) t[16 * r + j][L] = in[X];
            SYNC;
            for (int k = 0; k < 16; k++) for (int r = 0; r < 8; r++) sum += t[16 * r + j][k];
            SYNC; }
        out[Y * n + X] = sum;";
    proves(padded, SQUARE, &[["k < 16", "k < 17", "t: unset"]]);
}

#[test]
fn steps_between_barriers() {
    let reduction = "local int s[64]; s[L] = X < n ? in[X] : 0; SYNC;
        for (int d = get_local_size(0) / 2; d > 0; d >>= 1) { if (L < d) s[L] += s[L + d]; SYNC; }
        if (L == 0) out[get_group_id(0)] = s[0];";
    let faults = [
        ["SYNC; }", "}", "s: races"],
        ["L == 0", "L < 2", "out: races"],
        ["local int", "if (X >= n) return; local int", "s: races"],
    ];
    proves(reduction, LINE, &faults);
    let sort = "local int s[64]; s[L] = in[X]; SYNC;
        for (int k = 2; k <= 64; k <<= 1) for (int j = k >> 1; j > 0; j >>= 1) {
            int p = L ^ j;
            if (p > L && (s[L] > s[p]) == ((L & k) == 0)) { int t = s[L]; s[L] = s[p]; s[p] = t; }
            SYNC; }
        out[X] = s[L];";
    proves(sort, FULL, &[["p > L &&", "", "s: races"]]);
    let scan = "local int a[64], b[64]; local int *from = a, *to = b; from[L] = in[X]; SYNC;
        for (int d = 1; d < 64; d *= 2) {
            to[L] = L >= d ? from[L] + from[L - d] : from[L]; SYNC;
            local int* t = from; from = to; to = t; }
        out[X] = from[L];";
    proves(scan, FULL, &[["*to = b", "*to = a", "a: races"]]);
    let turns = "local int s[2][64]; s[0][L] = in[X]; SYNC;
        for (int t = 0; t < 100; t++) { s[(t + 1) & 1][L] = s[t & 1][(L + 1) % 64]; SYNC; }
        out[X] = s[0][L];";
    proves(
        turns,
        FULL,
        &[["(t + 1) & 1", "(t + 1) % 99 & 1", "s: races"]],
    );
}

#[test]
fn an_index_from_data_leaves_only_its_bounds() {
    let histogram = "local int bins[64]; bins[L] = 0; SYNC; atomic_inc(&bins[in[X] & 63]); SYNC;
        atomic_add(&out[L], bins[L]);";
    let faults = [
        [" & 63", "", "bins: bounds"],
        ["atomic_inc(&", "++(", "bins: races"],
    ];
    proves(histogram, FULL, &faults);
}

#[test]
fn private_variables() {
    let rounds = "uint w[16], h = 0; for (int i = 0; i < 16; i++) w[i] = in[X] + i;
        for (int r = 0; r < 4000; r++) h += w[r & 15] ^= w[(r + 9) & 15] + w[h >> 28];
        out[X] = h;";
    let faults = [
        ["i = 0", "i = 1", "w: unset"],
        ["h >> 28", "h >> 27", "w: bounds"],
    ];
    proves(rounds, FULL, &faults);
    let ring = "uint w[19], h = 0; int at = 0; for (int i = 0; i < 19; i++) w[i] = in[X];
        for (int r = 0; r < 100000; r++) { h += w[at]; if (++at == 19) at = 0; }
        out[X] = h;";
    proves(ring, FULL, &[["== 19", "== 19 && r < 90000", "w: bounds"]]);
    let scalar = "int v; switch (in[X]) { case 0: v = 1; break; default: v = 2; } out[X] = v;";
    proves(scalar, FULL, &[["default", "case 1", "other"]]);
}

#[test]
fn a_loop_that_may_not_end_keeps_its_watchdog() {
    let doubling = "int i = 1; while (i < n) i *= 2; out[X] = i;";
    proves(doubling, FULL, &[["i = 1", "i = 0", "other"]]);
    let timed = Settings {
        loop_timeout: Some(1.0),
        ..Settings::default()
    };
    assert_eq!(left(doubling, FULL, &timed), "other");
    assert_eq!(left("out[X] = 0;", FULL, &timed), "");
}

#[test]
fn a_constant_argument_that_may_race_with_a_write_is_a_gap() {
    let head = HEAD.replace("global const", "constant");
    let text = format!("{head} {{ if (X + m <= n) out[X] = in[X + m - 1]; }}");
    let kernel = Checked::new(&text, &Settings::default(), Disguise::default()).kernel;
    for (shape, roots, gaps) in [
        (LINE, [0, 0], 0),
        (TRIPLES, [0, 1], 0),
        (TRIPLES, [0, 0], 1),
    ] {
        let plan = kernel.plan(launch(shape, roots));
        assert_eq!(kernel.decode(&plan, &[]).gaps.len(), gaps, "{roots:?}");
    }
}
