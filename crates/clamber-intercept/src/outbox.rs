//! This process's end of the channel to the command.

use std::sync::OnceLock;

use clamber_channel::{Address, LossFlag, Sender};
use parking_lot::Mutex;
use serde::Serialize;

use crate::process::PerProcess;

/// What a forked child needs, whatever has become of the environment by then.
struct Route {
    address: Address,
    loss: LossFlag,
}

/// Empty until the process has tried to connect.
type Slot = OnceLock<Option<Mutex<Sender>>>;

static ROUTE: OnceLock<Option<Route>> = OnceLock::new();
static SLOT: PerProcess<Slot> = PerProcess::new();

/// Connects to the `tool` that this process runs under, the first time. Says whether that worked.
pub fn open(tool: &str) -> bool {
    let route = ROUTE.get_or_init(|| {
        let address = Address::from_environment(tool)?;
        let sender = Sender::connect(&address)?;
        let loss = sender.loss_flag();
        SLOT.get().get_or_init(|| Some(Mutex::new(sender)));
        Some(Route { address, loss })
    });
    route.is_some()
}

/// Notes a loss if this process cannot connect.
fn sender() -> Option<&'static Mutex<Sender>> {
    let route = ROUTE.get()?.as_ref()?;
    let sender = (SLOT.get()).get_or_init(|| Sender::connect(&route.address).map(Mutex::new));
    if sender.is_none() {
        route.loss.raise();
    }
    sender.as_ref()
}

pub fn send(message: &[u8]) {
    if let Some(sender) = sender() {
        sender.lock().send(message);
    }
}

/// Sends a message as JSON, and waits for the command's yes or no.
pub fn ask(question: &impl Serialize) -> Option<bool> {
    sender()?.lock().ask(&serde_json::to_vec(question).ok()?)
}

pub fn send_json(message: &impl Serialize) {
    // A message that cannot be encoded arrives empty, and so counts as damaged.
    send(&serde_json::to_vec(message).unwrap_or_default());
}
