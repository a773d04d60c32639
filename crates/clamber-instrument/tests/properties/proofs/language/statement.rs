//! Compiles functions and statements. It refuses whatever clang would, so it also sifts mutants.

use std::collections::HashMap;

use super::code::{Code, Label, Shape, Step, Variable};
use super::{Form, Function, Node, Space, Type, Word};

/// `None` if the functions are not valid OpenCL C.
pub fn compile(functions: &[Function]) -> Option<Code> {
    let mut compiler = Compiler::default();
    for function in functions {
        compiler.code.entry = compiler.code.steps.len();
        compiler.function(function)?;
        (compiler.helpers).insert(function.name, (compiler.code.entry, function));
    }
    let is_placed = |label: &usize| *label != UNPLACED;
    (compiler.code.labels.iter().all(is_placed)).then_some(compiler.code)
}

const UNPLACED: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Compiler<'a> {
    pub code: Code,
    /// Where each starts.
    pub helpers: HashMap<Word, (usize, &'a Function)>,
    pub scopes: Vec<HashMap<Word, usize>>,
    function: Option<&'a Function>,
    named_labels: HashMap<Word, Label>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    /// Those of each `switch` that is open.
    cases: Vec<HashMap<Option<i128>, Label>>,
}

pub(super) fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<'a> Compiler<'a> {
    pub fn emit(&mut self, steps: impl IntoIterator<Item = Step>) {
        self.code.steps.extend(steps);
    }

    pub fn label(&mut self) -> Label {
        self.code.labels.push(UNPLACED);
        self.code.labels.len() - 1
    }

    pub fn place(&mut self, label: Label) {
        self.code.labels[label] = self.code.steps.len();
    }

    fn named_label(&mut self, name: Word) -> Label {
        if !self.named_labels.contains_key(name) {
            let label = self.label();
            self.named_labels.insert(name, label);
        }
        self.named_labels[name]
    }

    fn declare(&mut self, space: Space, ty: Type, name: Word) -> Option<usize> {
        let variable = self.code.variables.len();
        self.code.variables.push(Variable { name, space, ty });
        require(self.scopes.last_mut()?.insert(name, variable).is_none())?;
        Some(variable)
    }

    fn function(&mut self, function: &'a Function) -> Option<()> {
        (self.function, self.scopes) = (Some(function), vec![HashMap::new()]);
        self.named_labels.clear();
        for &(ty, name) in function.parameters.iter().rev() {
            let variable = self.declare(Space::Private, ty, name)?;
            self.emit([
                Step::Address(variable),
                Step::Swap,
                Step::Store(Shape::of(ty)),
                Step::Pop,
            ]);
        }
        (function.body.parts.iter()).try_for_each(|it| self.statement(it))?;
        match function.result {
            Type::Void => self.emit([Step::Push(0), Step::Return]),
            _ => self.emit([Step::Undefined]),
        }
        Some(())
    }

    fn statement(&mut self, node: &Node) -> Option<()> {
        let parts = &node.parts[..];
        match node.form {
            Form::Block => {
                self.scopes.push(HashMap::new());
                parts.iter().try_for_each(|it| self.statement(it))?;
                self.scopes.pop();
            }
            Form::Declare(Space::Local, ty, name) => {
                require(self.function?.is_kernel && self.scopes.len() == 1 && parts.is_empty())?;
                self.declare(Space::Local, ty, name)?;
            }
            Form::Declare(space, ty, name) => {
                let variable = self.declare(space, ty, name)?;
                // The checker finds `int2 v = v` apart from its claims about `v`.
                let reads_itself = node.all().iter().any(|it| it.form == Form::Name(name));
                require(
                    !reads_itself || !matches!(ty, Type::Vector(..) | Type::Item | Type::Array(..)),
                )?;
                self.emit([Step::Unset(variable)]);
                (parts.iter()).try_for_each(|it| self.initialize(variable, ty, it))?;
            }
            Form::Evaluate => self.discard(&parts[0])?,
            Form::If => {
                let (otherwise, end) = (self.label(), self.label());
                self.test(&parts[0], otherwise)?;
                self.statement(&parts[1])?;
                self.emit([Step::Jump(end)]);
                self.place(otherwise);
                parts[2..].iter().try_for_each(|it| self.statement(it))?;
                self.place(end);
            }
            Form::For => {
                self.scopes.push(HashMap::new());
                self.statement(&parts[0])?;
                self.repeat(Some(&parts[1]), &parts[3], Some(&parts[2]), None)?;
                self.scopes.pop();
            }
            Form::While => self.repeat(Some(&parts[0]), &parts[1], None, None)?,
            Form::Do => self.repeat(None, &parts[0], None, Some(&parts[1]))?,
            Form::Switch => self.switch(&parts[0], &parts[1])?,
            Form::Case(value) => {
                let label = self.label();
                self.place(label);
                require(self.cases.last_mut()?.insert(value, label).is_none())?;
            }
            Form::Label(name) => {
                let label = self.named_label(name);
                require(self.code.labels[label] == UNPLACED)?;
                self.place(label);
            }
            Form::Goto(name) => {
                let label = self.named_label(name);
                self.emit([Step::Jump(label)]);
            }
            Form::Break => self.emit([Step::Jump(*self.breaks.last()?)]),
            Form::Continue => self.emit([Step::Jump(*self.continues.last()?)]),
            Form::Return => {
                match (self.function?.result, parts[0].form) {
                    (Type::Void, Form::Nothing) => self.emit([Step::Push(0)]),
                    (result, _) => self.value_as(&parts[0], result)?,
                }
                self.emit([Step::Return]);
            }
            _ => return None,
        }
        Some(())
    }

    fn initialize(&mut self, variable: usize, ty: Type, value: &Node) -> Option<()> {
        let (element, values) = match (ty, value.form) {
            (Type::Array(element, length), Form::List) if value.parts.len() <= length => {
                self.emit([Step::Clear(variable)]);
                (*element, &value.parts[..])
            }
            _ => (ty, std::slice::from_ref(value)),
        };
        for (index, value) in (0..).zip(values) {
            let (bytes, length) = (element.bytes() as i128, None);
            self.emit([
                Step::Address(variable),
                Step::Push(index),
                Step::Offset { bytes, length },
            ]);
            self.value_as(value, element)?;
            self.emit([Step::Store(Shape::of(element)), Step::Pop]);
        }
        Some(())
    }

    fn repeat(
        &mut self,
        before: Option<&Node>,
        body: &Node,
        step: Option<&Node>,
        after: Option<&Node>,
    ) -> Option<()> {
        let (number, start) = (self.code.loops.len(), self.code.steps.len());
        let [top, next, end] = [(); 3].map(|()| self.label());
        self.code.loops.push(0..0);
        self.emit([Step::EnterLoop(number)]);
        self.place(top);
        let mut before = before.into_iter().filter(|it| it.form != Form::Nothing);
        before.try_for_each(|it| self.test(it, end))?;
        self.breaks.push(end);
        self.continues.push(next);
        self.statement(body)?;
        self.breaks.pop();
        self.continues.pop();
        self.place(next);
        step.into_iter().try_for_each(|it| self.discard(it))?;
        after.into_iter().try_for_each(|it| self.test(it, end))?;
        self.emit([Step::NextTurn(number), Step::Jump(top)]);
        self.place(end);
        self.code.loops[number] = start..self.code.steps.len();
        Some(())
    }

    fn switch(&mut self, value: &Node, body: &Node) -> Option<()> {
        require(self.value(value)?.is_integer())?;
        let (choice, end) = (self.code.steps.len(), self.label());
        self.emit([Step::Undefined]);
        self.breaks.push(end);
        self.cases.push(HashMap::new());
        self.statement(body)?;
        self.breaks.pop();
        self.place(end);
        let cases = self.cases.pop()?;
        let numbered = cases
            .iter()
            .filter_map(|(value, label)| Some(((*value)?, *label)));
        let rest = cases.get(&None).copied().unwrap_or(end);
        self.code.steps[choice] = Step::Switch(numbered.collect(), rest);
        Some(())
    }

    fn discard(&mut self, node: &Node) -> Option<()> {
        if node.form != Form::Nothing {
            self.value(node)?;
            self.emit([Step::Pop]);
        }
        Some(())
    }

    /// Goes to `otherwise` unless `condition` holds.
    pub fn test(&mut self, condition: &Node, otherwise: Label) -> Option<()> {
        require(self.value(condition)?.is_integer())?;
        self.emit([Step::JumpIfZero(otherwise)]);
        Some(())
    }
}
