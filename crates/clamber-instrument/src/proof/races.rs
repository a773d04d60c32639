//! Proves that no two work-items use the same byte of global memory, unless both only read it or
//! both are atomic.
//!
//! For two accesses to meet, the difference of their addresses must be near zero. That difference is
//! a sum of multiples of symbols, and is solved like a number in a mixed radix: from the greatest
//! factor down, each digit must leave a rest that the lower digits can make up. If in every solution
//! the two sides have the same ids, they are one work-item. Where that leaves an id open, a
//! [`Scenario`] supposes that it differs.

use std::collections::{BTreeMap, BTreeSet};

use super::Problem;
use super::affine::{Affine, Interval};
use super::path::Path;
use super::run::{GlobalUse, Run};
use super::scenario::Scenario;
use super::symbols::{Division, Origin, Symbols};
use crate::ids::SymbolId;

/// How many values of digits are tried for one pair of accesses.
const MAX_TRIES: i128 = 512;

/// The terms of two forms that have one factor, up to its sign.
struct Digit {
    factor: i128,
    /// Set if each form has just this symbol there, so that the digit is its difference.
    symbol: Option<SymbolId>,
    range: Interval,
    /// That of all lower digits together, with their factors.
    rest: Interval,
    /// Whether some solution has it other than 0.
    differs: bool,
}

/// Withdraws the claim that a region is free of races, wherever it cannot be proved.
pub(super) fn find(problem: &Problem, run: &mut Run, budget: &mut u64) {
    let start = run.symbols.steps();
    // Half is left for the rest of the proof.
    let deadline = start + *budget / 2;
    let mut allocations = BTreeMap::<_, Vec<_>>::new();
    for used in &run.global_uses {
        let buffer = problem.launch.buffer(&problem.regions[used.region]);
        let key = buffer.map(|it| it.root).ok_or(used.region);
        let base = i128::from(buffer.map_or(0, |it| it.bytes.start));
        allocations.entry(key).or_default().push((base, used));
    }
    for mut uses in allocations.into_values() {
        let reach = |it: &(i128, &GlobalUse)| it.1.reach().plus(Interval::point(it.0));
        let is_settled = |it: &(_, &GlobalUse)| run.proof.regions[it.1.region].is_race_free;
        if uses.iter().all(|it| !it.1.writes) || !uses.iter().any(is_settled) {
            continue;
        }
        uses.sort_by_key(|it| reach(it).low);
        let is_free = uses.iter().enumerate().all(|(index, one)| {
            let near = uses[index..].iter();
            near.take_while(|it| reach(it).low <= reach(one).high)
                .all(|other| {
                    let (a, b) = (one.1, other.1);
                    run.symbols.charge_lanes(4);
                    let may_conflict = (a.writes || b.writes) && !(a.is_atomic && b.is_atomic);
                    run.symbols.steps() - start <= *budget
                        && !(may_conflict && may_race(run, [a, b], one.0 - other.0, deadline))
                })
        });
        for (_, used) in uses {
            run.proof.regions[used.region].is_race_free &= is_free;
        }
    }
    *budget = budget.saturating_sub(run.symbols.steps() - start);
}

/// `distance` is how much further into the allocation the first one's region starts.
fn may_race(run: &Run, [a, b]: [&GlobalUse; 2], distance: i128, deadline: u64) -> bool {
    let (symbols, paths) = (&run.symbols, [&*a.path, &*b.path]);
    let window = Interval::new(1 - a.bytes - distance, b.bytes - 1 - distance);
    let forms = [&a.offset, &b.offset].map(|it| in_digits(symbols, it));
    let mut equal = BTreeSet::new();
    if !find_equal(symbols, [&forms[0], &forms[1]], paths, window, &mut equal) {
        return false;
    }
    let is_equal = |equal: &BTreeSet<_>, symbol| {
        let [a, b] = paths.map(|it| it.range(symbols, symbol).as_point());
        equal.contains(&symbol) || (a.is_some() && a == b)
    };
    // An equal quotient and an equal remainder make an equal dividend. Later symbols are made from
    // earlier ones, so the latest comes first.
    let narrowed = paths[0].ranges.iter().map(|it| it.0);
    let mut pending = BTreeSet::from_iter(narrowed.chain(equal.iter().copied()));
    while let Some(symbol) = pending.pop_last() {
        if let Origin::Quotient(it) | Origin::Remainder(it) = &symbols.all[symbol].origin
            && is_equal(&equal, it.quotient)
            && is_equal(&equal, it.remainder)
        {
            let form = in_digits(symbols, &it.dividend);
            find_equal(
                symbols,
                [&form, &form],
                paths,
                Interval::point(0),
                &mut equal,
            );
            pending.extend(form.symbols().filter(|&other| other < it.quotient));
        }
    }
    let ids = run.ids.iter().flat_map(Affine::symbols);
    let open = Vec::from_iter(ids.filter(|&it| !is_equal(&equal, it)));
    if open.is_empty() {
        return false;
    }
    let mut both = Scenario::new(symbols, deadline);
    let distance = both.value(0, &a.offset).minus(&both.value(1, &b.offset));
    both.confine(&distance, window);
    (0..2).for_each(|item| both.follow(item, paths[item]));
    // Each id that cannot differ is equal for the next. An access mirrors itself.
    let signs = &[1, -1][usize::from(std::ptr::eq(a, b))..];
    equal.iter().chain(&open).any(|&symbol| {
        let [first, second] = [0, 1].map(|item| both.value(item, &symbol.into()));
        let difference = first.minus(&second);
        let is_ruled_out = |&sign| both.is_negative(difference.times(sign).shifted(-1));
        let may_differ = !equal.contains(&symbol) && !signs.iter().all(is_ruled_out);
        both.system.equate(difference);
        may_differ
    })
}

/// Writes a dividend as its quotient and remainder, where a form has it beside one of those.
fn in_digits(symbols: &Symbols, form: &Affine) -> Affine {
    let rewrite = |form: Affine, division: &Division| {
        let (symbol, factor) = *division.dividend.terms.first()?;
        let times = form.factor(symbol) / factor;
        let is_part = |it: &(SymbolId, i128)| it.1.checked_mul(times) == Some(form.factor(it.0));
        (times != 0 && division.dividend.terms.iter().all(is_part) && times.abs() < 1 << 24)
            .then(|| form.combine(1, &division.constraints[1], times))
    };
    form.symbols().fold(form.clone(), |form, symbol| {
        match &symbols.all[symbol].origin {
            Origin::Quotient(it) | Origin::Remainder(it) => rewrite(form.clone(), it),
            _ => None,
        }
        .filter(|it| symbols.magnitude(it) <= super::symbols::MAX_MAGNITUDE)
        .unwrap_or(form)
    })
}

/// Adds the symbols that are equal on two paths whenever the difference of two forms is within a
/// window. Returns false if it never is.
fn find_equal(
    symbols: &Symbols,
    forms: [&Affine; 2],
    paths: [&Path; 2],
    window: Interval,
    equal: &mut BTreeSet<SymbolId>,
) -> bool {
    let factors = forms.iter().flat_map(|it| &it.terms).map(|it| it.1.abs());
    let difference = |[a, b]: [&Affine; 2]| {
        symbols.charge(4);
        (paths[0].bounds(symbols, a)).plus(paths[1].bounds(symbols, b).times(-1))
    };
    let mut lower = forms.map(|it| it.clone().shifted(-it.constant));
    let mut digits = Vec::new();
    for factor in BTreeSet::from_iter(factors).into_iter().rev() {
        let [a, b] = lower.map(|it| it.partition(|_, other| other.abs() == factor));
        let own = [a.0.over(factor), b.0.over(factor)];
        lower = [a.1, b.1];
        let is_single = own[0] == own[1] && own[0].terms.len() == 1;
        digits.push(Digit {
            factor,
            symbol: is_single.then(|| own[0].terms[0].0),
            range: difference(own.each_ref()),
            rest: difference(lower.each_ref()),
            differs: false,
        });
    }
    let window = window.plus(Interval::point(forms[1].constant - forms[0].constant));
    let mut tries = MAX_TRIES;
    let can_meet = solve(&mut digits, window, &mut tries);
    symbols.charge((MAX_TRIES - tries.max(0)) as usize / 4);
    if tries >= 0 {
        equal.extend(
            digits
                .iter()
                .filter(|it| !it.differs)
                .filter_map(|it| it.symbol),
        );
    }
    can_meet || tries < 0
}

/// Whether the digits can sum to a number in a window. It gives up when `tries` falls below 0.
fn solve(digits: &mut [Digit], window: Interval, tries: &mut i128) -> bool {
    let Some((digit, lower)) = digits.split_first_mut() else {
        return window.contains(Interval::point(0));
    };
    let wanted = window.plus(digit.rest.times(-1));
    let values = wanted
        .plus(Interval::new(digit.factor - 1, 0))
        .over(digit.factor);
    let values = values.meet(digit.range);
    let mut is_solved = false;
    for value in values.low..=values.high {
        *tries -= 1;
        if *tries < 0 {
            break;
        }
        if solve(
            lower,
            window.plus(Interval::point(-value * digit.factor)),
            tries,
        ) {
            (is_solved, digit.differs) = (true, digit.differs || value != 0);
        }
    }
    is_solved
}
