//! Reads a launch's memory before and after it, in the order of its queue.
//!
//! A launch may depend on something that its program has yet to do, such as setting a user event.
//! So no wait here is without end. A launch that takes longer is left pending, and the program's
//! later commands are kept from overtaking its reads.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use clamber_capture::{Event, Purpose, Settings, Spool, Staged};
use clamber_intercept::call::Call;
use clamber_intercept::decode::{Command, Work};
use clamber_intercept::driver::{self, Code, Owned};
use clamber_intercept::launch::NdRange;
use clamber_intercept::objects::Live;
use clamber_intercept::process::{self, PerProcess};
use clamber_intercept::{Request, Tool};
use clamber_report::{Role, units};
use opencl_sys::CL_COMPLETE;
use parking_lot::{Mutex, RwLock};

use super::describe::{Description, describe};
use super::snapshot::{Before, Reads, Snapshot, drain, report_gap};
use crate::call_site::{self, CallSite};
use crate::sources::{Build, Site};

/// How long a launch is waited for before it is left pending.
const PATIENCE: Duration = Duration::from_secs(1);

/// How long a wait may take that is sure to end, unless a kernel waits for the host.
const LONG_WAIT: Duration = Duration::from_secs(60);

/// A further launch waits for the pending ones if they hold so much, or are so many.
const PENDING_BYTES: u64 = 1 << 30;
const PENDING_LAUNCHES: usize = 256;

/// Where most captures are deleted, the command catches up after so many, or so many bytes.
const BATCH_LAUNCHES: u64 = 64;
const BATCH_BYTES: u64 = 256 << 20;

/// A launch to record.
pub struct Subject<'a, T: Tool> {
    pub kernel: &'a Live<'a, T::Kernel>,
    pub range: &'a NdRange<'a>,
    /// Its place among the process's launches.
    pub number: u64,
    pub site: Site<'a>,
    pub build: Result<Arc<Build>, String>,
    /// Asked once it has ended.
    pub is_wanted: Box<dyn Fn() -> bool + Send>,
}

/// A launch whose kernel has been enqueued, and whose output is not yet saved.
struct Pending {
    snapshot: Snapshot,
    kernel: Owned,
    after: Reads,
    bytes: u64,
    is_wanted: Box<dyn Fn() -> bool + Send>,
}

#[derive(Default)]
struct State {
    pending: Mutex<Vec<Pending>>,
    /// How many those are, which every call asks.
    pending_count: AtomicUsize,
    /// Held for writing from a launch's first read to its last, so that no other thread's command
    /// comes between them.
    gate: RwLock<()>,
    unset_user_events: AtomicI64,
    saved: AtomicU64,
    has_exit_handler: AtomicBool,
}

static STATE: PerProcess<State> = PerProcess::new();

/// Saves launches for the command that this process runs under.
pub struct Recorder {
    pub settings: Settings,
    spool: Spool,
}

fn has_ended(event: &Owned) -> bool {
    driver::status(event) <= CL_COMPLETE
}

/// Returns whether some commands have ended within a time.
fn wait<'a>(events: impl IntoIterator<Item = &'a Owned>, time: Duration) -> bool {
    let start = Instant::now();
    events.into_iter().all(|event| {
        while !has_ended(event) && start.elapsed() < time {
            std::thread::sleep((start.elapsed() / 16).min(Duration::from_millis(5)));
        }
        has_ended(event)
    })
}

impl State {
    /// `time`, or none if commands may be waiting for the program.
    fn patience(&self, time: Duration) -> Duration {
        match self.unset_user_events.load(Ordering::Relaxed) {
            ..=0 => time,
            _ => Duration::ZERO,
        }
    }

    /// Makes a command that waits for a pending launch wait for its reads too.
    fn order<T: Tool>(&self, command: &Command<T>) {
        if self.pending_count.load(Ordering::Relaxed) == 0 {
            return;
        }
        let is_awaited = |it: &&Pending| command.waits.events.contains(&it.kernel.handle());
        for pending in self.pending.lock().iter().filter(is_awaited) {
            pending
                .after
                .events()
                .for_each(|it| _ = command.wait_for(it));
        }
    }
}

impl Recorder {
    /// The recorder for one of the layer's tools, if its command wants one.
    pub fn of(tool: &str) -> Option<Self> {
        let settings: Settings =
            serde_json::from_str(&std::env::var(Settings::variable(tool)).ok()?).ok()?;
        let spool = Spool::open(settings.spool.as_ref(), settings.limit);
        Some(Self { settings, spool })
    }

    /// Must see each of the program's calls. `handle` is what the tool does with it, and gives
    /// each launch to [`record`](Self::record) or [`pass`](Self::pass).
    pub fn watch<'a, T: Tool>(
        &self,
        call: &Call<T::State>,
        request: Request<'a, T>,
        handle: impl FnOnce(Request<'a, T>) -> Option<()>,
    ) -> Option<()> {
        let state = STATE.get();
        self.collect(Duration::ZERO);
        let (mut turn, mut user_events) = (None, 0);
        match request {
            Request::NewUserEvent => user_events = 1,
            Request::SetEventStatus(..) => user_events = -1,
            Request::Enqueue(command) => {
                if !matches!(command.work, Work::Launch(_)) {
                    turn = state
                        .gate
                        .try_read_recursive_for(LONG_WAIT)
                        .filter(|_| !command.blocks);
                }
                state.order(command);
            }
            _ => {}
        }
        // The core must see some calls before the driver does, but none that tells of an end.
        let is_forwarded = matches!(
            request,
            Request::Enqueue(_) | Request::Finish(_) | Request::Wait(_) | Request::Query(_)
        );
        let outcome = handle(request);
        if (is_forwarded || user_events != 0) && call.forward().is_ok() {
            (state.unset_user_events).fetch_add(user_events, Ordering::Relaxed);
        }
        drop(turn);
        self.collect(Duration::ZERO);
        outcome
    }

    /// Forwards a launch that is not recorded.
    pub fn pass<T: Tool>(&self, command: &Command<T>) -> Option<()> {
        let _turn = STATE.get().gate.try_read_recursive_for(LONG_WAIT);
        command.call.forward().ok()
    }

    /// Records a launch. It is forwarded unless `run` enqueues it. Returns `None` if the driver refuses it.
    pub fn record<T: Tool>(
        &self,
        command: &Command<T>,
        subject: Subject<T>,
        run: impl FnOnce(),
    ) -> Option<()> {
        let (state, queue) = (STATE.get(), command.queue.handle);
        let call = CallSite::here().stack(Role::Example, "launched here");
        let setup = subject.kernel.setup.lock().clone();
        let mut turn = None;
        let begun = describe(&subject, &setup).and_then(|it| {
            self.make_room(&it)?;
            turn = state.gate.try_write_for(LONG_WAIT);
            let reads = Reads::enqueue(queue, &it.parts, command.waits.events);
            let reads = reads.map_err(|code| format!("reading its input failed with {code}"))?;
            let Description {
                launch,
                code,
                identity,
                parts,
                given,
            } = it;
            let (folder, program) = (String::new(), call_site::program());
            let staged = Staged {
                folder,
                launch,
                identity,
                call,
                program,
            };
            let _ = driver::flush(queue);
            let is_read = wait(reads.events(), state.patience(PATIENCE));
            reads
                .events()
                .filter(|_| !is_read)
                .for_each(|it| _ = command.wait_for(it));
            let mut snapshot = Snapshot {
                staged,
                code,
                given,
                before: Before::Reading(reads),
            };
            // The input is worth having even if the kernel then crashes or hangs.
            if is_read && self.settings.purpose == Purpose::Keep {
                let saved = snapshot.save_input(&self.spool);
                saved.map_err(|it| self.give_up(&snapshot, it))?;
                snapshot.send(Event::Started);
            }
            Ok((snapshot, parts))
        });
        run();
        let event = command.forward_with_event();
        let ended = command
            .call
            .forward()
            .and_then(|()| event.map_or_else(|| driver::marker(queue), Ok));
        let pending = begun.and_then(|(snapshot, parts)| {
            let read =
                |kernel: Owned| Ok((Reads::enqueue(queue, &parts, &[kernel.handle()])?, kernel));
            match ended.and_then(read) {
                Ok(enqueued) => Ok((snapshot, enqueued)),
                Err(code) => {
                    snapshot.abandon();
                    Err(format!("reading its output failed with {code}"))
                }
            }
        });
        command.call.forward().ok()?;
        let _ = driver::flush(queue);
        match pending {
            Ok((snapshot, (after, kernel))) => {
                let bytes = snapshot.staged.launch.bytes();
                let is_wanted = subject.is_wanted;
                self.add(Pending {
                    snapshot,
                    kernel,
                    after,
                    bytes,
                    is_wanted,
                });
                drop(turn);
                self.collect(state.patience(PATIENCE));
            }
            // The checker has not asked for a launch unless that has a finding.
            Err(reason) => {
                drop(turn);
                if self.settings.purpose == Purpose::Check {
                    wait(&driver::marker(queue), state.patience(PATIENCE));
                }
                if (subject.is_wanted)() && !subject.range.global.is_some_and(|it| it.contains(&0))
                {
                    self.report(&subject.kernel.name, &reason);
                }
            }
        }
        Some(())
    }

    fn report(&self, kernel: &str, reason: &str) {
        match self.settings.purpose {
            Purpose::Check => report_gap(kernel, format!("it was not captured, because {reason}")),
            _ => report_gap(kernel, reason),
        }
    }

    fn add(&self, pending: Pending) {
        let state = STATE.get();
        let mut all = state.pending.lock();
        all.push(pending);
        state.pending_count.store(all.len(), Ordering::Relaxed);
        if !state.has_exit_handler.swap(true, Ordering::Relaxed) {
            process::run_exit_first();
        }
    }

    fn over_limit(&self) -> String {
        let limit = units::bytes(self.settings.limit);
        format!(
            "it would take the captures past their limit of {limit}; `--disk-limit` raises that"
        )
    }

    /// Abandons a launch, and returns the reason.
    fn give_up(&self, snapshot: &Snapshot, error: io::Error) -> String {
        snapshot.abandon();
        match error.kind() {
            io::ErrorKind::QuotaExceeded if error.raw_os_error().is_none() => self.over_limit(),
            io::ErrorKind::Other => error.to_string(),
            _ => format!("its files cannot be written: {error}"),
        }
    }

    /// Waits until there is memory for a launch, or says why there is none.
    fn make_room<T: Tool>(&self, description: &Description<T>) -> Result<(), String> {
        let memories = description.launch.memory.iter();
        if memories.map(|it| it.bytes as u64).max() > Some(self.settings.limit) {
            return Err(self.over_limit());
        }
        let is_full = || {
            let all = STATE.get().pending.lock();
            all.len() >= PENDING_LAUNCHES
                || all.iter().map(|it| it.bytes).sum::<u64>() > PENDING_BYTES
        };
        if is_full() {
            self.collect(STATE.get().patience(LONG_WAIT));
        }
        match is_full() {
            true => Err("too many earlier launches were still waiting to run".into()),
            false => Ok(()),
        }
    }

    /// Saves each pending launch whose kernel ends within a time.
    fn collect(&self, time: Duration) {
        let state = STATE.get();
        if state.pending_count.load(Ordering::Relaxed) == 0 {
            return;
        }
        // The lock is not held for this wait, which another thread's call may have to end.
        let last = state
            .pending
            .lock()
            .last()
            .map(|it| Owned::retain(it.kernel.handle(), driver::Class::Event));
        wait(last.iter().flatten(), time);
        let mut all = state.pending.lock();
        // The program may know that the kernel has ended, and so be free to change its memory.
        let is_over =
            |it: &mut Pending| has_ended(&it.kernel) && wait(it.after.events(), LONG_WAIT);
        let ended = Vec::from_iter(all.extract_if(.., is_over));
        state.pending_count.store(all.len(), Ordering::Relaxed);
        drop(all);
        for pending in ended.into_iter().filter(|it| (it.is_wanted)()) {
            self.save(pending);
        }
    }

    fn save(
        &self,
        Pending {
            mut snapshot,
            kernel,
            after,
            ..
        }: Pending,
    ) {
        let saved = snapshot
            .save_input(&self.spool)
            .and_then(|()| match driver::status(&kernel) {
                CL_COMPLETE => snapshot.save_output(after),
                status => {
                    snapshot.staged.launch.unfinished =
                        Some(format!("it failed with {}", Code(status)));
                    Ok(())
                }
            });
        match saved {
            Ok(()) => snapshot.send(Event::Ended),
            Err(error) => self.report(
                &snapshot.staged.launch.kernel,
                &self.give_up(&snapshot, error),
            ),
        }
        let count = STATE.get().saved.fetch_add(1, Ordering::Relaxed) + 1;
        let is_behind = || count.is_multiple_of(BATCH_LAUNCHES) || self.spool.used() > BATCH_BYTES;
        if self.settings.purpose == Purpose::Compare && is_behind() {
            drain();
        }
    }

    /// Saves the launches that can still end.
    pub fn exit(&self) {
        let state = STATE.get();
        self.collect(state.patience(PATIENCE));
        let left = std::mem::take(&mut *state.pending.lock());
        state.pending_count.store(0, Ordering::Relaxed);
        // The command knows of those whose input is saved.
        for pending in left
            .iter()
            .filter(|it| matches!(it.snapshot.before, Before::Reading(_)))
        {
            if self.settings.purpose != Purpose::Check {
                report_gap(
                    &pending.snapshot.staged.launch.kernel,
                    "the program ended before it did",
                );
            }
        }
        if self.settings.purpose == Purpose::Compare && state.saved.swap(0, Ordering::Relaxed) > 0 {
            drain();
        }
    }
}
