//! A process's end of the channel.

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::Arc;
use std::time::Duration;

use nix::sys::socket::sockopt::PeerCredentials;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, getsockopt, recvmsg, send};
use nix::unistd::geteuid;

use crate::Address;
use crate::ring::Ring;

/// A receiver that does nothing for this long has been killed or stopped.
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(1);

/// Sends one process's messages. A forked child must connect anew.
pub struct Sender {
    ring: Arc<Ring>,
    position: u64,
    has_given_up: bool,
}

/// Lets a forked child that cannot connect say so through the ring that it inherited.
pub struct LossFlag(Arc<Ring>);

impl LossFlag {
    /// Makes the receiver report a gap.
    pub fn raise(&self) {
        self.0.mark_loss();
    }
}

impl Sender {
    /// No descriptor outlives this call, so the program can neither close one nor inherit one.
    pub fn connect(address: &Address) -> Option<Self> {
        let ring = address.sockets().find_map(|socket| {
            loop {
                match ask_for_ring(address, &socket) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    outcome => break outcome.ok(),
                }
            }
        })?;
        Some(Self {
            ring: Arc::new(ring),
            position: 0,
            has_given_up: false,
        })
    }

    /// The flag of this sender's ring.
    pub fn loss_flag(&self) -> LossFlag {
        LossFlag(self.ring.clone())
    }

    /// Sends a message of any size. It waits only while the ring is full.
    pub fn send(&mut self, message: &[u8]) {
        if self.has_given_up {
            return;
        }
        if self.store(&message.len().to_ne_bytes()) && self.store(message) {
            self.ring.publish(self.position);
        } else {
            self.has_given_up = true;
            self.ring.mark_loss();
        }
    }

    /// Sends a message, and waits for the receiver's yes or no.
    pub fn ask(&mut self, question: &[u8]) -> Option<bool> {
        // The last question may have been answered too late.
        self.ring.take_answer();
        self.send(question);
        let mut waited = Duration::ZERO;
        while !self.has_given_up && !self.ring.is_closed() && waited < TIMEOUT {
            if let Some(answer) = self.ring.take_answer() {
                return Some(answer);
            }
            std::thread::sleep(RETRY);
            waited += RETRY;
        }
        None
    }

    fn store(&mut self, mut bytes: &[u8]) -> bool {
        // Counted in sleeps, so that a pause of the whole job does not count towards the timeout.
        let mut waited = Duration::ZERO;
        while !bytes.is_empty() {
            let stored = self.ring.store(self.position, bytes);
            self.position += stored as u64;
            bytes = &bytes[stored..];
            if stored > 0 {
                waited = Duration::ZERO;
            } else if self.ring.is_closed() || waited > TIMEOUT {
                return false;
            } else {
                self.ring.publish(self.position);
                std::thread::sleep(RETRY);
                waited += RETRY;
            }
        }
        true
    }
}

fn ask_for_ring(address: &Address, socket: &SocketAddr) -> io::Result<Ring> {
    let stream = UnixStream::connect_addr(socket)?;
    // In a user namespace, the receiver's user appears under this process's own user id.
    let peer = getsockopt(&stream, PeerCredentials)?.uid();
    if peer != address.user && peer != geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(TIMEOUT))?;
    let descriptor = stream.as_raw_fd();
    send(descriptor, &address.secret_bytes(), MsgFlags::MSG_NOSIGNAL)?;

    let (mut byte, mut space) = ([0], nix::cmsg_space!(RawFd));
    let mut data = [IoSliceMut::new(&mut byte)];
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    let reply = loop {
        match recvmsg::<()>(descriptor, &mut data, Some(&mut space), flags) {
            Err(nix::Error::EINTR) => {}
            reply => break reply?.cmsgs()?.next(),
        }
    };
    match reply {
        Some(ControlMessageOwned::ScmRights(files)) if files.len() == 1 => {
            // SAFETY: the kernel has just made this descriptor, and nothing else has it.
            Ring::open(&unsafe { File::from_raw_fd(files[0]) })
        }
        _ => Err(io::ErrorKind::ConnectionRefused.into()),
    }
}
