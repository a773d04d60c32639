//! `Evolution`, over evaluators on the host that record what they are given.

use clamber_evolve::{Evolution, EvolutionSettings, EvolveError, Genome, Random};

use crate::{Digits, OnHost, Outcome};

const TARGET: [u8; 10] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3];

/// Extra digits cost nothing, so only their size counts against them.
fn misses(digits: &[u8]) -> f64 {
    let hits = TARGET
        .iter()
        .zip(digits)
        .filter(|(one, other)| one == other);
    (TARGET.len() - hits.count()) as f64
}

fn all_misses(population: &[Vec<u8>]) -> Outcome {
    Ok(population.iter().map(|digits| misses(digits)).collect())
}

/// Every population that the evaluator is given.
fn history<G: Genome>(
    genome: G,
    settings: EvolutionSettings,
    generations: usize,
    losses: impl Fn(&[G::Individual]) -> Outcome,
) -> Vec<Vec<G::Individual>> {
    let mut history = Vec::new();
    let evaluator = OnHost(|population: &[G::Individual]| {
        history.push(population.to_vec());
        losses(population)
    });
    let mut evolution = Evolution::new(genome, evaluator, settings).unwrap();
    (0..generations).for_each(|_| evolution.step().unwrap());
    history
}

/// Numbers that are their own losses, and whose children are copies.
struct Clones;

impl Genome for Clones {
    type Individual = f64;

    fn random(&self, random: &mut Random) -> f64 {
        random.fraction()
    }

    fn crossover(&self, _: &f64, second: &f64, _: &mut Random) -> f64 {
        *second
    }

    fn mutate(&self, _: &mut f64, _: &mut Random) {}

    fn size(&self, _: &f64) -> usize {
        1
    }
}

#[test]
fn the_best_never_gets_worse_and_ends_as_the_smallest_solution() -> Outcome<()> {
    for seed in 0..10 {
        let settings = EvolutionSettings::new().seed(seed);
        let mut evolution = Evolution::new(Digits, OnHost(all_misses), settings)?;
        assert_eq!(evolution.best(), None);
        let mut last = f64::INFINITY;
        while evolution.generation() < 80 {
            evolution.step()?;
            let (best, loss) = evolution.best().unwrap();
            assert!(loss <= last && loss == misses(best));
            last = loss;
        }
        assert_eq!(evolution.best(), Some((&TARGET.to_vec(), 0.0)), "{seed}");
    }
    Ok(())
}

#[test]
fn the_seed_decides_every_generation() {
    let run = |seed| history(Digits, EvolutionSettings::new().seed(seed), 12, all_misses);
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn any_valid_settings_keep_the_population_the_size_limit_and_the_elites() {
    let mut random = Random::new(3);
    for seed in 0..200 {
        let population = 2 + random.below(40);
        let islands = 1 + random.below(population / 2);
        let (elites, max_size) = (random.below(population / islands), 1 + random.below(8));
        let settings = (EvolutionSettings::new().seed(seed).population(population))
            .islands(islands)
            .elites(elites)
            .max_size(max_size)
            .tournament(1 + random.below(50))
            .crossover_share(random.below(3) as f64 / 2.0)
            .migration_interval(random.below(3) as u64);
        let mut last = f64::INFINITY;
        for generation in history(Digits, settings, 8, all_misses) {
            assert_eq!(generation.len(), population);
            assert!(generation.iter().all(|digits| digits.len() <= max_size));
            let least = generation.iter().map(|it| misses(it)).fold(99.0, f64::min);
            assert!(elites == 0 || least <= last, "{seed}");
            last = least;
        }
    }
}

#[test]
fn a_parent_is_the_best_of_its_tournament() {
    for size in [1, 2, 4, 9] {
        let settings = EvolutionSettings::new().population(20_000).islands(1);
        let history = history(Clones, settings.tournament(size), 2, |it| Ok(it.to_vec()));
        // The least of n uniform numbers has a mean of 1 / (n + 1).
        let mean = history[1].iter().sum::<f64>() / 20_000.0;
        assert!(
            (mean - 1.0 / (size + 1) as f64).abs() < 0.01,
            "{size}: {mean}"
        );
    }
}

#[test]
fn the_best_moves_one_island_at_each_migration_and_not_otherwise() {
    for (interval, expected) in [(0, [1; 8]), (2, [1, 1, 2, 2, 3, 3, 4, 4])] {
        let settings = EvolutionSettings::new().population(40).islands(4);
        let settings = settings.migration_interval(interval);
        let history = history(Clones, settings, 8, |it| Ok(it.to_vec()));
        let best = history[0].iter().copied().fold(1.0, f64::min);
        let reached = |all: &Vec<f64>| all.chunks(10).filter(|it| it.contains(&best)).count();
        assert_eq!(Vec::from_iter(history.iter().map(reached)), expected);
    }
}

#[test]
fn a_failed_step_is_tried_again_with_the_same_individuals() -> Outcome<()> {
    let mut seen = Vec::new();
    let evaluator = OnHost(|population: &[Vec<u8>]| {
        seen.push(population.to_vec());
        match seen.len() {
            2 => Err(EvolveError::Data("not now".into())),
            3 => Ok(vec![0.0]),
            _ => all_misses(population),
        }
    });
    let mut evolution = Evolution::new(Digits, evaluator, EvolutionSettings::new())?;
    evolution.step()?;
    for cause in ["not now", "the evaluator gave 1 losses for 256 individuals"] {
        assert_eq!(evolution.step().unwrap_err().to_string(), cause);
    }
    evolution.step()?;
    assert_eq!(evolution.generation(), 2);
    let unbroken = history(Digits, EvolutionSettings::new(), 2, all_misses);
    assert_eq!(seen[3], unbroken[1]);
    Ok(())
}

#[test]
fn a_loss_of_nan_never_wins() -> Outcome<()> {
    let loss = |&number: &f64| if number < 0.5 { -f64::NAN } else { number };
    let evaluator = OnHost(|population: &[f64]| Ok(population.iter().map(loss).collect()));
    let mut evolution = Evolution::new(Clones, evaluator, EvolutionSettings::new())?;
    evolution.step()?;
    assert!((0.5..0.55).contains(&evolution.best().unwrap().1));
    Ok(())
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let new = || EvolutionSettings::new().population(10);
    for (settings, cause) in [
        (new().population(0), "population is 0; it must be from 2 to"),
        (new().population(usize::MAX), "to 1000000"),
        (new().islands(0), "islands is 0; it must be from 1 to 5"),
        (new().islands(6), "islands is 6"),
        (
            new().islands(3).elites(3),
            "elites is 3; it must be from 0 to 2",
        ),
        (new().tournament(0), "tournament is 0"),
        (new().tournament(usize::MAX), "from 1 to 1000"),
        (new().crossover_share(1.5), "crossover is 1.5"),
        (new().crossover_share(f64::NAN), "crossover is NaN"),
        (new().max_size(0), "largest size is 0, but 1000 random"),
    ] {
        let outcome = Evolution::new(Digits, OnHost(all_misses), settings);
        match outcome.and_then(|mut evolution| evolution.step()) {
            Err(EvolveError::Setting(message)) => assert!(message.contains(cause), "{message}"),
            other => panic!("{cause}: {other:?}"),
        }
    }
}
