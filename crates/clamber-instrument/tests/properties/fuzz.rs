//! Mutated kernels through clang, the syntax tree, the analysis and the findings' places.

use clamber_instrument::{Clang, Error, Source, lint};
use clamber_report::Settings;

const KERNELS: [&str; 2] = [
    "#define AT(p, i) (p)[(i) + 1]
typedef struct { int a[4]; union { float4 f; long l; } u; } Pair;
enum { N = 4 };
constant int table[N][2] = { { 1, 2 } };
int pick(global Pair* p, int i) { return i > 2 ? p->a[i] : table[i][1]; }
kernel void first(global Pair* pairs, global int* out, local float* tile) {
    int id = get_global_id(0);
    int (*rows)[2] = 0;
    for (int i = 0; i < N; i++) {
        if (id < i) continue;
        tile[i] = pairs[id].u.f.x;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    /* é */ AT(out, 0) += pick(pairs, id) / 0;
}
",
    "#line 20 \"made.cl\"
kernel void second(volatile global int* lock, global float* out) {
    local int flag;
    int id = get_local_id(0);
again:
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    switch (id) {
    case 1: goto again;
    case 2: return;
    default: break;
    }
    do { vstore2((float2)(1, 2), 0, out); } while (flag);
    out[0]++;
    atomic_xchg(lock, 0);
}
",
];

#[test]
fn fuzzed_kernels_are_refused_or_linted_at_lines_of_their_own() {
    let clang = Clang::find().unwrap();
    clamber_fuzz::fuzz_text(&KERNELS, 40, |text| {
        let source = Source {
            name: "mine.cl".into(),
            text: text.into(),
            ..Source::default()
        };
        let outcome = match lint(&clang, &source, &Settings::default()) {
            Err(Error::Bug) => panic!("a step panicked"),
            outcome => outcome.map_err(|error| error.to_string())?,
        };
        let places = outcome.findings.iter().flat_map(|it| &it.locations);
        for place in places.filter(|it| it.file == "mine.cl" && !text.contains("#line")) {
            let lines = text.replace("\r\n", "\n");
            let line = lines.split(['\n', '\r']).nth(place.line as usize - 1);
            assert!(line.unwrap().ends_with(&place.source));
        }
        Ok(String::from_iter(
            outcome.findings.iter().map(|it| &it.kind.name()[..4]),
        ))
    });
}
