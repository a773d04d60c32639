//! Where launches and sources come from.

pub mod texts;

use std::collections::BTreeMap;

use parking_lot::Mutex;

/// The launches of the kernels that share a name.
struct Named {
    count: u64,
    are_own: bool,
}

/// How many launches there have been, and those of each name.
static LAUNCHES: Mutex<(u64, BTreeMap<String, Named>)> = Mutex::new((0, BTreeMap::new()));

/// Counts a launch. Returns its number among all launches and among those of its kernel, from 1.
pub fn note_launch(kernel: &str, is_own: bool) -> (u64, u64) {
    let (all, by_name) = &mut *LAUNCHES.lock();
    let named = match by_name.get_mut(kernel) {
        Some(named) => named,
        None => by_name.entry(kernel.to_owned()).or_insert(Named {
            count: 0,
            are_own: true,
        }),
    };
    named.are_own &= is_own;
    named.count += 1;
    *all += 1;
    (*all, named.count)
}

/// Whether every kernel of this name that has been launched is of Clamber's own library.
pub fn is_own(kernel: &str) -> bool {
    LAUNCHES.lock().1.get(kernel).is_some_and(|it| it.are_own)
}
