//! This process's end of the channel to the command.

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use clamber_channel::{Address, LossFlag, Sender};
use parking_lot::Mutex;
use serde::Serialize;

/// What a forked child needs, whatever has become of the environment by then.
struct Route {
    address: Address,
    loss: LossFlag,
}

/// Empty until the process has tried to connect.
type Slot = OnceLock<Option<Mutex<Sender>>>;

static ROUTE: OnceLock<Option<Route>> = OnceLock::new();
static SLOT: AtomicPtr<Slot> = AtomicPtr::new(null_mut());

/// Connects to the `tool` that this process runs under, the first time. Says whether that worked.
pub fn open(tool: &str) -> bool {
    /// A forked child starts afresh: the ring is its parent's, and the lock may be held.
    extern "C" fn forget() {
        SLOT.store(null_mut(), Ordering::Release);
    }
    let route = ROUTE.get_or_init(|| {
        let address = Address::from_environment(tool)?;
        let sender = Sender::connect(&address)?;
        let loss = sender.loss_flag();
        slot().get_or_init(|| Some(Mutex::new(sender)));
        // SAFETY: the handler only stores a word, and this library stays loaded.
        unsafe { libc::pthread_atfork(None, None, Some(forget)) };
        Some(Route { address, loss })
    });
    route.is_some()
}

fn slot() -> &'static Slot {
    let mut slot = SLOT.load(Ordering::Acquire);
    if slot.is_null() {
        let new = Box::into_raw(Box::default());
        let first = SLOT.compare_exchange(null_mut(), new, Ordering::AcqRel, Ordering::Acquire);
        slot = first.map_or_else(|first| first, |_| new);
    }
    // SAFETY: the pointer comes from a box that is never freed.
    unsafe { &*slot }
}

pub fn send(message: &[u8]) {
    let Some(Some(route)) = ROUTE.get() else {
        return;
    };
    match slot().get_or_init(|| Sender::connect(&route.address).map(Mutex::new)) {
        Some(sender) => sender.lock().send(message),
        None => route.loss.raise(),
    }
}

pub fn send_json(message: &impl Serialize) {
    // A message that cannot be encoded arrives empty, and so counts as damaged.
    send(&serde_json::to_vec(message).unwrap_or_default());
}
