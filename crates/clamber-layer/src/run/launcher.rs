//! The way to the `clamber run` process. No descriptor outlives the call that opens it, so the
//! program cannot close one or inherit one.

use std::io::{self, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;

use clamber_build::service::{Event, Reply, Settings};
use clamber_build::{Job, Target, wire};
use clamber_intercept::outbox;

static SETTINGS: LazyLock<Option<Settings>> =
    LazyLock::new(|| serde_json::from_str(&std::env::var(Settings::VARIABLE).ok()?).ok());

/// Whether this process runs under `clamber run`.
pub fn has_settings() -> bool {
    SETTINGS.is_some()
}

/// How many builds the launcher does at once.
pub fn workers() -> usize {
    SETTINGS.as_ref().map_or(1, |it| it.workers.max(1))
}

/// Whether the user has asked for something that only a worker can give.
pub fn insists_on_workers() -> bool {
    SETTINGS.as_ref().is_some_and(|it| it.has_timeout)
}

pub fn attach() {
    outbox::send_json(&Event::Attached);
}

/// Says how a build was done, if the user wants to know.
pub fn count(event: Event) {
    if SETTINGS.as_ref().is_some_and(|it| it.counts_builds) {
        outbox::send_json(&event);
    }
}

/// Writes without raising SIGPIPE, which would end the program if the launcher had gone.
struct Quiet<'a>(&'a UnixStream);

impl Write for Quiet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let socket = self.0.as_raw_fd();
        // SAFETY: the socket is open, and the pointer and length are a slice's.
        let sent = unsafe {
            libc::send(
                socket,
                bytes.as_ptr().cast(),
                bytes.len(),
                libc::MSG_NOSIGNAL,
            )
        };
        sent.try_into().map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A job that a worker has been asked to do.
pub struct Pending(UnixStream);

pub fn submit(target: &Target, job: &Job) -> io::Result<Pending> {
    let settings = SETTINGS.as_ref().ok_or(io::ErrorKind::NotFound)?;
    let stream = loop {
        match settings.with_socket(|path| UnixStream::connect(path)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            connected => break connected?,
        }
    };
    wire::send(&mut Quiet(&stream), &(target, job))?;
    Ok(Pending(stream))
}

impl Pending {
    pub fn wait(self) -> io::Result<Reply> {
        wire::receive(&mut BufReader::new(self.0))
    }
}
