//! All that the threads of a process share, under one lock that a `fork` cannot leave held.
//!
//! Nothing calls the driver or the program while it holds the lock. It is the standard library's,
//! which unlike `parking_lot`'s has no table of waiting threads for a child to inherit.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::background::Pool;
use super::kernels::Kernel;
use super::objects::Program;
use super::predictor::LaunchPredictor;

/// Objects are found by the address that is their handle.
pub struct Shared {
    pub programs: BTreeMap<usize, Program>,
    pub kernels: BTreeMap<usize, Kernel>,
    pub pool: Pool,
    pub predictor: LaunchPredictor,
}

pub type Locked = MutexGuard<'static, Shared>;

static SHARED: Mutex<Shared> = Mutex::new(Shared {
    programs: BTreeMap::new(),
    kernels: BTreeMap::new(),
    pool: Pool::EMPTY,
    predictor: LaunchPredictor::NONE,
});

pub fn lock() -> Locked {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// It has no destructor, so it is there even while the thread exits.
    static FORKING: Cell<Option<ManuallyDrop<Locked>>> = const { Cell::new(None) };
}

pub fn survive_forks() {
    extern "C" fn before() {
        FORKING.set(Some(ManuallyDrop::new(lock())));
    }
    extern "C" fn in_parent() {
        drop(FORKING.take().map(ManuallyDrop::into_inner));
    }
    extern "C" fn in_child() {
        if let Some(mut shared) = FORKING.take().map(ManuallyDrop::into_inner) {
            // The threads are gone, and the callbacks are the parent's to make.
            std::mem::forget(std::mem::replace(&mut shared.pool, Pool::EMPTY));
            shared.programs.values_mut().for_each(Program::disown_work);
        }
    }
    // SAFETY: the layer is pinned in memory, so the functions outlive the program.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
