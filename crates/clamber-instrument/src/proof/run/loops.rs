//! Loops. The first iterations are run one by one, and the rest as one summary, in which each
//! variable that has moved by a fixed step is affine in a counter. Another may keep to a range, as
//! the index of a ring does.
//!
//! The steps and the ranges are only guesses. The summary proves them by induction: from any
//! iteration that it covers, the next must be one that it covers too. If not, the whole run starts
//! again without that guess.

use std::rc::Rc;

use super::state::{State, Value};
use super::{Machine, Stop, Unrolling};
use crate::ids::SymbolId;
use crate::proof::affine::{Affine, Interval};
use crate::proof::skeleton::Loop;
use crate::proof::symbols::{MAX_MAGNITUDE, Origin};

/// How far a loop is unrolled because its variables move by no fixed step. A counter that is
/// halved or doubled ends within this.
const MAX_IRREGULAR: usize = 66;

/// A loop that may have more iterations counts as unbounded.
const MAX_ITERATIONS: i128 = 1 << 31;

/// What a carried variable seems to do.
#[derive(Clone, Copy, Default)]
struct Guess {
    /// What it has gained in the last iteration, if that is a constant.
    step: Option<i128>,
    /// The range of all its values so far, and whether the last iteration kept within that of those before.
    range: Option<Interval>,
    is_confined: bool,
}

impl Guess {
    /// The range to rely on, where there is no step.
    fn confinement(self) -> Option<Interval> {
        self.range
            .filter(|_| self.is_confined && self.step.is_none())
    }
}

fn step(before: &Value, after: &Value) -> Option<i128> {
    let [before, after] = before.alike(after)?;
    (before.terms == after.terms).then(|| after.constant - before.constant)
}

impl Machine<'_> {
    /// Every state that leaves the loop does so by a jump.
    pub(super) fn repeat(&mut self, inner: &Loop, mut state: State) -> Result<(), Stop> {
        let mut guesses = vec![Guess::default(); inner.carried.len()];
        if self.is_estimating {
            let state = self.head(inner, &state, &guesses, &0.into());
            self.jump(inner.exit, state);
            return Ok(());
        }
        let mut iterations = 0;
        while self.strategy.unrolling != Unrolling::Never {
            let Some(after) = self.iterate(inner, state.clone())? else {
                return Ok(());
            };
            let before = std::mem::replace(&mut state, after);
            let mut is_irregular = false;
            for (&slot, guess) in inner.carried.iter().zip(&mut guesses) {
                let (old, new) = (&before.slots[slot], &state.slots[slot]);
                let is_excluded = self.lessons.irregular.contains(&(inner.exit, slot));
                let gained = step(old, new).filter(|_| !is_excluded);
                let is_by_lane =
                    |it: &Value| it.form().is_some_and(|it| self.run.symbols.is_by_lane(it));
                let has_changed = guess.step != gained || gained.is_none();
                is_irregular |= has_changed && is_by_lane(old) && is_by_lane(new);
                let bounds = |state: &State| {
                    Some((state.path).rough_bounds(&self.run.symbols, state.slots[slot].form()?))
                };
                let (known, latest) = (guess.range.or_else(|| bounds(&before)), bounds(&state));
                let range = known.zip(latest).map(|it| it.0.hull(it.1));
                let is_trusted = !self.lessons.unconfined.contains(&(inner.exit, slot));
                *guess = Guess {
                    step: gained,
                    range,
                    is_confined: is_trusted && range == known,
                };
            }
            iterations += 1;
            let is_worthwhile = self.strategy.unrolling == Unrolling::Always
                || (is_irregular && iterations < MAX_IRREGULAR)
                || self.has_set_more(&before, &state);
            let is_decided = state.path.doubts == before.path.doubts;
            if iterations >= 2 && !(is_decided && is_worthwhile) {
                break;
            }
        }
        self.summarize(inner, &state, guesses)
    }

    /// A loop with a barrier often takes turns between two buffers, so there two passes through the
    /// body count as one iteration.
    fn iterate(&mut self, inner: &Loop, state: State) -> Result<Option<State>, Stop> {
        let is_paired = inner.has_barrier && self.strategy.unrolling != Unrolling::Never;
        match self.block(&inner.body, state)? {
            Some(state) if is_paired => self.block(&inner.body, state),
            end => Ok(end),
        }
    }

    fn has_set_more(&self, before: &State, after: &State) -> bool {
        self.run.symbols.charge_lanes(after.set.len() / 64);
        !after.set.is_subset(&before.set) || after.interlude.stores() > before.interlude.stores()
    }

    /// The state at the start of the iteration that comes `count` after that of `first`.
    fn head(&mut self, inner: &Loop, first: &State, guesses: &[Guess], count: &Affine) -> State {
        let (mut head, symbols) = (first.clone(), &mut self.run.symbols);
        for (&slot, guess) in inner.carried.iter().zip(guesses) {
            let value = &first.slots[slot];
            let moved = (value.form().zip(guess.step))
                .map(|(it, by)| it.combine(1, count, by))
                .or_else(|| guess.confinement().map(|it| symbols.opaque(it)));
            let moved = moved.filter(|it| symbols.magnitude(it) <= MAX_MAGNITUDE);
            head.store(
                symbols,
                slot,
                moved.map_or(Value::Unknown, |it| value.with(it)),
            );
        }
        head
    }

    /// A counter from 0 to `last`, which is positive.
    fn counter(&mut self, last: i128) -> SymbolId {
        let counter = self
            .run
            .symbols
            .add(Interval::new(0, last), Origin::Counter, None);
        counter.terms[0].0
    }

    /// Guesses the number of the last iteration that starts, and whether all before it are sure to
    /// go on to the next.
    fn estimate(
        &mut self,
        inner: &Loop,
        first: &State,
        guesses: &[Guess],
        meets_bound: bool,
    ) -> Result<Option<(i128, bool)>, Stop> {
        let counter = self.counter(MAX_ITERATIONS);
        let head = self.head(inner, first, guesses, &counter.into());
        let waiting = std::mem::take(&mut self.waiting);
        (self.is_estimating, self.meets_bound) = (true, meets_bound.then_some(counter));
        let end = self.iterate(inner, head)?;
        (self.is_estimating, self.meets_bound, self.waiting) = (false, None, waiting);
        let Some(end) = end else {
            return Ok(Some((0, false)));
        };
        let last = end
            .path
            .bounds(&self.run.symbols, &counter.into())
            .high
            .max(0)
            + 1;
        let is_sure = self.all_go_on(first, &end, counter, last);
        Ok((last <= MAX_ITERATIONS).then_some((last, is_sure)))
    }

    /// Whether all who are at `first` surely come to the `end` of each iteration before the `last`.
    fn all_go_on(&self, first: &State, end: &State, counter: SymbolId, last: i128) -> bool {
        let symbols = &self.run.symbols;
        let keeps_range = |&(symbol, range): &(SymbolId, Interval)| {
            !symbols.is_free(symbol)
                || symbol == counter
                || range == first.path.range(symbols, symbol)
        };
        end.path.is_sure
            && end.path.range(symbols, counter) == Interval::new(0, last - 1)
            && end.path.ranges.iter().all(keeps_range)
    }

    fn summarize(
        &mut self,
        inner: &Loop,
        first: &State,
        mut guesses: Vec<Guess>,
    ) -> Result<(), Stop> {
        self.run.has_summaries = true;
        // A loop may also end when its counter equals a bound, as in `i != n`.
        let mut estimate = None;
        for meets_bound in [false, true] {
            if estimate.is_none() && !self.lessons.unbounded.contains(&inner.exit) {
                estimate = self.estimate(inner, first, &guesses, meets_bound)?;
            }
        }
        if estimate.is_some_and(|it| it.0 == 0) {
            if self.iterate(inner, first.clone())?.is_none() {
                return Ok(());
            }
            self.lessons.unbounded.insert(inner.exit);
            return Err(Stop::Retry);
        } else if estimate.is_none() {
            (guesses.iter_mut()).for_each(|it| it.step = it.step.filter(|&it| it == 0));
            if inner.has_watchdog && !std::mem::replace(&mut self.lessons.may_be_stopped, true) {
                return Err(Stop::Retry);
            }
        }
        let (last, is_sure) = estimate.unwrap_or((1, false));
        let counter = self.counter(last);
        let mut head = self.head(inner, first, &guesses, &counter.into());
        let mut path = head.path.parted(false);
        path.is_sure = is_sure && first.path.is_sure;
        head.path = Rc::new(path);

        let outer = std::mem::take(&mut self.waiting);
        let end = self.iterate(inner, head.clone())?;
        if let Some(end) = &end {
            let is_bounded = end
                .path
                .is_at_most(&self.run.symbols, &counter.into(), last - 1);
            let mut is_wrong = false;
            for (&slot, &guess) in inner.carried.iter().zip(&guesses) {
                let (old, new) = (&head.slots[slot], &end.slots[slot]);
                let (holds, lessons) = match guess.confinement() {
                    Some(range) => {
                        let is_within = |[_, it]: [&Affine; 2]| {
                            end.path.is_within(&self.run.symbols, it, range)
                        };
                        (
                            old.alike(new).is_some_and(is_within),
                            &mut self.lessons.unconfined,
                        )
                    }
                    None => (step(old, new) == guess.step, &mut self.lessons.irregular),
                };
                if *old != Value::Unknown && !holds {
                    lessons.insert((inner.exit, slot));
                    is_wrong = true;
                }
            }
            if is_wrong {
                return Err(Stop::Retry);
            } else if estimate.is_some() && !is_bounded {
                self.lessons.unbounded.insert(inner.exit);
                return Err(Stop::Retry);
            }
            if self.waiting.is_empty() {
                self.find_local_races(end);
            }
            // The accesses at the end of one iteration run beside those at the start of the next.
            if inner.has_barrier && head.interlude.add_uses(&self.run.symbols, &end.interlude) {
                self.iterate(inner, head.clone())?;
            }
        }
        let all_go_on = |end| self.all_go_on(first, end, counter, last);
        if head.path.is_sure && !end.as_ref().is_some_and(all_go_on) {
            self.lessons.unbounded.insert(inner.exit);
            return Err(Stop::Retry);
        }

        self.run.symbols.all[counter].origin = Origin::Other;
        for (label, mut state) in std::mem::replace(&mut self.waiting, outer) {
            let symbols = &self.run.symbols;
            if let Some(end) = end.as_ref().filter(|_| !inner.has_barrier) {
                state.interlude.add_uses(symbols, &end.interlude);
            }
            // The counter's last value is lost once the loop's path is forgotten.
            if let Some(count) = state.path.range(symbols, counter).as_point() {
                for &slot in &inner.carried {
                    let value = &state.slots[slot];
                    if let Some(form) = value.form() {
                        let known = Affine::from(counter).shifted(-count);
                        let value = value.with(form.combine(1, &known, -form.factor(counter)));
                        state.store(symbols, slot, value);
                    }
                }
            }
            self.jump(label, state);
        }
        Ok(())
    }
}
