//! Trees as programs for an accumulator machine.
//!
//! An instruction does something to the accumulator with one operand: a constant, a column, or the
//! top of a stack. So a leaf costs no instruction of its own, unless its sibling is a leaf too. The
//! operand that needs more of the stack is worked out first, which keeps that shallow.

use clamber_algorithms::ProgramBuilder;
use clamber_runtime::vector::Uint2;

use crate::Operator;
use crate::formula::{MAX_NODES, Node, is_adjustable};

/// A tree needs twice as many leaves for each further stack slot (Sethi and Ullman's bound).
const STACK_DEPTH: u32 = MAX_NODES.ilog2() + 1;

/// The most constants of one tree that the device fits. With three more columns they fill whole
/// vectors.
const MAX_FITTED: usize = 29;

/// An instruction's first word has its opcode, this flag, and a constant's place in its tree. The
/// second is the constant or the column's number.
const OPCODE_MASK: u32 = 0xFF;
const IS_FITTED: u32 = 0x100;
const NODE_SHIFT: u32 = 16;

/// Numbers that the kernels know by the same names.
macro_rules! numbered {
    ($list:ident: $($name:ident = $value:expr),*) => {
        $(pub(super) const $name: u32 = $value;)*
        const $list: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

// An opcode is `action * sources + source`. Pushes put the accumulator away and load a leaf. The
// actions with a preposition take the accumulator as their second operand.
numbered!(ACTIONS: LOAD = 0, PUSH = 1, ADD = 2, SUB = 3, SUB_FROM = 4, MUL = 5, DIV = 6,
    DIV_INTO = 7, POW = 8, POW_OF = 9, PUSH_HELD = 10);
numbered!(SOURCES: CONSTANT = 0, COLUMN = 1, STACK = 2, HELD_PLACE = 3);
// These follow the last action's opcodes.
numbered!(FUNCTIONS: SIN = 0, COS = 1, EXP = 2, LOG = 3, SQRT = 4, SQUARE = 5, TANH = 6, ABS = 7,
    END = 8);

/// The instructions that a kernel knows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    /// How many of the stack's lowest places it holds in registers. Each is a source of its own.
    pub places: u32,
    /// Whether constants are marked for fitting. If not, the first word is just the opcode.
    pub fits: bool,
}

impl Machine {
    fn sources(self) -> u32 {
        HELD_PLACE + self.places
    }

    fn functions(self) -> u32 {
        PUSH_HELD + self.places
    }

    pub fn opcode(self, action: u32, source: u32) -> u32 {
        action * self.sources() + source
    }

    pub fn opcodes(self) -> u32 {
        self.opcode(self.functions(), END) + 1
    }

    pub fn define(self, builder: ProgramBuilder<'_>) -> ProgramBuilder<'_> {
        assert!(self.opcodes() <= OPCODE_MASK);
        let own = [
            ("SOURCES", self.sources()),
            ("FUNCTIONS", self.functions()),
            ("HELD_PLACES", self.places),
            ("STACK_DEPTH", STACK_DEPTH),
            ("MAX_FITTED", MAX_FITTED as u32),
            ("OPCODE_MASK", OPCODE_MASK),
            ("IS_FITTED", IS_FITTED),
        ];
        let calls = (0..self.places).map(|place| format!("F({place}, a, b) "));
        let numbers = [ACTIONS, SOURCES, FUNCTIONS, &own].into_iter().flatten();
        numbers
            .fold(builder, |builder, (name, value)| {
                builder.define(name, value)
            })
            .define("EACH_HELD_PLACE(F, a, b)", String::from_iter(calls))
    }
}

/// What is known of a subtree.
#[derive(Clone, Copy)]
struct Shape {
    size: u16,
    /// Places of the stack that it needs, with the accumulator. A leaf needs none.
    need: u16,
}

/// The programs of some trees, end to end.
pub(crate) struct Programs {
    machine: Machine,
    pub code: Vec<Uint2>,
    /// Where each begins.
    pub starts: Vec<u32>,
    /// The loss that each must get below to be of interest.
    pub thresholds: Vec<f32>,
    /// The highest number of a column that they read.
    pub last_column: u32,
    shapes: Vec<Shape>,
    fitted: usize,
}

impl Programs {
    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            code: Vec::new(),
            starts: Vec::new(),
            thresholds: Vec::new(),
            last_column: 0,
            shapes: Vec::new(),
            fitted: 0,
        }
    }

    pub fn clear(&mut self) {
        self.code.clear();
        self.starts.clear();
        self.thresholds.clear();
        self.last_column = 0;
    }

    pub fn push(&mut self, nodes: &[Node]) {
        self.push_with_threshold(nodes, f32::INFINITY);
    }

    pub fn push_with_threshold(&mut self, nodes: &[Node], threshold: f32) {
        self.shapes.clear();
        for (at, node) in nodes.iter().enumerate() {
            let shape = match node.arity() {
                0 => Shape { size: 1, need: 0 },
                1 => Shape {
                    size: self.shapes[at - 1].size + 1,
                    need: self.shapes[at - 1].need.max(1),
                },
                _ => {
                    let [a, b] = self.operands(at).map(|operand| self.shapes[operand]);
                    let least = u16::from(*node == Node::Apply(Operator::Pow));
                    let [a_need, b_need] = [a.need.max(least), b.need.max(least)];
                    Shape {
                        size: a.size + b.size + 1,
                        need: a_need.max(b_need).max(a_need.min(b_need) + 1),
                    }
                }
            };
            self.shapes.push(shape);
        }
        self.starts.push(self.code.len() as u32);
        self.thresholds.push(threshold);
        self.fitted = 0;
        self.compile(nodes, nodes.len() - 1, LOAD, 0);
        self.emit(self.machine.functions(), END, 0);
    }

    /// Copies a program's fitted constants to the tree that it came from.
    pub fn read_constants(&self, program: usize, nodes: &mut [Node]) {
        let end = self.starts.get(program + 1);
        let end = end.map_or(self.code.len(), |&end| end as usize);
        for word in &self.code[self.starts[program] as usize..end] {
            if word[0] & IS_FITTED != 0 {
                let value = f32::from_bits(word[1]).into();
                nodes[(word[0] >> NODE_SHIFT) as usize] = Node::Constant(value);
            }
        }
    }

    fn operands(&self, root: usize) -> [usize; 2] {
        [root - 1 - self.shapes[root - 1].size as usize, root - 1]
    }

    /// Leaves a subtree's value in the accumulator. Its first leaf comes in by `load`, and the held
    /// places from `free` on are its to use.
    fn compile(&mut self, nodes: &[Node], root: usize, load: u32, free: u32) {
        let Node::Apply(operator) = nodes[root] else {
            return self.emit_leaf(load, nodes, root);
        };
        let (forward, backward) = match action(operator) {
            Action::Binary(forward, backward) => (forward, backward),
            Action::Function(function) => {
                self.compile(nodes, root - 1, load, free);
                return self.emit(self.machine.functions(), function, 0);
            }
        };
        let [a, b] = self.operands(root);
        let (first, second, [with_leaf, with_stack]) =
            match self.shapes[a].need >= self.shapes[b].need {
                true => (a, b, [forward, backward]),
                false => (b, a, [backward, forward]),
            };
        self.compile(nodes, first, load, free);

        // A power's code is long, so it comes in few forms.
        let is_power = operator == Operator::Pow;
        let is_folded = match nodes[second] {
            Node::Constant(_) => with_leaf != POW_OF,
            Node::Variable { .. } => !is_power,
            Node::Apply(_) => false,
        };
        if is_folded {
            self.emit_leaf(with_leaf, nodes, second);
        } else if free < self.machine.places && !is_power {
            self.compile(nodes, second, PUSH_HELD + free, free + 1);
            self.emit(with_stack, HELD_PLACE + free, 0);
        } else {
            self.compile(nodes, second, PUSH, free);
            self.emit(with_stack, STACK, 0);
        }
    }

    fn emit_leaf(&mut self, action: u32, nodes: &[Node], leaf: usize) {
        match nodes[leaf] {
            Node::Variable { column } => {
                self.last_column = self.last_column.max(column);
                self.emit(action, COLUMN, column)
            }
            Node::Constant(value) => {
                let mut word = self.machine.opcode(action, CONSTANT);
                if self.machine.fits && self.fitted < MAX_FITTED && is_adjustable(nodes, leaf) {
                    self.fitted += 1;
                    word |= IS_FITTED | (leaf as u32) << NODE_SHIFT;
                }
                self.code.push([word, (value as f32).to_bits()].into());
            }
            Node::Apply(_) => unreachable!("not a leaf"),
        }
    }

    fn emit(&mut self, action: u32, source: u32, operand: u32) {
        let opcode = self.machine.opcode(action, source);
        self.code.push([opcode, operand].into());
    }
}

enum Action {
    /// With the accumulator as the first operand, and as the second.
    Binary(u32, u32),
    Function(u32),
}

fn action(operator: Operator) -> Action {
    use Action::{Binary, Function};
    match operator {
        Operator::Add => Binary(ADD, ADD),
        Operator::Sub => Binary(SUB, SUB_FROM),
        Operator::Mul => Binary(MUL, MUL),
        Operator::Div => Binary(DIV, DIV_INTO),
        Operator::Pow => Binary(POW, POW_OF),
        Operator::Sin => Function(SIN),
        Operator::Cos => Function(COS),
        Operator::Exp => Function(EXP),
        Operator::Log => Function(LOG),
        Operator::Sqrt => Function(SQRT),
        Operator::Square => Function(SQUARE),
        Operator::Tanh => Function(TANH),
        Operator::Abs => Function(ABS),
    }
}
