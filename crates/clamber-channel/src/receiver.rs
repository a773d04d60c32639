//! The tool's end of the channel.
//!
//! A thread accepts connections and empties their rings, so that none of them waits while the tool
//! is busy or is blocked on its own output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{fmt, io};

use nix::sys::signal::{SigSet, SigmaskHow};

use crate::Address;
use crate::listener::Listener;
use crate::monitor::ProcessMonitor;
use crate::process::{self, Pid};
use crate::ring::Ring;

/// How often the rings are emptied and the descendants are polled, in milliseconds.
const POLL_INTERVAL_MS: u8 = 8;

/// What a receiver reports. Senders are numbered in the order in which they connect.
#[derive(Debug, PartialEq)]
pub enum Event<'a> {
    /// A sender sent this message.
    Message(u64, &'a [u8]),
    /// A sender has ended.
    Ended(u64),
    /// Part of the run was not observed, for this reason.
    Gap(String),
}

/// A process of the run that has not ended.
pub struct Survivor {
    name: String,
    /// Whether it has connected.
    pub is_sender: bool,
}

/// The gap to report if it is not waited for.
impl fmt::Display for Survivor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        write!(
            formatter,
            "`{name}` was left running, and what it does from now on is not seen"
        )
    }
}

struct Connection {
    pid: Pid,
    name: String,
    ring: Ring,
    /// Taken from the ring, and not yet delivered.
    bytes: Vec<u8>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.ring.close();
    }
}

struct State {
    connections: BTreeMap<u64, Connection>,
    admitted: u64,
    monitor: ProcessMonitor,
}

/// Receives from the processes that have its [variable](Self::variable) in their environment.
pub struct Receiver {
    variable: (String, String),
    state: Arc<Mutex<State>>,
    /// Shows an enclosing tool's monitor that this process is a receiver.
    _marker: Ring,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Receiver {
    /// Starts to listen for `tool`'s senders. Those in another network namespace need a private
    /// `directory` for a socket file.
    pub fn start(tool: &str, directory: Option<&Path>) -> io::Result<Self> {
        let address = Address::new(directory)?;
        let ring_prefix = format!("clamber-{tool}-");
        let ring_name = format!("{ring_prefix}{}", process::own());
        let (marker, _) = Ring::create(&ring_name)?;
        let listener = Listener::bind(&address, ring_name)?;
        let state = Arc::new(Mutex::new(State {
            connections: BTreeMap::new(),
            admitted: 0,
            monitor: ProcessMonitor::new(&ring_prefix),
        }));

        // The thread inherits this mask, and so takes no signal that is meant for the tool.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let shared = Arc::downgrade(&state);
        let thread = std::thread::Builder::new().name("clamber-channel".to_owned());
        let spawned = thread.spawn(move || receive_loop(listener, &shared));
        mask.thread_set_mask()?;
        spawned?;
        Ok(Self {
            variable: address.to_variable(tool),
            state,
            _marker: marker,
        })
    }

    /// The name and the value of the environment variable that senders need.
    pub fn variable(&self) -> (&str, &str) {
        (&self.variable.0, &self.variable.1)
    }

    /// Delivers everything that was sent before this call, in each sender's own order.
    pub fn drain(&mut self, receive: impl FnMut(Event)) {
        self.deliver(false, receive);
    }

    /// Answers a sender's [question](crate::Sender::ask).
    pub fn answer(&self, sender: u64, is_yes: bool) {
        if let Some(connection) = lock(&self.state).connections.get(&sender) {
            connection.ring.set_answer(is_yes);
        }
    }

    /// The processes that descend from this one or have connected to it, and are still running.
    pub fn survivors(&mut self) -> Vec<Survivor> {
        let mut state = lock(&self.state);
        let survivors = state.monitor.survivors().into_iter();
        let survivor = |(pid, name)| Survivor {
            name,
            is_sender: state.connections.values().any(|it| it.pid == pid),
        };
        survivors.map(survivor).collect()
    }

    /// Why each descendant that had no ring may have used OpenCL unobserved.
    pub fn unconnected(&self) -> BTreeSet<String> {
        lock(&self.state).monitor.gaps()
    }

    /// Delivers the last messages, the end of every sender, and each gap.
    pub fn finish(mut self, mut receive: impl FnMut(Event)) {
        self.deliver(true, &mut receive);
        self.unconnected()
            .into_iter()
            .map(Event::Gap)
            .for_each(receive);
    }

    fn deliver(&mut self, is_last: bool, mut receive: impl FnMut(Event)) {
        let numbers = Vec::from_iter(lock(&self.state).connections.keys().copied());
        for number in numbers {
            let mut state = lock(&self.state);
            let Some(connection) = state.connections.get_mut(&number) else {
                continue;
            };
            // Asked first, so that nothing can be sent between the last read and the end.
            let has_ended = is_last || process::has_ended(connection.pid);
            connection.ring.take(&mut connection.bytes);
            let whole = messages(&connection.bytes)
                .map(|it| LENGTH + it.len())
                .sum();
            let unfinished = connection.bytes.split_off(whole);
            let bytes = std::mem::replace(&mut connection.bytes, unfinished);
            let is_cut_short = has_ended && !connection.bytes.is_empty();
            let loss = (connection.ring.take_loss() || is_cut_short).then(|| {
                let name = &connection.name;
                format!("messages from `{name}`, or from a fork of it, were lost")
            });
            if has_ended {
                state.connections.remove(&number);
            }
            drop(state);

            let messages = messages(&bytes).map(|message| Event::Message(number, message));
            let end = has_ended.then_some(Event::Ended(number));
            (messages.chain(loss.map(Event::Gap)).chain(end)).for_each(&mut receive);
        }
    }
}

/// Each message comes after its length.
const LENGTH: usize = size_of::<usize>();

/// The whole messages at the start of `bytes`.
fn messages(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let message;
        (message, bytes) = rest.split_at_checked(usize::from_ne_bytes(*length))?;
        Some(message)
    })
}

/// Runs until the receiver is dropped.
fn receive_loop(mut listener: Listener, state: &Weak<Mutex<State>>) {
    let mut last_poll = Instant::now();
    loop {
        listener.wait(POLL_INTERVAL_MS);
        let Some(state) = state.upgrade() else { return };
        let state = &mut *lock(&state);
        listener.serve(|pid, ring| {
            state.monitor.admit(pid);
            let name = process::status(pid).map(|status| status.name);
            let connection = Connection {
                pid,
                name: name.unwrap_or_else(|| format!("process {pid}")),
                ring,
                bytes: Vec::new(),
            };
            state.connections.insert(state.admitted, connection);
            state.admitted += 1;
        });
        for connection in state.connections.values_mut() {
            connection.ring.take(&mut connection.bytes);
        }
        if last_poll.elapsed() >= Duration::from_millis(POLL_INTERVAL_MS.into()) {
            state.monitor.poll();
            last_poll = Instant::now();
        }
    }
}
