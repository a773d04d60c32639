//! This thread's return addresses.
//!
//! The unwinder interprets tables for each frame, which is too slow for every call. So each walk
//! teaches where the return addresses lie: given one of them and its slot on the stack, which slot
//! holds the next. Later walks follow those steps, and ask the unwinder only where they run out.

use std::cell::RefCell;

use foldhash::HashMap;

/// The layer's own frames count, and they are dozens unless it is optimised.
const MAX_FRAMES: usize = 96;
const MAX_STEPS: usize = 1 << 14;

/// From a slot and the return address in it to the next slot, or to `None` at the stack's end.
/// A walk starts from the address of a local variable, and 0.
type Steps = HashMap<(usize, usize), Option<usize>>;

thread_local!(static STEPS: RefCell<Steps> = RefCell::default());

/// Innermost first, from this function's caller on.
#[inline(never)]
pub fn return_addresses() -> Vec<usize> {
    let anchor = 0u8;
    let start = std::hint::black_box(&raw const anchor).addr();
    if let Ok(Some(addresses)) = STEPS.try_with(|steps| follow(&steps.borrow(), start)) {
        return addresses;
    }
    let (frames, is_whole) = unwind(start);
    let _ = STEPS.try_with(|steps| learn(&mut steps.borrow_mut(), start, &frames, is_whole));
    frames.into_iter().map(|(_, address)| address).collect()
}

/// # Safety
/// The slot must be on this thread's stack.
unsafe fn read(slot: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<usize>(slot).read_volatile() }
}

fn follow(steps: &Steps, start: usize) -> Option<Vec<usize>> {
    let (mut addresses, mut at) = (Vec::with_capacity(MAX_FRAMES), (start, 0));
    while addresses.len() < MAX_FRAMES {
        let Some(slot) = *steps.get(&at)? else { break };
        // SAFETY: the same code has run with its frame at this same place before, and the slot
        // was then the next on the stack. It may now hold anything, if that frame's size varies.
        at = (slot, unsafe { read(slot) });
        addresses.push(at.1);
    }
    Some(addresses)
}

/// The frames beyond `start`, each as its stack pointer and return address, and whether those are
/// all.
fn unwind(start: usize) -> (Vec<(usize, usize)>, bool) {
    let (mut frames, mut is_whole) = (Vec::new(), true);
    let visit = |frame: &backtrace::Frame| {
        let (pointer, address) = (frame.sp().addr(), frame.ip().addr());
        if address != 0 && (pointer > start || !frames.is_empty()) {
            is_whole = frames.len() < MAX_FRAMES;
            frames.extend(is_whole.then_some((pointer, address)));
        }
        is_whole
    };
    // SAFETY: only Windows's unwinder needs a lock, which a fork could leave held.
    unsafe { backtrace::trace_unsynchronized(visit) };
    (frames, is_whole)
}

/// Learns up to the first return address that is not where a call on x86 pushes it, such as that
/// of a frame which a signal interrupted.
fn learn(steps: &mut Steps, start: usize, frames: &[(usize, usize)], is_whole: bool) {
    if steps.len() > MAX_STEPS {
        steps.clear();
    }
    let mut at = (start, 0);
    for &(pointer, address) in frames {
        let slot = pointer.saturating_sub(size_of::<usize>());
        // SAFETY: the slot is the last word of a live frame.
        if slot <= at.0 || unsafe { read(slot) } != address {
            return;
        }
        steps.insert(at, Some(slot));
        at = (slot, address);
    }
    if is_whole {
        steps.insert(at, None);
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    /// Reaches a walk through frames of two sizes, as the bits of `path` say.
    #[inline(never)]
    fn descend<const SIZE: usize>(path: u128, depth: u32) {
        let padding = black_box([0u8; SIZE]);
        match (depth, path & 1) {
            (0, _) => {
                let mut expected = Vec::new();
                backtrace::trace(|frame| {
                    expected.push(frame.ip().addr());
                    true
                });
                expected.retain(|&address| address != 0);
                let found = return_addresses();
                // The two differ in this function's frame, and the oracle has frames of its own.
                let caller = expected.iter().position(|&it| it == found[1]).unwrap();
                let expected = expected[caller..].iter().take(MAX_FRAMES - 1);
                assert!(found[1..].iter().eq(expected));
            }
            (_, 0) => descend::<16>(path >> 1, depth - 1),
            _ => descend::<200>(path >> 1, depth - 1),
        }
        black_box(padding);
    }

    #[test]
    fn learned_steps_give_what_the_unwinder_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for turn in 0..3000 {
            let depth = random.u32(1..if turn % 8 == 0 { 128 } else { 6 });
            descend::<16>(random.u128(..), depth);
        }
    }
}
