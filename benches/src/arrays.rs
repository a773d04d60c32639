//! The primitives' workloads, each with its check.

use std::any::type_name;
use std::cmp::Reverse;
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use clamber_algorithms::Number;
use clamber_runtime::{Buffer, Element};
use rand::Rng;
use rand::distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use crate::host::{self, CHUNK, Least};
use crate::outcome::Scalar;
use crate::session::{Figure, Session};

/// The relative error allowed in a sum of positive `f32`s, however many there are.
const SUM_TOLERANCE: f64 = 16.0 * f32::EPSILON as f64;

/// A uniformly random array, on the host and on the device. Floats lie in [0, 1).
pub struct Array<'a, T: Element> {
    session: &'a Session,
    host: Vec<T>,
    resident: Buffer<T>,
}

impl<'a, T: Element> Array<'a, T> {
    pub fn random(session: &'a Session, len: usize) -> Result<Self>
    where
        StandardUniform: Distribution<T>,
    {
        let host = host::generate(len, 1, |rng| rng.random());
        let resident = session.device().upload(&host)?;
        Ok(Self {
            session,
            host,
            resident,
        })
    }

    fn len(&self) -> usize {
        self.host.len()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.host.as_slice())
    }

    fn figure(&self, name: &str, traffic: Option<usize>) -> Figure {
        Figure {
            name: name.to_owned(),
            size: format!("{} {}", host::describe_length(self.len()), type_name::<T>()),
            traffic,
            tuned: true,
        }
    }
}

impl<T: Number + Element + PartialOrd> Array<'_, T> {
    /// The `k` largest values with their positions, best first and ties by position.
    fn largest(&self, k: usize) -> Vec<(Reverse<T>, usize)> {
        let items = self.host.par_iter().enumerate().with_min_len(CHUNK);
        let shares = items.fold(
            || Least::new(k),
            |mut best, (position, &value)| {
                best.offer((Reverse(value), position));
                best
            },
        );
        shares.reduce(|| Least::new(k), Least::merge).into_items()
    }

    pub fn top_k(&self, name: &str, k: usize) {
        let expected = self.largest(k);
        let mut figure = self.figure(name, Some(self.bytes()));
        figure.size += &format!(" k={k}");
        self.session.measure(
            &figure,
            |engine| {
                let top = engine.top_k(&self.resident, k)?;
                Ok((top.values, top.indices))
            },
            |(values, indices)| {
                let (values, indices) = (host::download(values, k)?, host::download(indices, k)?);
                host::ensure_all(k, "another element", |rank| {
                    (Reverse(values[rank]), indices[rank] as usize) == expected[rank]
                })
            },
        );
    }
}

impl Array<'_, f32> {
    pub fn sum(&self, name: &str) {
        let expected: f64 = self.host.par_chunks(CHUNK).map(sum_in_doubles).sum();
        self.session.measure(
            &self.figure(name, Some(self.bytes())),
            |engine| Ok(Scalar(engine.sum(&self.resident)?)),
            |&Scalar(sum)| {
                ensure!(is_near(sum, expected), "{sum}, not {expected}");
                Ok(())
            },
        );
    }

    /// The ceiling for a sum on a CPU: every core reading the host's copy once.
    pub fn host_read(&self) {
        let words: &[u32] = bytemuck::cast_slice(&self.host);
        let expected = wrapping_sum(words);
        self.session.measure(
            &Figure {
                tuned: false,
                ..self.figure("host-read", Some(self.bytes()))
            },
            |_| Ok(Scalar(parallel_wrapping_sum(black_box(words)))),
            |&Scalar(sum)| {
                ensure!(sum == expected, "{sum}, not {expected}");
                Ok(())
            },
        );
    }

    pub fn argmax(&self, name: &str) {
        let (Reverse(value), position) = self.largest(1)[0];
        self.session.measure(
            &self.figure(name, Some(self.bytes())),
            |engine| {
                let best = engine.argmax(&self.resident)?;
                let (position, value) = best.context("no maximum")?;
                Ok((Scalar(position as u64), Scalar(value)))
            },
            |(found_at, found)| {
                let (found, expected) = ((found_at.0, found.0), (position as u64, value));
                ensure!(found == expected, "{found:?}, not {expected:?}");
                Ok(())
            },
        );
    }

    pub fn scan(&self, name: &str) {
        let totals: Vec<f64> = self.host.par_chunks(CHUNK).map(sum_in_doubles).collect();
        let mut before_chunk = vec![0.0];
        for (number, total) in totals.iter().enumerate() {
            before_chunk.push(before_chunk[number] + total);
        }
        self.session.measure(
            &self.figure(name, Some(2 * self.bytes())),
            |engine| Ok(engine.inclusive_scan(&self.resident)?),
            |sums| {
                let sums = host::download(sums, self.len())?;
                (0..totals.len()).into_par_iter().try_for_each(|number| {
                    let mut expected = before_chunk[number];
                    let pairs = self.host.iter().zip(&sums).enumerate();
                    for (at, (&value, &sum)) in pairs.skip(number * CHUNK).take(CHUNK) {
                        expected += f64::from(value);
                        ensure!(
                            is_near(sum, expected),
                            "{sum}, not {expected}, at position {at}"
                        );
                    }
                    Ok(())
                })
            },
        );
    }
}

impl Array<'_, u32> {
    /// The ceiling for any call that reads an array and returns a new one.
    pub fn copy(&self, name: &str) {
        self.session.measure(
            &Figure {
                tuned: false,
                ..self.figure(name, Some(2 * self.bytes()))
            },
            |_| Ok(self.resident.try_clone()?),
            |copy| ensure_equal(copy, &self.host),
        );
    }

    pub fn sum(&self, name: &str) {
        let expected = parallel_wrapping_sum(&self.host);
        self.session.measure(
            &self.figure(name, Some(self.bytes())),
            |engine| Ok(Scalar(engine.sum(&self.resident)?)),
            |&Scalar(sum)| {
                ensure!(sum == expected, "{sum}, not {expected}");
                Ok(())
            },
        );
    }

    pub fn scan(&self, name: &str) {
        self.session.measure(
            &self.figure(name, Some(2 * self.bytes())),
            |engine| Ok(engine.inclusive_scan(&self.resident)?),
            |sums| {
                let sums = host::download(sums, self.len())?;
                host::ensure_all(self.len(), "another sum", |i| {
                    let before = if i == 0 { 0 } else { sums[i - 1] };
                    sums[i] == before.wrapping_add(self.host[i])
                })
            },
        );
    }

    /// Keeps a random half.
    pub fn compact(&self, name: &str) -> Result<()> {
        let flags = host::generate(self.len(), 2, |rng| u8::from(rng.random::<bool>()));
        let keep = self.session.device().upload(&flags)?;
        let flagged = self
            .host
            .par_iter()
            .zip(&flags)
            .filter(|(_, flag)| **flag != 0);
        let expected: Vec<u32> = flagged.map(|(&value, _)| value).collect();
        let traffic = self.bytes() + flags.len() + size_of_val(expected.as_slice());
        self.session.measure(
            &self.figure(name, Some(traffic)),
            |engine| Ok(engine.compact(&self.resident, &keep)?),
            |kept| ensure_equal(kept, &expected),
        );
        Ok(())
    }

    pub fn sort(&self, name: &str) {
        let len = self.len();
        let expected = host::multiset_hash(len, |i| self.host[i].into());
        self.session.measure_consuming(
            &self.figure(name, None),
            || Ok(self.resident.try_clone()?),
            |engine, mut keys| {
                engine.sort(&mut keys)?;
                Ok(keys)
            },
            |keys| {
                let keys = host::download(keys, len)?;
                ensure_sorted_multiset(len, |i| keys[i].into(), expected)
            },
        );
    }

    /// The values are the keys' positions, so the pairs end in order only if the sort is stable.
    pub fn sort_pairs(&self, name: &str) -> Result<()> {
        let len = self.len();
        let positions: Vec<u32> = (0..u32::try_from(len)?).into_par_iter().collect();
        let resident_positions = self.session.device().upload(&positions)?;
        let pair = |key: u32, value: u32| u64::from(key) << 32 | u64::from(value);
        let expected = host::multiset_hash(len, |i| pair(self.host[i], positions[i]));
        self.session.measure_consuming(
            &self.figure(name, None),
            || Ok((self.resident.try_clone()?, resident_positions.try_clone()?)),
            |engine, (mut keys, mut values)| {
                engine.sort_pairs(&mut keys, &mut values)?;
                Ok((keys, values))
            },
            |(keys, values)| {
                let (keys, values) = (host::download(keys, len)?, host::download(values, len)?);
                ensure_sorted_multiset(len, |i| pair(keys[i], values[i]), expected)
            },
        );
        Ok(())
    }
}

fn ensure_equal(found: &Buffer<u32>, expected: &[u32]) -> Result<()> {
    let found = host::download(found, expected.len())?;
    host::ensure_all(found.len(), "another value", |i| found[i] == expected[i])
}

fn ensure_sorted_multiset(len: usize, item: impl Fn(usize) -> u64 + Sync, hash: u64) -> Result<()> {
    host::ensure_all(len - 1, "out of order", |i| item(i) <= item(i + 1))?;
    ensure!(
        host::multiset_hash(len, item) == hash,
        "in order, but not the elements of the input"
    );
    Ok(())
}

fn is_near(found: f32, expected: f64) -> bool {
    (f64::from(found) - expected).abs() <= SUM_TOLERANCE * expected
}

fn sum_in_doubles(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

fn wrapping_sum(values: &[u32]) -> u32 {
    values.iter().copied().fold(0, u32::wrapping_add)
}

fn parallel_wrapping_sum(values: &[u32]) -> u32 {
    let sums = values.par_chunks(CHUNK).map(wrapping_sum);
    sums.reduce(|| 0, u32::wrapping_add)
}
