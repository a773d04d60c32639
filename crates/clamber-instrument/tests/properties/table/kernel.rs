//! Kernels that do as a table says. Each sort of access has a line of its own.

use std::fmt::Write;

/// How many steps a work-item can take between two barriers.
pub const TURNS: usize = 3;

/// The size of each local or private array. The widest elements do not divide it.
pub const ARRAY_BYTES: usize = 44;

/// Every byte of those arrays, if the table asks for them to be filled.
pub const FILLER: u8 = 0x11;

pub const LOCAL_FENCE: u32 = 1;
pub const GLOBAL_FENCE: u32 = 2;
/// Beside those: the barrier is only a sub-group's.
pub const OF_SUB_GROUP: u32 = 4;

/// The size of all but a group's last sub-group.
pub const SUB_GROUP: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// A global argument.
    First,
    /// Another, which may overlap it.
    Second,
    /// A local argument.
    Given,
    /// A local array.
    Declared,
    /// A private array.
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Read,
    Write,
    /// `^=`.
    Update,
    /// `atomic_xor`, whose order does not matter.
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub target: Target,
    pub verb: Verb,
    /// 1, 2, 4 or 8; or 12 for `vload3` and `vstore3`, from any word.
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Barrier {
    None,
    Fixed(u32),
    /// Its flags come from the table.
    Chosen,
    /// A sub-group barrier, whose flags come from the table.
    OfSubGroup,
}

/// Sub-groups for any device, as far as a kernel needs them whose control flow is the same
/// throughout a group, and which only votes and broadcasts unanimously.
pub fn sub_group_functions() -> String {
    let definitions = [
        (
            "get_sub_group_local_id()",
            format!("((uint)get_local_id(0) % {SUB_GROUP})"),
        ),
        ("get_sub_group_size()", format!("{SUB_GROUP}u")),
        (
            "sub_group_barrier(flags)",
            "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)".into(),
        ),
        ("sub_group_all(x)", "(x)".into()),
        ("sub_group_broadcast(x, lane)", "(x)".into()),
        ("sub_group_reduce_add(x)", "(x)".into()),
    ];
    let define = |(head, body): (&str, String)| {
        let (name, _) = head.split_once('(').unwrap();
        format!("#undef {name}\n#define {head} {body}\n")
    };
    definitions.map(define).concat()
}

/// The accesses on offer, and the barrier after them.
pub struct Phase {
    pub accesses: Vec<Access>,
    pub barrier: Barrier,
}

/// The phases are repeated in a loop if there are several rounds.
pub struct Design {
    pub phases: Vec<Phase>,
    pub rounds: usize,
}

impl Target {
    pub fn is_global(self) -> bool {
        matches!(self, Self::First | Self::Second)
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Given | Self::Declared)
    }

    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::First => ("global", "first"),
            Self::Second => ("global", "second"),
            Self::Given => ("local", "given"),
            Self::Declared => ("local", "declared"),
            Self::Own => ("private", "own"),
        }
    }
}

impl Access {
    /// Every valid combination.
    pub fn all(targets: &[Target], widths: &[usize]) -> Vec<Self> {
        let mut all = Vec::new();
        for &target in targets {
            for verb in [Verb::Read, Verb::Write, Verb::Update, Verb::Atomic] {
                let is_valid = |&&bytes: &&usize| match verb {
                    Verb::Atomic => bytes == 4 && target != Target::Own,
                    Verb::Update => bytes != 12,
                    _ => true,
                };
                all.extend(widths.iter().filter(is_valid).map(|&bytes| Self {
                    target,
                    verb,
                    bytes,
                }));
            }
        }
        all
    }

    /// The bytes from one index to the next.
    pub fn stride(self) -> usize {
        if self.bytes == 12 { 4 } else { self.bytes }
    }

    fn statement(self) -> String {
        let (space, name) = self.target.spelling();
        let pointer = match self.stride() {
            1 => format!("(({space} uchar *){name})"),
            2 => format!("(({space} ushort *){name})"),
            4 => name.into(),
            _ => format!("(({space} ulong *){name})"),
        };
        match (self.verb, self.bytes) {
            (Verb::Read, 12) => format!("sum += add_lanes(vload3(0, {name} + at))"),
            (Verb::Write, 12) => format!("vstore3((uint3)((uint)value), 0, {name} + at)"),
            (Verb::Read, 8) => format!("sum += add_lanes((uint3)(as_uint2({pointer}[at]), 0))"),
            (Verb::Read, _) => format!("sum += {pointer}[at]"),
            (Verb::Write, _) => format!("{pointer}[at] = value"),
            (Verb::Update, _) => format!("{pointer}[at] ^= value"),
            (Verb::Atomic, _) => format!("atomic_xor({name} + at, (uint)value)"),
        }
    }
}

/// NVIDIA aligns a local argument only to its type, so `room` has the widest that is accessed.
const HEAD: &str = "\
uint add_lanes(uint3 v) { return v.x + v.y + v.z; }
#define ID(d) (get_global_id(d) - get_global_offset(d))
#define FLAGS(f) ((f & 1 ? CLK_LOCAL_MEM_FENCE : 0) | (f & 2 ? CLK_GLOBAL_MEM_FENCE : 0))
kernel void run(global const int4 *steps, global const uint *fences, global uint *sums,
                global uint *first, global uint *second, local ulong *room) {
  local uint *const given = (local uint *)room;
  local uint declared[WORDS] __attribute__((aligned(8)));
  uint own[WORDS] __attribute__((aligned(8))), sum = 0;
  const size_t me = ID(0) + get_global_size(0) * (ID(1) + get_global_size(1) * ID(2));
  const bool leads = !(get_local_id(0) | get_local_id(1) | get_local_id(2));
  const bool fills = *fences++;
  steps += me * STEPS;
";

impl Design {
    /// How many stretches between barriers a work-item goes through.
    pub fn intervals(&self) -> usize {
        self.phases.len() * self.rounds
    }

    pub fn phase(&self, interval: usize) -> &Phase {
        &self.phases[interval % self.phases.len()]
    }

    pub fn has_sub_groups(&self) -> bool {
        (self.phases.iter()).any(|it| it.barrier == Barrier::OfSubGroup)
    }

    pub fn uses(&self, test: impl Fn(Target) -> bool) -> bool {
        let mut accesses = self.phases.iter().flat_map(|it| &it.accesses);
        accesses.any(|it| test(it.target))
    }

    /// The source, and the line of each access of each phase. Arrays that were filled are added to
    /// the sum at the end, so that any damage to them shows.
    pub fn source(&self) -> (String, Vec<Vec<u32>>) {
        let (words, steps) = (ARRAY_BYTES / 4, self.intervals() * TURNS);
        let mut text = format!("#define WORDS {words}\n#define STEPS {steps}\n{HEAD}");
        let (has_local, has_own) = (
            self.uses(Target::is_local),
            self.uses(|it| it == Target::Own),
        );
        let (each, filler) = (
            "for (int i = 0; i < WORDS; i++)",
            u32::from_le_bytes([FILLER; 4]),
        );
        let fence = "  barrier(CLK_LOCAL_MEM_FENCE);";
        if has_own {
            _ = writeln!(text, "  if (fills) {each} own[i] = {filler};");
        }
        if has_local {
            _ = writeln!(
                text,
                "  if (fills && leads) {each} given[i] = declared[i] = {filler};\n{fence}"
            );
        }
        if self.rounds > 1 {
            _ = writeln!(
                text,
                "  for (int round = 0; round < {}; round++)",
                self.rounds
            );
        }
        text += "  {\n";
        let lines = self.phases.iter().map(|it| it.write(&mut text)).collect();
        text += "  }\n";
        if has_own {
            _ = writeln!(text, "  if (fills) {each} sum += own[i];");
        }
        if has_local {
            _ = writeln!(
                text,
                "{fence}\n  if (fills) {each} sum += given[i] + declared[i];"
            );
        }
        (text + "  sums[me] = sum;\n}\n", lines)
    }
}

impl Phase {
    fn write(&self, text: &mut String) -> Vec<u32> {
        _ = writeln!(
            text,
            "    for (int turn = 0; turn < {TURNS}; turn++) {{\n      \
             const int4 step = *steps++;\n      \
             const int at = step.y;\n      \
             const ulong value = upsample((uint)step.z, (uint)step.z);\n      \
             switch (step.x) {{"
        );
        let mut lines = Vec::new();
        for (case, access) in self.accesses.iter().enumerate() {
            _ = writeln!(text, "      case {case}: {}; break;", access.statement());
            lines.push(text.lines().count() as u32);
        }
        let barrier = match self.barrier {
            Barrier::None => String::new(),
            Barrier::Fixed(flags) => format!("barrier(FLAGS({flags}));"),
            Barrier::Chosen => "barrier(FLAGS(*fences));".into(),
            Barrier::OfSubGroup => "sub_group_barrier(FLAGS(*fences));".into(),
        };
        _ = writeln!(text, "      }}\n    }}\n    {barrier}\n    fences++;");
        lines
    }
}
