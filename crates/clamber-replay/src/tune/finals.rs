//! Settles which variant is the best: the fastest in a race, if the client finds no fault in it.

use std::time::Duration;

use super::race::race;
use super::timer::Timer;
use super::{Client, Tuning};
use crate::fault::Result;

/// A race has the original, and at most so many variants that are within a factor of the fastest.
const FINALISTS: usize = 5;
const REACH: f64 = 1.15;

const RACE_TIME: Duration = Duration::from_secs(3);

/// Once the client has found fault with so many, the variants that beat the original are given up.
const MAX_FAULTY: usize = 16;

fn hold_race(timer: &mut Timer, tuning: &mut Tuning) -> Result<()> {
    let guess = |&index: &usize| tuning.tried[index].seconds.clone().unwrap_or(f64::INFINITY);
    let ranking = tuning.ranking();
    let close = ranking
        .iter()
        .take(FINALISTS)
        .filter(|it| guess(it) <= REACH * guess(&ranking[0]));
    let finalists = Vec::from_iter([0].into_iter().chain(close.copied().filter(|&it| it != 0)));
    let guesses = Vec::from_iter(finalists.iter().map(guess));
    let (original, ratios) = race(&guesses, RACE_TIME, |finalist, runs| {
        let tried = &mut tuning.tried[finalists[finalist]];
        match timer.time(tried.variant.clone(), runs)? {
            Err(fault) if finalist == 0 => Err(fault),
            times => Ok(times
                .map_err(|fault| tried.seconds = Err(fault.brief()))
                .ok()),
        }
    })?;
    // Earlier finalists are measured by the original too, whose time may have drifted.
    for (index, ratio) in finalists.into_iter().zip(ratios) {
        tuning.tried[index].ratio = ratio;
    }
    for tried in &mut tuning.tried {
        if let (Ok(seconds), Some(ratio)) = (&mut tried.seconds, tried.ratio) {
            *seconds = original * ratio.median;
        }
    }
    Ok(())
}

pub fn decide(timer: &mut Timer, tuning: &mut Tuning, client: &mut dyn Client) -> Result<()> {
    let mut faulty = 0;
    loop {
        let leader = tuning.ranking()[0];
        if faulty >= MAX_FAULTY && leader != 0 {
            let reason =
                format!("it was not checked, since {MAX_FAULTY} faster variants had faults");
            tuning.tried[leader].seconds = Err(reason);
        } else if tuning.tried[leader].ratio.is_none() {
            hold_race(timer, tuning)?;
        } else if let Some(fault) = (leader != 0)
            .then(|| client.vet(tuning, &tuning.tried[leader]))
            .flatten()
        {
            tuning.tried[leader].seconds = Err(fault);
            faulty += 1;
        } else {
            return Ok(());
        }
    }
}
