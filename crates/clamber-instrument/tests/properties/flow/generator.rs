//! Random kernels with tangled control flow and no fault.
//!
//! Each work-item has two numbers. `u` is the same throughout a group, and steers whatever leads to
//! a barrier. `x` is the work-item's own.

use fastrand::Rng;

use crate::pick;

pub const GROUP_SIZE: usize = 4;

/// With `ALONE`, a work-item works out for itself what the others would have told it, and needs no
/// barrier. `path` then sums up the barriers that it would have come to. `ORACLE` adds a test that
/// never holds, which keeps PoCL 7 from putting barriers of its own in loops and miscompiling them.
const HEAD: &str = "\
uint mix_in(uint a, uint b) { a = (a ^ b) * 0x9E3779B1u + 1; return a ^ a >> 15; }
#define ME get_local_id(0)
#define SIZE get_local_size(0)
#define NEXT ((ME + 1) % SIZE)
#define OWN notes[get_global_id(0)]
#ifdef ALONE
#define MEET(n) path = mix_in(path, n)
#define TRADE(n) x += mix_in(u, NEXT), MEET(n)
#define REDUCE(n, ...) for (uint k = 0; k < SIZE; k++) x += mix_in(u, k); MEET(n)
#else
#define MEET(n) barrier(CLK_LOCAL_MEM_FENCE)
#define TRADE(n) tile[ME] = mix_in(u, ME); MEET(n); x += tile[NEXT]; MEET(n)
#define REDUCE(n, ...) { local uint *t = tile + n * SIZE; __VA_ARGS__ }
#endif
";

/// Ways to add up `t` in its first element.
const REDUCTIONS: [&str; 4] = [
    "MEET(0); for (int s = SIZE / 2; s > 0; s /= 2) { if (ME < s) t[ME] += t[ME + s]; MEET(0); }",
    "for (uint s = 1; s < SIZE; s *= 2) { MEET(0); if (ME % (2 * s) == 0) t[ME] += t[ME + s]; } MEET(0);",
    "MEET(0); int s = SIZE; while (s > 1) { s /= 2; if (ME < s) t[ME] = t[ME] + t[ME + s]; MEET(0); }",
    "MEET(0); if (ME == 0) for (uint k = 1; k < SIZE; k++) t[0] += t[k]; MEET(0);",
];

/// How many statements of the kernel may lead to barriers. PoCL's compile time for the kernel as it
/// is written doubles with each.
const MEETINGS: usize = 3;

const HELPERS: usize = 2;

pub struct Sample {
    /// The kernel `run(us, xs, paths, notes)`, which updates the last three.
    pub source: String,
    /// Whether each work-item reads its own `u`, so that the source does not show that they agree.
    pub hides_agreement: bool,
}

/// What surrounds a statement.
#[derive(Clone, Default)]
struct Scope {
    /// Whether the whole group is here together.
    is_together: bool,
    /// Whether it may run more than once.
    repeats: bool,
    depth: usize,
    /// The jumps that take no work-item past a barrier without the others.
    jumps: Vec<String>,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    numbers: usize,
    /// How many more statements may lead to barriers.
    meetings: usize,
    /// How many helpers may be called.
    helpers: usize,
    /// How many parts of the tile are taken.
    tiles: usize,
    /// The statements that end the present function.
    leave: &'static str,
}

impl Scope {
    fn deeper(&self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self.clone()
        }
    }

    fn with(mut self, jump: &str) -> Self {
        self.jumps.push(jump.into());
        self
    }

    /// Inside a statement in which the work-items go their own ways.
    fn apart(&self) -> Self {
        Self {
            depth: self.depth + 1,
            ..Self::default()
        }
    }

    /// The number that conditions may look at, and that statements may change.
    fn subject(&self) -> &'static str {
        if self.is_together { "u" } else { "x" }
    }
}

impl Generator<'_> {
    fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    fn value(&mut self, scope: &Scope, below: u32) -> String {
        format!("({} >> {}) % {below}", scope.subject(), self.rng.u8(..24))
    }

    /// A value that steers a statement, which a helper may give.
    fn steering(&mut self, scope: &Scope, below: u32) -> String {
        if scope.is_together && self.meetings > 0 && self.helpers > 0 && self.rng.u8(..8) == 0 {
            self.meetings -= 1;
            return format!("{} % {below}", self.call());
        }
        self.value(scope, below)
    }

    fn call(&mut self) -> String {
        let helper = self.rng.usize(..self.helpers);
        format!("helper{helper}(u, &x, &path, tile, notes)")
    }

    fn block(&mut self, scope: &Scope) -> String {
        let count = self.rng.usize(1..3) + usize::from(scope.depth < 2);
        let mut statements: String = (0..count).map(|_| self.statement(scope) + "\n").collect();
        if scope.is_together && self.rng.u8(..3) == 0 {
            statements += &self.lead(scope);
        }
        format!("{{\n{statements}}}")
    }

    fn statement(&mut self, scope: &Scope) -> String {
        let inner = scope.deeper();
        let choice = match scope.depth {
            0 => self.rng.u8(2..12),
            1 | 2 => self.rng.u8(..16),
            _ => 0,
        };
        match choice {
            2 | 3 => format!("if ({}) {}", self.steering(scope, 3), self.block(&inner)),
            4 => {
                let (condition, then) = (self.steering(scope, 2), self.block(&inner));
                let chain = format!("if ({})", self.value(scope, 2));
                let chain = pick(self.rng, &["", &chain]).to_owned();
                format!(
                    "if ({condition}) {then} else {chain} {}",
                    self.block(&inner)
                )
            }
            5 | 6 => self.looping(scope),
            7 => self.switch(scope),
            8 => {
                let label = format!("past{}", self.number());
                let inner = inner.with(&format!("goto {label};"));
                format!("{}\n{label}:;", self.block(&inner))
            }
            9 => self.block(&scope.apart()),
            _ => self.simple(scope),
        }
    }

    fn simple(&mut self, scope: &Scope) -> String {
        let (number, subject) = (self.number(), scope.subject());
        let change = format!("{subject} = mix_in({subject}, {number});");
        match self.rng.u8(..10) {
            0..2 if !scope.jumps.is_empty() => {
                let (condition, jump) = (self.value(scope, 3), pick(self.rng, &scope.jumps));
                format!("{change} if ({condition} == 0) {jump}")
            }
            2..7 if scope.is_together && self.meetings > 0 => self.meeting(scope),
            7 => format!("{change} OWN += x;"),
            8 => format!(
                "{{ uint a[2]; a[x & 1] = x; a[~x & 1] = {number}; x += a[0] * 3 + a[1]; }}"
            ),
            _ => format!("{change} x += u;"),
        }
    }

    /// What one work-item, or a few, do for their group. Were all to do it, the notes would show.
    fn lead(&mut self, scope: &Scope) -> String {
        let leader = pick(
            self.rng,
            &["ME == 0", "ME == 0", "ME == SIZE - 1", "ME < 2"],
        );
        // After the kernel's last barrier, the others are free to leave.
        let is_free = self.meetings == 0 && !scope.repeats;
        let work = match self.rng.u8(..4) {
            0 => "OWN += x;".into(),
            1 => format!("OWN += x; {}", self.block(&scope.apart().deeper())),
            _ => "OWN += x; if (x & 4) OWN ^= (uint)sqrt((float)(x & 0x40)); else x += OWN;".into(),
        };
        match is_free && self.rng.bool() {
            true => format!("if (!({leader})) {{ {} }} {work}\n", self.leave),
            false => format!("if ({leader}) {{ {work} }}\n"),
        }
    }

    fn meeting(&mut self, scope: &Scope) -> String {
        self.meetings -= 1;
        let (number, condition) = (self.number(), self.value(scope, 2));
        match self.rng.u8(..if self.helpers > 0 { 11 } else { 6 }) {
            0 => format!("TRADE({number});"),
            1 => format!("MEET({number});"),
            2..6 => self.reduction(scope),
            6 => format!("u += {};", self.call()),
            7 => format!("u += {condition} && {};", self.call()),
            8 => format!("u += {condition} ? 7 : {};", self.call()),
            _ => format!("const uint r{number} = {}; u += r{number};", self.call()),
        }
    }

    fn reduction(&mut self, scope: &Scope) -> String {
        self.tiles += 1;
        // If it runs again, a barrier must keep the next turn's stores from this one's reads.
        let (before, after) = match scope.repeats {
            true => pick(self.rng, &[("MEET(0);", ""), ("", "MEET(0);")]),
            false => ("", ""),
        };
        let (tile, sum) = (self.tiles, pick(self.rng, &REDUCTIONS));
        let steps = format!("{before} t[ME] = mix_in(u, ME); {sum} x += t[0]; {after}");
        format!("REDUCE({tile}, {steps});")
    }

    fn looping(&mut self, scope: &Scope) -> String {
        let (i, turns) = (format!("i{}", self.number()), self.value(scope, 4));
        let inner = Scope {
            repeats: true,
            ..scope.deeper()
        };
        let body = self.block(&inner.with("break;").with("continue;"));
        match self.rng.u8(..5) {
            0 => format!("for (uint {i} = 0; {i} < {turns}; {i}++) {body}"),
            1 => format!("{{ uint {i} = {turns}; while ({i}--) {body} }}"),
            2 => format!("{{ uint {i} = 0; do {body} while (++{i} < {turns}); }}"),
            3 => format!("for (uint {i} = 0; {i} < 2; {i}++) {body}"),
            _ => format!("for (uint {i} = 0;;) {{ if ({i}++ >= {turns}) break; {body} }}"),
        }
    }

    fn switch(&mut self, scope: &Scope) -> String {
        let mut text = format!("switch ({}) {{\n", self.steering(scope, 4));
        let mut labels = ["case 0", "case 1: case 2", "default"];
        self.rng.shuffle(&mut labels);
        for label in &labels[self.rng.usize(..2)..] {
            let body = self.block(&scope.deeper().deeper().with("break;"));
            text += &format!("{label}: {body} {}\n", pick(self.rng, &["break;", ""]));
        }
        text + "}"
    }

    /// A function's statements, which end with `leave` on every path and use up `meetings`.
    fn body(&mut self, is_kernel: bool, meetings: usize, leave: &'static str) -> String {
        let scope = Scope {
            is_together: true,
            repeats: !is_kernel,
            depth: if is_kernel { 0 } else { 2 },
            jumps: vec![format!("{{ {leave} }}")],
        };
        let tiles = self.tiles;
        loop {
            (self.meetings, self.leave, self.tiles) = (meetings, leave, tiles);
            let block = self.block(&scope);
            if self.meetings == 0 {
                let last = self.block(&scope.apart().deeper().with(&scope.jumps[0]));
                return format!("{block}\n{}\n{leave}", pick(self.rng, &["", &last]));
            }
        }
    }
}

pub fn sample(rng: &mut Rng) -> Sample {
    let (hides_agreement, meetings) = (rng.bool(), rng.usize(1..=MEETINGS));
    let mut generator = Generator {
        rng,
        numbers: 0,
        meetings: 0,
        helpers: 0,
        tiles: 0,
        leave: "",
    };
    let mut source = HEAD.to_owned();
    for helper in 0..HELPERS {
        let body = generator.body(false, 1, "*own = x, *way = path; return u;");
        source += &format!(
            "uint helper{helper}(uint u, uint *own, uint *way, local uint *tile, global uint *notes) {{\n\
             uint x = *own, path = *way;\n{body}\n}}\n"
        );
        generator.helpers += 1;
    }
    let body = generator.body(true, meetings, "xs[id] = x ^ u, paths[id] = path; return;");
    let (tile, first) = (
        GROUP_SIZE * (generator.tiles + 1),
        if hides_agreement {
            "id"
        } else {
            "get_group_id(0) * SIZE"
        },
    );
    source += &format!(
        "kernel void run(global const uint *us, global uint *xs, global uint *paths, global uint *notes) {{\n\
         local uint tile[{tile}];\n\
         const size_t id = get_global_id(0);\n\
         #ifdef ORACLE\nif (ME & get_num_groups(0) >> 30) return;\n#endif\n\
         uint u = us[{first}], x = xs[id], path = 0;\n{body}\n}}\n"
    );
    Sample {
        source,
        hides_agreement,
    }
}
