//! Round trips and repeated uploads.

use std::time::Duration;

use clamber_profile::digest::Digest;
use clamber_profile::event::*;
use clamber_report::Kind::{RepeatedUpload, RoundTrip};

use crate::{CONTEXT, KERNEL, Script, grid};

const MIB: u64 = 1 << 20;
const A: Id = 10;
const B: Id = 11;

fn whole(buffer: Id) -> Region {
    Region {
        buffer,
        offset: 0,
        bytes: MIB,
    }
}

fn payload(operation: Operation, region: Region, sample: u64, full: Option<u128>) -> Payload {
    Payload {
        operation,
        context: CONTEXT,
        region,
        address: operation as u64,
        content: Content::Hashed(Digest {
            sample,
            is_blank: sample == 0,
            full,
        }),
        location: None,
    }
}

impl Script {
    fn upload(&mut self, payload: Payload) -> &mut Self {
        self.run(Work::Transfer(Operation::Write, payload.region.bytes))
            .push(Event::Uploaded(payload))
    }

    fn put(&mut self, buffer: Id, data: u64) -> &mut Self {
        let full = Some(data.into());
        self.upload(payload(Operation::Write, whole(buffer), data, full))
    }

    fn get(&mut self, buffer: Id, data: u64) -> &mut Self {
        let payload = payload(Operation::Read, whole(buffer), data, Some(data.into()));
        self.run(Work::Transfer(Operation::Read, MIB))
            .push(Event::Downloaded(payload))
    }

    fn compute(&mut self, writes: &[Region]) -> &mut Self {
        self.run(Work::Launch {
            kernel: KERNEL,
            grid: grid(&[64], &[]),
            has_offset: false,
            writes: writes.to_vec(),
        })
    }
}

#[test]
fn a_round_trip_stakes_both_transfers_and_is_counted_once() {
    let mut script = Script::new();
    script.get(A, 7).put(B, 7).compute(&[]).put(B, 7);
    let expected = [(RoundTrip, 1, 2000), (RepeatedUpload, 1, 1000)];
    assert_eq!(script.advice(), expected);
}

#[test]
fn only_the_host_can_carry_data_to_another_context() {
    let elsewhere = Payload {
        context: CONTEXT + 1,
        ..payload(Operation::Write, whole(B), 7, Some(7))
    };
    let mut script = Script::new();
    script.put(A, 7).compute(&[]).get(A, 7).upload(elsewhere);
    assert_eq!(script.advice(), []);
}

#[test]
fn data_that_is_equal_by_chance_has_made_no_trip() {
    assert_eq!(Script::new().get(A, 0).put(B, 0).advice(), []);
    let mut copier = Script::new();
    copier.put(A, 7).compute(&[whole(B)]).get(B, 7).put(A, 7);
    assert_eq!(copier.advice(), [(RepeatedUpload, 1, 1000)]);
}

#[test]
fn samples_alone_prove_nothing_but_add_to_the_stake() {
    let seen = |full| payload(Operation::Write, whole(A), 7, full);
    let mut script = Script::new();
    script.upload(seen(Some(1)));
    (0..10).for_each(|_| _ = script.upload(seen(None)));
    script.upload(seen(Some(2)));
    assert_eq!(script.advice(), []);
    // One of two comparisons has now held up, so half of the ten count.
    script.upload(seen(Some(2)));
    assert_eq!(script.advice(), [(RepeatedUpload, 1, 6000)]);
}

#[test]
fn a_write_to_any_part_of_the_data_excuses_restoring_it() {
    for (offset, repeats) in [(0, 0), (MIB - 1, 0), (MIB, 1)] {
        let part = Region {
            buffer: A,
            offset,
            bytes: 1,
        };
        let mut script = Script::new();
        script.put(A, 7).push(Event::Changed(part)).put(A, 7);
        assert_eq!(script.advice().len(), repeats, "{offset}");
    }
}

#[test]
fn a_second_copy_is_needless_only_while_neither_is_written() {
    for (written, repeats) in [(&[][..], 1), (&[whole(A)], 0), (&[whole(B)], 0)] {
        let mut script = Script::new();
        script.put(A, 7).compute(&[]).put(B, 7).compute(written);
        assert_eq!(script.advice().len(), repeats, "{written:?}");
    }
}

#[test]
fn chunks_may_take_turns_in_one_buffer() {
    let mut script = Script::new();
    for chunk in [1, 2, 3, 1, 2, 3] {
        script.put(A, chunk).compute(&[]);
    }
    assert_eq!(script.advice(), []);
}

#[test]
fn small_waste_counts_in_a_small_program_only() {
    let table = Region {
        bytes: 1024,
        ..whole(B)
    };
    let table = || payload(Operation::Write, table, 9, Some(9));
    let mut script = Script::new();
    script.upload(table()).upload(table());
    assert_eq!(script.advice(), [(RepeatedUpload, 1, 1000)]);
    let an_hour = script.outcome_after(Duration::from_secs(3600));
    assert_eq!(an_hour.report.findings, []);
    assert_eq!(script.put(A, 7).advice(), []);
}
