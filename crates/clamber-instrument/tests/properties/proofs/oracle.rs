//! Runs every work-item of a launch, one at a time, and notes all that goes wrong.

use super::language::code::{Code, Step};
use super::language::{Type, Word, pack};
use super::launch::Setting;
use super::memory::{Actor, Memory, Observed, Pointer, Purpose, Snapshot};

/// Launches that take more are cut short, as some mutants never end.
const STEPS: usize = 300_000;

/// How a launch ended. What was observed until then holds in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Finished,
    /// Only part of a group came to a barrier.
    Diverged,
    /// A loop came back to a state that it had been in.
    Endless,
    /// By a division by zero or the like.
    Undefined,
    TooLong,
}

pub struct Verdict {
    pub end: End,
    /// Whether a signed number overflowed, or `mul24` was given too much. The oracle wraps, as devices do.
    pub has_overflowed: bool,
    pub observed: Observed,
}

impl Verdict {
    pub fn is_correct(&self) -> bool {
        self.end == End::Finished && !self.has_overflowed && self.observed.faults.is_empty()
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Observed {
            faults, extents, ..
        } = &self.observed;
        let overflow = if self.has_overflowed {
            ", with an overflow"
        } else {
            ""
        };
        write!(
            formatter,
            "oracle: {:?}{overflow}; faults {faults:?}; extents {extents:?}",
            self.end
        )
    }
}

/// Which of a launch's possible executions to follow.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub is_reversed: bool,
    /// What a read gives where it is at fault.
    pub junk: i128,
}

struct WorkItem {
    actor: Actor,
    local_id: [u64; 3],
    next: usize,
    returns: Vec<usize>,
    stack: Vec<i128>,
    /// Of each loop, since it was entered.
    turns: Vec<u32>,
    /// An earlier state at the end of a turn: the step, the calls, and the memory.
    landmark: Option<(usize, Vec<usize>, Snapshot)>,
}

struct Machine<'a> {
    code: &'a Code,
    setting: &'a Setting,
    memory: Memory<'a>,
    group_id: [u64; 3],
    group_size: [u64; 3],
    steps: usize,
    has_overflowed: bool,
}

pub fn run(code: &Code, setting: &Setting, schedule: Schedule) -> Verdict {
    let mut machine = Machine {
        code,
        setting,
        memory: Memory::new(code, setting, schedule.junk),
        group_id: [0; 3],
        group_size: [0; 3],
        steps: 0,
        has_overflowed: false,
    };
    let mut groups = ids(setting.groups(), schedule).into_iter().enumerate();
    let end = groups.try_for_each(|(number, id)| machine.run_group(number, id, schedule));
    Verdict {
        end: end.err().unwrap_or(End::Finished),
        has_overflowed: machine.has_overflowed,
        observed: machine.memory.into_observed(),
    }
}

fn ids([width, height, depth]: [u64; 3], schedule: Schedule) -> Vec<[u64; 3]> {
    let id = |it: u64| [it % width, it / width % height, it / width / height];
    let mut ids = Vec::from_iter((0..width * height * depth).map(id));
    if schedule.is_reversed {
        ids.reverse();
    }
    ids
}

impl WorkItem {
    fn pop(&mut self) -> i128 {
        self.stack.pop().unwrap()
    }

    /// Work-items are at one barrier if they came by the same calls, in the same turn of each loop.
    fn position(&self, code: &Code) -> Vec<usize> {
        let mut position = [&self.returns[..], &[self.next]].concat();
        for (steps, turns) in code.loops.iter().zip(&self.turns) {
            if self
                .returns
                .iter()
                .chain([&self.next])
                .any(|it| steps.contains(it))
            {
                position.push(*turns as usize);
            }
        }
        position
    }
}

impl Machine<'_> {
    fn run_group(&mut self, group: usize, id: [u64; 3], schedule: Schedule) -> Result<(), End> {
        let Setting { global, local, .. } = self.setting;
        self.group_id = id;
        self.group_size = [0, 1, 2].map(|it| local[it].min(global[it] - id[it] * local[it]));
        let start = |(item, local_id)| WorkItem {
            actor: Actor {
                group,
                item,
                fences: [0; 2],
            },
            local_id,
            next: self.code.entry,
            returns: Vec::new(),
            stack: self.memory.arguments.clone(),
            turns: vec![0; self.code.loops.len()],
            landmark: None,
        };
        let mut items = Vec::from_iter(
            ids(self.group_size, schedule)
                .into_iter()
                .enumerate()
                .map(start),
        );
        self.memory.start_group(items.len());
        loop {
            let mut stops = Vec::new();
            for item in &mut items {
                let flags = self.run_item(item)?;
                stops.push(flags.map(|flags| (flags, item.position(self.code))));
            }
            stops.dedup();
            match stops[..] {
                [None] => return Ok(()),
                [Some(_)] => {}
                _ => return Err(End::Diverged),
            }
        }
    }

    /// Runs to a barrier and gives its flags, or to the end.
    fn run_item(&mut self, item: &mut WorkItem) -> Result<Option<i128>, End> {
        let code = self.code;
        loop {
            self.steps += 1;
            if self.steps > STEPS {
                return Err(End::TooLong);
            }
            item.next += 1;
            match code.steps[item.next - 1] {
                Step::Pop => _ = item.pop(),
                Step::Swap => {
                    let top = item.stack.len() - 1;
                    item.stack.swap(top - 1, top);
                }
                Step::Unset(variable) => self.memory.fill(item.actor, variable, None),
                Step::Clear(variable) => self.memory.fill(item.actor, variable, Some(0)),
                Step::Barrier => {
                    let flags = *item.stack.last().unwrap();
                    item.actor.fences[0] += flags as u32 & 1;
                    item.actor.fences[1] += (flags as u32 >> 1) & 1;
                    return Ok(Some(flags));
                }
                Step::Jump(label) => item.next = code.labels[label],
                Step::JumpIfZero(label) => {
                    if item.pop() == 0 {
                        item.next = code.labels[label];
                    }
                }
                Step::Switch(ref cases, rest) => {
                    let value = item.pop();
                    let case = cases.iter().find(|it| it.0 == value);
                    item.next = code.labels[case.map_or(rest, |it| it.1)];
                }
                Step::EnterLoop(number) => item.turns[number] = 0,
                Step::NextTurn(number) => self.next_turn(item, number)?,
                Step::Call(start) => item.returns.push(std::mem::replace(&mut item.next, start)),
                Step::Return => match item.returns.pop() {
                    Some(next) => item.next = next,
                    None => return Ok(None),
                },
                ref step => {
                    let value = self.evaluate(step, item).ok_or(End::Undefined)?;
                    item.stack.push(value);
                }
            }
        }
    }

    /// Looks for a cycle by Brent's method, once a loop has run for longer than most.
    fn next_turn(&self, item: &mut WorkItem, number: usize) -> Result<(), End> {
        item.turns[number] += 1;
        if item.turns[number] >= 64 {
            let state = Some((
                item.next,
                item.returns.clone(),
                self.memory.snapshot(item.actor),
            ));
            if state == item.landmark {
                return Err(End::Endless);
            } else if item.turns[number].is_power_of_two() {
                item.landmark = state;
            }
        }
        Ok(())
    }

    /// What a step leaves in place of its operands, or `None` if that is undefined.
    fn evaluate(&mut self, step: &Step, item: &mut WorkItem) -> Option<i128> {
        Some(match *step {
            Step::Push(value) => value,
            Step::Duplicate => *item.stack.last()?,
            Step::Address(variable) => Pointer::to(variable).into(),
            Step::Load(shape) => {
                (self.memory).load(item.actor, item.pop().into(), shape, Purpose::Read)
            }
            Step::LoadToUpdate(shape) => {
                (self.memory).load(item.actor, item.pop().into(), shape, Purpose::Update)
            }
            Step::Store(shape) => {
                let (value, pointer) = (item.pop(), item.pop().into());
                self.memory.store(item.actor, pointer, shape, value, false);
                value
            }
            Step::Atomic(operator, shape) => {
                let (operand, pointer) = (item.pop(), item.pop().into());
                let old = self
                    .memory
                    .load(item.actor, pointer, shape, Purpose::Atomic);
                let new = self.integers(operator, old, operand, shape.ty)?;
                self.memory.store(item.actor, pointer, shape, new, true);
                old
            }
            Step::Offset { bytes, length } => {
                let (count, mut pointer) = (item.pop(), Pointer::from(item.pop()));
                pointer.offset = pointer.offset.wrapping_add((count * bytes) as i64);
                pointer.has_strayed |= length.is_some_and(|it| !(0..it as i128).contains(&count));
                pointer.into()
            }
            Step::Release => Pointer {
                has_strayed: false,
                ..item.pop().into()
            }
            .into(),
            Step::Extract(offset, ty) => ty.wrap(item.pop() >> (8 * offset)),
            Step::Convert(from, to) => from.convert(item.pop(), to)?,
            Step::Pack(lane, lanes) => pack(lane, item.stack.drain(item.stack.len() - lanes..)),
            Step::ByLane(operator, lane, lanes) => {
                let (right, left) = (item.pop(), item.pop());
                let results = (0..lanes).map(|index| {
                    let [left, right] =
                        [left, right].map(|it| lane.wrap(it >> (8 * lane.bytes() * index)));
                    self.integers(operator, left, right, lane)
                });
                pack(lane, results.collect::<Option<Vec<_>>>()?)
            }
            Step::CountNegative(lane, lanes) => {
                let vector = item.pop();
                (1..=lanes)
                    .map(|it| vector >> (8 * lane.bytes() * it - 1) & 1)
                    .sum()
            }
            Step::Binary(operator, [left, right, ty]) => {
                let (right, left) = (
                    right.convert(item.pop(), ty)?,
                    left.convert(item.pop(), ty)?,
                );
                match ty {
                    Type::Float => floats(operator, left, right),
                    _ => self.integers(operator, left, right, ty)?,
                }
            }
            Step::Distance(bytes) => {
                let [right, left] = [item.pop(), item.pop()].map(Pointer::from);
                let distance = i128::from(left.offset) - i128::from(right.offset);
                (left.region == right.region).then_some(distance / bytes)?
            }
            Step::WorkItem(function) => self.work_item(function, item.pop() as usize, item).into(),
            _ => return None,
        })
    }

    fn work_item(&self, function: Word, axis: usize, item: &WorkItem) -> u64 {
        if axis > 2 {
            return u64::from(function.ends_with("_size") || function == "get_num_groups");
        }
        let Setting {
            offset,
            global,
            local,
            ..
        } = self.setting;
        match function {
            "get_global_id" => {
                offset[axis] + self.group_id[axis] * local[axis] + item.local_id[axis]
            }
            "get_local_id" => item.local_id[axis],
            "get_group_id" => self.group_id[axis],
            "get_global_size" => global[axis],
            "get_local_size" => self.group_size[axis],
            "get_num_groups" => self.setting.groups()[axis],
            "get_global_offset" => offset[axis],
            _ => unreachable!("{function}"),
        }
    }

    fn integers(&mut self, operator: Word, left: i128, right: i128, ty: Type) -> Option<i128> {
        let bits = 8 * ty.bytes() as u32;
        let least = if ty.is_signed() { -1 << (bits - 1) } else { 0 };
        let most = least + (1 << bits) - 1;
        let exact = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left.wrapping_mul(right),
            "/" | "%" if right == 0 || left / right > most => return None,
            "/" => left / right,
            "%" => left % right,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            // OpenCL C takes the count modulo the width.
            "<<" => left << (right as u32 % bits),
            ">>" => left >> (right as u32 % bits),
            "min" => left.min(right),
            "max" => left.max(right),
            "abs_diff" => ty.wrap((left - right).abs()),
            "add_sat" => (left + right).clamp(least, most),
            "sub_sat" => (left - right).clamp(least, most),
            "hadd" => (left + right) >> 1,
            "mul24" => {
                let [short_left, short_right] = [left, right].map(|it| ty.wrap(it << 8) >> 8);
                self.has_overflowed |= (short_left, short_right) != (left, right);
                short_left * short_right
            }
            _ => compare(operator, left, right),
        };
        self.has_overflowed |= ty.is_signed() && ty.wrap(exact) != exact;
        Some(ty.wrap(exact))
    }
}

fn floats(operator: Word, left: i128, right: i128) -> i128 {
    let [left, right] = [left, right].map(|it| f32::from_bits(it as u32));
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        _ => return compare(operator, left, right),
    };
    result.to_bits().into()
}

fn compare<T: PartialOrd>(operator: Word, left: T, right: T) -> i128 {
    i128::from(match operator {
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        "==" => left == right,
        "!=" => left != right,
        _ => unreachable!("{operator}"),
    })
}
