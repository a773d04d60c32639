//! Passes the jobs of the command's processes to the workers.

use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use clamber_build::service::{Reply, Request, Settings};
use clamber_build::{Limits, WorkerError, Workers, wire};

use super::Tool;

/// How long to wait when there is no descriptor or thread to be had for another connection.
const BACKOFF: Duration = Duration::from_millis(20);

/// The socket of a pool that does not serve yet.
pub struct Pool(UnixListener);

pub struct Server {
    pub workers: Workers,
    refusal: OnceLock<String>,
}

impl Pool {
    /// Tells `command`, which has not been started, where to send its jobs.
    pub fn new(tool: Tool, settings: &Settings, command: &mut Command) -> io::Result<Self> {
        let listener = settings.with_socket(|path| UnixListener::bind(path))?;
        command.env(Settings::variable(tool.0), serde_json::to_string(settings)?);
        Ok(Self(listener))
    }

    /// Serves until this process ends. Call it once the command has started, so that these threads
    /// too leave signals to its [`Child`](super::Child).
    pub fn serve(self, limits: Limits) -> io::Result<Arc<Server>> {
        let server = Arc::new(Server {
            workers: Workers::new(limits),
            refusal: OnceLock::new(),
        });
        let accepting = server.clone();
        thread::Builder::new().spawn(move || {
            for stream in self.0.incoming() {
                let server = accepting.clone();
                // A process whose connection is dropped builds natively.
                let serve = |stream| thread::Builder::new().spawn(move || server.serve(&stream));
                if stream.and_then(serve).is_err() {
                    thread::sleep(BACKOFF);
                }
            }
        })?;
        Ok(server)
    }
}

impl Server {
    fn serve(&self, stream: &UnixStream) -> io::Result<()> {
        let (target, job): Request = wire::receive(&mut BufReader::new(stream))?;
        let is_abandoned = AtomicBool::new(false);
        thread::scope(|scope| {
            // A hung build must not keep its worker after its process has been killed.
            thread::Builder::new().spawn_scoped(scope, || {
                let _ = io::copy(&mut &*stream, &mut io::sink());
                is_abandoned.store(true, Ordering::Relaxed);
            })?;
            let reply: Reply = self
                .workers
                .compile_cancellable(&target, &job, &is_abandoned);
            if let Err(fault @ WorkerError::Unavailable { .. }) = &reply {
                self.refusal.get_or_init(|| fault.to_string());
            }
            let sent = wire::send(&mut &*stream, &reply);
            stream.shutdown(Shutdown::Both).and(sent)
        })
    }

    /// From now on, stops each worker that has had no job for `time`.
    pub fn stop_idle_workers(self: Arc<Self>, time: Duration) -> io::Result<()> {
        let stop = move || {
            loop {
                thread::sleep(time / 4);
                self.workers.stop_idle(time);
            }
        };
        thread::Builder::new().spawn(stop).map(drop)
    }

    /// Why the workers first failed to take a job, if they did.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.get().map(String::as_str)
    }
}
