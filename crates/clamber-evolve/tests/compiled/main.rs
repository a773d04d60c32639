//! Individuals that are OpenCL C, on the device that `CLAMBER_DEVICE` selects, and the loop over
//! any evaluator.

mod evolution;
mod kernels;

use clamber_evolve::{Genome, Random};

/// Lists of digits, which grow and shrink.
struct Digits;

impl Genome for Digits {
    type Individual = Vec<u8>;

    fn random(&self, random: &mut Random) -> Vec<u8> {
        let length = 1 + random.below(6);
        (0..length).map(|_| random.below(10) as u8).collect()
    }

    fn crossover(&self, first: &Vec<u8>, second: &Vec<u8>, random: &mut Random) -> Vec<u8> {
        let head = &first[..=random.below(first.len())];
        [head, &second[random.below(second.len() + 1)..]].concat()
    }

    fn mutate(&self, digits: &mut Vec<u8>, random: &mut Random) {
        let (place, digit) = (random.below(digits.len() + 1), random.below(10) as u8);
        match digits.get_mut(place) {
            Some(old) => *old = digit,
            None => digits.push(digit),
        }
    }

    fn size(&self, digits: &Vec<u8>) -> usize {
        digits.len()
    }
}

/// Makes an evaluator of a function.
struct OnHost<F>(F);

impl<I, F: FnMut(&[I]) -> Outcome> clamber_evolve::Evaluator<I> for OnHost<F> {
    fn evaluate(&mut self, population: &[I]) -> Outcome {
        self.0(population)
    }
}

type Outcome<T = Vec<f64>> = Result<T, clamber_evolve::EvolveError>;
