//! Runs a command so that signals reach it as if it ran alone, while this process outlives it.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};

use nix::libc::{SI_KERNEL, WNOHANG, waitpid};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, getpgid, getpgrp};

/// The longest that [`Child::next_event`] waits, in milliseconds.
const TICK: u8 = 25;

const WATCHED: [Signal; 7] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

pub struct Child {
    process: process::Child,
    signals: SignalFd,
    /// Set once the process has been reaped, after which its process id may be reused.
    ending: Option<Ending>,
}

pub enum Event {
    Nothing,
    /// The command has been sent a signal that usually ends a program.
    AskedToStop,
    Ended(Ending),
}

#[derive(Clone, Copy)]
pub enum Ending {
    Exit(u8),
    Signal(i32),
}

/// Were SIGCHLD left ignored, as a parent may leave it, every command's status would be lost.
pub fn keep_statuses() {
    // SAFETY: this installs no handler. It can fail only for a signal that does not exist.
    let _ = unsafe { signal::signal(SIGCHLD, SigHandler::SigDfl) };
}

impl Child {
    /// From here on, signals do not end this process, whose other threads must block them.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // Blocked rather than handled, so that the command still ignores what it was meant to,
        // as under `nohup`.
        let watched = SigSet::from_iter(WATCHED);
        let mask = watched.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
        let signals = SignalFd::with_flags(&watched, flags)?;
        let prepare = move || {
            // SIGKILL cannot be passed on, and a hung kernel would otherwise spin for ever.
            set_pdeathsig(Signal::SIGKILL)?;
            Ok(mask.thread_set_mask()?)
        };
        // SAFETY: `prepare` makes two system calls, and neither allocates nor locks.
        let process = unsafe { command.pre_exec(prepare) }.spawn()?;
        Ok(Self {
            process,
            signals,
            ending: None,
        })
    }

    /// Waits a moment for the command to end or for a signal, which it passes on.
    pub fn next_event(&mut self) -> io::Result<Event> {
        let mut awaited = [PollFd::new(self.signals.as_fd(), PollFlags::POLLIN)];
        // An interrupted wait is treated as a timeout.
        let _ = poll(&mut awaited, TICK);
        if self.ending.is_none() {
            self.ending = self.process.try_wait()?.map(Ending::from);
        }
        if let Some(ending) = self.ending {
            return Ok(Event::Ended(ending));
        }
        let Some(received) = self.signals.read_signal()? else {
            return Ok(Event::Nothing);
        };
        let signal = Signal::try_from(received.ssi_signo as i32)?;
        // The process has not been reaped, so its id cannot have been reused.
        let pid = Pid::from_raw(self.process.id() as i32);
        // A terminal signals the whole process group, so the command has these unless it left.
        let has_it = matches!(signal, SIGINT | SIGQUIT)
            && received.ssi_code == SI_KERNEL
            && getpgid(Some(pid)) == Ok(getpgrp());
        if signal != SIGCHLD && !has_it {
            // This fails only if the command has changed its user.
            let _ = signal::kill(pid, signal);
        }
        Ok(match signal {
            SIGHUP | SIGINT | SIGQUIT | SIGTERM => Event::AskedToStop,
            _ => Event::Nothing,
        })
    }

    /// Reaps every child of this process that has ended, so the status of a worker that
    /// crashes may be lost.
    pub fn reap_orphans(&mut self) {
        let mut status = 0;
        // SAFETY: `status` is writable.
        while let pid @ 1.. = unsafe { waitpid(-1, &mut status, WNOHANG) } {
            if pid as u32 == self.process.id() {
                self.ending
                    .get_or_insert(ExitStatus::from_raw(status).into());
            }
        }
    }

    pub fn kill(&mut self) -> io::Result<()> {
        match self.ending {
            None => self.process.kill(),
            Some(_) => Ok(()),
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signal(signal),
            None => Self::Exit(status.code().unwrap_or(1) as u8),
        }
    }
}

impl Ending {
    /// The status as a shell gives it.
    pub fn status(self) -> u8 {
        match self {
            Self::Exit(status) => status,
            Self::Signal(signal) => 128 + signal as u8,
        }
    }
}
