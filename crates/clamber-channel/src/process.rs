//! What `/proc` says of a process.

use std::{fs, io};

use nix::errno::Errno;
use nix::sys::signal::kill;

pub type Pid = i32;

pub struct Status {
    pub name: String,
    pub parent: Pid,
    pub has_ended: bool,
    /// Changes when the process maps or unmaps anything.
    pub mapped_bytes: u64,
    /// Changes when the process starts another program.
    pub stack_start: u64,
}

pub fn own() -> Pid {
    std::process::id() as Pid
}

/// In ascending order.
pub fn all() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The last id given to a process or a thread. Not every kernel reports it.
pub fn last_pid() -> Option<Vec<u8>> {
    fs::read("/proc/sys/kernel/ns_last_pid").ok()
}

pub fn read(pid: Pid, file: &str) -> io::Result<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn status(pid: Pid) -> Option<Status> {
    let text = read(pid, "stat").ok()?;
    let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
    let fields = Vec::from_iter(rest.split_whitespace());
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| fields.get(number - 3).copied();
    Some(Status {
        name: name.to_owned(),
        parent: field(4)?.parse().ok()?,
        // A process whose first thread has left looks like a zombie, but has further threads.
        has_ended: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
        mapped_bytes: field(23)?.parse().ok()?,
        stack_start: field(28)?.parse().ok()?,
    })
}

/// `/proc` may hide another user's process, so a missing entry is confirmed with `kill`.
pub fn has_ended(pid: Pid) -> bool {
    let is_absent = || kill(nix::unistd::Pid::from_raw(pid), None) == Err(Errno::ESRCH);
    status(pid).map_or_else(is_absent, |status| status.has_ended)
}

/// The user who started it, which a setuid program does not change.
pub fn real_user(pid: Pid) -> Option<u32> {
    let text = read(pid, "status").ok()?;
    let users = text.lines().find_map(|line| line.strip_prefix("Uid:"))?;
    users.split_whitespace().next()?.parse().ok()
}
