//! Evolves a 32-bit integer hash. Each candidate is a few statements of OpenCL C, built together
//! with a fitness kernel that measures how well it mixes bits.
//!
//! Run it with `cargo run --release --example 09_evolved_hash`.

use clamber::evolve::{Compiled, Evolution, EvolutionSettings, EvolveError, Genome, Random};
use clamber::{BuildPool, Device, Program, Source};

const BITS: usize = 32;
const SAMPLES: u32 = 4096;
const MAX_STEPS: usize = 6;

/// Each of these can be undone, so no hash made of them has a collision.
#[derive(Clone, Copy)]
enum Step {
    XorShift(u32),
    MultiplyByOdd(u32),
    Rotate(u32),
    Add(u32),
}

impl Step {
    fn random(random: &mut Random) -> Self {
        let (distance, word) = (1 + random.below(BITS - 1) as u32, random.bits() as u32);
        match random.below(4) {
            0 => Self::XorShift(distance),
            1 => Self::MultiplyByOdd(word | 1),
            2 => Self::Rotate(distance),
            _ => Self::Add(word),
        }
    }

    fn code(&self) -> String {
        match self {
            Self::XorShift(distance) => format!("x ^= x >> {distance};\n"),
            Self::MultiplyByOdd(word) => format!("x *= {word:#010x}u;\n"),
            Self::Rotate(distance) => format!("x = rotate(x, {distance}u);\n"),
            Self::Add(word) => format!("x += {word:#010x}u;\n"),
        }
    }

    fn apply(x: u32, step: &Self) -> u32 {
        match *step {
            Self::XorShift(distance) => x ^ x >> distance,
            Self::MultiplyByOdd(word) => x.wrapping_mul(word),
            Self::Rotate(distance) => x.rotate_left(distance),
            Self::Add(word) => x.wrapping_add(word),
        }
    }
}

struct Hashes;

impl Genome for Hashes {
    type Individual = Vec<Step>;

    fn random(&self, random: &mut Random) -> Vec<Step> {
        (0..3).map(|_| Step::random(random)).collect()
    }

    fn crossover(&self, first: &Vec<Step>, second: &Vec<Step>, random: &mut Random) -> Vec<Step> {
        let head = &first[..=random.below(first.len())];
        [head, &second[random.below(second.len())..]].concat()
    }

    fn mutate(&self, steps: &mut Vec<Step>, random: &mut Random) {
        let place = random.below(steps.len() + 1);
        if place < steps.len() && random.fraction() < 0.5 {
            steps.remove(place);
        }
        steps.insert(place, Step::random(random));
    }

    fn size(&self, steps: &Vec<Step>) -> usize {
        steps.len()
    }
}

fn code(steps: &[Step]) -> String {
    steps.iter().map(Step::code).collect()
}

/// 1 if a flip of an input bit decides whether each output bit flips, and about 1 / √SAMPLES for a
/// random function.
fn bias(squares: impl IntoIterator<Item = u32>) -> f64 {
    let sum: f64 = squares.into_iter().map(f64::from).sum();
    sum.sqrt() / (BITS as f64 * f64::from(SAMPLES))
}

fn bias_on_the_host(steps: &[Step]) -> f64 {
    let hash = |x| steps.iter().fold(x, Step::apply);
    bias((0..BITS * BITS).map(|pair| {
        let (input, output) = (1 << (pair / BITS), 1 << (pair % BITS));
        let samples = (0..SAMPLES).map(|sample| sample.wrapping_mul(0x9E37_79B9));
        let flips = samples.filter(|x| (hash(*x) ^ hash(x ^ input)) & output != 0);
        (2 * flips.count() as u32).abs_diff(SAMPLES).pow(2)
    }))
}

fn evolve(population: usize, generations: u64) -> Result<(), EvolveError> {
    let device = Device::open()?;
    let fitness = Source::new(include_str!("09_evolved_hash.cl"))
        .name("examples/09_evolved_hash.cl")
        .define("SAMPLES", SAMPLES);
    let mut squares = device.zeros::<u32>(BITS)?;
    let evaluator = Compiled::new(
        BuildPool::new(&device).expect_launch(BITS),
        |steps: &Vec<Step>| fitness.clone().define("STEPS", code(steps)),
        |program: &Program| {
            let kernel = program.kernel("avalanche")?;
            // SAFETY: steps touch no memory, and each work-item writes its own element.
            unsafe { kernel.launch(BITS).arg(&mut squares).run()? };
            Ok(bias(squares.to_vec()?))
        },
    );
    let settings = EvolutionSettings::new()
        .population(population)
        .islands(2)
        .max_size(MAX_STEPS);
    let mut evolution = Evolution::new(Hashes, evaluator, settings)?;

    let mut leaders = Vec::new();
    while evolution.generation() < generations {
        evolution.step()?;
        let Some((steps, loss)) = evolution.best() else {
            panic!("nothing builds: {}", evolution.evaluator().build_logs()[0]);
        };
        println!("generation {}: bias {loss:.4}", evolution.generation());
        leaders.push((steps.clone(), loss));
    }

    let ((_, first_loss), (winner, loss)) = (&leaders[0], &leaders[leaders.len() - 1]);
    println!("\n{}\n{:?}", code(winner), evolution.evaluator().tally());
    assert_eq!(*loss, bias_on_the_host(winner));
    assert!(*loss < first_loss / 2.0, "from {first_loss} to {loss}");
    Ok(())
}

fn main() -> Result<(), EvolveError> {
    evolve(48, 15)
}

#[test]
fn the_winner_has_improved_and_the_host_agrees_on_its_loss() -> Result<(), EvolveError> {
    evolve(16, 6)
}
