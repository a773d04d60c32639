//! How a process finds its receiver, and proves that it belongs to the run.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::SocketAddr;
use std::path::Path;
use std::{env, io};

use nix::unistd::geteuid;
use serde::{Deserialize, Serialize};

pub type Secret = [u64; 2];

/// A receiver's sockets and secret. It is passed in the environment, which other users cannot read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    /// An abstract socket, which outlasts any file and can be reached after a change of user.
    name: String,
    /// A socket file, for processes in another network namespace.
    path: Option<String>,
    /// The receiver's user. Once the receiver has gone, anyone could take its socket's name.
    pub(crate) user: u32,
    secret: Secret,
}

fn variable(tool: &str) -> String {
    format!("CLAMBER_{}_CHANNEL", tool.to_uppercase())
}

impl Address {
    pub(crate) fn new(directory: Option<&Path>) -> io::Result<Self> {
        let path = directory.map(|directory| directory.join("channel"));
        Ok(Self {
            name: format!("clamber-{:016x}", getrandom::u64()?),
            path: path.and_then(|path| path.into_os_string().into_string().ok()),
            user: geteuid().as_raw(),
            secret: [getrandom::u64()?, getrandom::u64()?],
        })
    }

    /// The address of the `tool` that this process runs under, if it does.
    pub fn from_environment(tool: &str) -> Option<Self> {
        serde_json::from_str(&env::var(variable(tool)).ok()?).ok()
    }

    /// The name and the value of the variable that leads `tool`'s senders here.
    pub(crate) fn to_variable(&self, tool: &str) -> (String, String) {
        let json = serde_json::to_string(self).expect("an address has only strings as keys");
        (variable(tool), json)
    }

    pub(crate) fn sockets(&self) -> impl Iterator<Item = SocketAddr> {
        let file = self.path.iter().map(SocketAddr::from_pathname);
        let named = SocketAddr::from_abstract_name(&self.name);
        [named].into_iter().chain(file).flatten()
    }

    pub(crate) fn secret_bytes(&self) -> Vec<u8> {
        self.secret.map(u64::to_ne_bytes).concat()
    }
}
