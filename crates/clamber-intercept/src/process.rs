//! What happens when the process forks, and when it exits.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};

use crate::call::guard;

/// How many forks lie between this process and the one that loaded the layer.
static GENERATION: AtomicU64 = AtomicU64::new(0);

static EXIT: OnceLock<fn()> = OnceLock::new();

/// Called once, with what the tool does at exit.
pub(crate) fn attach(exit: fn()) {
    let _ = EXIT.set(exit);
}

/// Has a function run at exit after the program's own handlers and destructors. The drivers may be
/// gone by then.
pub fn run_last(function: fn()) {
    static LAST: OnceLock<fn()> = OnceLock::new();
    extern "C" fn at_unloading() {
        LAST.get().map(guard);
    }
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static DESTRUCTOR: extern "C" fn() = at_unloading;
    let _ = LAST.set(function);
}

fn count_forks() {
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    if !IS_COUNTING.swap(true, Ordering::Relaxed) {
        crate::library::pin(in_child as _);
        // SAFETY: the handler only adds to a word, and the layer is pinned in memory.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Has the tool's exit function run before whatever the driver and its compiler have so far set to
/// run at exit. Call it again whenever they may have added to that.
pub fn run_exit_first() {
    extern "C" fn at_exit() {
        EXIT.get().map(guard);
    }
    // SAFETY: the layer is pinned in memory, so the function outlives the program.
    unsafe { libc::atexit(at_exit) };
}

/// State that a forked child does not inherit: its parent's threads are gone, any of their locks
/// may be held, and it has no driver to ask. The parent's value is left as it is, and never
/// dropped.
pub struct PerProcess<T>(AtomicPtr<(u64, T)>, PhantomData<T>);

impl<T: Default + Sync> PerProcess<T> {
    #[expect(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()), PhantomData)
    }

    /// This process's value, which is made on first use.
    pub fn get(&'static self) -> &'static T {
        let generation = GENERATION.load(Ordering::Relaxed);
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null or comes from a box that is never freed.
            match unsafe { current.as_ref() } {
                Some((made_in, value)) if *made_in == generation => return value,
                _ => {
                    count_forks();
                    let new = Box::into_raw(Box::new((generation, T::default())));
                    let _ = (self.0).compare_exchange(
                        current,
                        new,
                        Ordering::AcqRel,
                        Ordering::Acquire,
                    );
                }
            }
        }
    }
}
