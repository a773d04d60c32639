//! Private vectors and arrays that are written and read a number at a time, under branches, loops
//! and switches. The oracle runs each work-item's path.

use std::collections::BTreeSet;

use clamber_report::{Kind, Settings};
use fastrand::Rng;

use crate::host::{Allocation, Checked, Disguise, line};
use crate::seeded;

const VARIABLES: usize = 16;

/// Conditions test one of so many bits of the work-item's id.
const BITS: u32 = 3;

enum Statement {
    Write(usize),
    Read(usize),
    If(u32, Vec<Self>, Vec<Self>),
    /// It runs twice if the bit is set, and else not at all.
    Loop(u32, Vec<Self>),
    /// A `do` loop of one iteration, which is left at once if the bit is set.
    Once(u32, Vec<Self>),
    /// The first block falls through to the second, at which those with the bit start.
    Switch(u32, Vec<Self>, Vec<Self>),
    /// A write after `&&`.
    WriteIf(u32, usize),
}

fn block(rng: &mut Rng, depth: u32) -> Vec<Statement> {
    let count = rng.usize(1..4);
    let statement = |_| {
        let (bit, part) = (1 << rng.u32(..BITS), rng.usize(..2));
        match rng.u8(..if depth == 0 { 4 } else { 10 }) {
            0..3 => Statement::Write(part),
            3 => Statement::Read(part),
            4 | 5 => Statement::If(bit, block(rng, depth - 1), block(rng, depth - 1)),
            6 => Statement::Loop(bit, block(rng, depth - 1)),
            7 => Statement::Once(bit, block(rng, depth - 1)),
            8 => Statement::Switch(bit, block(rng, depth - 1), block(rng, depth - 1)),
            _ => Statement::WriteIf(bit, part),
        }
    };
    (0..count).map(statement).collect()
}

fn text(block: &[Statement], parts: &[String; 2]) -> String {
    let text = |block| text(block, parts);
    let statement = |statement| match statement {
        &Statement::Write(part) => format!("{} = id;\n", parts[part]),
        &Statement::Read(part) => format!("sum += {};\n", parts[part]),
        Statement::If(bit, one, other) => {
            format!(
                "if (id & {bit}) {{ {} }} else {{ {} }}",
                text(one),
                text(other)
            )
        }
        Statement::Loop(bit, body) => {
            format!(
                "for (int i = id & {bit} ? 0 : 2; i < 2; i++) {{ {} }}",
                text(body)
            )
        }
        Statement::Once(bit, body) => {
            format!("do {{ if (id & {bit}) break; {} }} while (0);", text(body))
        }
        Statement::Switch(bit, one, other) => {
            format!(
                "switch (id & {bit}) {{ case 0: {} default: {} }}",
                text(one),
                text(other)
            )
        }
        &Statement::WriteIf(bit, part) => format!("sum += id & {bit} && ({} = 1);\n", parts[part]),
    };
    block.iter().map(statement).collect()
}

/// Whether a work-item reads only what it has written.
fn is_sound(block: &[Statement], id: u32, set: &mut [bool; 2]) -> bool {
    block.iter().all(|statement| match statement {
        &Statement::Write(part) => {
            set[part] = true;
            true
        }
        &Statement::WriteIf(bit, part) => {
            set[part] |= id & bit != 0;
            true
        }
        &Statement::Read(part) => set[part],
        Statement::If(bit, one, other) => {
            is_sound(if id & bit != 0 { one } else { other }, id, set)
        }
        Statement::Loop(bit, body) => id & bit == 0 || is_sound(body, id, set),
        Statement::Once(bit, body) => id & bit != 0 || is_sound(body, id, set),
        Statement::Switch(bit, one, other) => {
            (id & bit != 0 || is_sound(one, id, set)) && is_sound(other, id, set)
        }
    })
}

#[test]
fn just_the_variables_that_some_path_reads_unset_are_reported() {
    let (mut faulty, mut all) = (0, 0);
    for (seed, mut rng) in seeded(0..4) {
        let (mut body, mut expected) = (String::new(), BTreeSet::new());
        for name in (0..VARIABLES).map(|it| format!("v{it}_")) {
            let (declaration, parts) = match rng.u8(..3) {
                0 => (format!("int4 {name}"), [".x", ".hi.y"]),
                1 => (format!("int {name}[2][2]"), ["[0][1]", "[1][0]"]),
                _ => (format!("int2 {name}[2]"), ["[1].x", "[0].y"]),
            };
            let mut block = block(&mut rng, 2);
            block.push(Statement::Read(0));
            let parts = parts.map(|it| format!("{name}{it}"));
            body += &format!("{declaration};\n{}", text(&block, &parts));
            if !(0..1 << BITS).all(|id| is_sound(&block, id, &mut [false; 2])) {
                expected.insert(name);
            }
        }
        let source = format!(
            "kernel void run(global int *out) {{\nint id = get_global_id(0), sum = 0;\n{body}\
             out[id] = sum;\n}}"
        );
        let mut checked = Checked::new(&source, &Settings::default(), Disguise::default());
        let out = Allocation::of_words(&[0; 1 << BITS]);
        let findings = checked.run(&[out.whole()], &line(1, 1 << BITS));
        assert!(findings.iter().all(|it| it.kind == Kind::UninitializedRead));
        let names = (0..VARIABLES).map(|it| format!("v{it}_"));
        let found = names.filter(|name| findings.iter().any(|it| it.message.contains(name)));
        assert_eq!(
            BTreeSet::from_iter(found),
            expected,
            "seed {seed}:\n{source}"
        );
        (faulty, all) = (faulty + expected.len(), all + VARIABLES);
    }
    assert!(0 < faulty && faulty < all);
}
