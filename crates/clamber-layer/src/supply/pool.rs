//! The way to a tool's pool of workers. No descriptor outlives the call that opens it, so the
//! program cannot close one or inherit one.

use std::io::{self, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use clamber_build::service::{Reply, Settings};
use clamber_build::{Job, Target, wire};

/// The pool that a tool has offered this process, if any.
pub fn pool_of(tool: &str) -> Option<Settings> {
    serde_json::from_str(&std::env::var(Settings::variable(tool)).ok()?).ok()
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

pub fn submit(pool: &Settings, target: &Target, job: &Job) -> io::Result<Pending> {
    let stream = loop {
        match pool.with_socket(|path| UnixStream::connect(path)) {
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
