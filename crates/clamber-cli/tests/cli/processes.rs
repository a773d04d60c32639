//! Finding a command's workers, and holding them up in the middle of a build.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};

use crate::TestDir;

/// Polls until `attempt` succeeds. The time limit is only so that a hang fails its test.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(started.elapsed().as_secs() < 120, "never saw {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Empty once the process has been reaped.
pub fn status_of(process: Pid) -> String {
    fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default()
}

pub fn workers_of(parent: &Child) -> Vec<Pid> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let numbers = processes.filter_map(|it| it.file_name().to_str()?.parse().ok());
    let marks = [format!("PPid:\t{}\n", parent.id()), "clamber-worker".into()];
    let is_worker = |it: &Pid| marks.iter().all(|mark| status_of(*it).contains(mark));
    numbers.map(Pid::from_raw).filter(is_worker).collect()
}

#[track_caller]
pub fn await_end(process: Pid) {
    // A zombie has no memory.
    let has_ended = || !status_of(process).contains("VmRSS");
    eventually("the worker end", || has_ended().then_some(()));
}

impl TestDir {
    /// Makes a named pipe, on which a compiler that includes it stalls.
    pub fn make_pipe(&self, pipe: &str) {
        mkfifo(&self.path(pipe), Mode::S_IRWXU).unwrap();
    }

    /// Fails unless something is reading the pipe.
    pub fn open_pipe(&self, pipe: &str) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).custom_flags(nix::libc::O_NONBLOCK);
        options.open(self.path(pipe))
    }

    /// Waits for a compiler to open the pipe. It stalls until the result is dropped.
    pub fn catch_compiler(&self, pipe: &str) -> File {
        eventually("a compiler", || self.open_pipe(pipe).ok())
    }
}
