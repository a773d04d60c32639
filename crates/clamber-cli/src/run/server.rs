//! Passes the jobs of the command's processes to the workers.

use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use clamber_build::service::{Reply, Request};
use clamber_build::{WorkerError, Workers, wire};

/// How long to wait when there is no descriptor or thread to be had for another connection.
const BACKOFF: Duration = Duration::from_millis(20);

pub struct Server {
    workers: Arc<Workers>,
    refusal: OnceLock<String>,
}

/// Serves until this process ends.
pub fn start(listener: UnixListener, workers: Arc<Workers>) -> io::Result<Arc<Server>> {
    let refusal = OnceLock::new();
    let server = Arc::new(Server { workers, refusal });
    let accepting = server.clone();
    thread::Builder::new().spawn(move || {
        for stream in listener.incoming() {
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

    /// Why the workers first failed to take a job, if they did.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.get().map(String::as_str)
    }
}
