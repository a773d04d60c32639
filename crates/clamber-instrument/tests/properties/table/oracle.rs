//! What a script should compute and what is wrong with it, by brute force from OpenCL's rules.

use std::collections::HashMap;
use std::ops::Range;

use clamber_report::Kind;

use super::kernel::{
    ARRAY_BYTES, Design, FILLER, GLOBAL_FENCE, LOCAL_FENCE, OF_SUB_GROUP, Target, Verb,
};
use super::script::{Script, Step};

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    /// The two sides of a race, or else one step twice.
    pub steps: [Step; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Arena,
    Given([usize; 3]),
    Declared([usize; 3]),
    Own(usize),
}

/// The bytes that a step uses.
struct Place {
    memory: Memory,
    bytes: Range<usize>,
}

fn memory(script: &Script, target: Target, item: usize) -> Memory {
    match target {
        Target::First | Target::Second => Memory::Arena,
        Target::Given => Memory::Given(script.group_of(item)),
        Target::Declared => Memory::Declared(script.group_of(item)),
        Target::Own => Memory::Own(item),
    }
}

/// `None` if any byte is out of bounds.
fn place(script: &Script, step: &Step) -> Option<Place> {
    let extent = script.extent(step.access.target);
    let start = extent.start + usize::try_from(step.index).ok()? * step.access.stride();
    let bytes = start..start + step.access.bytes;
    (bytes.end <= extent.end).then(|| Place {
        memory: memory(script, step.access.target, step.item),
        bytes,
    })
}

fn happens_before(script: &Script, earlier: &Step, later: &Step) -> bool {
    let flag = match later.access.target.is_global() {
        true => GLOBAL_FENCE,
        false => LOCAL_FENCE,
    };
    let between = &script.fences[earlier.interval..later.interval];
    let are_near = script.sub_group_of(earlier.item) == script.sub_group_of(later.item);
    earlier.item == later.item
        || script.group_of(earlier.item) == script.group_of(later.item)
            && between
                .iter()
                .any(|flags| flags & flag != 0 && (are_near || flags & OF_SUB_GROUP == 0))
}

fn conflict(one: Verb, other: Verb) -> bool {
    !matches!(
        (one, other),
        (Verb::Read, Verb::Read) | (Verb::Atomic, Verb::Atomic)
    )
}

pub fn faults(script: &Script) -> Vec<Fault> {
    let (mut faults, mut past) = (Vec::new(), Vec::<(Step, Place)>::new());
    for &step in &script.steps {
        let mut report = |kind, other| {
            let steps = [other, step];
            faults.push(Fault { kind, steps });
        };
        let Some(here) = place(script, &step) else {
            report(Kind::OutOfBounds, step);
            continue;
        };
        let starts_unset = |byte: &usize| match here.memory {
            Memory::Arena => script.unwritten.contains(byte),
            _ => !script.fills,
        };
        let mut unset = Vec::from_iter(here.bytes.clone().filter(starts_unset));
        for (earlier, there) in past.iter().filter(|it| it.1.memory == here.memory) {
            if there.bytes.end <= here.bytes.start || here.bytes.end <= there.bytes.start {
                continue;
            }
            if conflict(earlier.access.verb, step.access.verb)
                && !happens_before(script, earlier, &step)
            {
                report(Kind::DataRace, *earlier);
            }
            if earlier.access.verb == Verb::Write {
                unset.retain(|byte| !there.bytes.contains(byte));
            }
        }
        if step.access.verb != Verb::Write && !unset.is_empty() {
            report(Kind::UninitializedRead, step);
        }
        past.push((step, here));
    }
    faults
}

fn add_words(sum: &mut u32, bytes: &[u8]) {
    for (position, &byte) in bytes.iter().enumerate() {
        *sum = sum.wrapping_add(u32::from(byte) << (position % 4 * 8));
    }
}

/// The allocation and each work-item's sum, after a script without races or uninitialised reads.
/// A stray read finds zeros, and a stray write is lost.
pub fn results(design: &Design, script: &Script, arena: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let mut memories = HashMap::from([(Memory::Arena, arena.to_vec())]);
    let mut sums = vec![0; script.items()];
    let filled = vec![FILLER; ARRAY_BYTES];
    for step in &script.steps {
        let Some(Place { memory, bytes }) = place(script, step) else {
            continue;
        };
        let bytes = &mut memories.entry(memory).or_insert_with(|| filled.clone())[bytes];
        if step.access.verb == Verb::Read {
            add_words(&mut sums[step.item], bytes);
        }
        for (byte, new) in bytes
            .iter_mut()
            .zip(step.value.to_le_bytes().iter().cycle())
        {
            match step.access.verb {
                Verb::Read => {}
                Verb::Write => *byte = *new,
                Verb::Update | Verb::Atomic => *byte ^= new,
            }
        }
    }
    for target in [Target::Given, Target::Declared, Target::Own] {
        let is_alike = |it: Target| !it.is_global() && it.is_local() == target.is_local();
        if script.fills && design.uses(is_alike) {
            for (item, sum) in sums.iter_mut().enumerate() {
                let array = memories.get(&memory(script, target, item));
                add_words(sum, array.unwrap_or(&filled));
            }
        }
    }
    (memories[&Memory::Arena].clone(), sums)
}
