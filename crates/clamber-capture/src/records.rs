//! Lists that atomic operations fill: each record may move, but must stay whole.

use std::hash::{BuildHasher, RandomState};

use crate::{Contents, Criteria, Launch, Memory};

/// Whether the list of which a memory is a part has the same records in two results, in any order.
/// A field of floats is left out unless it has exactly the same values in both.
pub(crate) fn stay_whole(
    launch: &Launch,
    criteria: &Criteria,
    memory: &Memory,
    results: [&Contents; 2],
) -> bool {
    let length = |it: &Memory| it.bytes / it.element.bytes();
    let is_part = |it: &Memory| it.placed_by == memory.placed_by && length(it) == length(memory);
    let (hasher, rows) = (RandomState::new(), length(memory));
    let sum = |hashes: &mut dyn Iterator<Item = u64>| hashes.fold(0, u64::wrapping_add);
    let mut records = [(); 2].map(|()| vec![0; rows]);
    for index in criteria
        .compared(launch)
        .filter(|&it| is_part(&launch.memory[it]))
    {
        let stride = launch.memory[index].element.bytes();
        for run in launch.memory[index].element.runs() {
            let field = |side: usize| {
                let elements = results[side][index].chunks_exact(stride);
                elements.map(move |it| &it[run.offset..][..run.count * run.scalar.bytes()])
            };
            let [one, other] =
                [0, 1].map(|side| sum(&mut field(side).map(|it| hasher.hash_one(it))));
            if one == other || run.scalar.kind() != 'f' {
                for (side, records) in records.iter_mut().enumerate() {
                    for (record, bytes) in records.iter_mut().zip(field(side)) {
                        *record = hasher.hash_one((*record, bytes));
                    }
                }
            }
        }
    }
    let [one, other] = records.map(|it| sum(&mut it.into_iter()));
    one == other
}
