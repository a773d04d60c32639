//! The interpreter's inner loop for NVIDIA, as inline PTX.
//!
//! NVIDIA's OpenCL compiler turns a `switch` into a tree of comparisons, and copies the accumulator
//! on the way down. This jumps through a table instead. It runs arithmetic on constants, columns
//! and held places, and leaves at any other instruction, for `score.cl` to run that.
//!
//! The cases must fit the 32 KiB instruction cache. With more, such as cases for pairs of
//! instructions or for columns in registers, an H100 runs at a third of the speed or less.

use super::batch::Shape;
use super::program::{
    ADD, COLUMN, CONSTANT, DIV, DIV_INTO, HELD_PLACE, LOAD, MUL, Machine, PUSH_HELD, SUB_FROM,
};

pub(super) const WIDTH: usize = 4;

/// A statement over the variables of `run` in `score.cl`.
pub(super) fn inner_loop(machine: Machine, shape: Shape) -> String {
    let writer = Writer {
        rows: shape.vectors * WIDTH,
        places: machine.places,
        vector_bytes: shape.group * WIDTH * size_of::<f32>(),
    };
    let mut cases = vec![None; machine.opcodes() as usize];
    let mut add = |opcode: u32, text: String| cases[opcode as usize] = Some(text);
    for source in [CONSTANT, COLUMN] {
        let (fetch, x) = writer.leaf(source);
        let load = fetch.clone() + &writer.each(|row| format!("mov.f32 %{row}, {};", x(row)));
        add(machine.opcode(LOAD, source), load.clone());
        for place in 0..machine.places {
            add(
                machine.opcode(PUSH_HELD + place, source),
                writer.push(place) + &load,
            );
        }
        for action in ADD..=DIV_INTO {
            let text = writer.arithmetic(action, &x);
            add(machine.opcode(action, source), fetch.clone() + &text);
        }
    }
    for place in 0..machine.places {
        for action in ADD..=DIV_INTO {
            let text = writer.arithmetic(action, |row| writer.held(place, row));
            add(machine.opcode(action, HELD_PLACE + place), text);
        }
    }
    writer.statement(&cases)
}

/// Each case ends with a jump of its own, which saves a branch.
const JUMP: &str = "mov.b32 opcode, next_opcode; mov.b32 operand, next_operand; \
    add.u64 code, code, 8; ld.global.nc.v2.u32 {next_opcode, next_operand}, [code]; \
    brx.idx.uni opcode, CASES;";

/// The statement's first operands are the accumulator's rows, and then each held place's.
struct Writer {
    rows: usize,
    places: u32,
    vector_bytes: usize,
}

impl Writer {
    fn each(&self, line: impl Fn(usize) -> String) -> String {
        (0..self.rows).map(line).collect()
    }

    fn held(&self, place: u32, row: usize) -> String {
        format!("%{}", (place as usize + 1) * self.rows + row)
    }

    fn push(&self, place: u32) -> String {
        self.each(|row| format!("mov.f32 {}, %{row};", self.held(place, row)))
    }

    /// What brings a leaf into registers, and each row's register.
    fn leaf(&self, source: u32) -> (String, impl Fn(usize) -> String + use<>) {
        let register = move |row: usize| format!("x{}", if source == COLUMN { row } else { 0 });
        if source == CONSTANT {
            return ("mov.b32 x0, operand;".to_owned(), register);
        }
        let stride = self.rows / WIDTH * self.vector_bytes;
        let mut text = format!("mad.wide.u32 at, operand, {stride}, inputs;");
        for vector in 0..self.rows / WIDTH {
            let lanes = [0, 1, 2, 3]
                .map(|lane| register(vector * WIDTH + lane))
                .join(", ");
            text += &format!(
                "ld.global.nc.v4.f32 {{{lanes}}}, [at + {}];",
                vector * self.vector_bytes
            );
        }
        (text, register)
    }

    /// An action on the accumulator and `x`.
    fn arithmetic(&self, action: u32, x: impl Fn(usize) -> String) -> String {
        self.each(|row| {
            let (a, b) = match action {
                SUB_FROM | DIV_INTO => (x(row), format!("%{row}")),
                _ => (format!("%{row}"), x(row)),
            };
            match action {
                ADD => format!("add.rn.ftz.f32 %{row}, {a}, {b};"),
                MUL => format!("mul.rn.ftz.f32 %{row}, {a}, {b};"),
                DIV | DIV_INTO => {
                    format!("rcp.approx.ftz.f32 r, {b}; mul.rn.ftz.f32 %{row}, {a}, r;")
                }
                _ => format!("sub.rn.ftz.f32 %{row}, {a}, {b};"),
            }
        })
    }

    fn statement(&self, cases: &[Option<String>]) -> String {
        let label = |(opcode, case): (usize, &Option<String>)| match case {
            Some(_) => format!("CASE{opcode}"),
            None => "OTHER".to_owned(),
        };
        let labels = Vec::from_iter(cases.iter().enumerate().map(label));
        let cases = (labels.iter().zip(cases))
            .filter_map(|(label, case)| Some(format!("{label}: {} {JUMP}", case.as_ref()?)));
        let arrays = (0..self.places).map(|place| format!("places[{place}]"));
        let floats = ["value".to_owned()].into_iter().chain(arrays).map(|array| {
            self.each(|row| format!("\"+f\"({array}[{}].s{}), ", row / WIDTH, row % WIDTH))
        });
        let [code, opcode, operand, next_opcode, next_operand, inputs] =
            [0, 1, 2, 3, 4, 5].map(|n| self.held(self.places, n));
        format!(
            "asm volatile(\"{{ .reg .f32 r, x<{rows}>; .reg .u64 at, code, inputs; \
             .reg .u32 opcode, operand, next_opcode, next_operand; \
             mov.u64 code, {code}; mov.u64 inputs, {inputs}; \
             mov.u32 next_opcode, {next_opcode}; mov.u32 next_operand, {next_operand}; \
             CASES: .branchtargets {labels}; {JUMP} {cases} OTHER: \
             mov.u64 {code}, code; mov.u32 {opcode}, opcode; mov.u32 {operand}, operand; \
             mov.u32 {next_opcode}, next_opcode; mov.u32 {next_operand}, next_operand; }}\" \
             : {floats} \"+l\"(code), \"=r\"(opcode), \"=r\"(operand), \"+r\"(next.x), \"+r\"(next.y) \
             : \"l\"(tile + INPUT(0) * VECTORS * GROUP))",
            rows = self.rows,
            labels = labels.join(", "),
            cases = String::from_iter(cases),
            floats = String::from_iter(floats),
        )
    }
}
