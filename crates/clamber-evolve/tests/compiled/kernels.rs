//! `Compiled`. The oracle is the same arithmetic on the host.

use std::cell::Cell;

use clamber_evolve::{
    Compiled, Evaluator, Evolution, EvolutionSettings, EvolveError, Genome, Random,
};
use clamber_runtime::{BuildPool, Device, Error, Program, Source};

use crate::{Digits, OnHost, Outcome};

const INFINITY: f64 = f64::INFINITY;

fn pool(device: &Device) -> BuildPool {
    BuildPool::new(device).expect_launch(1)
}

/// A source whose loss is `expression`, in which `x` is 3.
fn source(expression: &str) -> Source {
    let head = "kernel void fitness(global float* loss, int x)";
    Source::new(format!("{head} {{\n  *loss =\n{expression}\n;\n}}")).name("fitness.cl")
}

fn launch(device: &Device, program: &Program) -> Outcome<f64> {
    let mut loss = device.zeros::<f32>(1)?;
    let launch = program.kernel("fitness")?.launch(1);
    // SAFETY: every kernel in these tests writes one element.
    unsafe { launch.arg(&mut loss).arg(3).run()? };
    Ok(loss.get(0)?.into())
}

fn expressions<'a>(device: &'a Device) -> Compiled<'a, &'a str> {
    Compiled::new(
        pool(device),
        |it: &&str| source(it),
        |it| launch(device, it),
    )
}

/// Built, failed and repeated.
fn counts<I>(evaluator: &Compiled<I>) -> [u64; 3] {
    let tally = evaluator.tally();
    [tally.built, tally.failed, tally.repeated]
}

/// How many programs the pool has yielded, and how many were launched.
fn work(device: &Device) -> [u64; 2] {
    let counters = device.counters();
    [counters.builds + counters.cached_builds, counters.launches]
}

/// Digits are a polynomial's coefficients, and its value at 3 should be 1,000.
fn polynomials(device: &Device, pool: BuildPool) -> Compiled<'_, Vec<u8>> {
    let source = |digits: &Vec<u8>| {
        let horner = |sum, digit| format!("({sum} * x + {digit})");
        let value = digits.iter().fold("0".to_owned(), horner);
        source(&format!("abs({value} - 1000)"))
    };
    Compiled::new(pool, source, |program| launch(device, program))
}

fn on_the_host(population: &[Vec<u8>]) -> Outcome {
    let loss = |digits: &Vec<u8>| {
        let terms = digits.iter().rev().zip(0..);
        let terms = terms.map(|(&digit, power)| u32::from(digit) * 3u32.pow(power));
        f64::from(terms.sum::<u32>().abs_diff(1000))
    };
    Ok(population.iter().map(loss).collect())
}

#[test]
fn each_individual_gets_the_loss_that_the_host_finds() -> Outcome<()> {
    let device = Device::open()?;
    let mut random = Random::new(1);
    let population = Vec::from_iter((0..24).map(|_| Digits.random(&mut random)));
    let losses = polynomials(&device, pool(&device)).evaluate(&population)?;
    assert_eq!(losses, on_the_host(&population)?);
    Ok(())
}

#[test]
fn an_evolution_takes_the_same_course_with_any_pool_and_on_the_host() -> Outcome<()> {
    fn course(evaluator: impl Evaluator<Vec<u8>>) -> Outcome<Vec<(Vec<u8>, f64)>> {
        let settings = EvolutionSettings::new().seed(5).population(6).max_size(8);
        let mut evolution = Evolution::new(Digits, evaluator, settings)?;
        let step = |_| {
            evolution.step()?;
            let (best, loss) = evolution.best().unwrap();
            Ok((best.clone(), loss))
        };
        (0..3).map(step).collect()
    }
    let device = Device::open()?;
    let expected = course(OnHost(on_the_host))?;
    for pool in [pool(&device).merge(false), pool(&device).workers(1)] {
        assert_eq!(course(polynomials(&device, pool))?, expected);
    }
    Ok(())
}

#[test]
fn broken_individuals_get_infinity_among_good_ones() -> Outcome<()> {
    let device = Device::open()?;
    let mut evaluator = expressions(&device);
    let population = [
        "x + 1",
        "first_typo",
        "NAN",
        "-x",
        "second_typo",
        "first_typo",
    ];
    let expected = [4.0, INFINITY, INFINITY, -3.0, INFINITY, INFINITY];
    for repeated in [1, 7] {
        assert_eq!(evaluator.evaluate(&population)?, expected);
        assert_eq!(counts(&evaluator), [3, 2, repeated]);
        let [first, second] = evaluator.build_logs() else {
            panic!("{:?}", evaluator.build_logs());
        };
        assert!(first.contains("fitness.cl:3:1") && first.contains("first_typo"));
        assert!(second.contains("second_typo"), "{second}");
    }
    Ok(())
}

#[test]
fn a_crash_of_the_compiler_is_survived_even_in_a_population_of_one() -> Outcome<()> {
    let device = Device::open()?;
    let mut evaluator = expressions(&device);
    assert_eq!(
        evaluator.evaluate(&["#pragma clang __debug crash"])?,
        [INFINITY]
    );
    assert_eq!(evaluator.evaluate(&["x + 1"])?, [4.0]);
    assert_eq!(counts(&evaluator), [1, 1, 0]);
    assert!(matches!(evaluator.build_logs(), [log] if log.contains("crashed")));
    Ok(())
}

#[test]
fn a_typo_in_the_fitness_kernel_fails_everything_and_shows_in_the_logs() -> Outcome<()> {
    let device = Device::open()?;
    let source = |digits: &Vec<u8>| source("LENGTH + mispelt").define("LENGTH", digits.len());
    let evaluator = Compiled::new(pool(&device), source, |it| launch(&device, it));
    let settings = EvolutionSettings::new().population(4);
    let mut evolution = Evolution::new(Digits, evaluator, settings)?;
    evolution.step()?;
    evolution.step()?;
    assert_eq!(evolution.best(), None);
    let [built, failed, repeated] = counts(evolution.evaluator());
    assert_eq!((built, failed + repeated), (0, 8));
    let logs = evolution.evaluator().build_logs();
    assert_eq!(logs.len() as u64, failed);
    assert!(logs.iter().all(|log| log.contains("mispelt")), "{logs:?}");
    Ok(())
}

#[test]
fn logs_are_bounded_and_the_latest_come_first() -> Outcome<()> {
    let device = Device::open()?;
    // A bad name for a macro fails without a compiler. Some cuts fall inside a character.
    let long = |number: &usize| source("x").define(format!("<{number}>{}", "é".repeat(5000)), 1);
    let mut evaluator = Compiled::new(pool(&device), long, |it| launch(&device, it));
    assert_eq!(evaluator.evaluate(&Vec::from_iter(0..40))?, [INFINITY; 40]);
    evaluator.evaluate(&[77, 3])?;
    assert_eq!(counts(&evaluator), [0, 41, 1]);
    assert_eq!(evaluator.build_logs().len(), 16);
    for (log, number) in evaluator
        .build_logs()
        .iter()
        .zip([77].into_iter().chain(0..))
    {
        assert!(log.contains(&format!("<{number}>")) && log.ends_with("é\n[cut short]"));
        assert!(log.len() < 4200);
    }
    Ok(())
}

#[test]
fn equal_sources_are_built_and_scored_once_until_they_are_forgotten() -> Outcome<()> {
    let device = Device::open()?;
    let mut evaluator = expressions(&device).remember(2);
    let generations: [(&[&str], &[f64], u64); 4] = [
        (&["x + 1", "-x", "x + 1"], &[4.0, -3.0, 4.0], 2),
        (&["-x", "-x"], &[-3.0, -3.0], 2),
        (&["-x"], &[-3.0], 2),
        (&["-x", "x + 1"], &[-3.0, 4.0], 3),
    ];
    for (population, losses, total) in generations {
        assert_eq!(evaluator.evaluate(population)?, losses);
        assert_eq!(work(&device), [total; 2]);
    }
    assert_eq!(counts(&evaluator), [3, 0, 5]);
    Ok(())
}

#[test]
fn sources_that_differ_only_in_a_macro_or_an_option_are_not_equal() -> Outcome<()> {
    let device = Device::open()?;
    let plain = || source("VALUE");
    let population = [
        plain().define("VALUE", 1),
        plain().define("VALUE", 2),
        plain().option("-DVALUE=3"),
        plain().option("-DVALUE=4"),
    ];
    let mut evaluator = Compiled::new(pool(&device), Source::clone, |it| launch(&device, it));
    assert_eq!(evaluator.evaluate(&population)?, [1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn a_noisy_loss_is_drawn_for_every_individual() -> Outcome<()> {
    let device = Device::open()?;
    let mut noise = 0.0;
    let noisy = |program: &Program| {
        noise += 10.0;
        Ok(launch(&device, program)? + noise)
    };
    let mut evaluator = Compiled::new(pool(&device), |it: &&str| source(it), noisy).remember(0);
    assert_eq!(evaluator.evaluate(&["x + 1"; 2])?, [14.0, 24.0]);
    assert_eq!(evaluator.evaluate(&["x + 1"; 2])?, [34.0, 44.0]);
    assert_eq!(work(&device), [2, 4]);
    Ok(())
}

#[test]
fn scoring_starts_before_the_last_individual_is_built() -> Outcome<()> {
    let device = Device::open()?;
    let directory = tempfile::tempdir().unwrap();
    // The last individual needs a header that scoring writes. This pool takes eight sources ahead.
    let pool = pool(&device).workers(1).merge(false);
    let mut population = Vec::from_iter((0..9).map(|number| source(&number.to_string())));
    population.push(source("#include \"late.h\"").include_dir(directory.path()));
    let header = directory.path().join("late.h");
    let mut evaluator = Compiled::new(pool, Source::clone, |program| {
        if !header.exists() {
            std::fs::write(&header, "9\n").unwrap();
        }
        launch(&device, program)
    });
    let expected = Vec::from_iter((0..10).map(f64::from));
    assert_eq!(evaluator.evaluate(&population)?, expected);
    Ok(())
}

#[test]
fn an_error_in_scoring_is_returned_and_leaves_nothing_behind() -> Outcome<()> {
    let device = Device::open()?;
    let calls = Cell::new(0);
    let faulty = |program: &Program| {
        if calls.replace(calls.get() + 1) == 1 {
            program.kernel("missing")?;
        }
        launch(&device, program)
    };
    let mut evaluator = Compiled::new(pool(&device), |it: &&str| source(it), faulty);
    let error = evaluator.evaluate(&["x + 1", "-x"]).unwrap_err();
    assert!(matches!(
        error,
        EvolveError::Device(Error::UnknownKernel { .. })
    ));
    assert_eq!(counts(&evaluator), [0; 3]);
    assert_eq!(evaluator.evaluate(&["x + 1", "-x"])?, [4.0, -3.0]);
    assert_eq!(calls.get(), 4);
    Ok(())
}

#[test]
fn an_empty_population_has_no_losses() -> Outcome<()> {
    let device = Device::open()?;
    let mut evaluator = expressions(&device);
    assert!(evaluator.evaluate(&[])?.is_empty());
    assert_eq!((counts(&evaluator), work(&device)), ([0; 3], [0; 2]));
    Ok(())
}
