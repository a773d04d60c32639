//! A process that runs launches, as its parent sees it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clamber_build::wire;
use clamber_capture::{Criteria, Launch};
use serde::de::DeserializeOwned;

use crate::fault::{Fault, Result};
use crate::serve;
use crate::tasks::{Changes, Effort, Phase, Repeated, Task};

/// How often a wait looks at its limit.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How much of what a driver printed before a crash is shown.
const LAST_WORDS: i64 = 1000;

/// How long a runner may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For a build, or anything else between two runs.
    pub preparing: Duration,
    /// For one run of a kernel.
    pub running: Duration,
}

struct Process {
    child: Child,
    socket: UnixStream,
    /// Its standard error.
    printed: File,
}

/// Starts a process for its first task, and another after each that is lost. The process ends
/// with the thread that started it.
pub struct Runner {
    /// They may be changed between tasks.
    pub limits: Limits,
    /// Whether what kernels print is shown.
    pub shows_output: bool,
    cancelled: Arc<AtomicBool>,
    process: Option<Process>,
}

/// The socket to a process, which fails at a deadline or when the wait is cancelled.
struct Watched<'a> {
    socket: &'a UnixStream,
    cancelled: &'a AtomicBool,
    limit: Duration,
    spent: Duration,
}

impl Read for Watched<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        while self.spent <= self.limit && !self.cancelled.load(Ordering::Relaxed) {
            let began = Instant::now();
            match self.socket.read(bytes) {
                // Time during which this process was suspended does not count.
                Err(it) if matches!(it.kind(), WouldBlock | Interrupted) => {
                    self.spent += began.elapsed().min(Duration::from_secs(1));
                }
                result => return result,
            }
        }
        Err(TimedOut.into())
    }
}

impl Process {
    /// `capture` is named among its arguments, so that a tool that watches it can point there.
    fn start(shows_output: bool, capture: Option<&Path>) -> io::Result<Self> {
        let ((socket, theirs), printed) = (UnixStream::pair()?, tempfile::tempfile()?);
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        let child = Command::new("/proc/self/exe")
            .arg0("clamber-runner")
            .args(capture.map(|it| it.join(Launch::FILE)))
            .env(serve::VARIABLE, "1")
            // It has one queue. With one channel, NVIDIA's driver opens a context sooner.
            .env("CUDA_DEVICE_MAX_CONNECTIONS", "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(if shows_output {
                Stdio::inherit()
            } else {
                Stdio::null()
            })
            .stderr(printed.try_clone()?)
            .spawn()?;
        Ok(Self {
            child,
            socket,
            printed,
        })
    }

    /// How it has ended, once it has closed its socket.
    fn ending(&mut self) -> String {
        let status = self
            .child
            .wait()
            .map_or("an unknown status".into(), |it| it.to_string());
        let _ = self
            .printed
            .seek(io::SeekFrom::End(-LAST_WORDS))
            .or_else(|_| self.printed.seek(io::SeekFrom::Start(0)));
        let mut printed = Vec::new();
        let _ = self.printed.read_to_end(&mut printed);
        let printed = String::from_utf8_lossy(&printed);
        let last = printed
            .trim()
            .lines()
            .last()
            .map(|it| format!(", after printing: {it}"));
        format!(
            "its process ended with {status}{}",
            last.unwrap_or_default()
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Runner {
    /// Starts nothing yet. A task ends soon after `cancelled` is set.
    pub fn new(limits: Limits, cancelled: Arc<AtomicBool>) -> Self {
        Self {
            limits,
            shows_output: false,
            cancelled,
            process: None,
        }
    }

    /// Whether the next task goes to a process that has had others.
    pub(crate) fn is_running(&self) -> bool {
        self.process.is_some()
    }

    pub(crate) fn stop(&mut self) {
        self.process = None;
    }

    /// Lets the process release its objects and exit, as a tool that watches it expects.
    pub fn finish(mut self) {
        if let Some(process) = &mut self.process {
            let _ = process.socket.shutdown(std::net::Shutdown::Both);
            let _ = process.child.wait();
        }
    }

    /// `T` is the type of the task's result.
    pub(crate) fn ask<T: DeserializeOwned>(&mut self, task: &Task) -> Result<T> {
        let capture = match task {
            Task::Repeat(folder, ..) => Some(&**folder),
            _ => None,
        };
        let mut process = self
            .process
            .take()
            .map_or_else(|| Process::start(self.shows_output, capture), Ok)?;
        let (socket, cancelled) = (&process.socket, &*self.cancelled);
        let mut watched = Watched {
            socket,
            cancelled,
            limit: self.limits.preparing,
            spent: Duration::ZERO,
        };
        let reply = wire::send(&mut &process.socket, task).and_then(|()| {
            loop {
                watched.limit = match wire::receive(&mut watched)? {
                    Phase::Preparing => self.limits.preparing,
                    Phase::Running => self.limits.running,
                    Phase::Done => return wire::receive::<Result<T>>(&mut watched),
                };
                watched.spent = Duration::ZERO;
            }
        });
        match reply {
            Ok(Err(fault @ Fault::Failed(_))) => Err(fault),
            Ok(result) => {
                self.process = Some(process);
                result
            }
            Err(_) if cancelled.load(Ordering::Relaxed) => Err(Fault::Cancelled),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(Fault::Hung(watched.limit))
            }
            Err(_) => Err(Fault::Crashed(process.ending())),
        }
    }

    /// Runs a capture with changes, and does not look at its output.
    pub fn run_once(&mut self, folder: &Path, changes: Changes) -> Result<Repeated> {
        self.ask(&Task::Repeat(
            folder.into(),
            changes,
            Criteria::default(),
            Effort::NoComparison,
        ))
    }

    /// Runs a capture with changes, and compares it with its saved output.
    pub fn replay(
        &mut self,
        folder: &Path,
        changes: Changes,
        criteria: Criteria,
    ) -> Result<Repeated> {
        self.ask(&Task::Repeat(
            folder.into(),
            changes,
            criteria,
            Effort::OneSide,
        ))
    }

    /// As [`replay`](Self::replay), but where they differ the unchanged launch is run again too.
    pub fn compare(
        &mut self,
        folder: &Path,
        changes: Changes,
        criteria: Criteria,
    ) -> Result<Repeated> {
        self.ask(&Task::Repeat(
            folder.into(),
            changes,
            criteria,
            Effort::BothSides,
        ))
    }

    /// Fails unless a selector names a device.
    pub fn find_device(&mut self, selector: &str) -> Result<crate::Found> {
        self.ask(&Task::Describe(None, Some(selector.into())))
    }
}
