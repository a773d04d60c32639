//! Gives a ring to each process that knows the run's secret.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::sockopt::PeerCredentials;
use nix::sys::socket::{ControlMessage, MsgFlags, getsockopt, sendmsg};

use crate::Address;
use crate::process::Pid;
use crate::ring::Ring;

/// Anyone can connect, so the connections that have not sent the secret yet are limited.
const MAX_WAITING: usize = 256;

pub struct Listener {
    sockets: Vec<UnixListener>,
    waiting: VecDeque<UnixStream>,
    secret: Vec<u8>,
    ring_name: String,
}

impl Listener {
    /// One socket that can be bound is enough.
    pub fn bind(address: &Address, ring_name: String) -> io::Result<Self> {
        let mut sockets = Vec::new();
        let mut failure = io::ErrorKind::AddrNotAvailable.into();
        for socket in address.sockets() {
            match UnixListener::bind_addr(&socket) {
                Ok(socket) => {
                    socket.set_nonblocking(true)?;
                    sockets.push(socket);
                }
                Err(error) => failure = error,
            }
        }
        if sockets.is_empty() {
            return Err(failure);
        }
        Ok(Self {
            sockets,
            waiting: VecDeque::new(),
            secret: address.secret_bytes(),
            ring_name,
        })
    }

    /// Waits until there is something to [serve](Self::serve), or for this many milliseconds.
    pub fn wait(&self, milliseconds: u8) {
        let sockets = self.sockets.iter().map(AsFd::as_fd);
        let all = sockets.chain(self.waiting.iter().map(AsFd::as_fd));
        let mut awaited = Vec::from_iter(all.map(|it| PollFd::new(it, PollFlags::POLLIN)));
        // An interrupted wait is only a shorter one.
        let _ = poll(&mut awaited, milliseconds);
    }

    /// Answers the processes that are waiting, and calls `admit` with the id and the ring of each.
    pub fn serve(&mut self, mut admit: impl FnMut(Pid, Ring)) {
        for socket in &self.sockets {
            let streams = socket.incoming().take(MAX_WAITING).map_while(Result::ok);
            (self.waiting).extend(streams.filter(|it| it.set_nonblocking(true).is_ok()));
        }
        for stream in std::mem::take(&mut self.waiting) {
            match self.answer(&stream) {
                Ok((pid, ring)) => admit(pid, ring),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.waiting.push_back(stream);
                }
                // A process of the run that is refused goes without a ring, which the monitor sees.
                Err(_) => {}
            }
        }
        let excess = self.waiting.len().saturating_sub(MAX_WAITING);
        self.waiting.drain(..excess);
    }

    fn answer(&self, mut stream: &UnixStream) -> io::Result<(Pid, Ring)> {
        let mut shown = vec![0; self.secret.len()];
        let length = stream.read(&mut shown)?;
        // Every byte is compared, so that the time taken tells nothing.
        let difference = (shown.iter().zip(&self.secret)).fold(0, |sum, (a, b)| sum | (a ^ b));
        if length != shown.len() || difference != 0 {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let pid = getsockopt(stream, PeerCredentials)?.pid();
        let (ring, file) = Ring::create(&self.ring_name)?;
        let files = [file.as_raw_fd()];
        let (data, rights) = ([IoSlice::new(&[0])], [ControlMessage::ScmRights(&files)]);
        let flags = MsgFlags::MSG_NOSIGNAL;
        sendmsg::<()>(stream.as_raw_fd(), &data, &rights, flags, None)?;
        Ok((pid, ring))
    }
}
