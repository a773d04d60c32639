//! One worker, as its parent sees it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::scratch::Scratch;
use super::serve::{self, Reply, Setup};
use super::{EXECUTABLE, Limits, POLL_INTERVAL, Target, WorkerError};
use crate::{Compiled, Job, secure, wire};

/// What a worker may use to load its driver.
const STARTUP_LIMITS: Limits = Limits {
    count: 1,
    timeout: Duration::from_secs(60),
    memory: u64::MAX,
};

/// Compilers leak. A worker is replaced once it has grown by this much since its first job.
const MAX_GROWTH: u64 = 256 << 20;

/// The most that is kept of what a driver prints during one job.
const MAX_OUTPUT: u64 = 1 << 20;

pub struct Worker {
    process: Child,
    socket: UnixStream,
    /// Its standard output and error.
    printed: File,
    first_size: Option<u64>,
    is_killed: bool,
    _scratch: Scratch,
}

fn executable() -> &'static Path {
    // This path still works after the executable has been replaced or deleted.
    let own = Path::new("/proc/self/exe");
    EXECUTABLE.get().map_or(own, PathBuf::as_path)
}

fn resident(process: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|it| it.split_whitespace().next()?.parse::<u64>().ok());
    kibibytes.unwrap_or(0) << 10
}

impl Worker {
    /// Returns once the worker has a context on the target's device.
    pub fn start(
        target: &Target,
        limits: &Limits,
        cancelled: &AtomicBool,
    ) -> Result<Self, WorkerError> {
        if EXECUTABLE.get().is_none() && !serve::is_in_executable() {
            let cause = "Clamber is in a shared library, not in the executable";
            return Err(WorkerError::Unavailable(cause.into()));
        }
        if secure::would_be_secure(executable()) {
            let cause = "the program has special rights";
            return Err(WorkerError::Unavailable(cause.into()));
        }
        let mut worker =
            Self::spawn(target).map_err(|it| WorkerError::Unavailable(it.to_string()))?;
        let setup = Setup {
            device: target.device.clone(),
            loader: target.loader.clone(),
        };
        worker.request::<()>(&setup, &STARTUP_LIMITS, cancelled)?;
        // A first build also loads the compiler, which must not count against a short time limit.
        if limits.timeout < STARTUP_LIMITS.timeout {
            let job = Job {
                source: "kernel void k(global int* out) { *out = 0; }".into(),
                ..Job::default()
            };
            worker.request::<Compiled>(&job, &STARTUP_LIMITS, cancelled)?;
        }
        worker.take_printed();
        Ok(worker)
    }

    fn spawn(target: &Target) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let printed = scratch.log()?;
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        socket.set_write_timeout(Some(POLL_INTERVAL))?;
        let mut command = Command::new(executable());
        command
            .arg0(serve::NAME.to_string_lossy().as_ref())
            .env_clear()
            .envs(target.environment.iter().cloned())
            .env_remove("OPENCL_LAYERS")
            .env_remove("OCL_ICD_LAYERS")
            .env(serve::PARENT, process::id().to_string())
            .stdin(OwnedFd::from(theirs))
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?)
            // In its own group it misses Ctrl-C, and can be killed with any linker that it starts.
            .process_group(0);
        scratch.configure(&mut command);
        Ok(Self {
            process: command.spawn()?,
            socket,
            printed,
            first_size: None,
            is_killed: false,
            _scratch: scratch,
        })
    }

    pub fn compile(
        &mut self,
        job: &Job,
        limits: &Limits,
        cancelled: &AtomicBool,
    ) -> Result<Compiled, WorkerError> {
        let compiled = self.request(job, limits, cancelled);
        let printed = self.take_printed();
        compiled.map(|compiled| Compiled {
            printed,
            ..compiled
        })
    }

    pub fn is_alive(&mut self) -> bool {
        !self.is_killed && matches!(self.process.try_wait(), Ok(None))
    }

    /// Whether it should be kept for another job.
    pub fn is_reusable(&mut self, limits: &Limits) -> bool {
        let size = resident(&self.process);
        let most = *self.first_size.get_or_insert(size) + MAX_GROWTH;
        // The next job must not be stopped for what this one left.
        self.is_alive() && size <= most.min(limits.memory / 4 * 3)
    }

    pub fn kill(&mut self) {
        // Until the worker is reaped, its process id and group id cannot be reused.
        if self.is_alive() {
            // SAFETY: this only sends a signal.
            unsafe { libc::killpg(self.process.id() as i32, libc::SIGKILL) };
        }
        self.is_killed = true;
    }

    /// Sends a request and waits for the reply. If none comes, the worker is ended.
    fn request<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        limits: &Limits,
        cancelled: &AtomicBool,
    ) -> Result<T, WorkerError> {
        let mut message = Vec::new();
        wire::send(&mut message, request).map_err(|it| WorkerError::Unavailable(it.to_string()))?;
        let mut socket = LimitedSocket {
            worker: self,
            limits,
            cancelled,
            spent: Duration::ZERO,
            fault: None,
        };
        let reply =
            (socket.write_all(&message)).and_then(|()| wire::receive::<Reply<T>>(&mut socket));
        let fault = socket.fault;
        if let Ok(reply) = reply {
            return reply.map_err(WorkerError::Unavailable);
        }
        self.kill();
        Err(fault.unwrap_or_else(|| WorkerError::Crashed(self.crash_message())))
    }

    fn crash_message(&mut self) -> String {
        // A parent that ignores SIGCHLD gets no status.
        let ending = match self.process.wait() {
            Ok(status) => format!("its process ended with {status}"),
            Err(_) => "its process ended".to_owned(),
        };
        let printed = self.take_printed();
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> = printed.trim().lines().collect();
        let last = &lines[lines.len().saturating_sub(10)..];
        [&[ending.as_str()], last].concat().join("\n")
    }

    fn take_printed(&mut self) -> Vec<u8> {
        let mut printed = Vec::new();
        let _ = self.printed.rewind();
        let _ = (&self.printed).take(MAX_OUTPUT).read_to_end(&mut printed);
        if !printed.is_empty() {
            let _ = self.printed.set_len(0);
        }
        printed
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
        let _ = self.process.wait();
    }
}

/// The socket to a worker, which fails once the worker passes a limit.
struct LimitedSocket<'a> {
    worker: &'a Worker,
    limits: &'a Limits,
    cancelled: &'a AtomicBool,
    spent: Duration,
    fault: Option<WorkerError>,
}

impl LimitedSocket<'_> {
    fn retry_within_limits(
        &mut self,
        mut transfer: impl FnMut(&UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        loop {
            let began = Instant::now();
            match transfer(&self.worker.socket) {
                Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => {}
                result => return result,
            }
            // Time during which this process was suspended does not count.
            self.spent += began.elapsed().min(Duration::from_secs(1));
            self.fault = if self.cancelled.load(Ordering::Relaxed) {
                Some(WorkerError::Cancelled)
            } else if self.spent > self.limits.timeout {
                Some(WorkerError::TimedOut(self.limits.timeout))
            } else if resident(&self.worker.process) > self.limits.memory {
                Some(WorkerError::OutOfMemory(self.limits.memory))
            } else {
                continue;
            };
            return Err(TimedOut.into());
        }
    }
}

impl Read for LimitedSocket<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.retry_within_limits(|mut socket| socket.read(bytes))
    }
}

impl Write for LimitedSocket<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry_within_limits(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
