//! Gathers needless uploads by their size, and words the advice on them.

use std::collections::BTreeMap;
use std::time::Duration;

use clamber_report::{Finding, Kind, Location, counted};

use super::totals::Transfers;
use crate::digest::Likeness;
use crate::event::Operation;
use crate::units;

const MOST_SIZES: usize = 24;
const MOST_LOCATIONS: usize = 4;

/// Waste gets advice if it is this many bytes,
const NOTABLE_BYTES: u64 = 256 << 10;
/// or this share of all that was uploaded, and at least [`FEWEST_BYTES`],
const NOTABLE_SHARE_OF_BYTES: f64 = 0.05;
/// or this share of the run.
const NOTABLE_SHARE_OF_TIME: f64 = 0.01;
const FEWEST_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waste {
    RoundTrip,
    Repeat,
}

/// One upload that was needless, provided that data with equal samples is equal.
pub struct Claim {
    pub waste: Waste,
    pub likeness: Likeness,
    /// Whether it went to the buffer that the data came from, or was in.
    pub is_same_buffer: bool,
    pub bytes: u64,
    /// The transfers that could have been saved.
    pub operations: Vec<Operation>,
    pub locations: Vec<Location>,
}

#[derive(Default)]
struct Claims {
    same: u64,
    same_bytes: u64,
    alike: u64,
    different: u64,
    /// The bytes of those that are the same and of those that are alike, by operation and size class.
    moved: BTreeMap<(Operation, u32), [u64; 2]>,
    locations: Vec<Location>,
}

/// The sizes that came after the first few have `None`.
#[derive(Default)]
pub struct Needless(BTreeMap<(Waste, bool, Option<u64>), Claims>);

impl Needless {
    pub fn add(&mut self, claim: Claim) {
        if claim.likeness == Likeness::Unrelated {
            return;
        }
        let mut key = (claim.waste, claim.is_same_buffer, Some(claim.bytes));
        if self.0.len() >= MOST_SIZES && !self.0.contains_key(&key) {
            key.2 = None;
        }
        let claims = self.0.entry(key).or_default();
        match claim.likeness {
            Likeness::Same => {
                claims.same += 1;
                claims.same_bytes += claim.bytes;
            }
            Likeness::Alike => claims.alike += 1,
            _ => return claims.different += 1,
        }
        for operation in claim.operations {
            let moved = claims.moved.entry((operation, claim.bytes.max(1).ilog2()));
            moved.or_default()[usize::from(claim.likeness == Likeness::Alike)] += claim.bytes;
        }
        for location in claim.locations {
            if claims.locations.len() < MOST_LOCATIONS && !claims.locations.contains(&location) {
                claims.locations.push(location);
            }
        }
    }

    pub fn advice(&self, transfers: &Transfers, wall_seconds: f64) -> Vec<Finding> {
        use Operation::{Create, Unmap, Write};
        let totals = transfers.totals();
        let uploads = (totals.iter()).filter(|it| [Create, Write, Unmap].contains(&it.operation));
        let uploaded: f64 = uploads.map(|it| it.bytes as f64).sum();
        let mut advice = Vec::new();
        for (&(waste, is_same_buffer, size), claims) in &self.0 {
            if claims.same == 0 {
                continue;
            }
            let seconds = claims.seconds(transfers);
            let bytes = claims.same_bytes;
            if bytes >= NOTABLE_BYTES
                || bytes >= FEWEST_BYTES && bytes as f64 >= NOTABLE_SHARE_OF_BYTES * uploaded
                || seconds >= NOTABLE_SHARE_OF_TIME * wall_seconds
            {
                advice.push(claims.finding(waste, is_same_buffer, size, seconds));
            }
        }
        advice
    }
}

impl Claims {
    /// Uploads that were only sampled are scaled by the share of the fully hashed ones that proved
    /// equal.
    fn seconds(&self, transfers: &Transfers) -> f64 {
        let held_up = self.same as f64 / (self.same + self.different) as f64;
        let costs = self.moved.iter().map(|(&(operation, class), &bytes)| {
            let bytes = bytes[0] as f64 + bytes[1] as f64 * held_up;
            transfers.cost(operation, 1 << class) * bytes / (1u64 << class) as f64
        });
        costs.sum()
    }

    fn finding(&self, waste: Waste, is_same_buffer: bool, size: Option<u64>, cost: f64) -> Finding {
        let data = match size {
            Some(size) => format!("{} of data", units::bytes(size)),
            None => "data of various sizes".to_owned(),
        };
        let (kind, fate, help) = match (waste, is_same_buffer) {
            (Waste::RoundTrip, true) => (
                Kind::RoundTrip,
                "is read back and uploaded unchanged to the same buffer",
                "leave it on the device: a buffer keeps its contents between kernels. To restore \
                 it later, keep a copy there with clEnqueueCopyBuffer",
            ),
            (Waste::RoundTrip, false) => (
                Kind::RoundTrip,
                "is read back and uploaded unchanged to another buffer",
                "pass the first buffer to the next kernel, or copy on the device with \
                 clEnqueueCopyBuffer",
            ),
            (Waste::Repeat, true) => (
                Kind::RepeatedUpload,
                "is uploaded to a buffer that holds it already",
                "upload it once: no kernel writes to it in between",
            ),
            (Waste::Repeat, false) => (
                Kind::RepeatedUpload,
                "is uploaded again, to another buffer",
                "keep the first buffer and use it again: no kernel writes to either",
            ),
        };
        let at_stake = Duration::try_from_secs_f64(cost).unwrap_or_default();
        let mut finding =
            Finding::advice(kind, format!("{data} {fate}"), help, self.same, at_stake);
        finding.locations.clone_from(&self.locations);
        if self.same > 1 {
            finding = finding.note(format!("{} in all", units::bytes(self.same_bytes)));
        }
        if self.alike > 0 {
            finding = finding.note(format!(
                "{} agreed in a sample, without being compared in full; the time at stake \
                 allows for that",
                counted(self.alike, "more upload", "more uploads")
            ));
        }
        finding
    }
}
