//! Runs a skeleton once for all work-items together, by abstract interpretation.
//!
//! Ids are symbols, and each value is an affine form in them. Both sides of a branch are taken, one
//! after the other, and their states are joined at the label where they meet.

mod accesses;
mod arithmetic;
mod local;
mod loops;
mod state;

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use typed_index_collections::{TiVec, ti_vec};

use super::affine::{Affine, Interval};
use super::path::Path;
use super::skeleton::{Instruction, Integer, Operand, Operation, Query, Test};
use super::symbols::{Origin, Symbols};
use super::{Problem, Proof};
use crate::ids::{MarkId, RegionId, SlotId, SymbolId, ValueId};
use crate::{Argument, Space};
pub(super) use accesses::GlobalUse;
use accesses::NEAR;
use state::{State, Value};

/// Lanes are followed one by one in groups of up to this size.
const MAX_LANES: u64 = 8192;

/// The range of the global id, or else of the group's id, in each dimension. The local ids follow.
pub(super) type Ids = [Interval; 6];

/// Bytes of buffers, by region and by whether they are written.
pub(super) type Hulls = BTreeMap<(RegionId, bool), Interval>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unrolling {
    /// Each loop is passed once, knowing nothing of what it changes.
    Never,
    /// While that shows more than a summary would.
    AsNeeded,
    /// Wherever the number of iterations is known.
    Always,
}

#[derive(Clone, Copy)]
pub(super) struct Strategy {
    pub ids: Ids,
    pub unrolling: Unrolling,
    /// Whether only global memory matters.
    pub is_global_only: bool,
}

/// Why a run has no result.
enum Stop {
    /// It assumed something of a loop that is false, and must start again without that.
    Retry,
    Failure(Failure),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Failure {
    TooLong,
    /// Only part of a group may make a call that the checks would then leave out.
    Diverges,
}

/// What a run must not assume, since an earlier one was wrong to.
#[derive(Default)]
pub(super) struct Lessons {
    /// The variables that do not move by the same step in each iteration of a loop.
    irregular: HashSet<(MarkId, SlotId)>,
    /// Those that do not stay within the range of their first values.
    unconfined: HashSet<(MarkId, SlotId)>,
    /// The loops whose number of iterations has no known bound.
    unbounded: HashSet<MarkId>,
    /// Whether a loop with a watchdog may go on for ever. Any such loop can then be cut short.
    may_be_stopped: bool,
}

/// What a run has shown.
pub(super) struct Run {
    pub symbols: Symbols,
    /// The forms of the [`Ids`].
    pub ids: [Affine; 6],
    /// Races on global memory and extents are not in it yet.
    pub proof: Proof,
    pub global_uses: Vec<GlobalUse>,
    /// [`State::reached`] at the end.
    pub reached: Hulls,
    /// Whether a branch depended on the group, and whether a loop was not unrolled.
    pub depends_on_group: bool,
    pub has_summaries: bool,
}

struct Machine<'a> {
    problem: &'a Problem<'a>,
    strategy: Strategy,
    lessons: &'a mut Lessons,
    budget: u64,
    run: Run,
    values: TiVec<ValueId, Value>,
    saved: TiVec<MarkId, Option<Rc<Path>>>,
    /// The states that have jumped to labels that are still ahead.
    waiting: Vec<(MarkId, State)>,
    /// Where the granules of each region start in [`State::set`], if they are there.
    cells: TiVec<RegionId, Option<usize>>,
    /// Set while a loop's number of iterations is estimated. Nothing is proved meanwhile.
    is_estimating: bool,
    /// While estimating, a counter that is taken not to pass a value that it is compared with.
    meets_bound: Option<SymbolId>,
}

/// Takes the steps that it uses from `budget`.
pub(super) fn run(problem: &Problem, strategy: Strategy, budget: &mut u64) -> Result<Run, Failure> {
    let mut lessons = Lessons::default();
    loop {
        let (mut machine, start) = Machine::new(problem, strategy, &mut lessons, *budget);
        let ended = machine.block(&problem.skeleton.code, start);
        if let Ok(Some(end)) = &ended {
            machine.find_local_races(end);
            machine.run.reached = Hulls::clone(&end.reached);
        }
        let Machine { mut run, .. } = machine;
        *budget = budget.saturating_sub(run.symbols.steps());
        run.proof.loops_end &= !lessons.may_be_stopped;
        match ended {
            Ok(_) => return Ok(run),
            Err(Stop::Retry) => {}
            Err(Stop::Failure(failure)) => return Err(failure),
        }
    }
}

impl<'a> Machine<'a> {
    fn new(
        problem: &'a Problem<'a>,
        strategy: Strategy,
        lessons: &'a mut Lessons,
        budget: u64,
    ) -> (Self, State) {
        let Problem {
            regions,
            skeleton,
            group,
            ..
        } = *problem;
        let sides = group.unwrap_or([1; 3]);
        let size = sides.into_iter().fold(1, u64::saturating_mul);
        let has_lanes = problem.has_local_memory() && group.is_some() && size <= MAX_LANES;
        let mut symbols = Symbols::default();
        symbols.lanes = usize::from(has_lanes && !strategy.is_global_only) * size as usize;
        let ids = std::array::from_fn(|index| {
            let table = (index.checked_sub(3).filter(|_| symbols.lanes > 0)).map(|dimension| {
                let below: u64 = sides[..dimension].iter().product();
                Rc::from_iter((0..size).map(|it| (it / below % sides[dimension]) as i64))
            });
            symbols.add(strategy.ids[index], Origin::Id, table)
        });
        let mut count = skeleton.flags;
        let cells = TiVec::from_iter(regions.iter().map(|region| {
            let is_followed = region.has_map || (region.space == Space::Local && has_lanes);
            let granules = problem.launch.bytes(region).div_ceil(region.granule);
            let is_followed = is_followed && !strategy.is_global_only;
            is_followed.then(|| {
                count += granules as usize;
                count - granules as usize
            })
        }));
        symbols.charge((skeleton.values + skeleton.marks + regions.len() + count / 64) / 8);
        let start = State {
            path: Rc::new(Path::new(symbols.lanes)),
            slots: Rc::new(ti_vec![Value::Unknown; skeleton.slots]),
            set: Rc::new(FixedBitSet::with_capacity(count)),
            interlude: Default::default(),
            reached: Rc::default(),
        };
        let machine = Self {
            problem,
            strategy,
            lessons,
            budget,
            run: Run {
                symbols,
                ids,
                proof: Proof::assumed(problem),
                global_uses: Vec::new(),
                reached: Hulls::new(),
                depends_on_group: false,
                has_summaries: false,
            },
            values: ti_vec![Value::Unknown; skeleton.values],
            saved: ti_vec![None; skeleton.marks],
            waiting: Vec::new(),
            cells,
            is_estimating: false,
            meets_bound: None,
        };
        (machine, start)
    }

    /// Gives the state at the end, unless no path leads there.
    fn block(&mut self, code: &[Instruction], start: State) -> Result<Option<State>, Stop> {
        let mut state = Some(start);
        for (index, instruction) in code.iter().enumerate() {
            if let Instruction::Label(label) = instruction
                && let Some(arrived) = self.take_waiting(*label)
            {
                state = Some(match state {
                    Some(state) => state.join(&mut self.run.symbols, arrived),
                    None => arrived,
                });
            }
            // Code that no path reaches is passed quickly.
            (self.run.symbols).charge(usize::from(state.is_some() || index % 16 == 0));
            if self.run.symbols.steps() > self.budget {
                return Err(Stop::Failure(Failure::TooLong));
            }
            if let Some(current) = state {
                state = self.step(instruction, current)?;
            }
        }
        Ok(state)
    }

    fn take_waiting(&mut self, label: MarkId) -> Option<State> {
        self.run.symbols.charge_lanes(self.waiting.len());
        let index = self.waiting.iter().rposition(|it| it.0 == label)?;
        Some(self.waiting.swap_remove(index).1)
    }

    fn jump(&mut self, label: MarkId, mut state: State) {
        if let Some(earlier) = self.take_waiting(label) {
            state = earlier.join(&mut self.run.symbols, state);
        }
        self.waiting.push((label, state));
    }

    fn step(&mut self, instruction: &Instruction, mut state: State) -> Result<Option<State>, Stop> {
        let symbols = &self.run.symbols;
        match *instruction {
            Instruction::Let(value, ref operation) => {
                self.values[value] = self.compute(operation, &mut state).unwrap_or_default();
            }
            Instruction::Store(slot, operand) => state.store(symbols, slot, self.value(operand)),
            Instruction::Jump(label) => {
                self.jump(label, state);
                return Ok(None);
            }
            Instruction::Branch(test, when, label) => {
                let mut paths = self.test(test, &mut state);
                if let Some(path) = paths[usize::from(when)].take() {
                    self.jump(label, state.on(path));
                }
                let path = paths[usize::from(!when)].take();
                return Ok(path.map(|path| State { path, ..state }));
            }
            Instruction::Poll(label) if self.lessons.may_be_stopped || self.problem.has_timeout => {
                self.run.proof.loops_end = false;
                state.path = Rc::new(state.path.parted(false));
                self.jump(label, state.clone());
            }
            Instruction::Poll(_) | Instruction::Label(_) => {}
            Instruction::Save(scope) => self.saved[scope] = Some(state.path.clone()),
            Instruction::Restore(scope) => {
                let saved = self.saved[scope].take();
                // Without a branch there is nothing to forget, and a fact about a result may help.
                if let Some(saved) = saved.filter(|it| it.splits != state.path.splits) {
                    state.path = saved;
                }
            }
            Instruction::Loop(ref inner) => return self.repeat(inner, state).map(|()| None),
            _ if self.is_estimating => {}
            Instruction::Access(ref access) => self.access(access, &mut state),
            _ if self.strategy.is_global_only => {}
            Instruction::SetFlag(flag, value) => state.set_mut(symbols).set(flag, value),
            Instruction::RequireFlag(flag) => self.run.proof.needs_device |= !state.set[flag],
            Instruction::Declare(region) => {
                if let Some(cells) = self.cells_of(region) {
                    state.set_mut(symbols).remove_range(cells);
                }
            }
            Instruction::DivergentCall if state.path.is_whole(symbols) => {}
            Instruction::DivergentCall => return Err(Stop::Failure(Failure::Diverges)),
            Instruction::Barrier {
                fences_local,
                may_diverge,
            } => self.barrier(fences_local, may_diverge, &mut state),
        }
        Ok(Some(state))
    }

    fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => Value::Number(value.into()),
            Operand::Value(value) => self.values[value].clone(),
            Operand::Unknown => Value::Unknown,
        }
    }

    fn compute(&mut self, operation: &Operation, state: &mut State) -> Option<Value> {
        let (launch, path) = (self.problem.launch, &mut state.path);
        let form = match *operation {
            Operation::Load(slot) => return Some(state.slots[slot].clone()),
            Operation::Address(id) => {
                let region = &self.problem.regions[id];
                let shared = launch.buffer(region).and_then(|it| it.shared);
                let offset = i128::from(shared.map_or(0, |it| it.offset));
                match region.argument.map(|it| &launch.arguments[it]) {
                    Some(Argument::Null) => 0.into(),
                    _ => return Some(Value::Pointer(id, offset.into())),
                }
            }
            Operation::Argument(index, at, ty) => match self.argument(index, at, ty) {
                Some(value) => value.into(),
                None => self.run.symbols.opaque(ty.range()),
            },
            Operation::Query(query, dimension) => {
                let dimension = self.value(dimension).form()?.as_constant()?;
                self.query(query, usize::try_from(dimension).ok().filter(|&it| it < 3)?)?
            }
            Operation::Any(ty) => self.run.symbols.opaque(ty.range()),
            Operation::Widen(ty, operand) => self.exact(path, self.value(operand), ty)?,
            Operation::Narrow(ty, operand) => {
                let form = self.value(operand).form()?.clone();
                form.as_constant().map_or(form, |it| ty.wrap(it).into())
            }
            Operation::Binary(operator, ty, left, right) => {
                return self.binary(path, operator, ty, [left, right].map(|it| self.value(it)));
            }
            Operation::IfOrdered(ty, [low, high, value]) => {
                let low = self.exact(path, self.value(low), ty)?;
                let room = self.exact(path, self.value(high), ty)?.minus(&low);
                return (path.is_at_least(&self.run.symbols, &room, 0)).then(|| self.value(value));
            }
        };
        Some(Value::Number(form))
    }

    fn argument(&self, index: usize, at: Operand, ty: Integer) -> Option<i128> {
        let Argument::Value(bytes) = &self.problem.launch.arguments[index] else {
            return None;
        };
        let at = usize::try_from(self.value(at).form()?.as_constant()?).ok()?;
        let bytes = bytes.get(at..)?.get(..ty.bits as usize / 8)?.iter().rev();
        Some(ty.wrap(bytes.fold(0, |high, &byte| high << 8 | i128::from(byte))))
    }

    fn query(&self, query: Query, dimension: usize) -> Option<Affine> {
        let (launch, ids) = (self.problem.launch, &self.run.ids);
        let (outer, inner) = (&ids[dimension], &ids[3 + dimension]);
        let (size, offset) = (launch.global[dimension], launch.offset[dimension].into());
        let side = |group: Option<[u64; 3]>| group.map(|it| i128::from(it[dimension]));
        let (split, known) = (side(self.problem.group), side(launch.uniform_group()));
        Some(match query {
            Query::GlobalId => outer.combine(split.unwrap_or(1), inner, 1).shifted(offset),
            Query::LocalId => split.map(|_| inner.clone())?,
            Query::GroupId => split.map(|_| outer.clone())?,
            Query::GlobalSize => i128::from(size).into(),
            Query::LocalSize => known?.into(),
            Query::Groups => (i128::from(size) / known?).into(),
            Query::Offset => offset.into(),
        })
    }

    /// The paths on which a test fails and holds.
    fn test(&mut self, test: Test, state: &mut State) -> [Option<Rc<Path>>; 2] {
        let Some(difference) = self.difference(test, &mut state.path) else {
            let path = Rc::new(state.path.parted(true));
            return [Some(path.clone()), Some(path)];
        };
        let (symbols, groups) = (&self.run.symbols, &self.run.ids[..3]);
        let is_group = |symbol: SymbolId| groups.iter().any(|it| it.factor(symbol) != 0);
        let is_of_group = difference.symbols().any(is_group);
        let towards = self
            .meets_bound
            .map_or(0, |it| difference.factor(it).signum());
        if towards != 0 && !test.is_less {
            return state.path.split(symbols, difference.times(towards), false);
        }
        let form = difference.shifted(-i128::from(test.is_less));
        let paths = state.path.split(symbols, form, !test.is_less);
        self.run.depends_on_group |= is_of_group && paths.iter().all(Option::is_some);
        paths
    }

    /// The right side of a test less its left side.
    fn difference(&mut self, test: Test, path: &mut Rc<Path>) -> Option<Affine> {
        // A pointer that is further outside its region may have wrapped around.
        let near = Interval::new(0, NEAR);
        let is_null = |form: &Affine| form.as_constant() == Some(0);
        match [test.left, test.right].map(|it| self.value(it)) {
            [Value::Pointer(one, left), Value::Pointer(other, right)] => {
                let is_near =
                    |it| self.is_estimating || path.is_within(&self.run.symbols, it, near);
                (one == other && is_near(&left) && is_near(&right)).then(|| right.minus(&left))
            }
            [Value::Pointer(region, offset), Value::Number(number)]
            | [Value::Number(number), Value::Pointer(region, offset)] => {
                let is_global = self.problem.regions[region].space == Space::Global;
                (is_global && !test.is_less && is_null(&offset) && is_null(&number))
                    .then(|| 1.into())
            }
            [Value::Unknown, _] | [_, Value::Unknown] => None,
            [left, right] => {
                let left = self.exact(path, left, test.ty)?;
                Some(self.exact(path, right, test.ty)?.minus(&left))
            }
        }
    }
}
