//! Kernels near the edge of correctness: those of `idioms/`, joined and mutated.

use std::sync::LazyLock;

use fastrand::Rng;

use super::language::code::Code;
use super::language::{self, Form, Function, INT, INTEGERS, Node, Space, Type, Word};
use crate::pick;

static IDIOMS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    language::functions(concat!(
        include_str!("idioms/helpers.cl"),
        include_str!("idioms/indices.cl"),
        include_str!("idioms/pairs.cl"),
        include_str!("idioms/vectors.cl"),
        include_str!("idioms/loops.cl"),
        include_str!("idioms/groups.cl"),
        include_str!("idioms/private.cl"),
        include_str!("idioms/edges.cl"),
    ))
});

/// Operators, functions and members that can stand in for each other.
const FAMILIES: [&str; 15] = [
    "< <= > >= == !=",
    "< <=",
    "> >=",
    "+ -",
    "+ - * / % & | ^ << >>",
    "&& ||",
    "++ --",
    "all any",
    "min max add_sat sub_sat hadd mul24",
    "get_global_id get_local_id get_group_id",
    "get_global_size get_local_size get_num_groups get_global_offset",
    "vload2 vload3 vload4",
    "x y z w",
    "key tag",
    "CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE",
];

const BARRIERS: [&str; 3] = [
    "barrier(CLK_LOCAL_MEM_FENCE);",
    "barrier(CLK_GLOBAL_MEM_FENCE);",
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
];

pub struct Specimen {
    /// The kernel is the last.
    pub functions: Vec<Function>,
    pub code: Code,
}

impl Specimen {
    fn new(functions: Vec<Function>) -> Option<Self> {
        let code = language::compile(&functions)?;
        Some(Self { functions, code })
    }

    /// With the helpers that the kernel needs.
    fn of(kernel: Function) -> Option<Self> {
        let mut functions = vec![kernel];
        for helper in IDIOMS.iter().rev() {
            let mut nodes = functions.iter().flat_map(|it| it.body.all());
            if nodes.any(|it| it.form == Form::Call(helper.name)) {
                functions.insert(0, helper.clone());
            }
        }
        Self::new(functions)
    }

    /// Each idiom as it is written.
    pub fn idioms() -> impl Iterator<Item = Self> {
        let kernels = IDIOMS.iter().filter(|it| it.is_kernel);
        kernels.map(|it| Self::of(it.clone()).unwrap_or_else(|| panic!("{} is not valid", it.name)))
    }

    pub fn random(rng: &mut Rng) -> Self {
        let kernels = Vec::from_iter(IDIOMS.iter().filter(|it| it.is_kernel));
        let first = pick(rng, &kernels);
        let joined = (rng.u8(..6) == 0).then(|| {
            let second = pick(rng, &kernels);
            Self::of(join(rng, first, second))
        });
        let mut specimen = (joined.flatten().or_else(|| Self::of(first.clone()))).unwrap();
        for _ in 0..pick(rng, &[1, 1, 1, 1, 2, 2, 3, 5]) {
            specimen = std::iter::repeat_with(|| specimen.mutated(rng))
                .flatten()
                .next()
                .unwrap();
        }
        specimen
    }

    /// That of the idiom that it began as.
    pub fn name(&self) -> Word {
        self.functions.last().unwrap().name
    }

    /// `None` if the change that it tried did not fit.
    fn mutated(&self, rng: &mut Rng) -> Option<Self> {
        let mut functions = self.functions.clone();
        let function = rng.choice(&mut functions)?;
        let declared = function
            .body
            .all()
            .into_iter()
            .filter_map(|it| match it.form {
                Form::Declare(_, _, name) => Some(name),
                _ => None,
            });
        let names = declared
            .chain(function.parameters.iter().map(|it| it.1))
            .collect();
        let mut mutator = Mutator { rng, names };
        if mutator.rng.u8(..24) == 0 {
            let parameter = mutator.rng.choice(&mut function.parameters)?;
            parameter.0 = mutator.retyped(parameter.0)?;
        } else {
            let mut index = mutator.rng.usize(..function.body.all().len());
            let node = nth(&mut function.body, &mut index)?;
            *node = mutator.mutated(node.clone()).filter(|it| it != node)?;
        }
        Self::new(functions)
    }
}

fn nth<'a>(node: &'a mut Node, index: &mut usize) -> Option<&'a mut Node> {
    if *index == 0 {
        return Some(node);
    }
    *index -= 1;
    node.parts.iter_mut().find_map(|it| nth(it, index))
}

/// One kernel's work after the other's. Parameters and local arrays of one name are shared.
fn join(rng: &mut Rng, first: &Function, second: &Function) -> Function {
    let mut joined = first.clone();
    let is_new = |it: &&(Type, Word)| first.parameters.iter().all(|known| known.1 != it.1);
    joined
        .parameters
        .extend(second.parameters.iter().filter(is_new));
    let is_local = |it: &Node| matches!(it.form, Form::Declare(Space::Local, ..));
    let [(mut parts, before), (more, after)]: [(Vec<_>, Vec<_>); 2] =
        [first, second].map(|it| it.body.parts.iter().cloned().partition(is_local));
    parts.extend(more.into_iter().filter(|it| !first.body.parts.contains(it)));
    let block = |parts| Node {
        form: Form::Block,
        parts,
    };
    parts.push(block(before));
    parts.extend(
        rng.bool()
            .then(|| language::statement(pick(rng, &BARRIERS))),
    );
    parts.push(block(after));
    joined.body = block(parts);
    joined
}

struct Mutator<'a> {
    rng: &'a mut Rng,
    /// Those of the function. Whether one is in scope and of a fit type is for the compiler to say.
    names: Vec<Word>,
}

impl Mutator<'_> {
    fn relative(&mut self, word: Word) -> Option<Word> {
        let families = FAMILIES.iter().map(|it| Vec::from_iter(it.split(' ')));
        let family = self
            .rng
            .choice(Vec::from_iter(families.filter(|it| it.contains(&word))))?;
        self.rng.choice(family)
    }

    fn integer_type(&mut self) -> Type {
        pick(self.rng, &INTEGERS).1
    }

    fn retyped(&mut self, ty: Type) -> Option<Type> {
        Some(match ty {
            Type::Integer { .. } => self.integer_type(),
            Type::Vector(&INT, lanes) => {
                Type::Vector(pick(self.rng, &INTEGERS[..6]).1.kept(), lanes)
            }
            Type::Array(element, length) => match self.rng.u8(..3) {
                0 => Type::Array(self.retyped(*element)?.kept(), length),
                _ => Type::Array(element, pick(self.rng, &[length.max(2) - 1, length + 1])),
            },
            Type::Pointer {
                space,
                is_const,
                to,
            } => Type::Pointer {
                space,
                is_const,
                to: self.retyped(*to)?.kept(),
            },
            _ => return None,
        })
    }

    fn name(&mut self) -> Node {
        Form::Name(pick(self.rng, &self.names)).of([])
    }

    fn expression(&mut self, depth: u32) -> Node {
        match self.rng.u8(..if depth == 0 { 8 } else { 14 }) {
            0..=2 => Node::int(pick(
                self.rng,
                &[0, 1, 1, 2, 2, 3, 4, 6, 7, 8, 11, 128, 65536],
            )),
            3..=6 => self.name(),
            7 => {
                let function = pick(
                    self.rng,
                    &["get_global_id", "get_local_id", "get_local_size"],
                );
                let call = Form::Call(self.relative(function).unwrap()).of([Node::int(0)]);
                Form::Cast(INT).of([call])
            }
            _ => {
                let inner = self.expression(depth - 1);
                self.around(inner, depth - 1)
            }
        }
    }

    /// An expression with `inner` in it.
    fn around(&mut self, inner: Node, depth: u32) -> Node {
        let other = self.expression(depth);
        let operator = self.relative("+").unwrap();
        match self.rng.u8(..12) {
            0..=2 => Form::Binary(pick(self.rng, &["+", "-"])).of([inner, Node::int(1)]),
            3..=5 => Form::Binary(self.relative("*").unwrap()).of([inner, other]),
            6 => Form::Binary(operator).of([other, inner]),
            7 | 8 => Form::Cast(self.integer_type()).of([inner]),
            9 => Form::Call(pick(self.rng, &["min", "max"])).of([inner, other]),
            10 => Form::Choice.of([self.condition(), inner, other]),
            _ => match self.rng.u8(..6) {
                0 => Form::Call("abs").of([inner]),
                1 => Form::Postfix(pick(self.rng, &["++", "--"])).of([inner]),
                2 => Form::Binary(pick(self.rng, &["&&", "||"])).of([inner, self.condition()]),
                _ => Form::Prefix(pick(self.rng, &["-", "~", "!"])).of([inner]),
            },
        }
    }

    fn condition(&mut self) -> Node {
        let operator = pick(self.rng, &["<", "<=", ">", ">=", "==", "!=", "&"]);
        let left = if self.rng.u8(..4) == 0 {
            self.element()
        } else {
            self.name()
        };
        Form::Binary(operator).of([left, self.expression(0)])
    }

    fn element(&mut self) -> Node {
        Form::Index.of([self.name(), self.expression(1)])
    }

    fn statement(&mut self) -> Node {
        let assign = |operator, target, value| {
            Form::Evaluate.of([Form::Assign(operator).of([target, value])])
        };
        let statement = match self.rng.u8(..9) {
            0 => return language::statement(pick(self.rng, &BARRIERS)),
            1 | 2 => assign(
                pick(self.rng, &["", "+", "-", "*", ">>"]),
                self.name(),
                self.expression(1),
            ),
            3 | 4 => assign("", self.element(), self.expression(0)),
            5 => assign("+", self.element(), self.element()),
            _ => {
                let jump = pick(self.rng, &["return;", "break;", "continue;", "goto end;"]);
                return self.guarded(language::statement(jump));
            }
        };
        if self.rng.bool() {
            self.guarded(statement)
        } else {
            statement
        }
    }

    fn guarded(&mut self, statement: Node) -> Node {
        Form::If.of([self.condition(), Form::Block.of([statement])])
    }

    fn mutated(&mut self, mut node: Node) -> Option<Node> {
        if node.is_expression() {
            match self.rng.u8(..10) {
                0..=2 => return Some(self.around(node, 0)),
                3 => return Some(self.expression(2)),
                // Only operators: a call's or a subscript's operand is seldom a value of its sort.
                4 if matches!(node.form, Form::Binary(_) | Form::Choice | Form::Cast(_)) => {
                    return self.rng.choice(node.parts);
                }
                _ => {}
            }
        }
        node.form = match node.form {
            Form::Number(value, ty) if ty.is_integer() => match self.rng.u8(..5) {
                0 => Form::Number(value, pick(self.rng, &INTEGERS[4..]).1),
                _ => Form::Number(pick(self.rng, &[value + 1, value - 1, 2 * value, 0]), ty),
            },
            Form::Name(name) => self
                .relative(name)
                .map_or_else(|| self.name().form, Form::Name),
            Form::Prefix(operator) => Form::Prefix(self.relative(operator)?),
            Form::Postfix(operator) => Form::Postfix(self.relative(operator)?),
            Form::Binary(operator) => Form::Binary(self.relative(operator)?),
            Form::Assign(operator) => Form::Assign(self.relative(operator).unwrap_or("+")),
            Form::Call(name) => Form::Call(self.relative(name)?),
            Form::Member(name) => Form::Member(self.relative(name)?),
            Form::Cast(ty) => Form::Cast(self.retyped(ty)?),
            Form::Declare(..) if self.rng.u8(..4) == 0 => return Some(node.form.of([])),
            Form::Declare(space, ty, name) => Form::Declare(space, self.retyped(ty)?, name),
            Form::Break => Form::Continue,
            Form::Continue => Form::Break,
            Form::If => return Some(node.parts.swap_remove(1)),
            Form::While | Form::Do => {
                node.parts.reverse();
                if node.form == Form::Do {
                    Form::While
                } else {
                    Form::Do
                }
            }
            Form::Evaluate => {
                let is_barrier = node.parts[0].form == Form::Call("barrier");
                return is_barrier.then(|| language::statement(pick(self.rng, &BARRIERS)));
            }
            Form::Block => return self.rearranged(node),
            _ => return None,
        };
        Some(node)
    }

    fn rearranged(&mut self, mut block: Node) -> Option<Node> {
        let parts = &mut block.parts;
        let (at, to) = (
            self.rng.choice(0..parts.len())?,
            self.rng.usize(..parts.len()),
        );
        match self.rng.u8(..10) {
            0 | 1 => _ = parts.remove(at),
            2 => parts.insert(to, parts[at].clone()),
            3 => parts.swap(at, to),
            4 => parts[at] = self.guarded(parts[at].clone()),
            5 => {
                let mut repeated = language::statement("for (int turn = 0; turn < 2; turn++) {}");
                repeated.parts[3].parts = parts.split_off(at);
                parts.push(repeated);
            }
            _ => parts.insert(at + usize::from(self.rng.bool()), self.statement()),
        }
        Some(block)
    }
}
